"""Attachments, and the messages that they came with. `attachment_files` holds their bytes."""

from collections.abc import Iterable

from afterword.domain.attachments import Reading
from afterword.domain.scope import Scope
from afterword.domain.time import Moment
from afterword.store.database import EACH, Row, Transaction, each
from afterword.store.rows import scope_values

# Format it with an attachment's id.
FIRST_MESSAGE = "(SELECT min(message_id) FROM message_attachments WHERE attachment_id = {0})"
# Whether an approved attachment may be uploaded. One that an earlier version uploaded stays. Format it with its alias.
MAY_LEAVE = f"""({{0}}.reading NOT IN ('{Reading.DUE}', '{Reading.BACKLOG}') AND {{0}}.secret_allowed >= {{0}}.secret
                 OR {{0}}.sha256 IN (SELECT key FROM account_links WHERE kind = 'asset' AND address IS NOT NULL))"""


async def add_attachment(
    tx: Transaction, sha256: str, name: str, media_type: str, size: int, said_at: Moment | None, scope: Scope
) -> int:
    values = {"sha256": sha256, "name": name, "media_type": media_type, "size": size, "said_at": said_at}
    return await tx.insert("attachments", values | scope_values(scope))


async def copy_attachment(tx: Transaction, row: Row) -> None:
    """From another copy of the database, as a private one whose text is still to be read."""
    kept = ("sha256", "name", "media_type", "size", "said_at", "state", "secret")
    await tx.insert("attachments", {name: row[name] for name in kept} | {"scope": "private"})


async def attach(tx: Transaction, attachment_id: int, fingerprint: bytes) -> None:
    await tx.run(
        "INSERT OR IGNORE INTO message_attachments SELECT id, ? FROM messages WHERE fingerprint = ?",
        (attachment_id, fingerprint),
    )


async def detach(tx: Transaction, message_ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM message_attachments WHERE message_id IN {EACH}", (each(message_ids),))


async def decide_attachments(tx: Transaction, ids: Iterable[int], state: str) -> None:
    """`waiting` undoes a decision."""
    await tx.run(f"UPDATE attachments SET state = ?, secret_allowed = 0 WHERE id IN {EACH}", (state, each(ids)))


async def allow_secrets(tx: Transaction, ids: Iterable[int]) -> list[int]:
    """Returns those that are approved and were held back for a secret."""
    return await tx.column(
        f"""UPDATE attachments SET secret_allowed = 1
            WHERE id IN {EACH} AND +state = 'approved' AND secret AND NOT secret_allowed RETURNING id""",
        (each(ids),),
    )


async def note_reading(tx: Transaction, attachment_id: int, reading: Reading, *, shows_secret: bool = False) -> None:
    """A secret that was once seen still counts when a later reading fails."""
    change = "UPDATE attachments SET reading = ?, secret = secret OR ? WHERE id = ?"
    await tx.run(change, (reading, shows_secret, attachment_id))


async def move_attachments(tx: Transaction, ids: Iterable[int], scope: Scope) -> None:
    await tx.run(
        f"UPDATE attachments SET scope = ?, project_id = ? WHERE id IN {EACH}",
        (scope.kind, scope.project_id, each(ids)),
    )


async def leave_projects(tx: Transaction, message_ids: Iterable[int]) -> None:
    """Before these messages go. A file that only they brought into its project becomes private."""
    await tx.run(
        f"""UPDATE attachments SET scope = 'private', project_id = NULL WHERE id IN (
                SELECT a.id FROM attachments a CROSS JOIN message_attachments ma ON ma.attachment_id = a.id
                CROSS JOIN messages m ON m.id = ma.message_id CROSS JOIN conversations c ON c.id = m.conversation_id
                WHERE c.project_id = a.project_id GROUP BY a.id HAVING min(+m.id IN {EACH}))""",
        (each(message_ids),),
    )


async def remove_attachments(tx: Transaction, ids: Iterable[int]) -> list[str]:
    """Returns the SHA-256 of each."""
    return await tx.column(f"DELETE FROM attachments WHERE id IN {EACH} RETURNING sha256", (each(ids),))
