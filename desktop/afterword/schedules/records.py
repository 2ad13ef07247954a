"""A schedule, and its row."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from afterword.capture.redaction import Masker
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.time import Moment
from afterword.schedules.timing import Timing, TimingKind
from afterword.store.database import Queries, Row
from afterword.store.problems import Problem
from afterword.text.display import one_line, shorten

MAX_TEXT_LENGTH = 2000
UNSEEN = Problem(
    "schedule:unseen",
    "A reminder is due, and no notification could show it.",
    "Read it under Settings ▸ Schedules, or with `afterword schedules`, and mark it as seen.",
    "schedules",
)


class ScheduleTask(StrEnum):
    REMINDER = "reminder"
    TIDY = "tidy"
    BACKUP = "backup"


class ScheduleState(StrEnum):
    WAITING = "waiting"  # for the person's approval
    ACTIVE = "active"
    PAUSED = "paused"
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Schedule:
    id: int
    task: ScheduleTask
    timing: Timing
    text: str
    state: ScheduleState
    since: Moment
    since_clock: datetime
    ran_at: Moment | None = None
    agent: str | None = None
    context_mode: str | None = None
    agent_paused: bool = False
    changes: int | None = None  # the schedule that this asks to change
    undelivered: Moment | None = None
    unseen: Moment | None = None  # when a reminder was due that the person has not been shown

    @property
    def ref(self) -> str:
        return f"s{self.id}"

    @property
    def title(self) -> str:
        return {ScheduleTask.TIDY: "Tidy up", ScheduleTask.BACKUP: "Back up"}.get(self.task, self.text)

    @property
    def next_run(self) -> Moment | None:
        """In the past if a run is due."""
        return self.timing.next_after(self.since, self.since_clock) if self.state is ScheduleState.ACTIVE else None


async def read(db: Queries, condition: str = "1", *parameters: object) -> list[Schedule]:
    """Unseen reminders come first, then those that wait, and those that are done last."""
    rows = await db.all(
        f"SELECT * FROM schedules WHERE {condition} ORDER BY unseen IS NULL, state != 'waiting', state = 'done', id",
        parameters,
    )
    return [_schedule(row) for row in rows]


async def find(db: Queries, ref: str, agent: str | None = None) -> Schedule:
    """To an agent, another's schedule is one that does not exist."""
    number = int(ref[1:]) if re.fullmatch("s[0-9]{1,15}", ref) else 0
    for schedule in await read(db, "id = ?", number):
        if agent is None or (schedule.agent == agent and schedule.changes is None):
            return schedule
    where = "See current_tasks.json." if agent else "Run `afterword schedules` to see them."
    raise NotFoundError(f"No schedule has the id {shorten(ref, 40)!r}.", where)


def checked_text(task: ScheduleTask, text: str, masker: Masker) -> str:
    text = one_line(text)
    if task is not ScheduleTask.REMINDER and text:
        raise UsageError("Only a reminder has a text.")
    if task is ScheduleTask.REMINDER and not 0 < len(text) <= MAX_TEXT_LENGTH:
        raise UsageError(f"A reminder needs a text, of at most {MAX_TEXT_LENGTH:,} characters.")
    return masker.mask(text)


def _schedule(row: Row) -> Schedule:
    fields = dict(row)
    return Schedule(
        task=ScheduleTask(fields.pop("task")),
        timing=Timing(TimingKind(fields.pop("kind")), fields.pop("value")),
        state=ScheduleState(fields.pop("state")),
        since_clock=datetime.fromisoformat(fields.pop("since_clock")),
        agent_paused=bool(fields.pop("agent_paused")),
        **fields,
    )
