import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.domain.errors import StorageError
from afterword.domain.memories import Statement
from afterword.store.tombstone_file import TombstoneSet, decode, encode
from afterword.store.tombstones import NewTombstones, Tombstones
from afterword.text.stems import gist
from tests.support.systems import has_mode
from tests.support.talk import say, turn

ALLERGY = Statement("Allergic to hazelnuts")


@pytest.fixture
def tombstones(home):
    new = NewTombstones(at=1000)
    new.statement(ALLERGY.key, 500)
    new.claim(gist(ALLERGY.text))
    new.sentence("No hazelnuts, then.", 500, anywhere=True)
    new.sentence("Yes.", 500, anywhere=False)
    Tombstones(home).add(new)
    return Tombstones(home)


def test_they_cover_what_was_said_before_or_is_undated(tombstones):
    assert [tombstones.covers_statement(ALLERGY, at) for at in (None, 1, 1000, 1001)] == [True, True, True, False]
    text = "Yes. NO HAZELNUTS then! Mind your hazelnut allergy. Have tea."
    assert tombstones.scrub(text, 500) == "Have tea."
    assert tombstones.scrub(text, None) == tombstones.scrub(text, 600) == "Yes. Have tea."
    assert tombstones.scrub(text, 1001) == text


def test_the_files_are_private_and_hold_no_text(tombstones):
    for path in (tombstones.path, tombstones.spare):
        assert has_mode(path, 0o600)
        assert b"hazel" not in path.read_bytes().lower()
        assert ALLERGY.key.encode() not in path.read_bytes()


def test_what_another_process_adds_is_noticed(home, tombstones):
    assert not tombstones.message_test()(b"1")
    new = NewTombstones()
    new.message(b"1", "", None)
    Tombstones(home).add(new)
    assert tombstones.message_test()(b"1")
    assert tombstones.covers_statement(ALLERGY, 1)


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-1])])
async def test_a_lost_or_damaged_file_is_mended_from_its_spare(app, tombstones, harm):
    whole = tombstones.path.read_bytes()
    harm(tombstones.path)
    assert tombstones.covers_statement(ALLERGY, 1)
    await app.purge.resume()
    assert tombstones.path.read_bytes() == whole


@pytest.mark.parametrize("content", [b"", b"rubbish"])
async def test_nothing_is_taken_in_while_both_are_damaged(app, tombstones, content):
    tombstones.path.write_bytes(content)
    tombstones.spare.write_bytes(content)
    with pytest.raises(StorageError, match="what you forgot"):
        await say(app, turn("I am allergic to hazelnuts.", None))
    assert not await app.database.value("SELECT count(*) FROM messages")


_NAMES = st.dictionaries(st.text("abc", max_size=3), st.integers(0, 2**50))


@given(_NAMES, _NAMES)
def test_a_set_keeps_the_latest_moment_of_each_name(first, second):
    empty = TombstoneSet()
    (merged,) = decode(encode([empty.adding(first, ()).merged(empty.adding(second, ()))]))
    for name in {*first, *second}:
        assert merged.until(name) == max(first.get(name, 0), second.get(name, 0))
        assert merged.until(f"{name}?") is None


@given(st.binary(min_size=32, max_size=32), st.integers(1, 10))
def test_a_claim_is_found_among_a_sentences_other_words_under_any_key(key, size):
    claim = frozenset(f"word{n}" for n in range(size))
    new = TombstoneSet(key).adding({}, [claim])
    assert claim in new.possible_claims(claim | {f"other{n}" for n in range(12)})


def test_a_set_too_large_to_unpack_answers_as_a_small_one_does():
    names = {f"message {number}": number for number in range(20_001)}
    large = TombstoneSet().adding(names, ())
    assert all(large.until(name) == until for name, until in list(names.items())[::40])
    assert {large.until(f"memory {number}") for number in range(500)} == {None}
