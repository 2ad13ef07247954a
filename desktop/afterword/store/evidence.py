"""Quotes. Each belongs to a change, to a memory, or to an approved change and the memory that it made."""

from collections.abc import Iterable

from afterword.domain.memories import Evidence
from afterword.store.database import EACH, Row, Transaction, each
from afterword.store.rows import evidence_values

_QUOTE = "kind, quote, source, conversation, said_at"


async def add_evidence(tx: Transaction, evidence: Evidence, **owners: int | str | None) -> None:
    """The owners are `memory_id` or `change_id`, and `job_id` if a job brought it."""
    await tx.insert("evidence", evidence_values(evidence) | owners)


async def copy_latest_quote(tx: Transaction, memory_id: str, change_id: int, job_id: int) -> None:
    """Without its message, whose sentence would be hidden while the change waits."""
    await tx.run(
        f"""INSERT INTO evidence (change_id, job_id, copy_of, {_QUOTE}) SELECT ?, ?, id, {_QUOTE}
            FROM evidence WHERE memory_id = ? ORDER BY said_at DESC, id DESC LIMIT 1""",
        (change_id, job_id, memory_id),
    )


async def copy_evidence(tx: Transaction, source_memory: str, memory_id: str, change_id: int) -> None:
    await tx.run(
        f"""INSERT INTO evidence (change_id, memory_id, copy_of, message_id, {_QUOTE})
            SELECT ?, ?, id, message_id, {_QUOTE} FROM evidence WHERE memory_id = ? ORDER BY id""",
        (change_id, memory_id, source_memory),
    )


async def link_evidence(tx: Transaction, change_id: int, memory_id: str | None) -> None:
    """The change's quotes support this memory, or none."""
    await tx.run("UPDATE evidence SET memory_id = ? WHERE change_id = ?", (memory_id, change_id))


async def link_loose_quotes(tx: Transaction) -> None:
    """A restore keeps some quotes whose messages the backup lacks. Each hides its sentence again once that is back."""
    await tx.run(
        """UPDATE evidence AS e SET message_id = found.message_id FROM (
               SELECT e.id, min(m.id) AS message_id FROM evidence e INDEXED BY evidence_by_message
               CROSS JOIN conversations c ON c.external_id = e.conversation AND c.source = e.source
               CROSS JOIN messages m ON m.conversation_id = c.id AND m.said_at IS e.said_at AND m.text != ''
               WHERE e.message_id IS NULL AND e.copy_of IS NULL AND e.kind != 'agent' AND e.quote != ''
                 AND NOT EXISTS (SELECT 1 FROM imported WHERE evidence_id = e.id) AND instr(m.text, e.quote)
                 AND (e.change_id IS NOT NULL OR (SELECT scope FROM memories WHERE id = e.memory_id) = 'private'
                      OR e.memory_id IN (SELECT memory_id FROM suppressions WHERE cause = 'edited'))
               GROUP BY e.id
           ) AS found WHERE e.id = found.id"""
    )


async def return_evidence(tx: Transaction, memory_id: str, change_id: int) -> None:
    """The memory's quotes wait with this change."""
    await tx.run("UPDATE evidence SET memory_id = NULL, change_id = ? WHERE memory_id = ?", (change_id, memory_id))


async def move_evidence(tx: Transaction, old_change: int, new_change: int) -> None:
    await tx.run("UPDATE evidence SET change_id = ? WHERE change_id = ?", (new_change, old_change))


async def merge_evidence(tx: Transaction, old_memory: str, new_memory: str) -> None:
    """A quote that both have stays once."""
    await tx.run("UPDATE evidence SET memory_id = ? WHERE memory_id = ?", (new_memory, old_memory))
    await tx.run(
        """DELETE FROM evidence WHERE memory_id = :id AND change_id IS NULL AND id NOT IN (
               SELECT min(id) FROM evidence WHERE memory_id = :id GROUP BY quote, said_at, source, conversation)""",
        {"id": new_memory},
    )


async def erase_rejected_quotes(tx: Transaction, job_ids: Iterable[int]) -> list[int]:
    """Returns their changes."""
    return await tx.column(
        f"""UPDATE evidence SET quote = '' WHERE job_id IN {EACH}
            AND (SELECT state FROM changes WHERE id = change_id) = 'rejected' RETURNING change_id""",
        (each(job_ids),),
    )


async def remove_evidence(tx: Transaction, ids: Iterable[int]) -> list[Row]:
    """Returns what each belonged to."""
    return await tx.all(f"DELETE FROM evidence WHERE id IN {EACH} RETURNING change_id, memory_id, job_id", (each(ids),))
