"""Named moments and counters, such as when a snooze ends. The module that names a mark says what it means."""

from afterword.domain.time import now
from afterword.store.database import EACH, Queries, Transaction, each


async def get(db: Queries, name: str) -> int | None:
    at: int | None = await db.value("SELECT at FROM marks WHERE name = ?", (name,))
    return at


async def has(db: Queries, *names: str) -> bool:
    """Whether any of them is set."""
    return bool(await db.value(f"SELECT 1 FROM marks WHERE name IN {EACH}", (each(names),)))


async def put(tx: Transaction, name: str, at: int | None = None) -> None:
    """With no `at`, it marks the present moment."""
    await tx.run("REPLACE INTO marks (name, at) VALUES (?, ?)", (name, now() if at is None else at))


async def clear(tx: Transaction, *names: str, at: int | None = None) -> None:
    """With `at`, a mark that was set anew meanwhile stays."""
    await tx.run(f"DELETE FROM marks WHERE name IN {EACH} AND at = ifnull(?, at)", (each(names), at))


async def advance(tx: Transaction, name: str, at: int) -> None:
    """One that was cleared meanwhile stays so."""
    await tx.run("UPDATE marks SET at = ? WHERE name = ?", (at, name))
