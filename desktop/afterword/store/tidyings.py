"""What tidy-ups note: the pair behind each of their changes, the pairs that were compared, and shared names."""

from collections.abc import Iterable

from afterword.domain.time import Moment
from afterword.store.database import Queries, Transaction

# Tables and a condition: each approved merge `t` that still holds.
MERGES = """tidyings t CROSS JOIN changes c ON c.id = t.change_id
    CROSS JOIN memories kept ON kept.id = t.kept_id CROSS JOIN memories retired ON retired.id = t.retired_id
    WHERE t.action = 'merge' AND +c.state = 'approved' AND c.text = kept.text AND +retired.replaced_by IS NOT NULL
      AND (ifnull(kept.said_at, -1e18), kept.number) > (ifnull(retired.said_at, -1e18), retired.number)"""


async def merged_into(db: Queries, memory_id: str, *, as_of: Moment = 0) -> str:
    """The memory that says the same in its place, else itself. With `as_of`, none that was said after that."""
    query = f"SELECT t.kept_id FROM {MERGES} AND t.retired_id = ?1 AND NOT (?2 AND ifnull(kept.said_at, 0) > ?2)"
    while kept := await db.value(query, (memory_id, as_of)):
        memory_id = kept
    return memory_id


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
