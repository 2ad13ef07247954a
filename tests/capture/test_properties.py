"""Any cut, append or repeat of a file ends in the same messages, and no bytes cause a traceback."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.captured import Read
from tests.support.talk import turn, write_history
from tests.support.transcripts import PNG, ClaudeCodeSession, CodexSession

FORMATS = ("claude-code", "codex", "old codex", "plain", "undated", "array")
TURNS = st.lists(
    st.tuples(st.booleans(), st.sampled_from(["yes", "Zoë 花生", "a\nb", '{"[', "image"])), min_size=1, max_size=6
)
FRACTIONS = st.lists(st.floats(0, 1), max_size=5)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "user", "text", "\0\ud800", "~no"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "role"]), inner),
    max_leaves=3,
)


def written(folder, form, turns):
    """The file, and the source that would scan it."""
    if form in ("plain", "undated", "array"):
        when = None if form == "undated" else "2026-03-01T12:00:00Z"
        records = [turn(text, when, role="user" if mine else "ai", conversation=None, cwd="/x") for mine, text in turns]
        path = write_history(Path(folder) / "history.json", records)
        if form == "array":
            path.write_text(json.dumps(records, indent=1))
        return path, None
    home = Path(folder)
    session = ClaudeCodeSession(home) if form == "claude-code" else CodexSession(home, legacy=form == "old codex")
    for mine, text in turns:
        session.user(text, image=PNG if text == "image" else None) if mine else session.assistant(text)
    return session.path, session.source


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=30)
@given(turns=TURNS, cuts=FRACTIONS)
def test_a_file_read_in_pieces_gives_the_same_messages(form, turns, cuts):
    with tempfile.TemporaryDirectory() as folder:
        path, source = written(folder, form, turns)
        content, whole = path.read_bytes(), Read(path).messages
        stored, position = {}, None
        for cut in [*cuts, 1, 1]:  # in any order, so the file shrinks too
            path.write_bytes(content[: int(len(content) * cut)])
            read = Read(path, source, position)
            assert not (source and read.skipped)
            position = read.position
            for message in read.messages:
                stored.setdefault(message.fingerprint, message)
    assert [message.text for message in whole] == [text for _, text in turns]
    assert list(stored.values()) == whole


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=40)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.binary(max_size=6)), min_size=1, max_size=4))
def test_no_bytes_cause_a_traceback(form, edits):
    with tempfile.TemporaryDirectory() as folder:
        path, source = written(folder, form, [(True, "image"), (False, "b"), (True, "c")])
        content = path.read_bytes()
        for place, length, inserted in edits:
            start = int(len(content) * place)
            content = content[:start] + inserted + content[start + length :]
        path.write_bytes(content)
        assert_storable(Read(path))
        assert_storable(Read(path, source))


@pytest.mark.parametrize("form", FORMATS[:4])
@given(data=st.data())
def test_no_value_in_any_field_causes_a_traceback(form, data):
    with tempfile.TemporaryDirectory() as folder:
        path, source = written(folder, form, [(True, "image"), (False, "b")])
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        for parent, key in data.draw(st.lists(st.sampled_from(list(places(records))), min_size=1, max_size=6)):
            parent[key] = data.draw(JSON)
        write_history(path, records)
        assert_storable(Read(path))
        assert_storable(Read(path, source))


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


def assert_storable(read):
    names = [name for t in read.threads for name in (t.source, t.conversation, *(t.place.clues if t.place else ()))]
    for text in [*read.texts, *names, *map(str, read.skipped)]:
        assert b"\0" not in text.encode()
