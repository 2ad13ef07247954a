"""The account in use, and what the person chose for it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from afterword.domain.scope import Project
from afterword.domain.time import Moment
from afterword.store.database import Queries, Transaction

HISTORY_WARNING = (
    "The server keeps the history of its pages: what you share and later forget leaves the page, "
    "but Afterword cannot erase it from that history. Conversations and private memories are never sent."
)


class Share(StrEnum):
    NONE = "none"
    PERSONAL = "personal"
    ALL = "all"  # personal and every project, but never private


class AgentAccess(StrEnum):
    """Which agents get the account's memories and pages. A memory always keeps to its project."""

    NONE = "none"
    MATCHING = "matching"  # a page about a project reaches only agents that work in it
    ALL = "all"


AGENTS_GET = {
    AgentAccess.NONE: "none of its memories or pages",
    AgentAccess.MATCHING: "its memories and pages, a project’s only there",
    AgentAccess.ALL: "its memories, and all its pages in every project",
}


WITHHELD_WARNING = (
    "If agents get none, they miss what you approve on your other computers. "
    "They also lose a memory of this computer once you replace or edit it there."
)


@dataclass(frozen=True, slots=True)
class Choices:
    share: Share = Share.NONE
    projects: tuple[Project, ...] = ()  # shared besides what `share` covers
    agents: AgentAccess = AgentAccess.NONE

    @property
    def shared(self) -> str:
        if self.share is Share.ALL:
            return "personal memories and every project"
        personal = ["personal memories"] if self.share is Share.PERSONAL else []
        return ", ".join([*personal, *(f"project {project.name}" for project in self.projects)]) or "nothing"


@dataclass(frozen=True, slots=True)
class Account:
    id: int
    server: str
    choices: Choices
    signed_out: bool
    changes: int
    synced_changes: int
    synced_at: Moment | None
    failures: int
    failing_since: Moment | None
    retry_at: Moment | None

    @property
    def host(self) -> str:
        return self.server.partition("://")[2]


async def account_in_use(db: Queries, account_id: int | None = None) -> Account | None:
    """Given an id, only if it is still that one."""
    row = await db.one("SELECT * FROM accounts WHERE state != 'disconnected' AND id = ifnull(?, id)", (account_id,))
    if row is None:
        return None
    projects = await db.all(
        """SELECT p.id, p.name, p.folder FROM account_projects a JOIN projects p ON p.id = a.project_id
           WHERE a.account_id = ? ORDER BY p.name, p.id""",
        (row["id"],),
    )
    return Account(
        id=row["id"],
        server=row["server"],
        choices=Choices(Share(row["share"]), tuple(Project(*p) for p in projects), AgentAccess(row["agents"])),
        signed_out=row["state"] == "signed_out",
        changes=row["changes"],
        synced_changes=row["synced_changes"],
        synced_at=row["synced_at"],
        failures=row["failures"],
        failing_since=row["failing_since"],
        retry_at=row["retry_at"],
    )


async def store_connection(tx: Transaction, server: str, choices: Choices) -> None:
    account_id = await tx.value(
        """INSERT INTO accounts (server, state, share, agents) VALUES (?, 'connected', 'none', 'none')
           ON CONFLICT (server) DO UPDATE
           SET state = 'connected', synced_at = NULL, failures = 0, failing_since = NULL, retry_at = NULL
           RETURNING id""",
        (server,),
    )
    await store_choices(tx, account_id, choices)


async def store_choices(tx: Transaction, account_id: int, choices: Choices) -> None:
    await tx.update("accounts", account_id, {"share": choices.share, "agents": choices.agents})
    await tx.run("DELETE FROM account_projects WHERE account_id = ?", (account_id,))
    await tx.run_many(
        "INSERT OR IGNORE INTO account_projects SELECT ?, id FROM projects WHERE id = ?",
        [(account_id, project.id) for project in choices.projects if choices.share is not Share.ALL],
    )
    await note_change(tx)


async def note_change(tx: Transaction) -> None:
    """Have the outbox looked at again."""
    await tx.run("UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected'")


async def note_synced(tx: Transaction, account: Account, at: Moment) -> None:
    """`account` is as it was when the outbox was last read."""
    healthy = {"state": "connected", "failures": 0, "failing_since": None, "retry_at": None}
    await tx.update("accounts", account.id, healthy | {"synced_at": at, "synced_changes": account.changes})


async def note_nothing_to_send(tx: Transaction, account: Account) -> None:
    await tx.update("accounts", account.id, {"synced_changes": account.changes})


async def note_failures(tx: Transaction, account_id: int, failures: int, since: Moment, retry_at: Moment) -> None:
    await tx.update("accounts", account_id, {"failures": failures, "failing_since": since, "retry_at": retry_at})


async def end_connection(tx: Transaction, account_id: int, state: Literal["signed_out", "disconnected"]) -> None:
    await tx.update("accounts", account_id, {"state": state})


async def unshare_unless_shared(tx: Transaction, project_id: int, other_id: int) -> None:
    """A project stays shared only with the accounts that have the other too."""
    await tx.run(
        """DELETE FROM account_projects WHERE project_id = ?
           AND account_id NOT IN (SELECT account_id FROM account_projects WHERE project_id = ?)""",
        (project_id, other_id),
    )
