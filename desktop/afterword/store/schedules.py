"""A schedule's transitions. `kind` and `value` are those of its timing."""

from afterword.domain.time import Moment, now
from afterword.store.database import Transaction
from afterword.system.clock import clock_at


async def add(tx: Transaction, task: str, text: str, kind: str, value: str, **asked: str | int | None) -> int:
    """An agent's waits for the person. It gives `agent` and `context_mode`, and `changes` if it is about another."""
    values = {"task": task, "text": text, "kind": kind, "value": value, "state": "waiting" if asked else "active"}
    return await tx.insert("schedules", values | asked | _since(now()))


async def reword(tx: Transaction, schedule_id: int, text: str, context_mode: str | None) -> None:
    await tx.update("schedules", schedule_id, {"text": text, "context_mode": context_mode})


async def retime(tx: Transaction, schedule_id: int, kind: str, value: str) -> None:
    """A new time revives one that is done."""
    await tx.run("UPDATE schedules SET state = 'active' WHERE id = ? AND state = 'done'", (schedule_id,))
    await tx.update("schedules", schedule_id, {"kind": kind, "value": value} | _since(now()))


async def activate(tx: Transaction, schedule_id: int) -> None:
    """Repeating runs that fell before now are not made up for."""
    await tx.update("schedules", schedule_id, {"state": "active", "agent_paused": False} | _since(now()))


async def pause(tx: Transaction, schedule_id: int, *, by_agent: bool) -> None:
    await tx.update("schedules", schedule_id, {"state": "paused", "agent_paused": by_agent})


async def rewind(tx: Transaction, ahead_of: Moment) -> None:
    """Those that count from a later moment count from now."""
    change = "UPDATE schedules SET since = :since, since_clock = :since_clock WHERE since > :ahead_of"
    await tx.run(change, _since(now()) | {"ahead_of": ahead_of})


async def note_run(tx: Transaction, schedule_id: int, due_at: Moment, *, ran_at: Moment, since: Moment) -> None:
    # Made up for in a repeated hour, a run is still ahead on the clock's face.
    clock = max(clock_at(ran_at), clock_at(due_at)).isoformat()
    await tx.run(
        """UPDATE schedules SET state = iif(kind = 'once', 'done', 'active'), ran_at = ?2, since = ?3, since_clock = ?4,
               undelivered = iif(agent IS NULL, NULL, ?1), unseen = iif(task = 'reminder', ?1, NULL) WHERE id = ?5""",
        (due_at, ran_at, since, clock, schedule_id),
    )


async def mark_seen(tx: Transaction, schedule_id: int | None) -> None:
    """One reminder, or all."""
    await tx.run("UPDATE schedules SET unseen = NULL WHERE id = ifnull(?, id)", (schedule_id,))


async def mark_delivered(tx: Transaction, schedule_id: int, due_at: Moment | None) -> None:
    await tx.run("UPDATE schedules SET undelivered = NULL WHERE id = ? AND undelivered = ?", (schedule_id, due_at))


async def remove(tx: Transaction, schedule_id: int) -> None:
    await tx.run("DELETE FROM schedules WHERE id = ?", (schedule_id,))


async def remove_done(tx: Transaction, before: Moment) -> None:
    await tx.run("DELETE FROM schedules WHERE state = 'done' AND unseen IS NULL AND ran_at < ?", (before,))


def _since(moment: Moment) -> dict[str, object]:
    return {"since": moment, "since_clock": clock_at(moment).isoformat()}
