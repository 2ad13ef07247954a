"""Every stored message in the plain history format, which `import` reads back without doubling any."""

import json
from collections.abc import AsyncIterator

from afterword.capture.fingerprints import exported_id
from afterword.domain.messages import ActionKind
from afterword.domain.time import to_iso
from afterword.store.database import Queries, Row
from afterword.store.suppressions import NOT_FOUND_AGAIN

_PAGE = 500


async def count_messages(db: Queries) -> int:
    return int(await db.value("SELECT count(*) FROM messages WHERE text != ''"))


async def exported_messages(db: Queries) -> AsyncIterator[dict[str, object]]:
    """In the order of their capture. Erased messages have no text left, and are not among them."""
    async for rows in db.pages(
        f"""SELECT m.*, c.source, c.external_id, c.title, p.folder,
                  (SELECT json_group_array(json_array(kind, text)) FROM actions WHERE message_id = m.id) AS actions,
                  (SELECT json_group_array(iif(sentence = '', m.text, sentence)) FROM suppressions
                   WHERE message_id = m.id AND +cause IN {NOT_FOUND_AGAIN}) AS hidden
           FROM messages m
           CROSS JOIN conversations c ON c.id = m.conversation_id LEFT JOIN projects p ON p.id = c.project_id
           WHERE m.id > ? AND m.text != '' ORDER BY m.id""",
        _PAGE,
    ):
        for row in rows:
            yield _record(row)


def _record(row: Row) -> dict[str, object]:
    actions = json.loads(row["actions"])
    record = {
        "role": row["role"],
        "content": row["text"],
        "timestamp": to_iso(row["said_at"]),
        "conversation": row["external_id"],
        "name": row["speaker"],
        "cwd": row["folder"],
        "id": exported_id(row["fingerprint"], row["external_id"], row["role"], row["text"]),
        "source": row["source"],
        "title": row["title"],
        "picked": bool(row["picked"]),
        "hidden": json.loads(row["hidden"]),
        "edited": [text for kind, text in actions if kind == ActionKind.EDIT],
        "commands": [text for kind, text in actions if kind == ActionKind.COMMAND],
    }
    return {key: value for key, value in record.items() if value}
