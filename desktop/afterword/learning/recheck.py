"""Offers to clear what the built-in curator of format 9 made, and today's would not.

Clearing is neither rejecting nor forgetting: it leaves no key or tombstone, and hides no sentence.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from afterword.backups.create import LocalBackups
from afterword.capture.typed import is_programs_folder, typed_part
from afterword.domain.memories import Evidence, Statement
from afterword.domain.messages import Conversation, Message, Role
from afterword.domain.progress import Progress, no_progress
from afterword.domain.proposals import Batch
from afterword.domain.review import Origin
from afterword.domain.scope import Scope
from afterword.learning import changes, queue
from afterword.learning.curators import Curator
from afterword.learning.review import Review
from afterword.privacy.erasing.cascade import remove_records
from afterword.store import backup_folder
from afterword.store.changes import judge_all_old, judge_old
from afterword.store.database import EACH, Database, Queries, Row, batches, each
from afterword.store.decisions import record_decision
from afterword.store.rows import PROJECT_COLUMNS, evidence_from, message_from, scope_from, statement_from
from afterword.text.display import counts, one_line

_PER_TRANSACTION = 50
_STAYS = "stays"

# The quotes behind the change `c`, and behind the memory that it became.
_ITS_QUOTES = "(e.change_id = c.id OR e.memory_id = c.memory_id)"
# Asked anew each time, because the person may decide, edit or pin one while the offer stands.
# A waiting life fact is not offered: clearing it might show its sentence to agents, which rejecting does not.
_UNTOUCHED = f"""
    FROM old_changes o CROSS JOIN changes c ON c.id = o.change_id
    LEFT JOIN memories m ON m.id = c.memory_id LEFT JOIN projects p ON p.id = c.project_id
    WHERE o.verdict IS NOT '{_STAYS}' AND c.state != 'rejected' AND m.pinned IS NOT 1
      AND NOT (c.state = 'waiting' AND c.topic IN ('Health', 'People', 'Home'))
      AND NOT EXISTS (SELECT 1 FROM decisions WHERE memory_id = m.id)
      AND NOT EXISTS (SELECT 1 FROM changes WHERE target_id = m.id AND state = 'waiting')
      AND NOT EXISTS (SELECT 1 FROM tidyings WHERE (kept_id = m.id OR retired_id = m.id) AND undo IS NOT NULL)
      AND NOT EXISTS (SELECT 1 FROM evidence e LEFT JOIN jobs j ON j.id = e.job_id WHERE {_ITS_QUOTES} AND (
          e.id > o.last_evidence OR j.id IS NULL OR e.kind NOT IN ('said', 'accepted')
          OR NOT j.builtin AND EXISTS (SELECT 1 FROM model_calls WHERE job_id = j.id)))"""


class Reason(StrEnum):
    NOT_LASTING = "not-lasting"
    NOT_TYPED = "not-typed"

    @property
    def label(self) -> str:
        return "Not your words" if self is Reason.NOT_TYPED else "Does not seem to last"


@dataclass(frozen=True, slots=True)
class ClearingOffer:
    """A waiting proposal or a memory that is offered for clearing."""

    ref: str
    is_memory: bool
    statement: Statement
    scope: Scope
    evidence: tuple[Evidence, ...]
    reason: Reason
    approved_by_hand: bool

    @property
    def is_suggested(self) -> bool:
        """False for the person's own words that they approved by hand, which the curator may simply have missed."""
        return self.reason is Reason.NOT_TYPED or not self.approved_by_hand


@dataclass(frozen=True, slots=True)
class Cleared:
    items: Sequence[ClearingOffer] = ()
    backup: Path | None = None


def count_of(items: Sequence[ClearingOffer]) -> str:
    memories = sum(item.is_memory for item in items)
    return " and ".join(counts((len(items) - memories, "proposal"), (memories, "memory", "memories"))) or "nothing"


