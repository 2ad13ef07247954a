"""Takes a job to the model: what would be sent, its cost, the person's consent, and then the requests."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from afterword.domain.errors import LearningError, NotFoundError, SettingsError
from afterword.domain.proposals import Batch, Proposal, WaitingLesson
from afterword.domain.review import Origin
from afterword.domain.time import DAY
from afterword.learning import estimates, queue
from afterword.learning.curators.model.related import lead_in, related_memories, still_showable
from afterword.learning.curators.model.requests import Part, parts_of
from afterword.learning.estimates import Estimate, days_for, over_days, roughly
from afterword.learning.models.consent import OWN_AGENT, CallContext, consent_destination, is_allowed, is_kept_from
from afterword.learning.models.errors import SetupError, WithdrawnError
from afterword.learning.models.headless import own_agent_of
from afterword.learning.models.protocol import LanguageModel, Request
from afterword.learning.models.service import Models
from afterword.learning.queue import LoadedJob
from afterword.learning.routing import Routing
from afterword.learning.waiting_lessons import waiting_lessons
from afterword.memory.rules import About, Action, read_rules
from afterword.store import consents, jobs
from afterword.store.database import Database
from afterword.store.decisions import record_decision
from afterword.system.options import DAILY_TOKENS
from afterword.system.settings import Settings
from afterword.text.display import counted

if TYPE_CHECKING:
    from afterword.learning.curators.model.answers import CuratorAnswer

Learned = tuple[Sequence[Proposal], Sequence[WaitingLesson]]  # and the lessons that it overturns
Attempt = Callable[[], Awaitable[Learned]]

AGREED = "own-agent:agreed"  # the mark of when the person said yes to it for what they say from then on

_MOST_ANSWERS = 200
_WAITING_LESSONS = (
    "Lessons that this model proposed in the same project may go too while they wait, "
    "so that it repeats none, and can withdraw one that no longer holds."
)


@dataclass(frozen=True, slots=True)
class SendPreview:
    """Exactly what would be sent for a job, and where."""

    destination: str
    model: str
    requests: tuple[Request, ...]
    additions: str = ""

    @property
    def text(self) -> str:
        count = len(self.requests)
        sent = [f"Request {number} of {count}:\n{request.text}" for number, request in enumerate(self.requests, 1)]
        fixed = [f"Afterword's instructions, sent with each:\n{request.system_prompt}" for request in self.requests[:1]]
        return (
            "\n\n".join(filter(None, [self.additions, *sent, *fixed]))
            or "Nothing: none of its text is left to learn from."
        )


@dataclass(frozen=True, slots=True)
class AwaitingConsent:
    """The jobs that wait for consent."""

    destination: str
    job_ids: tuple[int, ...]
    tokens: int
    days: int  # under the daily cap
    is_history: bool  # all of it is from the past, and waits only for that reason

    def __str__(self) -> str:
        size = f"{counted(len(self.job_ids), 'job')} of about {roughly(self.tokens)} tokens"
        return f"{size}{' from earlier conversations' * self.is_history}, for {self.destination}{over_days(self.days)}."


class Sending:
    def __init__(self, database: Database, settings: Settings, models: Models, routing: Routing) -> None:
        self._database = database
        self._settings = settings
        self._models = models
        self._routing = routing
        # Of jobs that failed part-way, so that a retry does not pay for the same parts again.
        self._answers: dict[tuple[int, bytes], CuratorAnswer] = {}

    async def plan(self, job: LoadedJob, model: LanguageModel) -> Attempt | None:
        """None when it has gone to wait for consent. Raises HeldError if the model cannot be asked now."""
        batch = await self._batch_of(job, model)
        try:
            parts = await asyncio.to_thread(parts_of, batch, model.context_tokens)
        except SetupError as error:
            await self._models.require_room(model, 0)
            raise await self._models.stop(model, error) from None
        call = CallContext("learning", [job.origin], job.job_id)
        if parts and model.leaves_computer:
            destination = consent_destination(model)
            history = destination == OWN_AGENT and await self._is_unasked_history(job.job_id)
            if history or not await is_allowed(self._database, call, destination):
                tokens = sum(part.request.tokens + estimates.tokens_beside_a_request(model) for part in parts)
                async with self._database.transaction() as tx:
                    await consents.ask(tx, job.job_id, destination, tokens, parts[0].known, history=history)
                return None
        if unasked := [part for part in parts if _key(job, part) not in self._answers]:
            tokens = sum(part.request.tokens for part in unasked)
            if len(unasked) > 1 and 0 < (cap := self._settings.get(DAILY_TOKENS)) < tokens:
                raise LearningError(  # so that it holds up no other job
                    f"A job needs more than the model's daily cap of {cap:,} tokens.",
                    f"Raise {DAILY_TOKENS.key}, or use the built-in curator for it.",
                    temporary=False,
                )
            await self._models.require_room(model, tokens)
        return partial(self._learn, job, batch, parts, model, call)

    async def reconsider(self) -> None:
        """Put back the waiting jobs whose question has changed, or that a new rule answers."""
        waiting = await self._database.all(
            """SELECT j.id, s.destination, s.history, c.source, c.project_id FROM jobs j
               LEFT JOIN consents s ON s.job_id = j.id JOIN conversations c ON c.id = j.conversation_id
               WHERE j.state = 'consent'"""
        )
        if not waiting:
            return
        destination, rules = self._models.destination(), await read_rules(self._database)
        answered = [
            job_id
            for job_id, asked_for, history, source, project_id in waiting
            if destination is None
            or asked_for != destination
            or (sending := rules.action(About.SENDING, source, project_id, destination)) is Action.IGNORE
            or (sending is Action.APPROVE and not history)
            or rules.action(About.CHANGES, source, project_id) is Action.IGNORE
        ]
        if answered:
            async with self._database.transaction() as tx:
                await jobs.end_consent(tx, answered)

    async def pending(self) -> AwaitingConsent | None:
        """The jobs that wait for consent to the present destination, newest first."""
        try:
            destination = self._models.destination()
        except SettingsError:  # a problem of its own
            return None
        rows = await self._database.all(
            """SELECT j.id, s.tokens, s.history FROM jobs j JOIN consents s ON s.job_id = j.id
               WHERE j.state = 'consent' AND s.destination = ? ORDER BY j.said_at DESC, j.id""",
            (destination,),
        )
        if not rows or not destination:
            return None
        job_ids, sizes, history = zip(*rows, strict=True)
        days = days_for(sum(sizes), self._settings.get(DAILY_TOKENS))
        return AwaitingConsent(destination, job_ids, sum(sizes), days, all(history))

    async def preview(self, job_id: int) -> SendPreview:
        model, job = (await self._routing.of_job(job_id)).model, await queue.read(self._database, job_id)
        asked_for = await self._database.value(
            "SELECT destination FROM consents JOIN jobs ON id = job_id WHERE id = ? AND state = 'consent'", (job_id,)
        )
        if model is None and asked_for == OWN_AGENT == self._models.destination():
            return SendPreview("no model, since its agent can no longer learn it", "", ())
        if model is None or job is None or asked_for != consent_destination(model):
            raise NotFoundError(
                f"Job j{job_id} does not wait for consent to go to the chosen model.",
                "Run `afterword learn`, then `afterword jobs`.",
            )
        parts = await asyncio.to_thread(parts_of, await self._batch_of(job, model), model.context_tokens)
        additions = f"{model.additions} {_WAITING_LESSONS * any(part.with_lessons for part in parts)}".strip()
        return SendPreview(model.destination, model.name, tuple(part.request for part in parts), additions)

    async def allow(self, job_ids: Sequence[int], destination: str | None, origin: Origin) -> int:
        """Consent for those of these jobs that wait to go to this destination. Returns how many those were."""
        async with self._database.transaction() as tx:
            await queue.require(tx, "jobs", job_ids)
            allowed = await consents.allow(tx, job_ids, destination)
            if allowed:
                what = f"Job j{allowed[0]}" if len(allowed) == 1 else counted(len(allowed), "job")
                await record_decision(tx, "allowed sending", origin, detail=f"{what} to {destination}")
        return len(allowed)

    async def estimate(self) -> Estimate | None:
        """The cost of all that a model has still to learn. None if that is nothing."""
        model, agents = self._models.chosen(), self._models.own_agents()
        if model is None and not agents:
            return None
        routes = await self._routing.of_unlearned() if agents else {}
        tokens: Counter[int] = Counter()
        destinations = set()
        for size in await estimates.unlearned_sizes(self._database):
            route = routes.get((size["conversation_id"], size["job_id"]))
            if (learner := route.model if route else model) and (count := estimates.tokens_for(size, learner)):
                tokens[size["conversation_id"]] += count
                destinations.add(learner.destination)
        if not tokens:
            return None
        days = days_for(tokens.total(), self._settings.get(DAILY_TOKENS))
        return Estimate(" and at ".join(sorted(destinations)), len(tokens), tokens.total(), days)

    async def _is_unasked_history(self, job_id: int) -> bool:
        """With `own-agent`, whether a job is too old to go on a standing rule alone. It would spend the person's plan.

        That is all from before they said yes in the window, and a large backlog that was read over a day late.
        """
        database = self._database
        asked = await database.one("SELECT * FROM consents WHERE job_id = ? AND destination = ?", (job_id, OWN_AGENT))
        if asked and (asked["allowed"] or asked["history"]):
            return not asked["allowed"]
        ((said_at, read_at),) = await database.all(
            "SELECT ifnull(max(said_at), 0), max(captured_at) FROM messages WHERE job_id = ?", (job_id,)
        )
        if await database.value("SELECT 1 FROM marks WHERE name = ? AND at > ?", (AGREED, said_at)):
            return True
        if said_at > (read_at or 0) - DAY:
            return False
        if await database.value("SELECT 1 FROM consents JOIN jobs ON id = job_id WHERE history AND state = 'consent'"):
            return True
        return (estimate := await self.estimate()) is not None and estimate.is_large

    async def _batch_of(self, job: LoadedJob, model: LanguageModel) -> Batch:
        """Once the person has been asked about a job, no memory is added to it."""
        asked = "SELECT 1 FROM consents WHERE job_id = ? AND destination = ?"
        if await self._database.value(asked, (job.job_id, consent_destination(model))):
            shown = "SELECT memory_id FROM consent_memories WHERE job_id = ? ORDER BY position"
            return await self._batch_with(await self._database.column(shown, (job.job_id,)), job, model)
        related = await related_memories(self._database, Batch(job.messages, job.conversation.project), model)
        return await self._batch_with(related, job, model)

    async def _batch_with(self, memory_ids: Sequence[str], job: LoadedJob, model: LanguageModel) -> Batch:
        database, project = self._database, job.conversation.project
        before = await lead_in(database, job.conversation.id, job.messages[0]) if job.messages else None
        if before and own_agent_of(model):  # it gets no reply that another provider wrote
            its_job = await database.value("SELECT job_id FROM messages WHERE id = ?", (before.id,))
            before = before if (await self._routing.of_job(its_job)).model else None
        known = await still_showable(database, memory_ids, project, model)
        return Batch(job.messages, project, before, known, await waiting_lessons(database, job, model))

    async def _learn(
        self, job: LoadedJob, batch: Batch, parts: Sequence[Part], model: LanguageModel, call: CallContext
    ) -> Learned:
        from afterword.learning.curators.model.answers import CuratorAnswer  # pydantic is slow to import
        from afterword.learning.curators.model.curator import propose

        async def ask(part: Part) -> CuratorAnswer:
            if (key := _key(job, part)) not in self._answers:
                if await self._has_changed(job.job_id, batch, part, model):
                    raise WithdrawnError("The job has changed.")
                self._answers[key] = await self._models.ask(model, part.request, CuratorAnswer.model_validate, call)
            return self._answers[key]

        self._answers = dict(list(self._answers.items())[-_MOST_ANSWERS:])
        learned = await propose(parts, batch.waiting, ask)
        self._answers = {key: answer for key, answer in self._answers.items() if key[0] != job.job_id}
        return learned

    async def _has_changed(self, job_id: int, batch: Batch, part: Part, model: LanguageModel) -> bool:
        """What was forgotten, ignored or made private while the model worked on one part stays out of the next."""
        job, rules = await queue.read(self._database, job_id), await read_rules(self._database)
        if job is None or job.builtin or is_kept_from(rules, model, job.origin):
            return True
        if rules.action(About.CHANGES, *job.origin) is Action.IGNORE:
            return True
        now = await self._batch_with([memory.id for memory in batch.known], job, model)
        return (
            now.messages != batch.messages
            or batch.lead_in not in (None, now.lead_in)
            or [memory.text for memory in now.known] != [memory.text for memory in batch.known]
            or not {*part.waiting} & {*batch.waiting} <= {*now.waiting}
        )


def _key(job: LoadedJob, part: Part) -> tuple[int, bytes]:
    return job.job_id, hashlib.sha256(part.request.text.encode()).digest()
