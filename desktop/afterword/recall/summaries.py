"""Reading summaries and daily logs. Each line rests on one passage, and is served only as far as that passage is."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from afterword.domain.scope import Project, Reach
from afterword.privacy.visibility import ORIGIN, Origin, visibility_for
from afterword.recall.items import passage_items
from afterword.recall.replies import Item
from afterword.store.database import Queries, Row

LONG = 4000  # characters: a shorter conversation is its own summary


@dataclass(frozen=True, slots=True)
class LogEntry:
    """One conversation's share of one day."""

    day: date
    project: Project
    source: str
    conversation: str
    title: str
    lines: list[Item]  # in the order said


async def summary_of(db: Queries, conversation_id: int, reach: Reach) -> list[Item]:
    """The weightiest line first. Empty unless the conversation is long."""
    rows = await db.all(
        """SELECT l.*, u.written_through FROM summaries u CROSS JOIN summary_lines l ON l.summary_id = u.id
           WHERE u.conversation_id = ? AND u.size >= ? AND l.kind != 'logged'
           ORDER BY l.kind != 'written', l.weight DESC, l.id""",
        (conversation_id, LONG),
    )
    # What a model has read is told in its lines, and what came since in extracted ones.
    through = rows[0]["written_through"] if rows else 0
    if through and await is_outdated(db, rows[0]["summary_id"], reach):
        through = 0
    rows = [row for row in rows if (through if row["kind"] == "written" else row["passage_id"] > through)]
    return [replace(item, speaker=f"{item.speaker} (summary)") for _, item in await _items(db, rows, reach)]


async def is_outdated(db: Queries, summary_id: int, reach: Reach) -> bool:
    """Whether a model has read a sentence that is hidden now. Any of its lines may owe words to that."""
    rows = await db.all(
        f"""SELECT s.text, d.hidden, {ORIGIN} FROM summaries u CROSS JOIN summarised d ON d.summary_id = u.id
            CROSS JOIN passages s ON s.id = d.passage_id CROSS JOIN messages m ON m.id = s.message_id
            CROSS JOIN conversations c ON c.id = m.conversation_id WHERE u.id = ? AND s.id <= u.written_through
            AND d.hidden IS NOT NULL""",
        (summary_id,),
    )
    visibility = await visibility_for(db, reach)
    return await asyncio.to_thread(
        any,
        (
            start not in json.loads(row["hidden"])
            for row in rows
            for start, _ in visibility.hidden(row["text"], Origin.of(row))
        ),
    )


async def daily_log(
    db: Queries, reach: Reach, first: date, last: date, project: Project | None = None, *, most: int = -1
) -> list[LogEntry]:
    """The latest entry first. `most` counts lines."""
    rows = await db.all(
        """SELECT l.*, c.source, c.external_id, c.title, EXISTS (
               SELECT 1 FROM jobs j CROSS JOIN unscreened ON job_id = j.id WHERE j.conversation_id = c.id
           ) AS unscreened FROM summary_lines l
           CROSS JOIN summaries u ON u.id = l.summary_id CROSS JOIN conversations c ON c.id = u.conversation_id
           WHERE l.kind = 'logged' AND l.day BETWEEN ? AND ? AND c.project_id = ifnull(?, c.project_id)
           ORDER BY l.day DESC, u.said_at DESC, u.id DESC, l.passage_id, l.id LIMIT ?""",
        (first.isoformat(), last.isoformat(), project and project.id, most),
    )
    entries: dict[tuple[int, str], LogEntry] = {}
    visibility = await visibility_for(db, reach)
    for row, item in await _items(db, rows, reach):
        if item.scope.project:
            title = visibility.title(row["title"], row["external_id"], unscreened=row["unscreened"])
            day, names = date.fromisoformat(row["day"]), (row["source"], row["external_id"], title)
            entry = LogEntry(day, item.scope.project, *names, [])
            entries.setdefault((row["summary_id"], row["day"]), entry).lines.append(item)
    return list(entries.values())


async def _items(db: Queries, rows: Sequence[Row], reach: Reach) -> list[tuple[Row, Item]]:
    ids = list({row["passage_id"] for row in rows})
    passages = {item.passage_id: item for item in await passage_items(db, ids, reach)}
    lines = [(row, replace(whole, text=row["text"])) for row in rows if (whole := passages.get(row["passage_id"]))]
    # Lines are extracted from whole passages, so that they are there again when hiding ends.
    return [
        (row, line)
        for row, line in lines
        if row["kind"] == "written" or line.text.removesuffix("…") in passages[line.passage_id].text
    ]
