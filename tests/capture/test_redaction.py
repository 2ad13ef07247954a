import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from afterword.capture import redaction, secret_places, secret_values
from afterword.capture.redaction import MASK, Masker, mask_secrets
from tests.bench.secrets.lines import is_wrong, mask_turns, read

LINES = read("tuning")
FILLINGS = 20


@pytest.mark.parametrize("line", LINES)
def test_secrets_go_and_what_only_looks_like_one_stays(line):
    """A short random string reads as a name now and then."""
    allowed = 2 if re.search(r"‹[mp](1\d|35)›|‹h7›", line) else 0
    assert sum(is_wrong(line, seed, mask_turns) for seed in range(FILLINGS)) <= allowed


def test_the_words_around_a_secret_stay():
    text = "I live in Porto. My password is hunter2, and postgres://app:s3cret@db/app is down."
    assert mask_secrets(text) == f"I live in Porto. My password is {MASK}, and postgres://app:{MASK}@db/app is down."


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*" ".join(LINES).translate(str.maketrans("", "", "⟦⟧")).split(), MASK]) | st.just(" "))
)
@example(["Passw0rd! Passw0rd!", 'request.form.get("password")'])
def test_masking_twice_changes_nothing_more(words):
    masked = mask_secrets("".join(words))
    assert mask_secrets(masked) == masked


def test_a_run_of_names_costs_each_the_same_and_the_secret_after_it_is_found(monkeypatch):
    judged, judge = [], secret_places.value_kind
    for module in (secret_places, secret_values):
        monkeypatch.setattr(module, "value_kind", lambda value: judged.append(len(value)) or judge(value))
    run = "token:Secret=" * 1000
    assert mask_secrets(f"{run}token:a8Fk29dLq0Zx").endswith(MASK)
    assert sum(judged) < 100 * len(run)


def test_a_common_word_that_serves_as_a_password_is_masked_only_there():
    masker = Masker(key=b"k")
    assert masker.mask("POSTGRES_PASSWORD=postgres") == f"POSTGRES_PASSWORD={MASK}"
    assert masker.mask("We use postgres.") == "We use postgres."


def test_a_value_that_is_the_masks_own_word_is_masked_once():
    assert Masker(key=b"key").mask("my passphrase is 'secret'") == f"my passphrase is '{MASK}'"


def test_a_text_is_also_known_as_each_earlier_edition_masked_it(monkeypatch):
    monkeypatch.setattr(redaction, "MASKING_RULES", 3)
    monkeypatch.setattr(redaction, "_MOST_CHANGES", 0)
    monkeypatch.setitem(secret_places._FINDERS, "digits", {secret_places._digits: 3})
    monkeypatch.setattr(secret_places.secrets_at, "__defaults__", (3,))
    text = "password={}\n\nLog in as admin / {}\n\nThe PIN is {}".format
    values = ("hunter22", "Tr0ub4dor&3", "4921")
    assert Masker().variants(text(*values))[1:] == [text(*[MASK] * count, *values[count:]) for count in (1, 2, 3)]
