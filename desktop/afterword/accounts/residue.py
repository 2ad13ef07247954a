"""A line or a page that leaves the server may have been forgotten, and deleting its rows leaves traces in the file."""

from afterword.domain.time import DAY, now
from afterword.storage.compaction import compact, empty_log
from afterword.storage.database import Database, Transaction

REWRITE_AFTER = DAY  # the whole file is rewritten, which is too much for every memory that another computer replaces


async def note_residue(tx: Transaction, account_id: int) -> None:
    await tx.run("UPDATE accounts SET residue_since = ? WHERE id = ? AND residue_since IS NULL", (now(), account_id))


async def clear_residue(database: Database, *, at_once: bool) -> None:
    """Call it with the sync's lock held."""
    since = await database.value("SELECT min(residue_since) FROM accounts")
    if since is None or (not at_once and 0 <= now() - since < REWRITE_AFTER):
        return
    await compact(database)
    if await empty_log(database, 0):
        async with database.transaction() as tx:
            await tx.run("UPDATE accounts SET residue_since = NULL")
