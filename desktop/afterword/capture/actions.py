"""Finds the stored prompt that each edit or command belongs to. Without one that is whole, it is not kept."""

from collections.abc import Sequence

from afterword.capture.batches import Captured, Thread
from afterword.store.actions import add_actions
from afterword.store.database import Row, Transaction

_PROMPT = """SELECT m.id, m.text, m.shortened, (
                 SELECT max(ifnull(said_at, 1e18)) FROM messages
                 WHERE conversation_id = m.conversation_id AND id > m.id AND text != '' AND id < ifnull((
                     SELECT id FROM messages WHERE conversation_id = m.conversation_id AND id > m.id AND role = 'user'
                     ORDER BY id LIMIT 1), 1 << 62)
             ) AS answered_at FROM messages m"""


async def store_actions(tx: Transaction, actions: Sequence[tuple[Thread, Captured]], *, again: bool) -> None:
    """With `again`, only as far as the turn's replies were kept, since a rule may have left the rest out then."""
    prompts: dict[object, Row | None] = {}
    rows = []
    for thread, action in actions:
        key = action.prompt.fingerprint if action.prompt else (thread, action.said_at)
        if key not in prompts:
            prompts[key] = await _prompt_of(tx, thread, action)
        prompt = prompts[key]
        if prompt and not (again and (prompt["answered_at"] or -1) < (action.said_at or 0)):
            rows.append((prompt["id"], action.action, action.text))
    if rows:
        await add_actions(tx, rows)


async def _prompt_of(tx: Transaction, thread: Thread, action: Captured) -> Row | None:
    if read := action.prompt:
        row = await tx.one(f"{_PROMPT} WHERE m.fingerprint IN ({','.join('?' * len(read.keys))})", read.keys)
    else:  # an earlier scan read the start of this turn
        row = await tx.one(
            f"""{_PROMPT} WHERE m.conversation_id IN (SELECT id FROM conversations WHERE source = ? AND external_id = ?)
                AND m.role = 'user' AND ifnull(m.said_at <= ?, 1) ORDER BY m.id DESC LIMIT 1""",
            (thread.source, thread.conversation, action.said_at),
        )
    is_whole = row and row["text"] and not row["shortened"] and (not read or read.text == row["text"])
    return row if is_whole else None
