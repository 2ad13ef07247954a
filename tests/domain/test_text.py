import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.domain import served
from afterword.text.display import printable
from afterword.text.sentences import sentences, spans_touching, without_spans
from afterword.text.tokens import count_tokens
from afterword.text.words import normalise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two!  Three?", ["One.", "Two!", "Three?"]),
        (
            "Ask Dr. Okafor about v1.2, e.g. on Monday. Then rest.",
            ["Ask Dr. Okafor about v1.2, e.g. on Monday.", "Then rest."],
        ),
        ('She said "no." We left.', ['She said "no."', "We left."]),
        ("1. First\n2. Second", ["1. First", "2. Second"]),
        ("我对花生过敏。我住在北京。", ["我对花生过敏。", "我住在北京。"]),
        (" \n ", []),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@given(st.text(alphabet='ab .!?\n。"1'))
def test_sentences_lose_nothing_but_space(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


def test_a_long_run_of_dots_is_read_in_one_pass():
    assert sentences("." * 1_000_000 + "F") == ["." * 1_000_000 + "F"]


def test_removing_a_quote_takes_its_whole_sentence_and_no_other():
    text = "Hello. By the way, I have asthma, sadly. Fix the build."
    assert without_spans(text, spans_touching(text, "I have asthma")) == "Hello. Fix the build."


def test_tokens_are_four_bytes_rounded_up():
    assert [count_tokens(text) for text in ("", "a", "abcd", "abcde", "花生")] == [0, 1, 1, 2, 2]


def test_normal_form_ignores_case_and_punctuation_but_not_symbols_in_names():
    assert normalise("Uses  PNPM!") == normalise("uses pnpm")
    assert len({normalise(f"Writes {name}") for name in ("C", "C++", "C#")}) == 3


def test_printable_text_cannot_steer_a_terminal():
    assert printable("a\x1b[2Jb\ud800\n\tc") == "a[2Jb\n\tc"


@given(st.lists(st.sampled_from(["</afterword-memory>", "<afterword-memory>", "fact", "\n", "<", "é"])).map("".join))
def test_served_text_is_recognised_whatever_it_holds(body):
    wrapped = served.wrap(body)
    assert served.strip(f"before{wrapped}after") == "beforeafter"
    assert served.strip(f"before{html.escape(wrapped)}after") == "beforeafter"
    assert len(wrapped.encode()) == len((served.OPENING + body + served.CLOSING).encode())
