"""Works the queue: claim a job, ask the curator, check what it proposes, and hand that to review."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from afterword.domain.errors import LearningError, SettingsError, StorageError
from afterword.domain.messages import Message
from afterword.domain.progress import Progress, no_progress
from afterword.domain.proposals import Batch, Proposal
from afterword.domain.review import Origin
from afterword.domain.sources import NOTES_SOURCE, NoteKind
from afterword.domain.time import SECOND, Moment, now
from afterword.learning.curators import Curator
from afterword.learning.models.consent import is_kept_from
from afterword.learning.models.errors import CappedError, HeldError, WithdrawnError
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.models.service import Models
from afterword.learning.queue import MAX_CHARACTERS, LoadedJob, Queue
from afterword.learning.review import Review
from afterword.learning.routing import Routing
from afterword.learning.screening import Screening
from afterword.learning.sending import Attempt, Learned, Sending
from afterword.learning.submitting import submit_proposals
from afterword.learning.waiting_lessons import withdraw_overturned
from afterword.memory.rules import About, Action, RuleBook, read_rules
from afterword.privacy.erasing.purge import Purge
from afterword.privacy.requests import read_requests
from afterword.store import holds
from afterword.store.database import Database
from afterword.store.jobs import to_review
from afterword.store.pauses import Pauses
from afterword.store.problems import drop_problem
from afterword.store.tombstones import Tombstones
from afterword.system.child import ChildError
from afterword.system.chores import unexpected
from afterword.system.locks import LEARNING_LOCK, hold
from afterword.system.logs import log_bug
from afterword.system.options import ATTEMPT_SECONDS, QUIET_SECONDS
from afterword.system.paths import Home
from afterword.system.settings import Settings
from afterword.text.display import counted
from afterword.text.sentences import sentence_spans

log = logging.getLogger(__name__)


@dataclass
class WorkResult:
    learned: int = 0
    failed: int = 0
    to_allow: int = 0  # jobs that went to wait for consent
    holds: dict[str, HeldError] = field(default_factory=dict)  # by the source that is held up, or "" for all
    next_due: Moment | None = None

    @property
    def held(self) -> HeldError | None:
        """Why a model could not be asked for the rest. One that needs the person comes first."""
        return min(self.holds.values(), key=lambda hold: hold.until or 0, default=None)


@dataclass
class Worker:
    home: Home
    database: Database
    settings: Settings
    queue: Queue
    review: Review
    pauses: Pauses
    tombstones: Tombstones
    purge: Purge
    curator: Curator  # the one that needs no model
    models: Models
    sending: Sending
    routing: Routing
    screening: Screening
    progress: tuple[int, int] | None = None  # jobs done, and jobs in all, while it works

    async def work_now(self, progress: Progress = no_progress) -> WorkResult:
        """Learn all that can be learned, without waiting for quiet. Waits for any other worker to finish."""
        async with hold(self.home, LEARNING_LOCK):
            result = await self._work(0, progress)
        await self.screening.catch_up(progress)
        return result

    async def step(self) -> float | None:
        """The running app's chore."""
        async with hold(self.home, LEARNING_LOCK, wait=0):
            result = await self._work(self.settings.get(QUIET_SECONDS) * SECOND, no_progress)
        return None if result.next_due is None else max(0, result.next_due - now()) / SECOND

    async def _work(self, quiet: int, progress: Progress) -> WorkResult:
        result = WorkResult()
        await self.queue.recover()
        await read_requests(self.database)
        if await self.pauses.current():
            return result
        if agents := self.models.own_agents():
            await self.routing.note_addresses()
        quiet_at = await self.queue.batch(quiet, costly=agents)
        await self.purge.resume()
        await self.models.drop_stale_stop()
        await self.sending.reconsider()
        if total := await self.queue.count_due():
            await self._learn_due(result, total, progress)
        if not any(isinstance(hold, CappedError) for hold in result.holds.values()):
            await drop_problem(self.database, holds.CAPPED)
        retry_at = await self.queue.next_retry(after=now() if result.holds else 0)
        moments = [quiet_at, retry_at, *(hold.until for hold in result.holds.values())]
        result.next_due = min(filter(None, moments), default=None)
        return result

    async def _learn_due(self, result: WorkResult, total: int, progress: Progress) -> None:
        try:
            while not await self.pauses.current():
                done = result.learned + result.failed + result.to_allow
                self.progress = (done, max(total, done))
                progress("Learning", *self.progress)
                # A model reads a conversation in order, since a later job may overturn an earlier one's lesson.
                if (job := await self.queue.next_due(held=result.holds, in_order=self.models.is_chosen())) is None:
                    break
                if await read_requests(self.database):  # in messages that have come meanwhile
                    await self.purge.resume()
                    continue
                if error := await self._attempt(job, result):
                    log.warning("job %d failed: %s", job.job_id, error.title)
                    await self.queue.fail(job.job_id, error, in_order=self.models.is_chosen())
                    result.failed += 1
        finally:
            self.progress = None
        await self.review.delete_rejected_files(Origin.RULE)

    async def _attempt(self, job: LoadedJob, result: WorkResult) -> LearningError | None:
        try:
            await self._learn(job, result)
        except WithdrawnError:
            await self.queue.put_back(job.job_id)
        except HeldError as hold:
            source = job.conversation.source if self.models.own_agents() else ""
            result.holds[source] = hold
            await self.queue.put_back(job.job_id, None if hold.until else hold)
            if source:  # those of its jobs that it would not learn anyway need not wait for it
                await self.routing.note_reasons(await self.routing.of_jobs(await self.queue.held_up(None, source)))
        except LearningError as error:
            return error
        except (StorageError, SettingsError):
            raise  # not this job's fault: `recover` puts it back
        except Exception as error:
            log_bug(log, f"job {job.job_id}", error)
            failure = unexpected("Learning", error)
            return LearningError(failure.title, failure.action)
        return None

    async def _learn(self, job: LoadedJob, result: WorkResult) -> None:
        rules = await read_rules(self.database)
        ignored = rules.action(About.CHANGES, *job.origin) is Action.IGNORE
        attempt = None if ignored else await self._plan(job, rules)
        if attempt is None and not ignored:
            result.to_allow += 1
            return
        if not await self.queue.claim(job.job_id):
            return
        proposals, overturned = await attempt() if attempt else ((), ())
        async with self.database.transaction() as tx:
            if await tx.value("SELECT state FROM jobs WHERE id = ?", (job.job_id,)) != "learning":
                return  # discarded or forgotten meanwhile
            if ignored:
                await self.review.discard(tx, job.job_id, Origin.RULE)
            else:
                await self.review.advance_jobs(tx, await withdraw_overturned(tx, job, overturned))
                await submit_proposals(tx, job, proposals, self.tombstones)
                await to_review(tx, job.job_id)
            await self.review.follow_rules(tx, job.job_id)
        result.learned += 1

    async def _plan(self, job: LoadedJob, rules: RuleBook) -> Attempt | None:
        """None when the job has gone to wait for consent. A bad setting stops it here, before it costs an attempt."""
        if job.conversation.source == NOTES_SOURCE:
            from afterword.learning.curators.notes import NotesCurator

            notes = NotesCurator(NoteKind.of(job.conversation.external_id))
            return partial(_propose, notes, job, self.settings.get(ATTEMPT_SECONDS))
        if not job.builtin and (model := await self._model_for(job, rules)):
            return await self.sending.plan(job, model)
        return partial(_propose, self.curator, job, self.settings.get(ATTEMPT_SECONDS))

    async def _model_for(self, job: LoadedJob, rules: RuleBook) -> LanguageModel | None:
        route = await self.routing.of_job(job.job_id)
        if route.reason != job.builtin_reason:
            await self.routing.note_reasons({job.job_id: route})
        return None if route.model and is_kept_from(rules, route.model, job.origin) else route.model


async def _propose(curator: Curator, job: LoadedJob, limit: int) -> Learned:
    proposals: list[Proposal] = []
    try:
        async with asyncio.timeout(limit):
            for part in _parts(job.messages):
                proposals += await curator.propose(Batch(part, job.conversation.project))
    except TimeoutError:
        raise LearningError(
            f"Learning took longer than {counted(limit, 'second')}.",
            f"It is tried again by itself. To allow more time, raise the setting {ATTEMPT_SECONDS.key}.",
        ) from None
    except ChildError as error:  # the encoder's
        raise LearningError(error.title, error.action) from error
    return proposals, ()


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
