"""What tidy-ups note: the pair behind each of their changes, the pairs that were compared, and shared names."""

from collections.abc import Iterable

from afterword.store.database import Transaction


async def add(tx: Transaction, change_id: int, job_id: int, action: str, kept_id: str, retired_id: str) -> None:
    pair = {"kept_id": kept_id, "retired_id": retired_id}
    await tx.insert("tidyings", {"change_id": change_id, "job_id": job_id, "action": action} | pair)


async def note_undo(tx: Transaction, change_id: int, undo: str | None) -> None:
    await tx.run("UPDATE tidyings SET undo = ? WHERE change_id = ?", (undo, change_id))


async def note_compared(tx: Transaction, first_id: str, second_id: str, action: str | None) -> None:
    await tx.run("INSERT OR REPLACE INTO compared_memories VALUES (?, ?, ?)", (first_id, second_id, action))


async def add_mentions(tx: Transaction, found: Iterable[tuple[str, ...]]) -> None:
    """Each is a name, a memory's id and its text. One whose text has changed since is left out."""
    await tx.run_many("INSERT INTO mentions SELECT id, ? FROM memories WHERE id = ? AND text = ?", found)


async def remove_mentions(tx: Transaction, gone: Iterable[tuple[str, ...]]) -> None:
    await tx.run_many("DELETE FROM mentions WHERE memory_id = ? AND name = ?", gone)
