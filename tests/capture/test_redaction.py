import random
import re
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.capture import secret_values
from afterword.capture.redaction import MASK, mask_secrets

ALPHABETS = {
    "m": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "U": string.ascii_uppercase + string.digits,
    "d": string.digits,
    "b": string.ascii_letters + string.digits + "+/",
}
LINES = Path(__file__).with_name("labelled_secrets.txt").read_text(encoding="utf-8").splitlines()[2:]
SECRET = re.compile("⟦(.*?)⟧")
FILLINGS = 10


def filled(line, seed):
    """Keys are made up on the spot, so that no scanner takes this project for a leak."""
    choose = random.Random(f"{seed}{line}").choices
    marked = re.sub(r"‹(\w)(\d+)›", lambda m: "".join(choose(ALPHABETS[m[1]], k=int(m[2]))), line).replace("↵", "\n")
    return SECRET.sub(r"\1", marked), SECRET.findall(marked)


@pytest.mark.parametrize("line", [line for line in LINES if "⟦" in line])
def test_no_part_of_a_secret_is_left(line):
    for seed in range(FILLINGS):
        text, secrets = filled(line, seed)
        masked, around = mask_secrets(text), filled(SECRET.sub("", line), seed)[0]
        pieces = {secret[start : start + 5] for secret in secrets for start in range(max(1, len(secret) - 4))}
        assert [piece for piece in pieces if piece in masked.replace(MASK, " ") and piece not in around] == []


@pytest.mark.parametrize("line", [line for line in LINES if "⟦" not in line])
def test_what_only_looks_like_one_stays(line):
    for seed in range(FILLINGS):
        text, _ = filled(line, seed)
        assert mask_secrets(text) == text


def test_the_words_around_a_secret_stay():
    text = "I live in Porto. My password is hunter2, and postgres://app:s3cret@db/app is down."
    assert mask_secrets(text) == f"I live in Porto. My password is {MASK}, and postgres://app:{MASK}@db/app is down."


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*" ".join(LINES).translate(str.maketrans("", "", "⟦⟧")).split(), MASK]) | st.just(" "))
)
def test_masking_twice_changes_nothing_more(words):
    masked = mask_secrets("".join(words))
    assert mask_secrets(masked) == masked


def test_a_run_of_names_is_judged_once_and_the_secret_after_it_is_found(monkeypatch):
    judged, judge = [], secret_values.without_punctuation
    monkeypatch.setattr(secret_values, "without_punctuation", lambda value: judged.append(value) or judge(value))
    run = "token:Secret=" * 5000
    assert mask_secrets(f"{run}token:a8Fk29dLq0Zx") == f"{run}token:{MASK}"
    assert len(judged) < 20
