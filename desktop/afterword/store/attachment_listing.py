"""Attachments as the person sees them. A name is worked out as it is read, so it keeps no word that was forgotten."""

import json
from collections.abc import Iterable
from pathlib import PurePosixPath

from afterword.domain.attachments import Attachment, Reading, is_made_up
from afterword.domain.errors import NotFoundError
from afterword.domain.scope import Scope
from afterword.store.attachments import FIRST_MESSAGE, MAY_LEAVE
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.rows import PROJECT_COLUMNS, scope_from, scope_values
from afterword.text.display import shorten
from afterword.text.scripts import folded
from afterword.text.titles import REQUESTS_TRIED, title_from

_TITLE_LENGTH = 60
_MESSAGE_LENGTH = 600
_ROWS = f"""
    SELECT a.*, {PROJECT_COLUMNS}, m.id AS message_id, substr(m.text, 1, {2 * _MESSAGE_LENGTH}) AS message,
           c.source, c.external_id, a.state = 'approved' AND a.secret AND NOT {MAY_LEAVE.format("a")} AS held_back,
           c.title, (SELECT json_group_array(start) FROM (
               SELECT substr(text, 1, 300) AS start FROM messages WHERE conversation_id = c.id AND role = 'user'
               AND text != '' AND NOT picked ORDER BY id LIMIT {REQUESTS_TRIED})) AS requests,
           (SELECT substr(text, 1, 300) FROM messages WHERE id = (
               SELECT min(id) FROM messages WHERE conversation_id = c.id AND text != '')) AS opening,
           (SELECT count(DISTINCT other.attachment_id) FROM message_attachments other
            WHERE other.message_id IN (SELECT id FROM messages WHERE conversation_id = c.id)
              AND other.attachment_id <= a.id) AS position
    FROM attachments a LEFT JOIN projects p ON p.id = a.project_id
    LEFT JOIN messages m ON m.id = {FIRST_MESSAGE.format("a.id")}
    LEFT JOIN conversations c ON c.id = m.conversation_id"""


class Attachments:
    def __init__(self, db: Queries) -> None:
        self._db = db

    async def get(self, attachment_id: int) -> Attachment:
        if not (found := await self.get_many([attachment_id])):
            raise NotFoundError(f"No attachment has the id 'a{attachment_id}'.", "Run `afterword attachments`.")
        return found[0]

    async def get_many(self, ids: Iterable[int]) -> list[Attachment]:
        """Oldest first."""
        return [*map(_attachment, await self._db.all(f"{_ROWS} WHERE a.id IN {EACH} ORDER BY a.id", (each(ids),)))]

    async def kept(
        self, *, containing: str = "", scope: Scope | None = None, limit: int = -1, offset: int = 0
    ) -> list[Attachment]:
        """Newest first. `containing` is looked for in the names, the message and the text."""
        rows = await self._db.all(
            f"""{_ROWS} WHERE a.state = 'approved'
                AND (:scope IS NULL OR (a.scope = :scope AND a.project_id IS :project_id))
                AND (:text = '' OR instr(folded(printf('%s %s %s', a.name, c.title, m.text)), :text) OR EXISTS (
                     SELECT 1 FROM documents d CROSS JOIN passages s ON s.document_id = d.id
                     WHERE d.attachment_id = a.id AND instr(folded(s.text), :text)))
                ORDER BY a.said_at DESC, a.id DESC LIMIT :limit OFFSET :offset""",
            {"text": folded(containing), "limit": limit, "offset": offset}
            | (scope_values(scope) if scope else {"scope": None, "project_id": None}),
        )
        return [*map(_attachment, rows)]

    async def text(self, attachment_id: int) -> str:
        """As search has it: masked, and without what was forgotten."""
        return "\n".join(
            await self._db.column(
                """SELECT s.text FROM documents d CROSS JOIN passages s ON s.document_id = d.id
                   WHERE d.attachment_id = ? ORDER BY s.id""",
                (attachment_id,),
            )
        )


def _attachment(row: Row) -> Attachment:
    name = row["name"]
    title = shorten(row["title"] or title_from(json.loads(row["requests"]), row["opening"]), _TITLE_LENGTH)
    if title and is_made_up(name):
        number = f" ({row['position']})" if row["position"] > 1 else ""
        name = f"{title.rstrip('.!?:…')}{number}{PurePosixPath(name).suffix}"
    return Attachment(
        row["id"],
        name,
        row["media_type"],
        row["size"],
        row["sha256"],
        scope_from(row),
        row["said_at"],
        file_name=row["name"],
        is_kept=row["state"] == "approved",
        reading=Reading(row["reading"]),
        shows_secret=bool(row["secret"]),
        held_back=bool(row["held_back"]),
        source=row["source"] or "",
        conversation=row["external_id"] or "",
        title=title,
        message_id=row["message_id"],
        message=shorten(row["message"] or "", _MESSAGE_LENGTH),
    )
