"""Transcripts that the real clients wrote."""

import json
import shutil

import pytest

from afterword.app import open_app
from afterword.system.paths import Home
from tests.support.captured import Read, scan, texts


@pytest.fixture
def transcripts(samples):
    return samples / "transcripts"


def expectations(transcripts):
    return json.loads((transcripts / "expected.json").read_text())["files"]


def injected(expected):
    return filter(None, [expected["injected_phrase"], *expected.get("more_injected", [])])


async def test_each_alone_yields_what_was_typed_and_nothing_injected(transcripts, tmp_path):
    for number, (name, expected) in enumerate(expectations(transcripts).items()):
        async with open_app(Home(tmp_path / f"home {number}")) as app:
            report, again = [await app.capture.import_paths([transcripts / name]) for _ in range(2)]
            typed, stored = list(filter(None, await texts(app, "user"))), await texts(app)
        more = len(typed) - expected["human_messages"]
        assert not report.skipped or name.endswith("/sessions.json"), name
        assert (again.new_messages, again.attachments) == (0, 0), name
        assert -expected.get("duplicates", 0) <= more, name
        assert more <= expected.get("commands", 0) + expected.get("indistinguishable", 0), name
        assert not expected["typed_phrase"] or expected["typed_phrase"] in "\n".join(typed), name
        assert [phrase for phrase in injected(expected) if phrase in "\n".join(stored)] == [], name


async def test_the_whole_folder_yields_what_its_files_do(app, transcripts):
    report = await app.capture.import_paths([transcripts])
    again = await app.capture.import_paths([transcripts])
    singly = await app.capture.import_paths([transcripts / name for name in expectations(transcripts)])
    typed = "\n".join(await texts(app, "user"))

    assert (report.skipped, again.new_messages, singly.new_messages) == ((), 0, 0)
    assert singly.messages == report.messages
    assert [
        e["typed_phrase"] for e in expectations(transcripts).values() if (e["typed_phrase"] or "") not in typed
    ] == []
    # One is typed elsewhere, and one is a command's template, which OpenCode does not mark.
    leaked = {
        phrase for expected in expectations(transcripts).values() for phrase in injected(expected) if phrase in typed
    }
    assert leaked == {"Ingrid lives in Tromso", "haiku about lighthouses"}


@pytest.mark.parametrize(
    ("source", "sample", "folder"),
    [
        ("openclaw", "openclaw", ".openclaw"),
        ("gemini-cli", "gemini-cli", ".gemini"),
        *(("opencode", f"opencode/{store}", ".local/share/opencode") for store in ("v1", "v2", "legacy")),
    ],
)
async def test_a_scan_finds_what_an_import_does(app, user_home, transcripts, source, sample, folder):
    shutil.copytree(transcripts / sample, user_home / folder, ignore=shutil.ignore_patterns("fixtures"))
    scanned = await scan(app, source)
    imported = await app.capture.import_paths([user_home / folder])

    assert (scanned.attachments, scanned.skipped) == (int(sample != "opencode/legacy"), ())
    assert (imported.messages, imported.new_messages) == (scanned.messages, 0)
    assert ((await scan(app)).messages, await app.problems.current()) == (0, [])


async def test_a_scan_and_an_import_of_the_same_folders_agree(app, user_home, transcripts):
    shutil.copytree(transcripts / "claude-code", user_home / ".claude", ignore=shutil.ignore_patterns("fixtures"))
    shutil.copytree(transcripts / "codex", user_home / ".codex", ignore=shutil.ignore_patterns("fixtures"))
    scanned = await scan(app, "claude-code", "codex")
    imported = await app.capture.import_paths([user_home / ".claude", user_home / ".codex"])

    assert (scanned.attachments, scanned.skipped) == (1, ())
    assert (imported.messages, imported.new_messages, imported.skipped) == (scanned.messages, 0, ())
    assert (await texts(app)).count("I keep bees on the roof; ask a helper") == 2  # once to each agent
    assert [project.folder for project in await app.projects.all()] == ["/home/alex/garden"]


def test_reading_line_by_line_equals_reading_at_once(transcripts, tmp_path):
    for name in expectations(transcripts):
        if name.endswith(".jsonl"):
            path, position, found = tmp_path / "sessions" / name.rpartition("/")[2], None, {}
            path.parent.mkdir(exist_ok=True)
            for line in (transcripts / name).read_bytes().splitlines(keepends=True):
                with path.open("ab") as file:
                    file.write(line)
                read = Read(path, name.partition("/")[0], position)
                position, found = (
                    read.position,
                    {message.fingerprint: message.text for message in read.messages} | found,
                )
            assert found == {message.fingerprint: message.text for message in Read(path).messages}, name
