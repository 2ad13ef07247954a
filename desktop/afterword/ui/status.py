"""The app's state in one shape and one line, for the tray and the window alike."""

from dataclasses import dataclass
from enum import StrEnum

from afterword.app import Health
from afterword.domain.review import JobState
from afterword.domain.time import Moment
from afterword.store.pauses import Pause
from afterword.text.display import counted
from afterword.ui.parts.text import coming_time


class State(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    WAITING = "waiting"
    PAUSED = "paused"
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class Status:
    state: State
    line: str

    @property
    def icon(self) -> str:
        return f"tray-{self.state}"


def status_of(
    health: Health, *, has_sources: bool, reading: bool, learning: bool, snoozed_until: Moment | None, unread: int
) -> Status:
    """A pause outranks all else: the person must never wonder whether they are being read."""
    if health.pause:
        return Status(State.PAUSED, "Paused privately" if health.pause is Pause.PRIVATE else "Paused")
    if count := len(health.problems):
        return Status(State.PROBLEM, f"{counted(count, 'problem')} to fix")
    if health.off_record:
        return Status(State.WAITING, f"Off the record in {counted(health.off_record, 'conversation')}")
    if unread:
        return Status(State.WAITING, f"{counted(unread, 'notice')} to read")
    if reading:
        return Status(State.WORKING, "Reading conversations")
    if learning:
        left = health.jobs[JobState.LEARNING] + health.jobs[JobState.QUEUED]
        return Status(State.WORKING, f"Learning, {left:,} to go" if left > 1 else "Learning")
    if snoozed_until:
        return Status(State.IDLE, f"Snoozed until {coming_time(snoozed_until)}")
    if health.waiting.total:
        return Status(State.WAITING, f"{health.waiting.questions:,} to review")
    if health.waiting.sending:
        return Status(State.WAITING, "Waiting for your consent")
    if health.waiting_schedules:
        return Status(State.WAITING, f"{counted(health.waiting_schedules, 'schedule')} to approve")
    return Status(State.IDLE, "Up to date" if has_sources else "No agent is read")
