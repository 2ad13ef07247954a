import asyncio
import re
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from afterword.domain.errors import StorageError
from afterword.store import database as database_module
from afterword.store.schema import MIGRATIONS, migrations, open_database
from tests.support.systems import has_mode, needs_modes

LATEST = max(migrations())


@pytest.fixture
def next_release(tmp_path):
    """A copy of the migrations, to which a test adds one."""
    return shutil.copytree(MIGRATIONS, tmp_path / "migrations")


async def mark(database, name="kept"):
    async with database.transaction() as tx:
        await tx.insert("marks", {"name": name, "at": 1})


def read(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchone()[0]


def test_migrations_are_numbered_without_gaps():
    assert list(migrations()) == list(range(1, LATEST + 1))


def definitions(script):
    """Each table, index, trigger and view that the script leaves, as its tokens without the comments."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        rows = connection.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    token = re.compile(r"""--.*|('[^']*'|"[^"]*"|\w+|\S)""")
    return {(kind, name): " ".join(filter(None, token.findall(sql))) for kind, name, sql in rows}


def test_the_migrations_give_the_readable_schema():
    replayed = "\n".join(path.read_text(encoding="utf-8") for path in migrations().values())
    assert definitions(MIGRATIONS.with_name("schema.sql").read_text(encoding="utf-8")) == definitions(replayed)


def test_definitions_differ_in_their_rules_and_not_in_their_layout():
    table = "CREATE TABLE t (a TEXT CHECK (a != '-- x'), -- a note\n b INTEGER);"
    added = "CREATE TABLE t (a TEXT CHECK (a != '-- x')); ALTER TABLE t ADD COLUMN b INTEGER;"
    assert definitions(table) == definitions(added) != definitions(table.replace("-- x", "-- y"))


async def test_the_database_is_durable_and_private(app):
    await mark(app.database)
    async with app.database.exclusively() as writer:
        pragmas = [
            await writer.value(f"PRAGMA {n}") for n in ("journal_mode", "synchronous", "secure_delete", "foreign_keys")
        ]
    assert pragmas == ["wal", 2, 1, 1]
    assert {has_mode(path, 0o600) for path in app.home.root.glob("afterword.db*")} == {True}


async def test_a_migration_follows_a_backup(home, next_release):
    async with open_database(home) as database:
        await mark(database)
    (next_release / f"{LATEST + 1:03}_more.sql").write_text("ALTER TABLE marks ADD COLUMN note TEXT DEFAULT 'a;b';")
    async with open_database(home, next_release) as database:
        assert await database.value("SELECT name || note FROM marks WHERE at = 1") == "kepta;b"
    (backup,) = home.backups.iterdir()
    assert (read(backup, "PRAGMA user_version"), read(backup, "SELECT name FROM marks WHERE at = 1")) == (
        LATEST,
        "kept",
    )


async def test_a_migration_that_fails_changes_nothing(home, next_release):
    async with open_database(home) as database:
        await mark(database)
    (next_release / f"{LATEST + 1:03}_bad.sql").write_text("DELETE FROM marks;\nDELETE FROM nowhere;\n")
    with pytest.raises(sqlite3.OperationalError):
        await open_database(home, next_release).__aenter__()
    assert (read(home.database, "PRAGMA user_version"), read(home.database, "SELECT name FROM marks WHERE at = 1")) == (
        LATEST,
        "kept",
    )


async def test_a_newer_database_is_refused_untouched(home):
    with closing(sqlite3.connect(home.database)) as connection:
        connection.execute(f"PRAGMA user_version = {LATEST + 1}")
    before = home.database.read_bytes()
    with pytest.raises(StorageError, match="newer Afterword"):
        await open_database(home).__aenter__()
    assert home.database.read_bytes() == before


async def test_a_damaged_database_is_refused_untouched(home):
    home.database.write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="damaged"):
        await open_database(home).__aenter__()
    assert home.database.read_bytes() == b"not a database" * 100


async def test_several_may_open_a_new_home_at_once(home):
    async def visit(name):
        async with open_database(home) as database:
            await mark(database, name)

    await asyncio.gather(*map(visit, "abcd"))
    assert read(home.database, "SELECT count(*) FROM marks WHERE at = 1") == 4


async def test_a_cancelled_transaction_leaves_nothing_and_frees_the_database(app):
    written = asyncio.Event()

    async def interrupted():
        async with app.database.transaction() as tx:
            await tx.insert("marks", {"name": "lost", "at": 1})
            written.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(interrupted())
    await written.wait()
    assert await app.database.column("SELECT name FROM marks WHERE at = 1") == []
    task.cancel()
    await mark(app.database)
    assert await app.database.column("SELECT name FROM marks WHERE at = 1") == ["kept"]


async def test_a_locked_database_is_reported_and_can_still_be_read(home, monkeypatch):
    monkeypatch.setattr(database_module, "BUSY_SECONDS", 0.05)
    async with open_database(home) as database:
        with closing(sqlite3.connect(home.database)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(StorageError, match="locked"):
                await mark(database)
            assert await database.value("SELECT count(*) FROM marks WHERE at = 1") == 0
        await mark(database)


@needs_modes
@pytest.mark.parametrize(("inside", "mode"), [("settings.toml", 0o700), ("notes.txt", 0o755)])
async def test_a_folder_made_beforehand_becomes_private_unless_it_holds_other_things(home, inside, mode):
    home.masking_key.unlink()
    (home.root / inside).touch()
    home.root.chmod(0o755)
    async with open_database(home):
        assert stat.S_IMODE(home.root.stat().st_mode) == mode
