"""Getting deleted text out of a database's files, and the one record that this is owed."""

import asyncio

from afterword.domain.time import Moment, now
from afterword.store.database import BUSY_SECONDS, Database, Queries, Transaction

_SEARCH_INDEXES = (
    "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%(%'"
)


async def owe_compaction(tx: Transaction, *, within: int = 0) -> None:
    """Call it in the transaction that deletes the text. `within` is in milliseconds."""
    await tx.insert("compactions", {"due_at": within and now() + within})


async def compaction_due_at(db: Queries) -> Moment | None:
    due_at: Moment | None = await db.value("SELECT min(due_at) FROM compactions")
    return due_at


async def compact_if_due(database: Database, timeout: float, *, early: bool = False) -> bool:
    """False if a reader kept the old text in the log. The next call then does not rewrite the file again."""
    if (due_at := await compaction_due_at(database)) is None or (due_at > now() and not early):
        return True
    if last := await database.value("SELECT max(id) FROM compactions WHERE NOT rewritten"):
        await compact(database)
        async with database.transaction() as tx:
            await tx.run("UPDATE compactions SET rewritten = 1, due_at = 0 WHERE id <= ?", (last,))
    if emptied := await empty_log(database, timeout):
        async with database.transaction() as tx:
            await tx.run("DELETE FROM compactions WHERE rewritten")
    return emptied


async def compact(database: Database) -> None:
    """Rewrite the search indexes, which only mark what was deleted, and then the whole file.

    `secure_delete` is not enough: when SQLite rebalances pages it leaves old copies of rows in their unused parts.
    """
    for name in await database.column(f"{_SEARCH_INDEXES} AND sql NOT LIKE '%fts5vocab%'"):
        table = '"' + name.replace('"', '""') + '"'
        async with database.transaction() as tx:
            await tx.run(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    async with database.exclusively() as writer:
        await writer.run("VACUUM")


async def empty_log(database: Database, timeout: float) -> bool:
    """Move the write-ahead log into the file and cut it to nothing. False if a reader still needs the old pages."""
    deadline = asyncio.get_running_loop().time() + timeout
    while True:
        async with database.exclusively() as writer:
            await writer.run("PRAGMA busy_timeout = 100")  # while it waits, nobody can write
            try:
                blocked = await writer.value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                await asyncio.shield(writer.run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}"))
        if not blocked or asyncio.get_running_loop().time() >= deadline:
            return not blocked
        await asyncio.sleep(0.1)
