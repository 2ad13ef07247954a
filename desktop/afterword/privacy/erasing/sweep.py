"""Looks through every stored text for the sentences that go, a page at a time and off the loop."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from afterword.domain.progress import Progress
from afterword.privacy.erasing.targets import Chosen
from afterword.privacy.erasing.wording import Cut, Wording
from afterword.store.database import Queries, Row

_PAGE = 1000

_MESSAGES = """SELECT m.id, m.text, m.said_at, c.project_id, m.id AS message_id, m.conversation_id
               FROM messages m CROSS JOIN conversations c ON c.id = m.conversation_id
               WHERE m.id > ? ORDER BY m.id"""
_ELSEWHERE = "NULL AS message_id, NULL AS conversation_id"
_QUOTES = f"""SELECT e.id, e.quote, e.said_at, ifnull(m.project_id, c.project_id), {_ELSEWHERE},
                     e.memory_id, e.change_id
              FROM evidence e LEFT JOIN memories m ON m.id = e.memory_id LEFT JOIN changes c ON c.id = e.change_id
              WHERE e.id > ? ORDER BY e.id"""
_DOCUMENTS = f"""SELECT id, text, said_at, project_id, {_ELSEWHERE}, document_id FROM passages
                 WHERE id IN (SELECT id FROM passages INDEXED BY passages_by_document WHERE document_id IS NOT NULL)
                   AND id > ? ORDER BY id"""
_TITLES = f"SELECT id, title, NULL, project_id, {_ELSEWHERE} FROM conversations WHERE id > ? ORDER BY id"
_DOCUMENT_TITLES = f"SELECT id, title, NULL, NULL, {_ELSEWHERE} FROM documents WHERE id > ? ORDER BY id"
# The words in which a memory was proposed, before the person reworded it.
_DRAFTS = f"""SELECT c.id, c.text, m.said_at, c.project_id, {_ELSEWHERE}, c.memory_id
              FROM changes c JOIN memories m ON m.id = c.memory_id
              WHERE c.text != m.text AND c.id > ? ORDER BY c.id"""
_REMINDERS = f"SELECT id, text, NULL, NULL, {_ELSEWHERE} FROM schedules WHERE id > ? ORDER BY id"
# Other lines of a summary are cut from passages, and go with those.
_WRITTEN_LINES = f"""SELECT l.id, l.text, s.said_at, s.project_id, {_ELSEWHERE}
                     FROM summary_lines l CROSS JOIN passages s ON s.id = l.passage_id
                     WHERE l.kind = 'written' AND l.id > ? ORDER BY l.id"""
_ACTIONS = """SELECT a.id, a.text, m.said_at, c.project_id, NULL, m.conversation_id, a.message_id
              FROM actions a CROSS JOIN messages m ON m.id = a.message_id
              CROSS JOIN conversations c ON c.id = m.conversation_id WHERE a.id > ? ORDER BY a.id"""

Found = dict[int, list[Cut]]


@dataclass
class Sweep:
    """The sentences to cut, by the id of the row that stays."""

    messages: Found = field(default_factory=dict)
    quotes: Found = field(default_factory=dict)
    passages: Found = field(default_factory=dict)  # of documents
    titles: Found = field(default_factory=dict)
    document_titles: Found = field(default_factory=dict)
    drafts: Found = field(default_factory=dict)
    reminders: Found = field(default_factory=dict)
    summary_lines: Found = field(default_factory=dict)
    actions: Found = field(default_factory=dict)  # these go whole
    doubtful: list[tuple[int, str]] = field(default_factory=list)  # sentences to hide, by their message's id
    doubtful_actions: list[tuple[int, str]] = field(default_factory=list)
    last_message: int = 0

    def __bool__(self) -> bool:
        return bool(self.cuts())

    def cuts(self) -> list[Cut]:
        parts = (self.messages, self.quotes, self.passages, self.titles, self.document_titles, self.drafts)
        others = (self.reminders, self.summary_lines, self.actions)
        return [cut for part in (*parts, *others) for cuts in part.values() for cut in cuts]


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

    def keeps_quote(row: Row) -> bool:
        owner_goes = row["memory_id"] in memories if row["memory_id"] else row["change_id"] in changes
        return not owner_goes and row["id"] not in evidence

    found.messages = await _search(
        db,
        wording,
        _MESSAGES,
        lambda row: row["id"] not in messages,
        after=after_message,
        doubtful=found.doubtful,
        reached=lambda row_id: progress("Looking for it", row_id, max(row_id, found.last_message)),
    )
    for cut in found.cuts():
        wording.add_cut(cut)
    found.quotes = await _search(db, wording, _QUOTES, keeps_quote, is_quote=True)
    found.passages = await _search(db, wording, _DOCUMENTS, lambda row: row["document_id"] not in documents)
    found.titles = await _search(db, wording, _TITLES, lambda row: True)
    found.document_titles = await _search(db, wording, _DOCUMENT_TITLES, lambda row: row["id"] not in documents)
    found.drafts = await _search(db, wording, _DRAFTS, lambda row: row["memory_id"] not in memories)
    found.reminders = await _search(db, wording, _REMINDERS, lambda row: True)
    found.summary_lines = await _search(db, wording, _WRITTEN_LINES, lambda row: True)
    if await db.value("SELECT 1 FROM sqlite_master WHERE name = 'actions'"):  # a backup may be of an older format
        found.actions = await _search(
            db, wording, _ACTIONS, lambda row: row["message_id"] not in messages, doubtful=found.doubtful_actions
        )
    return found


async def _search(
    db: Queries,
    wording: Wording,
    query: str,
    stays: Callable[[Row], bool],
    *,
    after: int = 0,
    is_quote: bool = False,
    doubtful: list[tuple[int, str]] | None = None,
    reached: Callable[[int], None] = lambda row_id: None,
) -> Found:
    find = await asyncio.to_thread(wording.finder, is_quote=is_quote)
    found: Found = {}

    def look(rows: list[Row]) -> None:
        for row in rows:
            row_id, text, said_at, project_id, message_id, conversation_id = row[:6]
            for cut in find(text, said_at, project_id, message_id, conversation_id) if text and stays(row) else ():
                if cut.sure:
                    found.setdefault(row_id, []).append(cut)
                elif doubtful is not None:
                    doubtful.append((row_id, cut.sentence))

    async for rows in db.pages(query, _PAGE, after):
        await asyncio.to_thread(look, rows)
        reached(rows[-1][0])
    return found
