"""Grants: what each agent may read and do. One is looked up for every request, so revoking it acts at once."""

import hashlib
import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project, Reach
from afterword.domain.time import Moment, now
from afterword.store.database import Database, Queries, Row, Transaction, each
from afterword.store.decisions import record_decision
from afterword.store.problems import Problem, clear_problem, has_problem, raise_problem
from afterword.system.lock_files import is_locked
from afterword.system.locks import hold
from afterword.system.paths import Home
from afterword.text.display import printable

ONE_OFF = "run"  # the agent's name for a command under `afterword run` that gives none
ARCHIVE_QUESTION = "grants:archive"  # the cause of the problem that asks it
ARCHIVE_TERMS = (
    "An agent can then look up earlier work, and carry on where another stopped. "
    "Its model provider sees what it reads, including what you said to other agents."
)

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_OFFER = "agent:"
_MAX_OFFERS = 10


class Granted(StrEnum):
    PERSONAL = "personal"
    PROJECT = "project"  # the one that the agent works in
    ALL_PROJECTS = "all-projects"
    PRIVATE = "private"


@dataclass(frozen=True, slots=True)
class Grant:
    agent: str
    scopes: frozenset[Granted] = frozenset({Granted.PERSONAL, Granted.PROJECT})
    archive: bool | None = False  # None: it had conversations unasked, and has none until the person answers
    propose: bool = True
    folder: Path | None = None  # ties it to this folder's project
    mailbox: Path | None = None
    places: Mapping[str, str] = field(default_factory=dict, compare=False)
    by_hand: bool = False  # the person set it up, so our entries are not looked for in its settings

    def __post_init__(self) -> None:
        for path in filter(None, (self.folder, self.mailbox)):
            if printable(str(path)) != str(path):
                raise UsageError(f"The name of the folder {str(path)!a} is not plain text.", "Rename that folder.")

    def reach(self, *projects: Project | None) -> Reach:
        return Reach(
            personal=Granted.PERSONAL in self.scopes,
            private=Granted.PRIVATE in self.scopes,
            project_ids=frozenset(project.id for project in projects if project and self.covers_own_project),
            every_project=Granted.ALL_PROJECTS in self.scopes,
            archive=bool(self.archive),
        )

    @property
    def covers_own_project(self) -> bool:
        return bool(self.scopes & {Granted.PROJECT, Granted.ALL_PROJECTS})

    @property
    def ordered_scopes(self) -> list[Granted]:
        return [scope for scope in Granted if scope in self.scopes]

    @property
    def summary(self) -> str:
        reads = "memories and conversations" if self.archive else "memories only"
        return f"{', '.join(self.ordered_scopes)}; {reads}; {'may propose' if self.propose else 'read-only'}"


def agent_name(typed: str) -> str:
    name = "-".join(typed.lower().split())
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{typed[:80]!r} cannot be an agent's name.", "Use up to 64 letters, digits, dots, dashes and underscores."
        )
    return name


async def standing_grant(db: Queries, agent: str) -> Grant | None:
    return next(iter(await _in_force(db, "token_hash IS NULL AND agent = ?", agent)), None)


