"""Messages. An erased one keeps its row, so that its fingerprint stops it from being stored again."""

from collections.abc import Iterable
from typing import NamedTuple

from afterword.domain.time import Moment
from afterword.store.database import EACH, Queries, Row, Transaction, each


class NewMessage(NamedTuple):
    fingerprint: bytes
    conversation_id: int
    role: str
    speaker: str
    said_at: Moment | None
    captured_at: Moment
    text: str
    provider: str
    picked: bool
    late: bool


async def message_with(db: Queries, fingerprint: bytes | None) -> int | None:
    found: int | None = await db.value("SELECT id FROM messages WHERE fingerprint = ?", (fingerprint,))
    return found


async def insert_messages(tx: Transaction, rows: list[NewMessage]) -> None:
    await tx.run_many(
        """INSERT INTO messages
               (fingerprint, conversation_id, role, speaker, said_at, captured_at, text, provider, picked, late)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        rows,
    )


async def copy_message(tx: Transaction, row: Row, conversation_id: int) -> int:
    """From another copy of the database."""
    return await tx.insert("messages", dict(row) | {"id": None, "job_id": None, "conversation_id": conversation_id})


async def note_providers(tx: Transaction, providers: Iterable[tuple[str, bytes]]) -> None:
    """Each comes with a fingerprint. A provider that is known already stays."""
    await tx.run_many("UPDATE messages SET provider = ? WHERE fingerprint = ? AND provider = ''", providers)


async def note_unhidden(tx: Transaction, message_id: int, at: Moment) -> None:
    await tx.run("UPDATE messages SET unhidden_at = ? WHERE id = ?", (at, message_id))


async def assign_messages(tx: Transaction, ids: Iterable[int], job_id: int) -> None:
    await tx.run(f"UPDATE messages SET job_id = ? WHERE id IN {EACH}", (job_id, each(ids)))


async def move_messages(tx: Transaction, old_conversation: int, new_conversation: int) -> None:
    await tx.run(
        "UPDATE messages SET conversation_id = ? WHERE conversation_id = ?", (new_conversation, old_conversation)
    )


async def erase_messages(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"UPDATE messages SET text = '' WHERE id IN {EACH}", (each(ids),))


async def remove_messages(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM messages WHERE id IN {EACH}", (each(ids),))
