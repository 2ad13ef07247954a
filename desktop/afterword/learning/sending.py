"""Jobs and the model: what would be sent for each, the person's consent to that, and what it would cost."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.errors import NotFoundError, SettingsError
from afterword.domain.proposals import Batch
from afterword.domain.review import Origin
from afterword.domain.text import BYTES_PER_TOKEN, counted
from afterword.learning import queue
from afterword.learning.curators.model.related import lead_in, related_memories, still_showable
from afterword.learning.curators.model.requests import Part, bare_request_tokens, parts_of
from afterword.learning.curators.model.turns import ASSISTANT_LENGTH, turns_of
from afterword.learning.models.protocol import LanguageModel, Request, reply_tokens
from afterword.learning.models.service import Models
from afterword.learning.queue import Claim
from afterword.memory.rules import About, Action, read_rules
from afterword.storage.database import EACH, Database, each
from afterword.storage.decisions import record_decision
from afterword.system.options import DAILY_TOKENS
from afterword.system.settings import Settings

LARGE_TOKENS = 50_000  # from here on, the person is told before the work starts

_TOKENS_PER_EXCHANGE = 50  # of the record's own marks
_TOKENS_PER_ANSWER = 60


@dataclass(frozen=True, slots=True)
class Parcel:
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
class Pending:
    """The jobs that wait for consent."""

    destination: str
    job_ids: tuple[int, ...]
    tokens: int

    def __str__(self) -> str:
        return f"{counted(len(self.job_ids), 'job')} of about {roughly(self.tokens)} tokens, for {self.destination}."


@dataclass(frozen=True, slots=True)
class Estimate:
    """For all that the model has still to learn."""

    destination: str
    conversations: int
    tokens: int
    days: int  # under the daily cap

    @property
    def is_large(self) -> bool:
        return self.tokens >= LARGE_TOKENS or self.days > 1

    def __str__(self) -> str:
        return (
            f"Learning {counted(self.conversations, 'conversation')} takes about {roughly(self.tokens)} tokens "
            f"at {self.destination}" + (f", over {self.days:,} days under the daily cap." if self.days > 1 else ".")
        )


def roughly(tokens: int) -> str:
    return f"{round(tokens, 2 - len(str(tokens))):,}"


class Sending:
    def __init__(self, database: Database, settings: Settings, models: Models) -> None:
        self._database = database
        self._settings = settings
        self._models = models

    async def batch_of(self, job: Claim, model: LanguageModel) -> Batch:
        """Once the person has been asked about a job, no memory is added to it."""
        database, project = self._database, job.conversation.project
        messages = tuple(message for message in job.messages if message.text)
        before = await lead_in(database, job.conversation.id, messages[0]) if messages else None
        if await database.value(
            "SELECT 1 FROM consents WHERE job_id = ? AND destination = ?", (job.job_id, model.destination)
        ):
            shown = await database.column(
                "SELECT memory_id FROM consent_memories WHERE job_id = ? ORDER BY position", (job.job_id,)
            )
            return Batch(messages, project, before, await still_showable(database, shown, project, model))
        turns = await asyncio.to_thread(turns_of, Batch(messages))
        said = "\n".join(turn.shown for turn in turns if turn.is_persons)
        return Batch(messages, project, before, await related_memories(database, said, project, model))

    async def ask_consent(self, job_id: int, destination: str, parts: Sequence[Part]) -> None:
        async with self._database.transaction() as tx:
            if await tx.value(
                "UPDATE jobs SET state = 'consent' WHERE id = ? AND state = 'queued' RETURNING 1", (job_id,)
            ):
                await queue.clear_error(tx, job_id)
                await tx.run("DELETE FROM consents WHERE job_id = ?", (job_id,))
                tokens = sum(part.request.tokens for part in parts)
                await tx.insert("consents", {"job_id": job_id, "destination": destination, "tokens": tokens})
                await tx.run_many(
                    "INSERT INTO consent_memories SELECT ?, ?, id FROM memories WHERE id = ? AND text = ?",
                    [(job_id, position, memory.id, memory.text) for position, memory in enumerate(parts[0].known)],
                )

    async def reconsider(self) -> None:
        """Put back the waiting jobs whose question has changed, or that a new rule answers."""
        waiting = await self._database.all(
            """SELECT j.id, s.destination, c.source, c.project_id FROM jobs j LEFT JOIN consents s ON s.job_id = j.id
               JOIN conversations c ON c.id = j.conversation_id WHERE j.state = 'consent'"""
        )
        if not waiting:
            return
        destination, rules = self._models.destination(), await read_rules(self._database)
        answered = [
            job_id
            for job_id, asked_for, source, project_id in waiting
            if destination is None
            or asked_for != destination
            or rules.action(About.SENDING, source, project_id, destination) is not Action.ASK
            or rules.action(About.CHANGES, source, project_id) is Action.IGNORE
        ]
        if answered:
            async with self._database.transaction() as tx:
                await tx.run(
                    f"UPDATE jobs SET state = 'queued' WHERE state = 'consent' AND id IN {EACH}", (each(answered),)
                )

    async def pending(self) -> Pending | None:
        """Newest first."""
        try:
            destination = self._models.destination()
        except SettingsError:  # a problem of its own
            return None
        rows = await self._database.all(
            """SELECT j.id, s.tokens FROM jobs j JOIN consents s ON s.job_id = j.id
               WHERE j.state = 'consent' AND s.destination = ? ORDER BY j.said_at DESC, j.id""",
            (destination,),
        )
        if not rows or not destination:
            return None
        return Pending(destination, tuple(row["id"] for row in rows), sum(row["tokens"] for row in rows))

    async def parcel(self, job_id: int) -> Parcel:
        model, job = self._models.chosen(), await queue.read(self._database, job_id)
        asked_for = await self._database.value(
            "SELECT destination FROM consents JOIN jobs ON id = job_id WHERE id = ? AND state = 'consent'", (job_id,)
        )
        if model is None or job is None or asked_for != model.destination:
            raise NotFoundError(
                f"Job j{job_id} does not wait for consent to go to the chosen model.",
                "Run `afterword learn`, then `afterword jobs`.",
            )
        parts = await asyncio.to_thread(parts_of, await self.batch_of(job, model), model.context_tokens)
        return Parcel(model.destination, model.name, tuple(part.request for part in parts), model.additions)

    async def allow(self, job_ids: Sequence[int], destination: str | None, origin: Origin) -> int:
        """Consent for those of these jobs that wait to go to this destination. Returns how many those were."""
        async with self._database.transaction() as tx:
            await queue.require(tx, "jobs", job_ids)
            allowed = await tx.column(
                f"""UPDATE jobs SET state = 'queued', retry_at = NULL WHERE state = 'consent' AND id IN {EACH}
                    AND (SELECT destination FROM consents WHERE job_id = jobs.id) = ? RETURNING id""",
                (each(job_ids), destination),
            )
            await tx.run(f"UPDATE consents SET allowed = 1 WHERE job_id IN {EACH}", (each(allowed),))
            if allowed:
                what = f"Job j{allowed[0]}" if len(allowed) == 1 else counted(len(allowed), "job")
                await record_decision(tx, "allowed sending", origin, detail=f"{what} to {destination}")
        return len(allowed)

    async def estimate(self) -> Estimate | None:
        """From the messages' lengths alone, so it is quick, and high where much was pasted."""
        if (model := self._models.chosen()) is None:
            return None
        rows = await self._database.all(
            """SELECT conversation_id, (total(length(CAST(text AS BLOB))) FILTER (WHERE role = 'user')
                       + min(total(min(length(text), :most)) FILTER (WHERE role != 'user'),
                             :most * total(role = 'user'))
                      ) / :bytes + :marks * total(role = 'user') AS tokens
               FROM messages WHERE job_id IS NULL OR job_id IN (
                   SELECT id FROM jobs WHERE state IN ('queued', 'consent', 'learning') AND NOT builtin)
               GROUP BY conversation_id, job_id HAVING tokens""",
            {"most": ASSISTANT_LENGTH, "bytes": BYTES_PER_TOKEN, "marks": _TOKENS_PER_EXCHANGE},
        )
        if not rows:
            return None
        fixed = bare_request_tokens()
        room = max(model.context_tokens - reply_tokens(model.context_tokens) - fixed, 1 + fixed // 2)
        tokens = int(sum(size + math.ceil(size / room) * (fixed + _TOKENS_PER_ANSWER) for _, size in rows))
        cap = self._settings.get(DAILY_TOKENS)
        return Estimate(model.destination, len({row[0] for row in rows}), tokens, math.ceil(tokens / cap) if cap else 1)
