"""Reads archived jobs for life facts. Until a job has been read, only the person gets its messages."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress, no_progress
from afterword.learning.follow_ups import follow_ups, is_report
from afterword.memory.encoder import APPROVED_LIFE, SURELY_LIFE, Encoder, NoEncoderError
from afterword.privacy.causes import ANSWERED, Cause
from afterword.privacy.suppressions import hide_life_facts, hide_sentences
from afterword.store import archive, memories
from afterword.store.database import EACH, Database, Row, each
from afterword.store.problems import Problem, drop_problem, raise_problem
from afterword.system.child import ChildError
from afterword.system.chores import AlreadyReportedError
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.settings import Settings
from afterword.text.english import LISTENER
from afterword.text.sentences import sentences

_JOBS_PER_ROUND = 10
_MEMORIES_PER_ROUND = 200
_FAILED = "screening:model"
# Splits a sentence, so that only the clauses with the life fact have their echoes hidden.
_CLAUSE_END = re.compile(r"(?i),? (?:so|anyway) |(?:,| that) (?=(?:i|we|you|my|your|this|please)\b)")


@dataclass
class Screening:
    database: Database
    settings: Settings
    encoder: Encoder

    async def step(self) -> float | None:
        """The running app's chore."""
        if not await self.catch_up():
            raise AlreadyReportedError
        return None

    async def catch_up(self, progress: Progress = no_progress) -> bool:
        """Newest first, in short transactions, so it may be killed at any point. False if the model failed."""
        await self._rearchive(progress)
        total, done = await self.database.value("SELECT count(*) FROM unscreened"), 0
        try:
            while jobs := await self.database.column(
                f"SELECT job_id FROM unscreened WHERE NOT rearchive ORDER BY job_id DESC LIMIT {_JOBS_PER_ROUND}"
            ):
                progress("Looking for life facts", done, max(done, total))
                await self._screen(jobs)
                done += len(jobs)
            await self._screen_memories()
        except (NoEncoderError, ChildError) as error:
            await self._report(error)
            return False
        await drop_problem(self.database, _FAILED)
        return True

    async def _screen(self, jobs: Sequence[int]) -> None:
        messages = await self.database.all(
            f"SELECT id, role, text, {ANSWERED} FROM messages m WHERE job_id IN {EACH}", (each(jobs),)
        )
        said = await asyncio.to_thread(_candidates, messages)
        found = await self.encoder.life_facts(sentence for _, sentence in said)
        # The reply to a life fact may take it up in other words, and with no "you".
        told = {message_id for message_id, sentence in said if sentence in found}
        replies = [(row["id"], sentence) for row in messages if row[3] in told for sentence in sentences(row["text"])]
        taken_up = await self.encoder.life_facts(sentence for _, sentence in replies)
        reports = set(filter(is_report, taken_up))
        found.update(taken_up - reports, await self.encoder.leaning_to_life(reports, SURELY_LIFE))
        said += replies
        facts = {fact: _CLAUSE_END.split(fact) for fact in found}
        telling = await self.encoder.life_facts(
            one for clauses in facts.values() if len(clauses) > 1 for one in clauses
        )
        claims = {fact: " ".join(filter(telling.__contains__, clauses)) for fact, clauses in facts.items()}
        hidden = [one for one in said if one[1] in claims]
        following = await follow_ups(self.database, self.encoder, jobs, hidden)
        async with self.database.transaction() as tx:
            await hide_life_facts(tx, [(*one, claims[one[1]]) for one in hidden])
            await hide_sentences(tx, Cause.FOLLOW_UP, following)
            await archive.note_screened(tx, jobs)

    async def _screen_memories(self) -> None:
        """However they came, so that a project's briefing can leave out the life facts."""
        while rows := await self.database.all(
            f"""SELECT k.id, k.text FROM memory_screenings CROSS JOIN memories k ON k.id = memory_id
                WHERE is_life IS NULL LIMIT {_MEMORIES_PER_ROUND}"""
        ):
            found = await self.encoder.leaning_to_life((text for _, text in rows), APPROVED_LIFE)
            async with self.database.transaction() as tx:
                await memories.note_screened(tx, [(text in found, memory_id, text) for memory_id, text in rows])

    async def _report(self, error: AfterwordError) -> None:
        title = f"Agents get no new conversations, since those cannot be read for life facts. {error.title}"
        async with self.database.transaction() as tx:
            await raise_problem(tx, Problem(_FAILED, title, error.action))

    async def _rearchive(self, progress: Progress) -> None:
        """Format 9 cut sentences out of passages, and made none for a job while a change of it waited."""
        jobs = await self.database.column("SELECT job_id FROM unscreened WHERE rearchive ORDER BY job_id DESC")
        for start in range(0, len(jobs), _JOBS_PER_ROUND):
            progress("Updating the archive", start, len(jobs))
            async with self.database.transaction() as tx:
                for job_id in await archive.claim_outdated(tx, jobs[start : start + _JOBS_PER_ROUND]):
                    if self.settings.get(KEEP_CONVERSATIONS):
                        await archive.rebuild(tx, job_id)


def _candidates(messages: Sequence[Row]) -> list[tuple[int, str]]:
    """Most of what an assistant writes is not said of the person, and its echoes are found by their words."""
    return [
        (message_id, sentence)
        for message_id, role, text, _ in messages
        if role == "user" or LISTENER.search(text)
        for sentence in sentences(text)
        if role == "user" or LISTENER.search(sentence)
    ]
