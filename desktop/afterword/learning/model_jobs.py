"""Takes a job to the model: consent and the cap first, then one request after another."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from afterword.domain.proposals import Batch, Proposal, WaitingLesson
from afterword.learning import queue
from afterword.learning.curators.model.answers import CuratorAnswer
from afterword.learning.curators.model.curator import propose
from afterword.learning.curators.model.related import still_showable
from afterword.learning.curators.model.requests import Part, parts_of
from afterword.learning.models.consent import CallContext, consent_destination, is_allowed
from afterword.learning.models.errors import SetupError, WithdrawnError
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.models.service import Models
from afterword.learning.queue import LoadedJob
from afterword.learning.sending import Sending
from afterword.learning.waiting_lessons import waiting_lessons
from afterword.store.database import Database

Learned = tuple[Sequence[Proposal], Sequence[WaitingLesson]]  # and the lessons that it overturns
Attempt = Callable[[], Awaitable[Learned]]

_MOST_ANSWERS = 200


class ModelJobs:
    def __init__(self, database: Database, models: Models, sending: Sending) -> None:
        self._database = database
        self._models = models
        self._sending = sending
        # Of jobs that failed part-way, so that a retry does not pay for the same parts again.
        self._answers: dict[tuple[int, bytes], CuratorAnswer] = {}

    async def plan(self, job: LoadedJob, model: LanguageModel) -> Attempt | None:
        """None when it has gone to wait for consent. Raises HeldError if the model cannot be asked now."""
        batch = await self._sending.batch_of(job, model)
        try:
            parts = await asyncio.to_thread(parts_of, batch, model.context_tokens)
        except SetupError as error:
            await self._models.require_room(model, 0)
            raise await self._models.stop(model, error) from None
        call = CallContext("learning", [job.origin], job.job_id)
        if parts and model.leaves_computer:
            destination = consent_destination(model)
            history = await self._sending.is_unasked_history(job.job_id, destination)
            if history or not await is_allowed(self._database, call, destination):
                await self._sending.ask_consent(job.job_id, model, parts, history=history)
                return None
        if unasked := [part for part in parts if _key(job, part) not in self._answers]:
            tokens = sum(part.request.tokens for part in unasked)
            if len(unasked) > 1:
                self._models.require_within_a_day(tokens)
            await self._models.require_room(model, tokens)
        return partial(self._learn, job, batch, parts, model, call)

    async def _learn(
        self, job: LoadedJob, batch: Batch, parts: Sequence[Part], model: LanguageModel, call: CallContext
    ) -> Learned:
        async def ask(part: Part) -> CuratorAnswer:
            if (key := _key(job, part)) not in self._answers:
                await self._require_unchanged(job, batch, part, model)
                self._answers[key] = await self._models.ask(model, part.request, CuratorAnswer.model_validate, call)
            return self._answers[key]

        self._answers = dict(list(self._answers.items())[-_MOST_ANSWERS:])
        learned = await propose(parts, batch.waiting, ask)
        self._answers = {key: answer for key, answer in self._answers.items() if key[0] != job.job_id}
        return learned

    async def _require_unchanged(self, job: LoadedJob, batch: Batch, part: Part, model: LanguageModel) -> None:
        """What was forgotten, discarded or made private while the model worked on one part stays out of the next."""
        database = self._database
        now = await queue.read(database, job.job_id)
        known = await still_showable(database, [memory.id for memory in batch.known], batch.project, model)
        if (
            now is None
            or now.builtin
            or now.messages != batch.messages
            or [memory.text for memory in known] != [memory.text for memory in batch.known]
            or not {*part.waiting} & {*batch.waiting} <= {*await waiting_lessons(database, job, model)}
            or (batch.lead_in and batch.lead_in != await self._sending.lead_in(job, batch.messages[0], model))
        ):
            raise WithdrawnError("The job has changed.")


def _key(job: LoadedJob, part: Part) -> tuple[int, bytes]:
    return job.job_id, hashlib.sha256(part.request.text.encode()).digest()
