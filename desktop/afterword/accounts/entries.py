"""What should be on the server: one entry for each current memory and approved attachment in a shared scope."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import groupby

from afterword.accounts.projects import marks_of
from afterword.accounts.subjects import FORGOTTEN, Subject
from afterword.accounts.tags import MOST_REPLACED, Tag
from afterword.domain.memories import Category
from afterword.domain.time import Moment, local_day
from afterword.memory.project_folders import read_folders
from afterword.privacy.causes import EDITED_MEMORIES
from afterword.privacy.visibility import SHARED_MEMORY, SHOWN_ATTACHMENT
from afterword.recall.life_facts import IS_LIFE_FACT
from afterword.store.accounts import Account, Share
from afterword.store.attachments import MAY_LEAVE
from afterword.store.database import Queries, Row, batches, each
from afterword.store.rows import statement_from
from afterword.text.digests import digest
from afterword.text.display import one_line
from afterword.text.words import normalise

_IDS_PER_MARK = 50
_FILES = "Files"
_SHARED = """((k.scope = 'personal' AND :personal)
              OR (k.scope = 'project' AND (:all OR k.project_id IN (SELECT value FROM json_each(:projects)))))"""


@dataclass(frozen=True, slots=True)
class File:
    sha256: str
    name: str
    size: int


@dataclass(frozen=True)
class SharedItem:
    item: str  # changes with its words or its subject
    subject: Subject
    text: str
    said_on: date | None
    starts_on: date | None = None
    ends_on: date | None = None
    file: File | None = None
    tag: Tag | None = None
    memory_id: str = ""
    forgotten_at: Moment = 0  # set for a mark, whose text is the ids
    withheld: bool = False  # by a request to forget it, which may yet be rejected

    @cached_property
    def dates(self) -> str:
        return version_of(self.said_on, self.starts_on, self.ends_on, self.tag.fields if self.tag else "")


def version_of(said_on: date | None, starts_on: date | None, ends_on: date | None, tag: str = "") -> str:
    return digest(said_on, starts_on, ends_on, *filter(None, [tag]))


def entity_key(name: str) -> str:
    return digest(normalise(name))


def mark_entries(forgotten: Mapping[str, Moment]) -> Iterator[SharedItem]:
    """One line for what was forgotten at one moment."""
    for at, notes in groupby(sorted(forgotten, key=lambda note: (forgotten[note], note)), forgotten.__getitem__):
        for some in batches(list(notes), _IDS_PER_MARK):
            yield SharedItem(digest(at, *some), FORGOTTEN, ", ".join(some), None, forgotten_at=at)


async def shared_entries(db: Queries, account: Account) -> dict[str, SharedItem]:
    """By item, oldest first. What came from an account is not sent to any, unless it is an edit of our own memory."""
    choices = account.choices
    shared = {
        "account": account.id,
        "personal": choices.share is not Share.NONE,
        "all": choices.share is Share.ALL,
        "projects": each(project.id for project in choices.projects),
    }
    memories = await db.all(
        f"""SELECT k.*, p.name AS project_name, {IS_LIFE_FACT} AS life, NOT {SHARED_MEMORY.format("k")} AS withheld,
                   k.id IN (SELECT memory_id FROM changes INDEXED BY reworded_changes WHERE reworded) AS reworded
            FROM memories k LEFT JOIN projects p ON p.id = k.project_id
            WHERE k.replaced_by IS NULL AND {_SHARED} AND (
                k.id NOT IN (SELECT id FROM received_memories)
                OR k.id IN (SELECT memory_id FROM account_notes WHERE account_id = :account AND kept)
            ) ORDER BY k.said_at, k.number""",
        shared,
    )
    attachments = await db.all(
        f"""SELECT k.*, p.name AS project_name, (
                SELECT c.source FROM message_attachments a JOIN messages m ON m.id = a.message_id
                JOIN conversations c ON c.id = m.conversation_id WHERE a.attachment_id = k.id ORDER BY m.id LIMIT 1
            ) AS source
            FROM attachments k LEFT JOIN projects p ON p.id = k.project_id
            WHERE k.state = 'approved' AND {_SHARED} AND {MAY_LEAVE.format("k")} AND {SHOWN_ATTACHMENT.format("k")}
            ORDER BY k.said_at, k.id""",
        shared,
    )
    notes = _Notes(
        await db.all("SELECT * FROM account_notes WHERE account_id = ? ORDER BY received, id", (account.id,)),
        await db.all("SELECT id, replaced_by FROM memories WHERE replaced_by IS NOT NULL ORDER BY said_at DESC, id"),
        set(await db.column(EDITED_MEMORIES)),
    )
    marks = {project_id: marks_of(known)[0] for project_id, known in (await read_folders(db)).items()}
    return await asyncio.to_thread(lambda: {e.item: e for e in _entries(memories, attachments, marks, notes)})


class _Notes:
    """The ids by which the other computers know our memories."""

    def __init__(self, notes: list[Row], replaced: list[Row], edited: set[str]) -> None:
        self._edited = edited
        self.ids = {note["memory_id"]: note["id"] for note in notes}
        self.forgotten_at = {note["id"]: max(note["forgotten_at"], note["marked_at"]) for note in notes}
        self._earlier = defaultdict(list)
        for memory_id, successor in replaced:
            self._earlier[successor].append(memory_id)

    def of_history(self, memory: Row) -> tuple[tuple[str, ...], tuple[str, ...] | None]:
        """A tag's `replaces` and `edited`, the latest first."""
        history = [memory["id"]]
        for later in history:
            history += self._earlier.get(later, ())
        known = [earlier for earlier in history[1:] if earlier in self.ids][:MOST_REPLACED]
        edited = tuple(self.ids[earlier] for earlier in known if earlier in self._edited)
        was_edited = memory["reworded"] or not self._edited.isdisjoint(history)
        return tuple(map(self.ids.__getitem__, known)), edited if was_edited else None


