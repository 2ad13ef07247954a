"""What stops every call to a model. The person hears of it once, however many jobs wait.

`agent` names the agent that is held when each learns its own conversations. It is empty for any other model.
"""

from afterword.domain.errors import AfterwordError
from afterword.domain.time import Moment, now
from afterword.store import jobs
from afterword.store.database import Queries, Row, Transaction
from afterword.store.problems import Problem, clear_problem, raise_problem

STOPPED = "model:stopped"
CAPPED = "model:capped"


async def current(db: Queries, setup: str) -> Row | None:
    return await db.one(
        "SELECT title, action, until FROM model_holds WHERE setup = ? AND ifnull(until > ?, 1)", (setup, now())
    )


async def place(tx: Transaction, agent: str, setup: str, hold: AfterwordError, until: Moment | None) -> None:
    await tx.run("DELETE FROM model_holds WHERE agent = ?", (agent,))
    told = {"title": hold.title, "action": hold.action, "until": until}
    await tx.insert("model_holds", {"agent": agent, "setup": setup, **told})
    if until is None:
        await report(tx, _stopped(agent), hold)


async def report(tx: Transaction, cause: str, hold: AfterwordError) -> None:
    await raise_problem(tx, Problem(cause, hold.title, hold.action, "settings"))


async def loosen(tx: Transaction) -> bool:
    """Let the next call through. The problem stays until one succeeds, so failing again is not announced again."""
    return bool(await tx.value("UPDATE model_holds SET until = 0 WHERE ifnull(until > ?, 1) RETURNING 1", (now(),)))


async def lift(tx: Transaction, agent: str = "") -> None:
    """The model works, or is no longer the chosen one."""
    await jobs.clear_reason(tx, _stopped(agent))
    await tx.run("DELETE FROM model_holds WHERE agent = ?", (agent,))
    await clear_problem(tx, _stopped(agent))


def agent_in(cause: str) -> str:
    """The agent that a problem says is stopped, if any."""
    return cause.removeprefix(STOPPED)[1:] if cause.startswith(STOPPED) else ""


def _stopped(agent: str) -> str:
    return f"{STOPPED}:{agent}" if agent else STOPPED
