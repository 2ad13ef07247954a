"""Attachments, and the messages that they came with. `attachment_files` holds their bytes."""

from collections.abc import Iterable

from afterword.domain.scope import Scope
from afterword.domain.time import Moment
from afterword.store.database import EACH, Transaction, each
from afterword.store.rows import scope_values


async def add_attachment(
    tx: Transaction, sha256: str, name: str, media_type: str, size: int, said_at: Moment | None, scope: Scope
) -> int:
    values = {"sha256": sha256, "name": name, "media_type": media_type, "size": size, "said_at": said_at}
    return await tx.insert("attachments", values | scope_values(scope))


async def attach(tx: Transaction, attachment_id: int, fingerprint: bytes) -> None:
    await tx.run(
        "INSERT OR IGNORE INTO message_attachments SELECT id, ? FROM messages WHERE fingerprint = ?",
        (attachment_id, fingerprint),
    )


async def detach(tx: Transaction, message_ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM message_attachments WHERE message_id IN {EACH}", (each(message_ids),))


async def decide_attachments(tx: Transaction, ids: Iterable[int], state: str) -> None:
    """`waiting` undoes a decision."""
    await tx.run(f"UPDATE attachments SET state = ? WHERE id IN {EACH}", (state, each(ids)))


async def move_attachments(tx: Transaction, ids: Iterable[int], scope: Scope) -> None:
    await tx.run(
        f"UPDATE attachments SET scope = ?, project_id = ? WHERE id IN {EACH}",
        (scope.kind, scope.project_id, each(ids)),
    )


async def remove_attachments(tx: Transaction, ids: Iterable[int]) -> list[str]:
    """Returns the SHA-256 of each."""
    return await tx.column(f"DELETE FROM attachments WHERE id IN {EACH} RETURNING sha256", (each(ids),))
