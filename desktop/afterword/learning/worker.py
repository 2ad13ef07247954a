"""Works the queue: claim a job, ask the curator, check what it proposes, and hand that to review."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from afterword.domain.errors import LearningError, SettingsError, StorageError
from afterword.domain.memories import Evidence
from afterword.domain.messages import Message
from afterword.domain.progress import Progress, no_progress
from afterword.domain.proposals import Batch, Proposal
from afterword.domain.review import Origin
from afterword.domain.scope import Scope, ScopeKind
from afterword.domain.text import counted, sentence_spans, spans_touching, without_spans
from afterword.domain.time import SECOND, Moment, now
from afterword.learning import changes, checks, queue
from afterword.learning.curators import Curator
from afterword.learning.off_record import find_off_record
from afterword.learning.queue import MAX_CHARACTERS, Claim, Queue
from afterword.learning.review import Review
from afterword.memory.rules import About, Action, read_rules
from afterword.storage.database import Database, Transaction
from afterword.storage.pauses import Pauses
from afterword.storage.tombstones import Tombstones
from afterword.system.chores import unexpected
from afterword.system.locks import LockBusyError, hold
from afterword.system.logs import log_bug
from afterword.system.options import ATTEMPT_SECONDS, QUIET_SECONDS
from afterword.system.paths import Home
from afterword.system.settings import Settings

log = logging.getLogger(__name__)

_BUSY_RETRY_SECONDS = 5


@dataclass
class Tally:
    learned: int = 0
    failed: int = 0
    next_due: Moment | None = None


@dataclass
class Worker:
    home: Home
    database: Database
    settings: Settings
    queue: Queue
    review: Review
    pauses: Pauses
    tombstones: Tombstones
    choose_curator: Callable[[], Curator]
    progress: tuple[int, int] | None = None  # jobs done, and jobs in all, while it works

    async def work_now(self, progress: Progress = no_progress) -> Tally:
        """Learn all that can be learned, without waiting for quiet. Waits for any other worker to finish."""
        async with hold(self.home, "learning"):
            return await self._work(0, progress)

    async def step(self) -> float | None:
        """The running app's chore."""
        try:
            async with hold(self.home, "learning", wait=0):
                tally = await self._work(self.settings.get(QUIET_SECONDS) * SECOND, no_progress)
        except LockBusyError:
            return _BUSY_RETRY_SECONDS
        return None if tally.next_due is None else max(0, tally.next_due - now()) / SECOND

    async def _work(self, quiet: int, progress: Progress) -> Tally:
        tally = Tally()
        await self.queue.recover()
        if await self.pauses.current():
            return tally
        quiet_at = await self.queue.batch(quiet)
        if total := await self.queue.count_due():
            await self._learn_due(tally, total, progress)
        tally.next_due = min(filter(None, [quiet_at, await self.queue.next_retry()]), default=None)
        return tally

    async def _learn_due(self, tally: Tally, total: int, progress: Progress) -> None:
        try:
            while not await self.pauses.current():
                done = tally.learned + tally.failed
                self.progress = (done, max(total, done))
                progress("Learning", *self.progress)
                # A bad setting stops the work here, before it can cost a job an attempt.
                curator, limit = self.choose_curator(), self.settings.get(ATTEMPT_SECONDS)
                if (claim := await self.queue.claim()) is None:
                    break
                if error := await self._attempt(claim, curator, limit):
                    log.warning("job %d failed: %s", claim.job_id, error.title)
                    await self.queue.fail(claim.job_id, error)
                    tally.failed += 1
                else:
                    tally.learned += 1
        finally:
            self.progress = None
        await self.review.delete_rejected_files(Origin.RULE)

    async def _attempt(self, claim: Claim, curator: Curator, limit: int) -> LearningError | None:
        try:
            await self._learn(claim, curator, limit)
        except TimeoutError:
            return LearningError(
                f"Learning took longer than {counted(limit, 'second')}.",
                f"It is tried again by itself. To allow more time, raise the setting {ATTEMPT_SECONDS.key}.",
            )
        except LearningError as error:
            return error
        except (StorageError, SettingsError):
            raise  # not this job's fault: `recover` puts it back
        except Exception as error:
            log_bug(log, f"job {claim.job_id}", error)
            failure = unexpected("Learning", error)
            return LearningError(failure.title, failure.action)
        return None

    async def _learn(self, claim: Claim, curator: Curator, limit: int) -> None:
        source, project = claim.conversation.source, claim.conversation.project
        project_id = project.id if project else None
        rules = await read_rules(self.database)
        ignored = rules.action(About.CHANGES, source, project_id) is Action.IGNORE
        proposals: list[Proposal] = []
        if not ignored:
            messages = await self._on_the_record(claim)
            async with asyncio.timeout(limit):
                for part in _parts(messages):
                    proposals += await curator.propose(Batch(part, project))
        async with self.database.transaction() as tx:
            if await tx.value("SELECT state FROM jobs WHERE id = ?", (claim.job_id,)) != "learning":
                return  # discarded or forgotten meanwhile
            if ignored:
                await self.review.discard(tx, claim.job_id, Origin.RULE)
            else:
                await self._submit(tx, claim, proposals)
                await queue.to_review(tx, claim.job_id)
            await self.review.follow_rules(tx, claim.job_id, rules, source, project_id)

    async def _on_the_record(self, claim: Claim) -> list[Message]:
        """Erase what the person asked us not to remember, before any curator sees it."""
        messages = {message.id: message for message in claim.messages}
        if excerpts := find_off_record(claim.messages):
            async with self.database.transaction() as tx:
                for message in await queue.messages_of(tx, claim.job_id):
                    quotes = [excerpt.quote for excerpt in excerpts if excerpt.message_id == message.id]
                    if spans := [span for quote in quotes for span in spans_touching(message.text, quote)]:
                        messages[message.id] = replace(message, text=without_spans(message.text, spans))
                        await tx.update("messages", message.id, {"text": messages[message.id].text})
        return [message for message in messages.values() if message.text]

    async def _submit(self, tx: Transaction, claim: Claim, proposals: Sequence[Proposal]) -> None:
        if not proposals:
            return
        # Read again: something may have been forgotten while the curator worked.
        messages = {message.id: message for message in await queue.messages_of(tx, claim.job_id)}
        conversation = claim.conversation
        for proposal in dict.fromkeys(proposals):
            if fault := checks.fault_of(proposal, messages):
                log.info("job %d: dropped a proposal, because %s", claim.job_id, fault)
                continue
            message = messages[proposal.excerpt.message_id]
            statement = checks.tidied(proposal.statement, message.speaker)
            if self.tombstones.covers_statement(statement, message.said_at):
                continue
            scope = Scope.of(conversation.project) if proposal.scope is ScopeKind.PROJECT else Scope(proposal.scope)
            evidence = Evidence(
                kind=proposal.kind,
                quote=proposal.excerpt.quote,
                said_at=message.said_at,
                source=conversation.source,
                conversation=conversation.external_id,
                message_id=message.id,
            )
            await changes.submit(tx, claim.job_id, statement, scope, evidence)


def _parts(messages: Sequence[Message]) -> Iterator[tuple[Message, ...]]:
    """A job is within the limit, unless it is one long message. That is cut between sentences."""
    if len(messages) != 1 or len(messages[0].text) <= MAX_CHARACTERS:
        yield from filter(None, [tuple(messages)])
        return
    message, start = messages[0], 0
    while start < len(message.text):
        window = message.text[start : start + MAX_CHARACTERS]
        spans = sentence_spans(window)
        if start + len(window) < len(message.text) and len(spans) > 1:
            window = window[: spans[-1][0]]
        yield (replace(message, text=window),)
        start += len(window)
