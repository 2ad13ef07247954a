"""An import as one batch: an estimate before it is learned, one review, and ways to cancel it or take it back."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Change, Origin
from afterword.domain.scope import PRIVATE, Scope
from afterword.domain.sources import NOTES_SOURCE
from afterword.domain.time import Moment, day_label
from afterword.learning.inbox import Inbox
from afterword.memory.rules import About, Action, read_rules
from afterword.privacy.erasing.taking_back import UNLEARNED, Loss, loss_of
from afterword.store import archive, conversations, imports
from afterword.store.database import Database, reading
from afterword.store.decisions import record_decision
from afterword.store.rows import PROJECT_COLUMNS, scope_from
from afterword.text.display import counted, shorten

if TYPE_CHECKING:
    from afterword.capture.report import CaptureReport
    from afterword.capture.service import Capture
    from afterword.learning.estimates import Estimate
    from afterword.privacy.erasing.purge import Purge

FOUND_MEMORY = "Your agents’ memory"  # the name of an import of it
LARGE_MESSAGES = 1000  # from here on, the person sees an estimate before learning starts

_WAITING = """SELECT c.id FROM changes c WHERE c.state = 'waiting' AND c.kind = 'keep' AND EXISTS (
                  SELECT 1 FROM evidence e WHERE e.change_id = c.id AND e.copy_of IS NULL AND (
                      EXISTS (SELECT 1 FROM imported WHERE message_id = e.message_id AND import_id = :import)
                      OR EXISTS (SELECT 1 FROM imported WHERE evidence_id = e.id AND import_id = :import)))"""
# Its chats that came with no project.
_IS_UNPLACED = f"c.source != '{NOTES_SOURCE}' AND (c.project_id IS NULL OR c.chosen_scope NOT NULL)"
_UNPLACED = f"""SELECT DISTINCT c.id FROM imported i JOIN messages m ON m.id = i.message_id
                JOIN conversations c ON c.id = m.conversation_id WHERE i.import_id = ? AND {_IS_UNPLACED}"""
_DESCRIPTION = f"""SELECT b.id, b.name, b.started_at, b.state, count(DISTINCT c.source || ' ' || c.external_id),
                          count(m.id), count(m.id) FILTER (WHERE {UNLEARNED}), min(m.said_at), max(m.said_at),
                          count(i.memory_id), (SELECT count(*) FROM ({_WAITING})),
                          count(DISTINCT c.id) FILTER (WHERE {_IS_UNPLACED}),
                          count(DISTINCT c.id) FILTER (WHERE {_IS_UNPLACED} AND c.chosen_scope IS NULL),
                          count(m.id) FILTER (WHERE c.source = '{NOTES_SOURCE}'),
                          count(DISTINCT c.id) FILTER (WHERE c.source = '{NOTES_SOURCE}')
                   FROM imports b JOIN imported i ON i.import_id = b.id LEFT JOIN messages m ON m.id = i.message_id
                   LEFT JOIN conversations c ON c.id = m.conversation_id WHERE b.id = :import GROUP BY b.id"""


@dataclass(frozen=True, slots=True)
class Import:
    id: int
    name: str
    started_at: Moment
    state: str  # `unfinished`, `read`, or `leaving` when taking it back was interrupted
    conversations: int
    messages: int
    unlearned: int  # of those messages
    first_said_at: Moment | None
    last_said_at: Moment | None
    memories: int  # that came as such, from an export of memories
    waiting: int  # proposals
    unplaced: int  # conversations that came with no project
    private: int  # of those
    notes: int  # of its messages, those from other tools' memory
    note_conversations: int

    @property
    def ref(self) -> str:
        return f"i{self.id}"

    @property
    def contents(self) -> str:
        messages, chats = self.messages - self.notes, self.conversations - self.note_conversations
        said = f"{counted(messages, 'message')} in {counted(chats, 'conversation')}"
        kept = counted(self.memories, "memory", "memories")
        parts = ((said, messages), (counted(self.notes, "note"), self.notes), (kept, self.memories))
        return " and ".join(text for text, count in parts if count) or "Notes"

    @property
    def private_notice(self) -> str:
        return (
            f"{counted(self.private, 'conversation')} came with no project, and "
            f"{'is' if self.private == 1 else 'are'} private: you can search {'it' if self.private == 1 else 'them'}, "
            "and agents cannot. The memories that you approve still reach them."
        ) * bool(self.private)

    @property
    def status(self) -> str:
        parts = [
            {"unfinished": "not read to its end", "leaving": "partly taken back"}.get(self.state),
            self.unlearned and f"{100 * (self.messages - self.unlearned) // self.messages}% learned",
            self.waiting and f"{counted(self.waiting, 'proposal')} to review",
        ]
        return ", ".join(part for part in parts if part) or "done"


@dataclass(frozen=True, slots=True)
class ImportEstimate:
    """What learning from a large import will take."""

    batch: Import
    model: Estimate | None

    def __str__(self) -> str:
        batch = self.batch
        days = dict.fromkeys(day_label(moment) for moment in (batch.first_said_at, batch.last_said_at) if moment)
        return (
            f"{batch.contents}{', said ' if days else ''}{' to '.join(days)}. "
            f"{counted(batch.unlearned, 'message')} will be learned, the newest first, and equal proposals merge. "
            + str(self.model or "The built-in curator does that on this computer, and sends nothing.")
        )


@dataclass(frozen=True, slots=True)
class ImportResult:
    report: CaptureReport
    batch: Import | None  # None when it brought nothing new


def estimate_of(batch: Import, model: Estimate | None) -> ImportEstimate | None:
    """None unless the import is large."""
    is_large = batch.unlearned >= LARGE_MESSAGES or (batch.unlearned and model and model.is_large)
    return ImportEstimate(batch, model) if is_large else None


class Imports:
    def __init__(self, database: Database, capture: Capture, purge: Purge) -> None:
        self._database = database
        self._capture = capture
        self._purge = purge

    @asynccontextmanager
    async def importing(
        self, paths: Sequence[Path], origin: Origin, progress: Progress, name: str = ""
    ) -> AsyncIterator[ImportResult]:
        """Read the files. The app starts learning from them only after the block, which may show the estimate."""
        import_id = await self._begin(paths, name)
        try:
            report = await self._capture.import_paths(paths, progress, origin, import_id)
            async with self._database.transaction() as tx:
                brought = await imports.finish_reading(tx, import_id)
            batch = next(iter(await self._find("WHERE id = ?", import_id)), None) if brought else None
            yield ImportResult(report, batch)
        finally:
            await asyncio.shield(self._release(import_id))

    async def all(self, limit: int = -1) -> list[Import]:
        """Newest first."""
        return await self._find("ORDER BY id DESC LIMIT ?", limit)

    async def get(self, ref: str) -> Import:
        for batch in await self._find("WHERE 'i' || id = ?", ref):
            return batch
        raise NotFoundError(f"No import has the id {ref!r}.", "Run `afterword imports` to see them.")

    async def proposals(self, batch: Import) -> list[Change]:
        """All that waits from it, each once, with all its quotes. The newest come first."""
        query = f"{_WAITING} ORDER BY (SELECT max(said_at) FROM evidence WHERE change_id = c.id) DESC, c.id"
        ids = await self._database.column(query, {"import": batch.id})
        return await Inbox(self._database).changes(ids, quotes_by="said_at, id")

    async def scope_of(self, batch: Import) -> Scope:
        """The scope of its conversations that came with no project. Private if any of them is."""
        row = await self._database.one(
            f"""SELECT c.chosen_scope AS scope, c.project_id, {PROJECT_COLUMNS} FROM conversations c
                LEFT JOIN projects p ON p.id = c.project_id WHERE c.id IN ({_UNPLACED})
                ORDER BY c.chosen_scope LIMIT 1""",
            (batch.id,),
        )
        return scope_from(row) if row and row["scope"] else PRIVATE

    async def choose_scope(self, batch: Import, scope: Scope, origin: Origin) -> int:
        """Give this scope to its conversations that came with no project, and count them. Memories keep their own."""
        async with self._database.transaction() as tx:
            if scope.project and (await read_rules(tx)).action(About.CHANGES, "", scope.project_id) is Action.IGNORE:
                raise UsageError(f"The project {scope.label} is ignored.", "Choose another, or stop ignoring it.")
            unplaced = await tx.column(_UNPLACED, (batch.id,))
            if moved := await conversations.choose_scope(tx, unplaced, scope):
                await archive.rescope_passages(tx, moved, scope)
                await record_decision(tx, "chose who gets an import", origin, detail=f"{batch.ref}: {scope.label}")
        return len(moved)

    async def loss(self, batch: Import) -> Loss:
        return await loss_of(self._database, batch.id)

    async def cancel(self, batch: Import, origin: Origin, progress: Progress = no_progress) -> int:
        """Take back the messages that are not learned yet, and keep the rest. Returns how many went."""
        if gone := await self._purge.take_back(batch.id, progress, only_unlearned=True):
            async with self._database.transaction() as tx:
                await record_decision(tx, "cancelled an import", origin, detail=counted(gone, "message"))
        return gone

    async def take_back(self, batch: Import, origin: Origin, progress: Progress = no_progress) -> Loss:
        loss = await self.loss(batch)
        async with self._database.transaction() as tx:
            await imports.start_leaving(tx, batch.id)
            await record_decision(tx, "took back an import", origin, detail=", ".join(loss.lines()))
        await self._purge.take_back(batch.id, progress)
        return loss

    async def _begin(self, paths: Sequence[Path], name: str) -> int:
        given = sorted({os.path.abspath(path) for path in paths})  # noqa: PTH100 - resolves `..`, but not links
        identity = hashlib.sha256(b"\0".join(map(os.fsencode, given))).hexdigest()
        more = f" and {len(given) - 1:,} more" if len(given) > 1 else ""
        async with self._database.transaction() as tx:
            return await imports.begin(tx, identity, name or shorten(Path(given[0]).name or given[0], 80) + more)

    async def _release(self, import_id: int) -> None:
        async with self._database.transaction() as tx:
            await imports.release(tx, import_id)

    async def _find(self, clause: str, value: object) -> list[Import]:
        if not (ids := await self._database.column(f"SELECT id FROM imports {clause}", (value,))):
            return []
        async with reading(self._database.path) as db:
            return [Import(*row) for found in ids for row in await db.all(_DESCRIPTION, {"import": found})]
