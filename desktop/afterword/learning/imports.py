"""An import as one batch: an estimate before it is learned, one review, and ways to cancel it or take it back."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.domain.errors import NotFoundError
from afterword.domain.memories import Evidence
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Change, ChangeKind, Origin
from afterword.domain.time import Moment, day_label
from afterword.privacy.erasing.taking_back import UNLEARNED, Loss, loss_of
from afterword.store import imports
from afterword.store.database import EACH, Database, each, reading
from afterword.store.decisions import record_decision
from afterword.store.memories import would_replace
from afterword.store.rows import PROJECT_COLUMNS, evidence_from, scope_from, statement_from
from afterword.text.display import counted, shorten

if TYPE_CHECKING:
    from afterword.capture.report import CaptureReport
    from afterword.capture.service import Capture
    from afterword.learning.estimates import Estimate
    from afterword.privacy.erasing.purge import Purge

LARGE_MESSAGES = 1000  # from here on, the person sees an estimate before learning starts

_WAITING = """SELECT c.id FROM changes c WHERE c.state = 'waiting' AND c.kind = 'keep' AND EXISTS (
                  SELECT 1 FROM evidence e WHERE e.change_id = c.id AND e.copy_of IS NULL AND (
                      EXISTS (SELECT 1 FROM imported WHERE message_id = e.message_id AND import_id = :import)
                      OR EXISTS (SELECT 1 FROM imported WHERE evidence_id = e.id AND import_id = :import)))"""
_DESCRIPTION = f"""SELECT b.id, b.name, b.started_at, b.state, count(DISTINCT c.source || ' ' || c.external_id),
                          count(m.id), count(m.id) FILTER (WHERE {UNLEARNED}), min(m.said_at), max(m.said_at),
                          count(i.memory_id), (SELECT count(*) FROM ({_WAITING}))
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

    @property
    def ref(self) -> str:
        return f"i{self.id}"

    @property
    def contents(self) -> str:
        said = f"{counted(self.messages, 'message')} in {counted(self.conversations, 'conversation')}"
        kept = counted(self.memories, "memory", "memories")
        return " and ".join(text for text, count in ((said, self.messages), (kept, self.memories)) if count) or "Notes"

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
    async def importing(self, paths: Sequence[Path], origin: Origin, progress: Progress) -> AsyncIterator[ImportResult]:
        """Read the files. The app starts learning from them only after the block, which may show the estimate."""
        import_id = await self._begin(paths)
        try:
            report = await self._capture.import_paths(paths, progress, origin, import_id)
            async with self._database.transaction() as tx:
                brought = await imports.finish_reading(tx, import_id)
            batch = next(iter(await self._describe(import_id)), None) if brought else None
            yield ImportResult(report, batch)
        finally:
            await asyncio.shield(self._release(import_id))

    async def all(self, limit: int = -1) -> list[Import]:
        """Newest first."""
        ids = await self._database.column("SELECT id FROM imports ORDER BY id DESC LIMIT ?", (limit,))
        return await self._describe(*ids)

    async def get(self, ref: str) -> Import:
        import_id = await self._database.value("SELECT id FROM imports WHERE 'i' || id = ?", (ref,))
        for batch in await self._describe(import_id) if import_id else ():
            return batch
        raise NotFoundError(f"No import has the id {ref!r}.", "Run `afterword imports` to see them.")

    async def proposals(self, batch: Import) -> list[Change]:
        """All that waits from it, each once, with all its quotes. The newest come first."""
        db = self._database
        rows = await db.all(
            f"""SELECT c.*, {PROJECT_COLUMNS}, (SELECT max(said_at) FROM evidence WHERE change_id = c.id) AS said_at
                FROM changes c LEFT JOIN projects p ON p.id = c.project_id
                WHERE c.id IN ({_WAITING}) ORDER BY said_at DESC, c.id""",
            {"import": batch.id},
        )
        quotes: dict[int, list[Evidence]] = defaultdict(list)
        for quote in await db.all(
            f"SELECT * FROM evidence WHERE change_id IN {EACH} ORDER BY said_at, id", (each(row["id"] for row in rows),)
        ):
            quotes[quote["change_id"]].append(evidence_from(quote))
        changes = []
        for row in rows:
            statement, scope = statement_from(row), scope_from(row)
            replaces = tuple(await would_replace(db, statement, scope, row["said_at"]))
            kind = ChangeKind.REPLACE if replaces else ChangeKind.ADD
            changes.append(Change(row["id"], kind, statement, scope, tuple(quotes[row["id"]]), replaces))
        return changes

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

    async def _begin(self, paths: Sequence[Path]) -> int:
        given = sorted({os.path.abspath(path) for path in paths})  # noqa: PTH100 - resolves `..`, but not links
        identity = hashlib.sha256(b"\0".join(map(os.fsencode, given))).hexdigest()
        more = f" and {len(given) - 1:,} more" if len(given) > 1 else ""
        async with self._database.transaction() as tx:
            return await imports.begin(tx, identity, shorten(Path(given[0]).name or given[0], 80) + more)

    async def _release(self, import_id: int) -> None:
        async with self._database.transaction() as tx:
            await imports.release(tx, import_id)

    async def _describe(self, *import_ids: int) -> list[Import]:
        if not import_ids:
            return []
        async with reading(self._database.path) as db:
            rows = [await db.one(_DESCRIPTION, {"import": import_id}) for import_id in import_ids]
        return [Import(*row) for row in rows if row]
