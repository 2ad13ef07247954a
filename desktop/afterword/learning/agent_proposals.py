"""Agents' own `remember` and `forget`. They take the path of any curator's proposal, and never write by themselves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from afterword.domain.errors import AfterwordError
from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.scope import Project, Scope
from afterword.domain.time import now
from afterword.learning import changes
from afterword.learning.review import Review
from afterword.memory.rules import About, Action, read_rules
from afterword.store.conversations import conversation_row
from afterword.store.database import Database, Transaction
from afterword.store.jobs import open_job, to_review
from afterword.store.memory_reader import Memories
from afterword.store.pauses import Pause, Pauses
from afterword.store.tidyings import merged_into
from afterword.store.tombstones import Tombstones

IGNORED = "Not saved: a standing rule says that nothing from here is kept."
PAUSED = "Not saved: the person has paused Afterword, and nothing said now is kept."
MAX_WAITING = 200  # of one agent, so that none can bury the inbox


@dataclass(frozen=True, slots=True)
class Proposer:
    agent: str
    conversation: str
    project: Project | None

    @property
    def project_id(self) -> int | None:
        return self.project.id if self.project else None


class _NothingNewError(Exception):
    """Rolls the proposal back: an agent that repeats something adds no evidence for it."""


@dataclass
class AgentProposals:
    database: Database
    review: Review
    pauses: Pauses
    tombstones: Tombstones

    async def remember(self, proposer: Proposer, statement: Statement, scope: Scope) -> str | None:
        """Returns the new memory's id, if a standing rule approved it."""
        pause, rules = await self.pauses.current(), await read_rules(self.database)
        if pause is Pause.PRIVATE:
            raise AfterwordError(PAUSED)
        if rules.action(About.CHANGES, proposer.agent, proposer.project_id) is Action.IGNORE:
            raise AfterwordError(IGNORED)
        evidence = _evidence(proposer, statement.text)
        if self.tombstones.covers_statement(statement, evidence.said_at):
            return None
        async with self._job(proposer) as (tx, job_id):
            await changes.submit(tx, job_id, statement, scope, evidence)
            await _put_up_for_review(tx, proposer, job_id)
            if not pause:  # during one, no rule approves
                await self.review.follow_rules(tx, job_id)
            memory_id: str | None = await tx.value("SELECT memory_id FROM evidence WHERE job_id = ?", (job_id,))
            return memory_id
        return None

    async def forget(self, proposer: Proposer, memory_id: str) -> bool:
        """Whether the request waits. It does not if the person has chosen to keep it. No standing rule covers it."""
        memory = await Memories(self.database).get(await merged_into(self.database, memory_id))
        async with self._job(proposer) as (tx, job_id):
            await changes.submit_forget(tx, job_id, memory, _evidence(proposer, "The agent asked to forget this."))
            await _put_up_for_review(tx, proposer, job_id)
        waits = "SELECT 1 FROM changes WHERE target_id = ? AND +state = 'waiting'"
        return bool(await self.database.value(waits, (memory.id,)))

    @asynccontextmanager
    async def _job(self, proposer: Proposer) -> AsyncIterator[tuple[Transaction, int]]:
        with suppress(_NothingNewError):
            async with self.database.transaction() as tx:
                conversation_id = await conversation_row(tx, proposer.agent, proposer.conversation, proposer.project_id)
                yield tx, await open_job(tx, conversation_id, now())


def _evidence(proposer: Proposer, quote: str) -> Evidence:
    return Evidence(EvidenceKind.AGENT, quote, now(), proposer.agent, proposer.conversation)


async def _put_up_for_review(tx: Transaction, proposer: Proposer, job_id: int) -> None:
    """It is new only if its change waits, and this agent has not proposed that before."""
    waiting = await tx.column(
        """SELECT c.id FROM changes c CROSS JOIN evidence e ON e.change_id = c.id
           WHERE c.state = 'waiting' AND e.kind = 'agent' AND e.source = ?""",
        (proposer.agent,),
    )
    if waiting.count(await tx.value("SELECT change_id FROM evidence WHERE job_id = ?", (job_id,))) != 1:
        raise _NothingNewError
    if len(waiting) > MAX_WAITING:
        raise AfterwordError(
            f"Refused: {MAX_WAITING} proposals of this agent are already waiting.",
            "Ask the person to review them in Afterword.",
        )
    await to_review(tx, job_id)
