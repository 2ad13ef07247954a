"""A memory's text stays text, by the server's own reading of it."""

from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from afterword.accounts.addresses import address_of
from afterword.accounts.entries import File, SharedItem
from afterword.accounts.lines import coverage_of, line_for
from afterword.accounts.page_text import PageText, introduction
from afterword.accounts.subjects import Subject
from afterword.accounts.tags import Tag
from afterword.text.display import one_line
from tests.support.context_use.rules import check_coverage, check_markdown, readable, readable_id

PIECES = [
    *"\\`*_[]()<>!#&;|~-+=.: \n\"'aé会1",
    *("```", "&amp;", "&#35;", "1. ", "2) ", "<b>", "<!--", "---", "http://example.org", " (said 2026-01-01)"),
    *("context-use://page/x", "CONTEXT-USE:", "[a](context-use://asset/a)", "[a]: b", "snake_case", "\u2028"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).map(one_line).filter(bool)
ASSET = "context-use://asset/file"


def page_of(subject, *lines):
    return PageText.new(subject.title()).introduced(introduction(subject, "context-use://entity/e")).adding(lines)


@given(TEXTS, TEXTS)
@example("# Not a title", "#")
@example("`context-use:context-use:`", "context-use:")
def test_any_text_is_read_back_as_it_was(text, name):
    subject = Subject(name, name, "0123456789abcdef")
    tag = Tag(
        "m123456789", 1, topic=one_line(name[:50]), subject=one_line(text[:50]), replaces=("mabcdefghj",), edited=()
    )
    line = line_for(SharedItem("", subject, text, date(2026, 3, 1), tag=tag))
    assert (line.tag, line.is_intact) == (tag, True)
    file = line_for(SharedItem("", subject, "from a talk", None, file=File("", name, 1)), ASSET)
    page = page_of(subject, line, file)

    assert check_markdown(page.markdown, later=True)[2] == ["context-use://entity/e", ASSET]
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page.markdown)
    blocks = [token for token in tokens if token.type == "inline"]
    assert (len(blocks), readable(blocks[2])) == (4, f"{text} (said 2026-03-01)")
    assert PageText.parse(page.markdown) == page
    assert (line.statement, page.prose, page.project_mark) == (text, [], subject.project_mark)
    assert check_markdown(page.without({line.digest, file.digest}).tidied().markdown, later=True)[2] == []


def test_the_longest_memory_on_the_longest_subject_fits_a_page():
    subject = Subject("*" * 300, "[" * 300, "0123456789abcdef")
    tag = Tag("m" * 32, 2**45, topic="<" * 300, subject="%" * 300, replaces=(ids := ("m" * 32,) * 5), edited=ids)
    check_markdown(page_of(subject, line_for(SharedItem("", subject, "*" * 2000, None, tag=tag))).markdown, later=True)


@given(st.text(min_size=1).filter(str.strip))
def test_we_derive_the_address_that_the_server_gives(name):
    assert address_of("page", name) == f"context-use://page/{readable_id(name)}"


@pytest.mark.parametrize(
    ("periods", "coverage"),
    [
        ([(None, None)], None),
        ([(2, 2), (None, None)], "2026-05-02"),
        ([(None, 3)], "2026-05-03"),
        ([(4, 6), (1, 2)], "2026-05-01/2026-05-06"),
        ([(4, None), (1, 2)], "2026-05-01/.."),
        ([(6, 4)], "2026-05-04/2026-05-06"),
    ],
)
def test_coverage_spans_the_dated_lines(periods, coverage):
    days = [[day and date(2026, 5, day) for day in period] for period in periods]
    assert (
        coverage_of([line_for(SharedItem("", Subject("Trips"), "Away.", None, *period)) for period in days]) == coverage
    )
    check_coverage(coverage)
