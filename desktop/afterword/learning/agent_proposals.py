"""Agents' own `remember` and `forget`. They take the path of any curator's proposal, and never write by themselves."""

from dataclasses import dataclass
from enum import Enum, auto

from afterword.domain.errors import AfterwordError
from afterword.domain.memories import Evidence, EvidenceKind, Memory, Statement
from afterword.domain.scope import Project, Scope
from afterword.domain.time import now
from afterword.learning import changes
from afterword.learning.changes import Outcome
from afterword.learning.review import Review
from afterword.memory.rules import About, Action, RuleBook, read_rules
from afterword.store.conversations import conversation_row
from afterword.store.database import Database, Transaction
from afterword.store.jobs import open_job, to_review
from afterword.store.pauses import Pause, Pauses
from afterword.store.tombstones import Tombstones

IGNORED = "Not saved: a standing rule says that nothing from here is kept."
MAX_WAITING = 200  # of one agent, so that none can bury the inbox


class Verdict(Enum):
    WAITING = auto()
    APPLIED = auto()  # by a standing rule
    DECIDED_BEFORE = auto()


@dataclass(frozen=True, slots=True)
class Proposer:
    agent: str
    conversation: str
    project: Project | None


class _NothingNewError(Exception):
    """Rolls the proposal back: an agent that repeats something adds no evidence for it."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


@dataclass
class AgentProposals:
    database: Database
    review: Review
    pauses: Pauses
    tombstones: Tombstones

    async def remember(self, proposer: Proposer, statement: Statement, scope: Scope) -> tuple[Verdict, str | None]:
        """Returns the new memory's id too, if a rule approved it."""
        if await self.pauses.current() is Pause.PRIVATE:
            raise AfterwordError("Not saved: the person has paused Afterword, and nothing said now is kept.")
        rules, action = await self._standing(proposer)
        if action is Action.IGNORE:
            raise AfterwordError(IGNORED)
        evidence = _evidence(proposer, statement.text)
        if self.tombstones.covers_statement(statement, evidence.said_at):
            return Verdict.DECIDED_BEFORE, None
        try:
            async with self.database.transaction() as tx:
                job_id = await _open_job(tx, proposer)
                await _require_news(tx, proposer, job_id, await changes.submit(tx, job_id, statement, scope, evidence))
                await to_review(tx, job_id)
                await self.review.follow_rules(tx, job_id, rules, proposer.agent, _project_id(proposer))
                memory_id = await tx.value("SELECT memory_id FROM evidence WHERE job_id = ?", (job_id,))
        except _NothingNewError as nothing:
            return nothing.verdict, None
        return Verdict.APPLIED if memory_id else Verdict.WAITING, memory_id

    async def forget(self, proposer: Proposer, memory: Memory) -> Verdict:
        """No standing rule covers it."""
        evidence = _evidence(proposer, "The agent asked to forget this.")
        try:
            async with self.database.transaction() as tx:
                job_id = await _open_job(tx, proposer)
                await _require_news(tx, proposer, job_id, await changes.submit_forget(tx, job_id, memory, evidence))
                await to_review(tx, job_id)
        except _NothingNewError as nothing:
            return nothing.verdict
        return Verdict.WAITING

    async def _standing(self, proposer: Proposer) -> tuple[RuleBook, Action]:
        """During a pause no rule approves: the proposal waits for the person."""
        rules = await read_rules(self.database)
        action = rules.action(About.CHANGES, proposer.agent, _project_id(proposer))
        if action is Action.APPROVE and await self.pauses.current():
            return RuleBook(()), Action.ASK
        return rules, action


def _project_id(proposer: Proposer) -> int | None:
    return proposer.project.id if proposer.project else None


def _evidence(proposer: Proposer, quote: str) -> Evidence:
    return Evidence(EvidenceKind.AGENT, quote, now(), proposer.agent, proposer.conversation)


async def _open_job(tx: Transaction, proposer: Proposer) -> int:
    conversation_id = await conversation_row(tx, proposer.agent, proposer.conversation, _project_id(proposer))
    return await open_job(tx, conversation_id, now())


async def _require_news(tx: Transaction, proposer: Proposer, job_id: int, outcome: Outcome) -> None:
    if outcome is not Outcome.WAITING:
        raise _NothingNewError(Verdict.DECIDED_BEFORE)
    waiting = await tx.column(
        """SELECT c.id FROM changes c CROSS JOIN evidence e ON e.change_id = c.id
           WHERE c.state = 'waiting' AND e.kind = 'agent' AND e.source = ?""",
        (proposer.agent,),
    )
    if waiting.count(await tx.value("SELECT change_id FROM evidence WHERE job_id = ?", (job_id,))) > 1:
        raise _NothingNewError(Verdict.WAITING)
    if len(waiting) > MAX_WAITING:
        raise AfterwordError(
            f"Refused: {MAX_WAITING} proposals of this agent are already waiting.",
            "Ask the person to review them in Afterword.",
        )
