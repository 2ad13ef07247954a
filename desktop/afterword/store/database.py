"""The SQLite database: one connection that writes, in transactions, and one that reads what is committed."""

from __future__ import annotations

import asyncio
import json
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    nullcontext,
)
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from afterword.domain.errors import AfterwordError, DiskFullError, StorageError
from afterword.system.files import touch_private
from afterword.system.locks import hold_for_writing, locked_error
from afterword.system.paths import Home, sqlite_uri
from afterword.system.signals import Signal
from afterword.text.scripts import folded

if TYPE_CHECKING:
    import aiosqlite

Item = TypeVar("Item")
Row = sqlite3.Row
Parameters = Sequence[object] | Mapping[str, object]
WriteLock = Callable[[], AbstractAsyncContextManager[None]]

OLDEST_SQLITE = (3, 37)
BUSY_SECONDS = 15
WRITER_PRAGMAS = "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA foreign_keys=ON"

# Use as `WHERE id IN {EACH}` with `each(ids)`: one parameter, however many ids.
EACH = "(SELECT value FROM json_each(?))"


def each(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


def batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class DamagedError(StorageError):
    """The file is not what we wrote. A busy, full or read-only one is not damaged."""

    def __init__(self, path: Path, how: str = "is damaged") -> None:
        super().__init__(f"{path} {how}.", "Bring back a backup: in Settings, or with `afterword restore --last`.")


class DamagedIndexError(DamagedError):
    """Nothing is lost, since an index can be made again."""

    def __init__(self, path: Path) -> None:
        StorageError.__init__(self, f"A search index in {path} is damaged.", "Run `afterword doctor --repair`.")


class Queries:
    """Reading. Both the database and a transaction are this, so a query can be written once for either."""

    def __init__(self, path: Path, connection: aiosqlite.Connection) -> None:
        self.path = path
        self.connection = connection

    async def version(self) -> object:
        """Differs after any commit, here or in another process."""
        return await self.value("PRAGMA data_version"), self.connection.total_changes

    async def all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        with translated(self.path):
            return list(await self.connection.execute_fetchall(sql, parameters))

    async def one(self, sql: str, parameters: Parameters = ()) -> Row | None:
        rows = await self.all(sql, parameters)
        return rows[0] if rows else None

    async def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = await self.one(sql, parameters)
        return row[0] if row else None

    async def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in await self.all(sql, parameters)]

    async def pages(self, sql: str, size: int, after: int = 0) -> AsyncIterator[list[Row]]:
        """For a query that ends in a condition `id > ?` and an order by that id, which is its first column."""
        while rows := await self.all(f"{sql} LIMIT {size}", (after,)):
            yield rows
            after = rows[-1][0]


class Transaction(Queries):
    """Reads see its own writes. Use `RETURNING` with `value` or `column` to learn what a write did."""

    async def run(self, sql: str, parameters: Parameters = ()) -> None:
        await self.all(sql, parameters)

    async def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with translated(self.path):
            await self.connection.executemany(sql, rows)

    async def insert(self, table: str, values: Mapping[str, object]) -> int:
        """Return the new row's id. The table's and the columns' names must be our own."""
        marks = ", ".join(f":{name}" for name in values)
        return int(
            await self.value(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks}) RETURNING rowid", values)
        )

    async def update(self, table: str, row_id: int | str, values: Mapping[str, object]) -> None:
        assignments = ", ".join(f"{name} = ?" for name in values)
        await self.run(f"UPDATE {table} SET {assignments} WHERE id = ?", [*values.values(), row_id])


class Database(Queries):
    def __init__(self, path: Path, reader: aiosqlite.Connection, writer: aiosqlite.Connection, lock: WriteLock) -> None:
        super().__init__(path, reader)
        self._lock = lock
        self.changed = Signal()  # after a commit that changed rows, here or (once noticed) in another process
        self._writer = Transaction(path, writer)
        self._turn = asyncio.Lock()
        self._outside_version: int | None = None
        self._same_version: dict[object, object] = {}  # the one after bookkeeping, and the one before it

    async def version(self) -> object:
        """Stays the same over a transaction of bookkeeping."""
        version = await super().version()
        return self._same_version.get(version, version)

    @property
    def has_written(self) -> bool:
        return self._writer.connection.total_changes > 0

    async def size(self) -> int:
        """In bytes, with what is still in its log."""
        return int(await self.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))

    @asynccontextmanager
    async def transaction(self, *, bookkeeping: bool = False) -> AsyncIterator[Transaction]:
        """All or nothing. Not re-entrant: pass the transaction down. Keep slow work out of it.

        `bookkeeping` only notes what agents were sent, and so outdates nothing that is cached by `version`.
        """
        async with self.exclusively() as writer:
            before = writer.connection.total_changes
            await writer.run("BEGIN IMMEDIATE")
            yield writer
            versions = (await self.version(), await writer.version()) if bookkeeping else None
            await writer.run("COMMIT")
            if versions:
                after = await super().version()
                if await writer.version() == versions[1]:  # no other process has committed since
                    self._same_version = {after: versions[0]}
            wrote = writer.connection.total_changes != before
        if wrote:
            self.changed.emit()

    @asynccontextmanager
    async def exclusively(self) -> AsyncIterator[Transaction]:
        """The writing connection outside a transaction, for checkpoints, VACUUM and the backup API."""
        async with self._turn, self._lock():
            try:
                yield self._writer
            except BaseException:
                # Queued behind whatever statement was interrupted, and harmless if none is open.
                await asyncio.shield(self._writer.connection.rollback())
                raise

    async def copy_to(self, path: Path) -> None:
        touch_private(path)
        with translated(path), closing(sqlite3.connect(path, BUSY_SECONDS, check_same_thread=False)) as target:
            await self.connection.backup(target)

    async def notice_outside_changes(self) -> None:
        async with self._turn:
            version = await self._writer.value("PRAGMA data_version")
        if version != self._outside_version:
            self._outside_version = version
            self.changed.emit()