class Recheck:
    def __init__(self, database: Database, review: Review, curator: Curator, backups: LocalBackups) -> None:
        self._database = database
        self._review = review
        self._curator = curator
        self._backups = backups

    async def is_open(self) -> bool:
        """Whether there may be something to offer. It does not ask the curator."""
        return bool(await _untouched(self._database, "TRUE"))

    async def items(self, progress: Progress = no_progress) -> list[ClearingOffer]:
        """The first call asks the curator about each. Its verdicts are kept, so an interrupted call loses little."""
        unjudged = await _untouched(self._database, "o.verdict IS NULL")
        for start in range(0, len(unjudged), _PER_TRANSACTION):
            progress("Rechecking", start, len(unjudged))
            verdicts = [(await self._verdict(row), row["id"]) for row in unjudged[start : start + _PER_TRANSACTION]]
            async with self._database.transaction() as tx:
                await judge_old(tx, verdicts)
        return await _offered(self._database)

    async def clear(self, refs: Collection[str], origin: Origin, progress: Progress = no_progress) -> Cleared:
        """Makes a backup first. Whatever is no longer on offer stays."""
        wanted = [item for item in await _offered(self._database) if item.ref in refs]
        if not wanted:
            return Cleared()
        progress("Backing up", 0, None)
        backup, cleared = await self._backups.make(backup_folder.Kind.BEFORE_CLEARING), list[ClearingOffer]()
        for some in batches(wanted, _PER_TRANSACTION):
            progress("Clearing", len(cleared), len(wanted))
            async with self._database.transaction() as tx:
                rows = await _untouched(tx, f"ifnull(m.id, 'c' || c.id) IN {EACH}", each(item.ref for item in some))
                items = await _items(tx, rows)
                quotes = [quote["id"] for row in rows for quote in await _quotes(tx, row)]
                await self._review.advance_jobs(tx, await remove_records(tx, quotes))
                if items:
                    await record_decision(tx, "cleared", origin, detail=count_of(items))
            cleared += items
        return Cleared(cleared, backup)

    async def keep_the_rest(self) -> None:
        """Ends the offer for good."""
        async with self._database.transaction() as tx:
            await judge_all_old(tx, _STAYS)

    async def _verdict(self, change: Row) -> str:
        """It stays if the curator proposes anything from any of the sentences behind it."""
        typed = False
        for quote in await _quotes(self._database, change):
            if (job := await queue.read(self._database, quote["job_id"])) is None:  # forgotten meanwhile
                continue
            batch, cited = await self._context(quote, job.conversation)
            if not _holds(cited.text, quote["quote"]) or (batch.project and is_programs_folder(batch.project.folder)):
                continue
            typed = True
            if any(
                excerpt.message_id == cited.id
                and (_holds(excerpt.quote, quote["quote"]) or _holds(quote["quote"], excerpt.quote))
                for proposal in await self._curator.propose(batch)
                for excerpt in proposal.excerpts
            ):
                return _STAYS
        return Reason.NOT_LASTING if typed else Reason.NOT_TYPED

    async def _context(self, quote: Row, conversation: Conversation) -> tuple[Batch, Message]:
        """The quote's message, with any offer before it, and any "remember that" after it."""
        rows = await self._database.all(
            """SELECT * FROM messages WHERE conversation_id = :talk AND id >= ifnull(
                   (SELECT max(id) FROM messages WHERE conversation_id = :talk AND id < :id), :id)
               ORDER BY id LIMIT 4""",
            {"talk": conversation.id, "id": quote["message_id"]},
        )
        if not any(row["id"] == quote["message_id"] and _holds(row["text"], quote["quote"]) for row in rows):
            alone = Message(0, Role.USER, quote["quote"], quote["said_at"])  # the archive is off
            return Batch((alone,), conversation.project), alone
        messages = tuple(_as_typed(message_from(row), conversation.source) for row in rows)
        return Batch(messages, conversation.project), next(one for one in messages if one.id == quote["message_id"])


def _as_typed(message: Message, source: str) -> Message:
    return replace(message, text=typed_part(source, message.text)) if message.role is Role.USER else message


def _holds(text: str, quote: str) -> bool:
    return one_line(quote) in one_line(text)


async def _untouched(db: Queries, condition: str, *parameters: object) -> list[Row]:
    rows = await db.all(
        f"""SELECT c.*, {PROJECT_COLUMNS}, o.verdict,
                   (SELECT origin FROM decisions WHERE change_id = c.id ORDER BY id DESC LIMIT 1) AS origin
            {_UNTOUCHED} AND {condition} ORDER BY c.id""",
        parameters,
    )
    # A change keeps its key when the person rewords or moves it.
    return [row for row in rows if row["key"] == changes.key_of(statement_from(row).key, scope_from(row))]


async def _offered(db: Queries) -> list[ClearingOffer]:
    return await _items(db, await _untouched(db, "o.verdict IS NOT NULL"))


async def _items(db: Queries, rows: Sequence[Row]) -> list[ClearingOffer]:
    """A memory that was proposed twice is one item."""
    items = {}
    for row in rows:
        ref, is_memory = row["memory_id"] or f"c{row['id']}", row["memory_id"] is not None
        evidence = tuple(map(evidence_from, await _quotes(db, row)))
        by_hand = is_memory and row["origin"] != Origin.RULE
        items[ref] = ClearingOffer(
            ref, is_memory, statement_from(row), scope_from(row), evidence, Reason(row["verdict"]), by_hand
        )
    return list(items.values())


async def _quotes(db: Queries, change: Row) -> list[Row]:
    return await db.all(
        "SELECT * FROM evidence WHERE change_id = ? OR memory_id = ? ORDER BY id", (change["id"], change["memory_id"])
    )
