"""What an upgrade has left to do, or to allow for."""

from afterword.store import marks
from afterword.store.database import Database, Queries, Transaction

MASKING_RULES = 2  # their edition. What an earlier one masked is masked again, while it is served as before

# Marks.
UNMASKED = "unmasked"  # what an earlier version stored has yet to be masked. It holds how far that has come
UNMASKED_BACKUPS = "unmasked backups"
REPEATS = "repeats"  # since when the repeats of late secrets are due to be masked


async def was_upgraded(db: Queries) -> bool:
    """Whether an earlier version stored anything here."""
    return await marks.has(db, "upgraded")


async def is_unmasked(db: Queries) -> bool:
    """Nothing may be served until this is over."""
    return await marks.has(db, UNMASKED)


async def end_masking(tx: Transaction) -> None:
    """The backups are next."""
    await marks.clear(tx, UNMASKED)
    await marks.put(tx, UNMASKED_BACKUPS)
    await note_masking_rules(tx)


async def note_masking_rules(tx: Transaction) -> None:
    await marks.put(tx, "masking rules", MASKING_RULES)


async def predates_masking_rules(db: Queries) -> bool:
    return (await marks.get(db, "masking rules") or 0) < MASKING_RULES


async def owes_masking(db: Queries) -> bool:
    return await marks.has(db, UNMASKED, UNMASKED_BACKUPS, REPEATS)


async def note_late_secrets(tx: Transaction) -> None:
    """An earlier version masked a value but kept its repeats. Only reading its message again tells what it was."""
    if await was_upgraded(tx):
        await marks.put(tx, "late secrets")


async def release_late_secrets(database: Database) -> None:
    """Once reading is over, so that all that is stored is searched once for all of them."""
    if await marks.has(database, "late secrets"):
        async with database.transaction() as tx:
            await marks.clear(tx, "late secrets")
            await marks.put(tx, REPEATS)
