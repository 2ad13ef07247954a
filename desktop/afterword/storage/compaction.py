"""Getting deleted text out of a database's files."""

import asyncio

from afterword.storage.database import BUSY_SECONDS, Database

_SEARCH_INDEXES = (
    "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%(%'"
)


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
