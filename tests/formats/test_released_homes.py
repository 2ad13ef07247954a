"""What a person stored with any release opens whole."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from afterword.storage.schema import migrations, open_database
from afterword.storage.tombstones import Tombstones
from afterword.system.paths import Home
from tests.formats.make import FOLDER, FORGOTTEN
from tests.support.commands import CommandLine
from tests.support.talk import write_history
from tests.support.transcripts import PNG

each_format = pytest.mark.parametrize("released", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)


@pytest.fixture
def old(released, tmp_path):
    with zipfile.ZipFile(released) as archive:
        archive.extractall(tmp_path)
    return CommandLine(Home(tmp_path / "afterword"))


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
def test_it_shows_all_that_it_did_and_goes_on_working(old, tmp_path):
    for command, expected in json.loads((tmp_path / "shown.json").read_text()).items():
        assert as_far_as(json.loads(old.run(*command.split(), "--json").stdout), expected) == expected, command
    assert [path.read_bytes() for path in old.home.attachments.iterdir()] == [PNG]
    assert old.json("config", "get", "recall.tokens")["value"] == 777
    assert [one["text"] for one in old.json("schedules")["schedules"]] == ["Water the ferns"]
    assert "They need shade" in old.json("recall", "ferns need shade")["text"]
    checks = {check["name"]: check for check in old.json("doctor")["checks"]}
    assert "cursor" in checks["hooks"]["title"]
    old.run("import", write_history(tmp_path / "again.jsonl", [FORGOTTEN]))
    old.run("learn", "--approve")
    memories = [memory["text"] for memory in old.json("memories")["memories"]]
    assert any("egetarian" in text for text in memories)
    assert not any("cello" in text for text in memories)


@each_format
def test_its_tombstones_still_know_a_retelling(old):
    assert Tombstones(old.home).scrub("Since you play cello, rest. Play chess.", None) == "Play chess."


@each_format
def test_its_backup_restores(old, cli, tmp_path):
    cli.run("restore", tmp_path / "home.backup", "--yes")
    assert cli.json("memories", "--all") == old.json("memories", "--all")


@each_format
async def test_no_released_migration_has_changed(old, app):
    async with open_database(old.home):
        assert schema_of(old.home) == schema_of(app.home)
