"""What an upgrade has left to do, or to allow for."""

from afterword.storage.database import Queries, Transaction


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
    await tx.run("DELETE FROM marks WHERE name = 'unmasked'")
