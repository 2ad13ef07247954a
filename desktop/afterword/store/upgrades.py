"""What an upgrade has left to do, or to allow for."""

from afterword.domain.time import Moment
from afterword.store import marks
from afterword.store.database import Database, Queries, Transaction

MASKING_RULES = 2  # their edition. What an earlier one masked is masked again, while it is served as before


async def was_upgraded(db: Queries) -> bool:
    """Whether an earlier version stored anything here."""
    return await marks.has(db, "upgraded")


async def is_unmasked(db: Queries) -> bool:
    """Whether what it stored has yet to be masked anew. Nothing may be served until then."""
    return await masking_progress(db) is not None


async def masking_progress(db: Queries) -> int | None:
    return await marks.get(db, "unmasked")


async def note_masking(tx: Transaction, progress: int) -> None:
    await marks.advance(tx, "unmasked", progress)


async def end_masking(tx: Transaction) -> None:
    """The backups are next."""
    await marks.clear(tx, "unmasked")
    await marks.put(tx, "unmasked backups")
    await note_masking_rules(tx)


async def note_masking_rules(tx: Transaction) -> None:
    await marks.put(tx, "masking rules", MASKING_RULES)


async def predates_masking_rules(db: Queries) -> bool:
    return (await marks.get(db, "masking rules") or 0) < MASKING_RULES


async def has_unmasked_backups(db: Queries) -> bool:
    return await marks.has(db, "unmasked backups")


async def end_masking_backups(tx: Transaction) -> None:
    await marks.clear(tx, "unmasked backups")


async def owes_masking(db: Queries) -> bool:
    return await marks.has(db, "unmasked", "unmasked backups", "repeats")


async def note_late_secrets(tx: Transaction) -> None:
    """An earlier version masked a value but kept its repeats. Only reading its message again tells what it was."""
    if await was_upgraded(tx):
        await marks.put(tx, "late secrets")


async def release_late_secrets(database: Database) -> None:
    """Once reading is over, so that all that is stored is searched once for all of them."""
    if await marks.has(database, "late secrets"):
        async with database.transaction() as tx:
            await marks.clear(tx, "late secrets")
            await marks.put(tx, "repeats")


async def repeats_due_since(db: Queries) -> Moment | None:
    return await marks.get(db, "repeats")


async def end_repeats(tx: Transaction, since: Moment) -> None:
    await marks.clear(tx, "repeats", at=since)
