"""Jobs and the model: what would be sent for each, the person's consent to that, and what it would cost."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.errors import NotFoundError, SettingsError
from afterword.domain.messages import Message
from afterword.domain.proposals import Batch
from afterword.domain.review import Origin
from afterword.domain.time import DAY
from afterword.learning import queue
from afterword.learning.curators.model.related import lead_in, related_memories, still_showable
from afterword.learning.curators.model.requests import Part, parts_of
from afterword.learning.curators.model.turns import turns_of
from afterword.learning.estimates import (
    Estimate,
    days_for,
    over_days,
    roughly,
    tokens_beside_a_request,
    tokens_for,
    unlearned_sizes,
)
from afterword.learning.models.consent import OWN_AGENT, consent_destination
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

AGREED = "own-agent:agreed"  # the mark of when the person said yes to it for what they say from then on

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

    async def batch_of(self, job: LoadedJob, model: LanguageModel) -> Batch:
        """Once the person has been asked about a job, no memory is added to it."""
        database, project = self._database, job.conversation.project
        messages = job.messages
        before = await self.lead_in(job, messages[0], model) if messages else None
        waiting = await waiting_lessons(database, job, model)
        if await database.value(
            "SELECT 1 FROM consents WHERE job_id = ? AND destination = ?", (job.job_id, consent_destination(model))
        ):
            shown = await database.column(
                "SELECT memory_id FROM consent_memories WHERE job_id = ? ORDER BY position", (job.job_id,)
            )
            return Batch(messages, project, before, await still_showable(database, shown, project, model), waiting)
        turns = await asyncio.to_thread(turns_of, Batch(messages))
        said = "\n".join(turn.shown for turn in turns if turn.is_persons)
        return Batch(messages, project, before, await related_memories(database, said, project, model), waiting)

    async def lead_in(self, job: LoadedJob, first: Message, model: LanguageModel) -> Message | None:
        """The reply that the job's first message answers. An own agent gets none that another provider wrote."""
        before = await lead_in(self._database, job.conversation.id, first)
        if before and own_agent_of(model):
            job_id = await self._database.value("SELECT job_id FROM messages WHERE id = ?", (before.id,))
            return before if await self._model_for(job_id) else None
        return before

    async def ask_consent(self, job_id: int, model: LanguageModel, parts: Sequence[Part], *, history: bool) -> None:
        tokens = sum(part.request.tokens + tokens_beside_a_request(model) for part in parts)
        async with self._database.transaction() as tx:
            await consents.ask(tx, job_id, consent_destination(model), tokens, parts[0].known, history=history)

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
        model, job = await self._model_for(job_id), await queue.read(self._database, job_id)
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
        parts = await asyncio.to_thread(parts_of, await self.batch_of(job, model), model.context_tokens)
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
        for size in await unlearned_sizes(self._database):
            route = routes.get((size["conversation_id"], size["job_id"]))
            if (learner := route.model if route else model) and (count := tokens_for(size, learner)):
                tokens[size["conversation_id"]] += count
                destinations.add(learner.destination)
        if not tokens:
            return None
        days = days_for(tokens.total(), self._settings.get(DAILY_TOKENS))
        return Estimate(" and at ".join(sorted(destinations)), len(tokens), tokens.total(), days)

    async def is_unasked_history(self, job_id: int, destination: str) -> bool:
        """With `own-agent`, whether a job is too old to go on a standing rule alone. It would spend the person's plan.

        That is all from before they said yes in the window, and a large backlog that was read over a day late.
        """
        if destination != OWN_AGENT:
            return False
        database = self._database
        asked = await database.one("SELECT * FROM consents WHERE job_id = ? AND destination = ?", (job_id, destination))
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

    async def _model_for(self, job_id: int) -> LanguageModel | None:
        if not self._models.own_agents():
            return self._models.chosen()
        route = (await self._routing.of_jobs([job_id])).get(job_id)
        return route.model if route else None