def _entries(memories: list[Row], attachments: list[Row], marks: dict[int, str], notes: _Notes) -> Iterator[SharedItem]:
    known = cache(Subject)

    def subject_of(name: str, row: Row) -> Subject:
        if row["project_id"] is None:
            return known(name)
        return known(name, row["project_name"], marks.get(row["project_id"]) or digest(row["project_id"]))

    for row in memories:
        note = notes.ids.get(row["id"], row["id"])
        if (forgotten_at := notes.forgotten_at.get(note, 0)) >= max(row["said_at"] or 0, 1):
            continue
        statement = statement_from(row)
        name, text = one_line(statement.subject), one_line(statement.text)
        heading = "General" if statement.category is Category.FACT else statement.category.heading
        subject = subject_of(name or one_line(statement.topic) or heading, row)
        if prefixed := bool(name) and normalise(name) not in normalise(text):
            text = f"{name}: {text}"  # a line is recalled without its page
        # With the memory's random id in it, the hash gives nothing away once the memory is forgotten.
        # What is said again after a mark is a new item, since another computer may have removed the old one's line.
        item = digest(row["id"], subject.key, text, *filter(None, [forgotten_at]))
        kind = statement.subject_kind if name else None
        flags = prefixed, bool(row["pinned"]), bool(row["life"])
        tag = Tag(note, row["said_at"], statement.category, statement.topic, name, kind, *flags, *notes.of_history(row))
        days = _day(row), statement.starts_on, statement.ends_on
        yield SharedItem(item, subject, text, *days, tag=tag, memory_id=row["id"], withheld=bool(row["withheld"]))
    for row in attachments:
        subject, file = subject_of(_FILES, row), File(row["sha256"], row["name"], row["size"])
        text = "from a conversation" + (f" in {row['source']}" if row["source"] else "")
        yield SharedItem(digest(file.sha256, subject.key, file.name, text), subject, text, _day(row), file=file)


def _day(row: Row) -> date | None:
    return None if row["said_at"] is None else local_day(row["said_at"])
