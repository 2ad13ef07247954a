"""A snooze keeps routine notices and the tray's badge away for a while. Work goes on, and problems still show."""

from datetime import datetime, time, timedelta
from enum import Enum

from afterword.domain.time import DAY, HOUR, Moment, from_datetime, now
from afterword.store import marks
from afterword.store.database import Database
from afterword.system.clock import clock_at

_MARK = "snoozed until"
_MORNING = time(8)
_LONGEST = 8 * DAY


class SnoozeLength(Enum):
    HOUR = "For an hour"
    MORNING = "Until the morning"
    WEEK = "For a week"

    def end(self, start: Moment) -> Moment:
        if self is not SnoozeLength.MORNING:
            return start + (HOUR if self is SnoozeLength.HOUR else 7 * DAY)
        clock = clock_at(start)
        return from_datetime(datetime.combine(clock.date() + timedelta(clock.time() >= _MORNING), _MORNING))


class Snooze:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def until(self) -> Moment | None:
        end = await marks.get(self._database, _MARK)
        return end if end is not None and _is_active(end) else None

    async def begin(self, length: SnoozeLength) -> None:
        async with self._database.transaction() as tx:
            await marks.put(tx, _MARK, length.end(now()))

    async def end(self) -> None:
        async with self._database.transaction() as tx:
            await marks.clear(tx, _MARK)

    async def left(self) -> Moment:
        """How long it still lasts. One that has run out is deleted, which is how the tray hears of it."""
        if (end := await marks.get(self._database, _MARK)) is not None and not _is_active(end):
            async with self._database.transaction() as tx:
                await marks.clear(tx, _MARK, at=end)
            return 0
        return max(1, end - now()) if end else 0


def _is_active(end: Moment) -> bool:
    """An end too far ahead means that the clock was set back, and counts as over."""
    return 0 < end - now() <= _LONGEST