class Grants:
    def __init__(self, home: Home, database: Database) -> None:
        self._home = home
        self._database = database

    async def all(self) -> list[Grant]:
        return await _in_force(self._database, "token_hash IS NULL")

    async def find(self, agent: str, token: str = "", *, db: Queries | None = None) -> Grant | None:
        """With a token, only its one-off grant counts: an expired one never falls back to the agent's own."""
        db = db or self._database
        if token:
            found = await _in_force(db, "token_hash = ?", _hashed(token))
            return found[0] if found and is_locked(self._lock_file(_hashed(token))) else None
        return await standing_grant(db, agent)

    async def give(self, grant: Grant, origin: Origin) -> bool:
        """Grant, or change the grant. Returns whether anything changed."""
        if not grant.scopes:
            raise UsageError("A grant needs at least one scope.", "To give the agent nothing, remove it.")
        async with self._database.transaction() as tx:
            return await _store(tx, grant, origin)

    async def archive_question(self) -> Problem | None:
        """Read from the grants each time, so that it is also true after a restore."""
        if not (grants := await _in_force(self._database, "archive_unanswered")):
            return None
        title = f"May {', '.join(grant.agent for grant in grants)} still read your earlier conversations?"
        action = (
            f"That now needs your yes, and is off until then. {ARCHIVE_TERMS} "
            "Answer on the Agents page, or with `afterword agents answer yes` or `no`."
        )
        return Problem(ARCHIVE_QUESTION, title, action, "agents")

    async def answer_archive_question(self, allow: bool, origin: Origin) -> list[str]:
        """Returns the agents that it was open for."""
        async with self._database.transaction() as tx:
            grants = await _in_force(tx, "archive_unanswered")
            for grant in grants:
                await _store(tx, replace(grant, archive=allow), origin)
        return [grant.agent for grant in grants]

    async def revoke(self, agent: str, origin: Origin) -> bool:
        """Revoke its grant, or decline the offer of one. Returns whether there was either."""
        async with self._database.transaction() as tx:
            granted = await self.find(agent, db=tx)
            if not granted and not await has_problem(tx, _OFFER + agent):
                return False
            nothing = Grant(agent, frozenset(), places=granted.places if granted else {})
            await _replace(tx, nothing, revoked_at=now())
            await record_decision(tx, "revoked a grant" if granted else "declined an agent", origin, detail=agent)
        return True

    async def offer(self, agent: str) -> None:
        """Tell the person of an agent that asked without a grant, unless they have decided about it before."""
        async with self._database.transaction() as tx:
            if not await self.was_decided(agent) and len(await self.offered()) < _MAX_OFFERS:
                title = f"The agent {agent} asked for memory, and has no grant."
                action = f"Grant or decline it on the Agents page, or run `afterword agents add {agent}`."
                await raise_problem(tx, Problem(_OFFER + agent, title, action, "agents"))

    async def was_decided(self, agent: str) -> bool:
        return bool(await self._database.value("SELECT 1 FROM grants WHERE agent = ? AND token_hash IS NULL", (agent,)))

    async def places(self, agent: str) -> Mapping[str, str]:
        """Where its settings were when it was last granted. Unwiring it may be tried again after it is revoked."""
        row = await self._database.one("SELECT * FROM grants WHERE agent = ? AND token_hash IS NULL", (agent,))
        return _grant_from(row).places if row else {}

    async def offered(self) -> list[str]:
        causes = await self._database.column("SELECT cause FROM problems WHERE cause GLOB ?", (f"{_OFFER}*",))
        return [cause.removeprefix(_OFFER) for cause in causes]

    @asynccontextmanager
    async def one_off(self, grant: Grant, origin: Origin) -> AsyncIterator[str]:
        """Yield a token that is good while this process holds its lock, so that a kill revokes it too."""
        import secrets

        token = secrets.token_hex(32)
        try:
            async with hold(self._home, _lock_name(_hashed(token))):
                async with self._database.transaction() as tx:
                    await tx.insert("grants", _values(grant) | {"token_hash": _hashed(token)})
                    await record_decision(tx, "granted memory to one command", origin, detail=grant.summary)
                yield token
        finally:
            await self._remove_ended()

    async def _remove_ended(self) -> None:
        async with self._database.transaction() as tx:
            for token_hash in await tx.column("SELECT token_hash FROM grants WHERE token_hash IS NOT NULL"):
                if not is_locked(self._lock_file(token_hash)):
                    await tx.run("DELETE FROM grants WHERE token_hash = ?", (token_hash,))
                    self._lock_file(token_hash).unlink(missing_ok=True)

    def _lock_file(self, token_hash: str) -> Path:
        return self._home.locks / f"{_lock_name(token_hash)}.lock"


async def _store(tx: Transaction, grant: Grant, origin: Origin) -> bool:
    before = await standing_grant(tx, grant.agent)
    if before and before == grant and before.places == grant.places:
        return False
    for other in await _in_force(tx, "agent != ?", grant.agent):
        ours, theirs = grant.mailbox, other.mailbox
        if ours and theirs and (ours.is_relative_to(theirs) or theirs.is_relative_to(ours)):
            raise UsageError(f"{ours} overlaps the mailbox of {other.agent}.", "Give each agent a folder of its own.")
    await _replace(tx, grant)
    verb = "changed a grant" if before else "granted memory"
    await record_decision(tx, verb, origin, detail=f"{grant.agent}: {grant.summary}")
    return True


async def _replace(tx: Transaction, grant: Grant, revoked_at: Moment | None = None) -> None:
    await tx.run("DELETE FROM grants WHERE agent = ? AND token_hash IS NULL", (grant.agent,))
    await tx.insert("grants", _values(grant) | {"revoked_at": revoked_at})
    await clear_problem(tx, _OFFER + grant.agent)


async def _in_force(db: Queries, condition: str, *values: str) -> list[Grant]:
    rows = await db.all(f"SELECT * FROM grants WHERE revoked_at IS NULL AND {condition} ORDER BY agent", values)
    return [_grant_from(row) for row in rows]


def _lock_name(token_hash: str) -> str:
    return f"run-{token_hash[:24]}"


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _values(grant: Grant) -> dict[str, object]:
    return {
        "agent": grant.agent,
        "scopes": each(grant.ordered_scopes),
        "archive": bool(grant.archive),
        "archive_unanswered": grant.archive is None,
        "propose": grant.propose,
        "folder": str(grant.folder) if grant.folder else None,
        "mailbox": str(grant.mailbox) if grant.mailbox else None,
        "places": json.dumps(dict(grant.places)),
        "by_hand": grant.by_hand,
        "granted_at": now(),
    }


def _grant_from(row: Row) -> Grant:
    return Grant(
        agent=row["agent"],
        scopes=frozenset(map(Granted, json.loads(row["scopes"]))),
        archive=None if row["archive_unanswered"] else bool(row["archive"]),
        propose=bool(row["propose"]),
        folder=Path(row["folder"]) if row["folder"] else None,
        mailbox=Path(row["mailbox"]) if row["mailbox"] else None,
        places=json.loads(row["places"]),
        by_hand=bool(row["by_hand"]),
    )
