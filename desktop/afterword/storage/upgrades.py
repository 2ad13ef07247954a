"""What an upgrade has left to do, or to allow for."""

from afterword.domain.time import Moment, now
from afterword.storage.database import Database, Queries, Transaction


async def was_upgraded(db: Queries) -> bool:
    """Whether an earlier version stored anything here."""
    return bool(await db.value("SELECT 1 FROM marks WHERE name = 'upgraded'"))


async def is_unmasked(db: Queries) -> bool:
    """Whether what it stored has yet to be masked anew. Nothing may be served until then."""
    return await masking_progress(db) is not None


async def masking_progress(db: Queries) -> int | None:
    progress: int | None = await db.value("SELECT at FROM marks WHERE name = 'unmasked'")
    return progress


async def note_masking(tx: Transaction, progress: int) -> None:
    await tx.run("UPDATE marks SET at = ? WHERE name = 'unmasked'", (progress,))


async def end_masking(tx: Transaction) -> None:
    """The backups are next."""
    await tx.run("DELETE FROM marks WHERE name = 'unmasked'")
    await tx.run("REPLACE INTO marks VALUES ('unmasked backups', 0)")


async def has_unmasked_backups(db: Queries) -> bool:
    return bool(await db.value("SELECT 1 FROM marks WHERE name = 'unmasked backups'"))


async def end_masking_backups(tx: Transaction) -> None:
    await tx.run("DELETE FROM marks WHERE name = 'unmasked backups'")


async def owes_masking(db: Queries) -> bool:
    return bool(await db.value("SELECT 1 FROM marks WHERE name IN ('unmasked', 'unmasked backups', 'repeats')"))


async def note_late_secrets(tx: Transaction) -> None:
    """An earlier version masked a value but kept its repeats. Only reading its message again tells what it was."""
    await tx.run("REPLACE INTO marks SELECT 'late secrets', 0 FROM marks WHERE name = 'upgraded'")


async def release_late_secrets(database: Database) -> None:
    """Once reading is over, so that all that is stored is searched once for all of them."""
    if await database.value("SELECT 1 FROM marks WHERE name = 'late secrets'"):
        async with database.transaction() as tx:
            await tx.run("UPDATE OR REPLACE marks SET name = 'repeats', at = ? WHERE name = 'late secrets'", (now(),))


async def repeats_due_since(db: Queries) -> Moment | None:
    since: Moment | None = await db.value("SELECT at FROM marks WHERE name = 'repeats'")
    return since


async def end_repeats(tx: Transaction, since: Moment) -> None:
    await tx.run("DELETE FROM marks WHERE name = 'repeats' AND at = ?", (since,))
