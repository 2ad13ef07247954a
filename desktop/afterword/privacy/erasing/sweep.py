"""Looks through every stored text for the sentences that go, a page at a time and off the loop."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

from afterword.domain.progress import Progress
from afterword.privacy.erasing.targets import Chosen
from afterword.privacy.erasing.wording import Cut, Wording
from afterword.store.database import Queries, Row

_PAGE = 1000

_ELSEWHERE = "NULL AS message_id, NULL AS conversation_id"
# Each table that holds a person's text. A query gives the id, the text and the fields of its `Place`, then its owners.
_TEXTS = {
    "messages": """SELECT m.id, m.text, m.said_at, c.project_id, m.id AS message_id, m.conversation_id
                   FROM messages m CROSS JOIN conversations c ON c.id = m.conversation_id
                   WHERE m.id > ? ORDER BY m.id""",
    "evidence": f"""SELECT e.id, e.quote, e.said_at, ifnull(m.project_id, c.project_id), {_ELSEWHERE},
                           e.memory_id, e.change_id FROM evidence e
                    LEFT JOIN memories m ON m.id = e.memory_id LEFT JOIN changes c ON c.id = e.change_id
                    WHERE e.id > ? ORDER BY e.id""",
    "passages": f"""SELECT id, text, said_at, project_id, {_ELSEWHERE}, document_id FROM passages
                    WHERE id IN (SELECT id FROM passages INDEXED BY passages_by_document WHERE document_id IS NOT NULL)
                      AND id > ? ORDER BY id""",
    "conversations": f"SELECT id, title, NULL, project_id, {_ELSEWHERE} FROM conversations WHERE id > ? ORDER BY id",
    "documents": f"SELECT id, title, NULL, NULL, {_ELSEWHERE} FROM documents WHERE id > ? ORDER BY id",
    # The words in which a memory was proposed, before the person reworded it.
    "changes": f"""SELECT c.id, c.text, m.said_at, c.project_id, {_ELSEWHERE}, c.memory_id
                   FROM changes c JOIN memories m ON m.id = c.memory_id
                   WHERE c.text != m.text AND c.id > ? ORDER BY c.id""",
    # It counts as said when the person last wrote or approved it, or else when an agent asked for it.
    "schedules": f"""SELECT s.id, s.text, ifnull((
                         SELECT max(at) FROM decisions WHERE detail GLOB 's' || s.id || ':*'
                         AND (verb IN ('added a schedule', 'changed a schedule') OR verb GLOB 'approved * schedule')
                     ), s.since), NULL, {_ELSEWHERE} FROM schedules s WHERE s.id > ? ORDER BY s.id""",
    # Other lines of a summary are cut from passages, and go with those.
    "summary_lines": f"""SELECT l.id, l.text, s.said_at, s.project_id, {_ELSEWHERE}
                         FROM summary_lines l CROSS JOIN passages s ON s.id = l.passage_id
                         WHERE l.kind = 'written' AND l.id > ? ORDER BY l.id""",
    "actions": """SELECT a.id, a.text, m.said_at, c.project_id, NULL, m.conversation_id, a.message_id
                  FROM actions a CROSS JOIN messages m ON m.id = a.message_id
                  CROSS JOIN conversations c ON c.id = m.conversation_id WHERE a.id > ? ORDER BY a.id""",
}

Found = dict[int, list[Cut]]


@dataclass
class Sweep:
    """By table, then by the id of the row that stays."""

    sure: dict[str, Found] = field(default_factory=lambda: defaultdict(dict))  # sentences to cut
    doubtful: dict[str, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # and to hide
    last_message: int = 0

    def cuts(self) -> list[Cut]:
        return [cut for found in self.sure.values() for cuts in found.values() for cut in cuts]


async def sweep(
    db: Queries,
    wording: Wording,
    chosen: Chosen,
    memories: set[str],
    changes: set[int],
    after_message: int,
    progress: Progress,
) -> Sweep:
    """Skips the rows that are deleted anyway: the chosen ones, `memories` and `changes`."""
    found = Sweep(last_message=await db.value("SELECT ifnull(max(id), 0) FROM messages"))
    messages, evidence, documents = set(chosen.messages), set(chosen.evidence), set(chosen.documents)

    def quote_goes(row: Row) -> bool:
        owner_goes = row["memory_id"] in memories if row["memory_id"] else row["change_id"] in changes
        return owner_goes or row["id"] in evidence

    going: dict[str, Callable[[Row], bool]] = {
        "messages": lambda row: row["id"] in messages,
        "evidence": quote_goes,
        "passages": lambda row: row["document_id"] in documents,
        "documents": lambda row: row["id"] in documents,
        "changes": lambda row: row["memory_id"] in memories,
        "actions": lambda row: row["message_id"] in messages,
    }

    def look(table: str, find: Callable[..., Sequence[Cut]], rows: list[Row]) -> None:
        for row in filterfalse(going.get(table, lambda row: False), rows):
            for cut in find(*row[1:6]) if row[1] else ():
                if cut.sure:
                    found.sure[table].setdefault(row[0], []).append(cut)
                else:
                    found.doubtful[table].append((row[0], cut.sentence))

    tables = await db.column("SELECT name FROM sqlite_master")  # a backup may be of an older format
    for table in [name for name in _TEXTS if name in tables]:
        find = await asyncio.to_thread(wording.finder, is_quote=table == "evidence")
        async for rows in db.pages(_TEXTS[table], _PAGE, after_message if table == "messages" else 0):
            await asyncio.to_thread(look, table, find, rows)
            if table == "messages":
                progress("Looking for it", rows[-1][0], max(rows[-1][0], found.last_message))
        if table == "messages":  # the other texts may be copies of these sentences
            for cut in found.cuts():
                wording.add_cut(cut)
    return found
