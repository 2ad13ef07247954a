"""What a person stored with any release opens whole."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from afterword.store.schema import migrations, open_database
from afterword.store.tombstones import Tombstones
from afterword.system.paths import Home
from tests.formats.make import FOLDER, FORGOTTEN
from tests.support.commands import CommandLine
from tests.support.talk import write_history
from tests.support.transcripts import PNG

each_format = pytest.mark.parametrize("released", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)


@pytest.fixture
def old(released, tmp_path, forker):
    with zipfile.ZipFile(released) as archive:
        archive.extractall(tmp_path)
    return CommandLine(Home(tmp_path / "afterword"), forker)


def as_far_as(shown, expected):
    """Later releases may add fields."""
    if isinstance(shown, dict) and isinstance(expected, dict):
        return {key: as_far_as(value, expected[key]) for key, value in shown.items() if key in expected}
    if isinstance(shown, list) and isinstance(expected, list) and len(shown) == len(expected):
        return list(map(as_far_as, shown, expected))
    return shown


def schema_of(home):
    with closing(sqlite3.connect(home.database)) as database:
        return set(database.execute("SELECT name, sql FROM sqlite_master"))


def test_the_newest_format_has_its_home():
    assert (FOLDER / f"{max(migrations())}.zip").exists(), "Run: python -m tests.formats.make"


@each_format
def test_it_shows_all_that_it_did_and_goes_on_working(old, released, tmp_path):
    for command, expected in json.loads((tmp_path / "shown.json").read_text()).items():
        shown = json.loads(old.run(*command.split(), "--json").stdout)
        for attachment in shown["attachments"] if command == "attachments" and "file_name" not in str(expected) else ():
            assert attachment["name"] == "I'm allergic to hazelnuts.png"  # after its conversation, since format 11
            attachment["name"] = attachment["file_name"]
        assert as_far_as(shown, expected) == expected, command
    assert [path.read_bytes() for path in old.home.attachments.iterdir()] == [PNG]
    assert old.json("config", "get", "recall.tokens")["value"] == 777
    assert [one["text"] for one in old.json("schedules")["schedules"]] == ["Water the ferns"]
    assert "They need shade" in old.json("recall", "ferns need shade")["text"]
    checks = {check["name"]: check for check in old.json("doctor")["checks"]}
    pasted_cursor = int(released.stem) < 11  # before Afterword could set it up
    assert f"Connected: {'Cursor' if pasted_cursor else 'zed'}" in checks["hooks"]["title"]
    assert ("Afterword can now set up Cursor itself" in old.run("agents").stdout) == pasted_cursor
    old.run("import", write_history(tmp_path / "again.jsonl", [FORGOTTEN]))
    old.run("learn", "--approve")
    memories = [memory["text"] for memory in old.json("memories")["memories"]]
    assert any("egetarian" in text for text in memories)
    assert not any("cello" in text for text in memories)


@pytest.mark.parametrize(
    "retold",
    [
        "You are playing cello.",
        "So you live in Tromso?",
        "You were taking tennis classes on Mondays.",
        "好的，你对花生过敏。",
    ],
)
def test_released_tombstones_still_know_a_retelling(home, retold):
    """Written by the release of format 9, on forgetting "Plays the cello", "Lives in Tromsó" and two more."""
    home.root.mkdir(parents=True, exist_ok=True)
    (home.root / "tombstones").write_bytes((FOLDER / "9.tombstones").read_bytes())
    assert Tombstones(home).scrub(f"{retold} Play chess.", None) == "Play chess."


@each_format
def test_what_it_held_back_is_archived_for_the_person(old):
    old.run("learn")
    assert "I'm vegetarian." in [item["text"] for item in old.json("recall", "vegetarian")["items"]]


@each_format
def test_its_backup_restores(old, cli, tmp_path):
    cli.run("restore", tmp_path / "home.backup", "--yes")
    assert cli.json("memories", "--all") == old.json("memories", "--all")


@each_format
async def test_no_released_migration_has_changed(old, app):
    async with open_database(old.home):
        assert schema_of(old.home) == schema_of(app.home)