@asynccontextmanager
async def connected(path: Path, home: Home | None = None) -> AsyncIterator[Database]:
    """Open the file as it is. Give the home of a live one, which others write to. `open_database` also migrates it."""
    async with AsyncExitStack() as stack:
        with translated(path):
            touch_private(path)
            writer = await stack.enter_async_context(_connect(path))
            await _use_wal(writer)
            await writer.executescript(WRITER_PRAGMAS)
            reader = await stack.enter_async_context(_connect(path))
            await reader.executescript("PRAGMA query_only=ON")
        yield Database(path, reader, writer, partial(hold_for_writing, home, BUSY_SECONDS) if home else nullcontext)


def check_sqlite() -> None:
    """Python uses whichever SQLite it was built with, and an unfit one would take our file for a damaged one."""
    action = "Install Afterword with another Python, as `uv tool install --managed-python` does. Nothing was changed."
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        raise AfterwordError(f"This Python has SQLite {sqlite3.sqlite_version}, and {oldest} is needed.", action)
    with closing(sqlite3.connect(":memory:")) as trial:
        try:
            trial.executescript("CREATE VIRTUAL TABLE words USING fts5(text); SELECT json('1')")
        except sqlite3.OperationalError:
            raise AfterwordError("This Python's SQLite was built without FTS5 or JSON.", action) from None


@asynccontextmanager
async def reading(path: Path) -> AsyncIterator[Queries]:
    """A connection of its own, as for a slow read, which would otherwise hold up hooks and the window."""
    with translated(path):
        async with _connect(path) as connection:
            try:
                yield Queries(path, connection)
            except asyncio.CancelledError:
                await connection.interrupt()
                raise


@asynccontextmanager
async def _connect(path: Path) -> AsyncIterator[aiosqlite.Connection]:
    import aiosqlite  # late: a hook uses this module's queries with the standard library alone

    existing = f"{sqlite_uri(path)}?mode=rw"
    async with aiosqlite.connect(
        existing, uri=True, timeout=BUSY_SECONDS, isolation_level=None, cached_statements=256
    ) as connection:
        connection.row_factory = sqlite3.Row
        await connection.create_function("folded", 1, folded, deterministic=True)  # `lower` knows ASCII alone
        yield connection


async def _use_wal(connection: aiosqlite.Connection) -> None:
    # When two processes make the first switch at once, SQLite refuses one without waiting.
    deadline = asyncio.get_running_loop().time() + BUSY_SECONDS
    while True:
        try:
            await connection.execute_fetchall("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or asyncio.get_running_loop().time() > deadline:
                raise
            await asyncio.sleep(0.02)


@contextmanager
def translated(path: Path) -> Iterator[None]:
    """Turn what the person can fix into a StorageError. Other SQLite errors are bugs, and pass."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            title = f"The disk that holds {path} is full or cannot be written."
            raise DiskFullError(title, "Free some space, then try again. Nothing was lost.") from error
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise locked_error(path) from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            in_index = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT_VTAB, sqlite3.SQLITE_CORRUPT_INDEX)
            raise (DamagedIndexError if in_index else DamagedError)(path) from error
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            title = f"{path} cannot be opened for writing."
            raise StorageError(title, "Check its permissions and its folder's.") from error
        raise


def connect(path: Path) -> sqlite3.Connection:
    """A plain connection to a file that exists."""
    connection = sqlite3.connect(f"{sqlite_uri(path)}?mode=rw", BUSY_SECONDS, uri=True)
    try:
        connection.execute("PRAGMA secure_delete=ON")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
