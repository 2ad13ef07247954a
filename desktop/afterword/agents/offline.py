"""The hook with the app closed. It reads the database as it is now, so it cannot serve what has since been withdrawn.

This and all that it imports keep to the standard library and the stemmer.
"""

import asyncio
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from afterword.agents.events import Events
from afterword.agents.gateway import Gateway
from afterword.domain.errors import StorageError
from afterword.store.database import WRITER_PRAGMAS, Database, Parameters, translated
from afterword.store.schema import migrations
from afterword.store.upgrades import is_unmasked
from afterword.system.locks import hold_for_writing
from afterword.system.paths import Home, sqlite_uri
from afterword.system.settings import Settings

if TYPE_CHECKING:
    import aiosqlite

_LOCK_SHARE = 0.6  # of the time that is left, so that a locked database is logged as such


class _Blocking:
    """What `Database` uses of an aiosqlite connection. A hook has nothing else to do while SQLite works."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @property
    def total_changes(self) -> int:
        return self._connection.total_changes

    async def execute_fetchall(self, sql: str, parameters: Any = ()) -> list[sqlite3.Row]:
        return self._connection.execute(sql, parameters).fetchall()

    async def executemany(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._connection.executemany(sql, cast(Any, rows))

    async def rollback(self) -> None:
        self._connection.rollback()


def answer_hook(home: Home, event: dict[str, Any]) -> str:
    if home.unfinished.exists():
        _refuse_while_forgetting(home)
    timeout = max(0, event["deadline"] - time.time()) * _LOCK_SHARE
    address = f"{sqlite_uri(home.database)}?mode=rw"
    with translated(home.database), closing(sqlite3.connect(address, timeout, uri=True)) as connection:
        connection.isolation_level, connection.row_factory = None, sqlite3.Row
        connection.executescript(WRITER_PRAGMAS)
        if connection.execute("PRAGMA user_version").fetchone()[0] != max(migrations()):
            raise StorageError(f"{home.database} is of another version of Afterword.", "Start Afterword once.")
        blocking = cast("aiosqlite.Connection", _Blocking(connection))
        database = Database(home.database, blocking, blocking, partial(hold_for_writing, home, timeout))
        return asyncio.run(_answer(home, database, event))


def _refuse_while_forgetting(home: Home) -> None:
    """An interrupted purge leaves rows that must not be served, and a hook has no time to finish it."""
    from afterword.privacy.erasing.journal import Journal, Step

    if (task := Journal(home).read()) and task.step is not Step.CLEAN_UP:
        raise StorageError("Forgetting is not finished.", "Start Afterword once.")


async def _answer(home: Home, database: Database, event: dict[str, Any]) -> str:
    if await is_unmasked(database):
        raise StorageError("The upgrade is not finished.", "Start Afterword once.")
    return await Events(Gateway(home, database, Settings(home.settings))).answer(event)
