"""Transcripts that the real clients wrote."""

import json
import shutil

import pytest

from tests.support.captured import Read, scan, texts


@pytest.fixture
def transcripts(samples):
    return samples / "transcripts"


def expectations(transcripts):
    files = json.loads((transcripts / "expected.json").read_text())["files"]
    return {name: expected for name, expected in files.items() if name.startswith(("claude-code/", "codex/"))}


def test_each_file_yields_what_was_typed_and_nothing_injected(transcripts):
    for name, expected in expectations(transcripts).items():
        read = Read(transcripts / name)
        typed = [message.text for message in read.messages if message.role == "user" and message.text]
        assert not read.skipped, name
        assert 0 <= len(typed) - expected["human_messages"] <= expected.get("commands", 0), name
        assert not expected["typed_phrase"] or expected["typed_phrase"] in "\n".join(typed), name
        for phrase in filter(None, [expected["injected_phrase"], *expected.get("more_injected", [])]):
            assert phrase not in "\n".join(read.texts), name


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
            path, position, found = tmp_path / name.rpartition("/")[2], None, {}
            for line in (transcripts / name).read_bytes().splitlines(keepends=True):
                with path.open("ab") as file:
                    file.write(line)
                read = Read(path, name.partition("/")[0], position)
                position, found = (
                    read.position,
                    {message.fingerprint: message.text for message in read.messages} | found,
                )
            assert found == {message.fingerprint: message.text for message in Read(path).messages}, name
