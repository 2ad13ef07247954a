"""The manual must not drift from the product."""

import re
import tomllib

import click
import pytest
from markdown_it import MarkdownIt

from afterword.cli.config import API_KEY
from afterword.system.options import OPTIONS
from tests.docs import reference

ROOT = reference.PAGE.parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def links(page):
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    return [target for target in targets if target and not target.startswith("https://")]


def anchors(page):
    return {reference.anchor(title) for title in re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)}


def code(page):
    return [token.content for token in tokens(page) if token.type in ("code_inline", "fence")]


def unknown_words(line):
    """The commands and flags of an `afterword` line that the real command does not have."""
    context, words = reference.root(), line.split()
    while words and isinstance(context.command, click.Group) and re.fullmatch("[a-z-]+", words[0]):
        if words[0].startswith("-"):
            break
        if not (context := reference.child(context, name := words.pop(0))):
            return [name]
    flags = {flag for param in context.command.get_params(context) for flag in (*param.opts, *param.secondary_opts)}
    return [flag for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words)) if flag not in flags]


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run: python -m tests.docs.reference"


def test_the_help_cuts_no_description_short():
    assert not re.findall(r"\w+\.\.\.$", reference.root().get_help(), re.M)


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")} <= set(links(ROOT / "README.md"))


@each_page
def test_links_lead_somewhere(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_commands_and_settings_exist(page):
    for text in code(page):
        for line in re.findall(r"(?:^|\$ |&& )afterword ((?:(?! -- |&&)[^#\n])+)", text, re.M):
            assert not unknown_words(line), line
        assert set(re.findall(r"config [gs]et ([a-z_.]+)", text)) <= {*OPTIONS, API_KEY}, text


@pytest.mark.parametrize(("line", "unknown"), [("sources enable codex", "enable"), ("forget ID --force", "--force")])
def test_a_wrong_example_is_noticed(line, unknown):
    assert unknown_words(line) == [unknown]


def test_the_notice_names_every_dependency():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    named = set(re.findall(r"[\w-]+", (ROOT / "NOTICE.md").read_text()))
    assert {re.match(r"[\w-]+", requirement)[0] for requirement in required} <= named
