"""Numbered migrations. `user_version` is the number of the last one applied; a released one never changes."""

import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from afterword.domain.errors import StorageError
from afterword.store import backup_folder, upgrades
from afterword.store.damage import read_only
from afterword.store.database import BUSY_SECONDS, DamagedError, Database, check_sqlite, connected, translated
from afterword.store.home_key import home_key
from afterword.system.files import private_folder
from afterword.system.paths import Home

MIGRATIONS = Path(__file__).with_name("migrations")


def migrations(folder: Path = MIGRATIONS) -> dict[int, Path]:
    return {int(path.name.partition("_")[0]): path for path in sorted(folder.glob("*.sql"))}


@asynccontextmanager
async def open_database(home: Home, folder: Path = MIGRATIONS) -> AsyncIterator[Database]:
    check_sqlite()
    private_folder(home.root)
    if is_lost(home):
        raise DamagedError(home.database, "is gone or empty, though there are backups")
    if not home.database.exists():
        _make_private(home)
    refuse_newer(home.database, folder)
    async with connected(home.database, home) as database:
        is_new = not await database.value("PRAGMA user_version")
        await migrate(database, home.backups, folder)
        if is_new and folder == MIGRATIONS:
            async with database.transaction() as tx:
                await upgrades.note_masking_rules(tx)
        if not home.masking_key.exists():
            async with database.transaction():  # so that two processes do not each make one
                home_key(home)
        yield database


def is_lost(home: Home) -> bool:
    """The file is gone, though there are backups. Backups of a new, empty one would push out the good ones."""
    return not (home.database.exists() and home.database.stat().st_size) and bool(backup_folder.listed(home))


def _make_private(home: Home) -> None:
    """A folder that was made for us beforehand becomes private. One that holds anything else is not ours to change."""
    with suppress(OSError):
        if set(home.root.iterdir()) <= {home.settings, home.logs, home.locks}:
            home.root.chmod(0o700)


def refuse_newer(path: Path, folder: Path = MIGRATIONS) -> None:
    """Look through a read-only connection, so that a newer database is left exactly as it is."""
    if not path.exists():
        return
    with translated(path), closing(read_only(path)) as connection:
        try:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
                return  # killed while the file was first made; a writer will roll that back
            raise
    if version > (known := max(migrations(folder))):
        raise StorageError(
            f"{path} was written by a newer Afterword (format {version}; this one reads up to {known}).",
            "Upgrade Afterword. The file was not changed.",
        )


def format_of(path: Path) -> int:
    """0 for a database that is not Afterword's."""
    with translated(path), closing(sqlite3.connect(path, BUSY_SECONDS)) as connection:
        ours = "SELECT count(*) = 3 FROM sqlite_master WHERE name IN ('memories', 'attachments', 'messages')"
        return int(connection.execute(f"SELECT user_version * ({ours}) FROM pragma_user_version").fetchone()[0])


async def migrate(database: Database, backups: Path | None, folder: Path = MIGRATIONS) -> None:
    """Apply each missing migration in a transaction of its own, after a backup if there is data to lose."""
    found = await database.value("PRAGMA user_version")
    missing = {number: path for number, path in migrations(folder).items() if number > found}
    if missing and found and backups:
        await database.copy_to(private_folder(backups) / f"{backup_folder.Kind.BEFORE_UPGRADE}-{max(missing)}.db")
    for number, path in missing.items():
        async with database.transaction() as tx:
            if await tx.value("PRAGMA user_version") >= number:
                continue  # another process got there first
            for statement in _statements(path.read_text(encoding="utf-8")):
                await tx.run(statement)
            await tx.run(f"PRAGMA user_version = {number}")


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit the transaction that we are in."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
