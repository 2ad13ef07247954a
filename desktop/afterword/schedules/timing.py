"""When a schedule runs: by cron, at an interval, or once. All times are local."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from cronsim import CronSim, CronSimError

from afterword.domain.errors import UsageError
from afterword.domain.time import DAY, HOUR, MINUTE, SECOND, Moment, from_datetime, now
from afterword.system.clock import clock_at, moments_reaching, moments_showing
from afterword.text.display import counted, one_line, shorten

SHORTEST_INTERVAL = MINUTE
LONGEST_INTERVAL = 366 * DAY

_LONGEST_VALUE = 200
_YEARS = range(1971, 3000)
_UNITS = {"week": 7 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
_LENGTH = re.compile(r"([0-9]{1,9}) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:econds?)?) ?")
_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_AROUND_A_SHIFT = 3 * HOUR


class TimingKind(StrEnum):
    CRON = "cron"
    INTERVAL = "interval"
    ONCE = "once"


@dataclass(frozen=True, slots=True)
class Timing:
    kind: TimingKind
    value: str  # five cron fields, milliseconds, or an ISO time

    @classmethod
    def parse(cls, kind: TimingKind, text: str) -> "Timing":
        """An interval is given with units, such as `90m`. Raises UsageError unless it would run at least once."""
        if len(text := one_line(text)) > _LONGEST_VALUE:
            raise UsageError(f"A schedule's time has at most {_LONGEST_VALUE} characters.")
        timing = {TimingKind.CRON: _cron, TimingKind.INTERVAL: _interval, TimingKind.ONCE: _once}[kind](text)
        first = timing.next_after(moment := now(), clock_at(moment))
        if first is None or first <= moment:
            reason = "has passed" if kind is TimingKind.ONCE else "never comes"
            raise UsageError(f"The time {text!r} {reason}.", "Give one that is still to come.")
        return timing

    @classmethod
    def every(cls, milliseconds: int) -> "Timing":
        if not SHORTEST_INTERVAL <= milliseconds <= LONGEST_INTERVAL:
            raise UsageError("An interval is at least a minute, and at most 366 days.")
        return cls(TimingKind.INTERVAL, str(milliseconds))

    def next_after(self, since: Moment, since_clock: datetime) -> Moment | None:
        """`since_clock` is what the clock showed at `since`, perhaps in another time zone."""
        if self.kind is TimingKind.INTERVAL:
            return since + int(self.value)
        if self.kind is TimingKind.ONCE:
            when = datetime.fromisoformat(self.value)
            return from_datetime(when) if when.tzinfo else _reached(when, since)
        minute, hour, *_ = self.value.split()
        if minute.startswith("*") or hour.startswith("*"):
            return _next_by_the_minute(self.value, since)
        # Counting by the clock's face, a time of day comes once a day whatever the clock does.
        clock = next(CronSim(self.value, since_clock), None)
        return None if clock is None else _reached(clock, since)

    def caught_up(self, since: Moment, moment: Moment) -> Moment:
        """The new `since` after a run: all missed runs are dealt with, and an interval does not drift."""
        return moment - (moment - since) % int(self.value) if self.kind is TimingKind.INTERVAL else moment

    @property
    def typed(self) -> str:
        """As `parse` takes it."""
        if self.kind is TimingKind.INTERVAL:
            unit, size = next((unit for unit in _UNITS.items() if int(self.value) % unit[1] == 0), ("second", SECOND))
            return counted(int(self.value) // size, unit).replace(",", "")
        return self.value.replace("T", " ") if self.kind is TimingKind.ONCE else self.value

    def __str__(self) -> str:
        if self.kind is TimingKind.CRON:
            return str(CronSim(self.value, clock_at(now())).explain())
        return f"Once, at {self.typed}" if self.kind is TimingKind.ONCE else f"Every {self.typed.removeprefix('1 ')}"


def _cron(text: str) -> Timing:
    expression = _NICKNAMES.get(text.lower(), text)
    fault = "It needs five fields"
    if len(expression.split()) == 5:
        try:
            CronSim(expression, clock_at(now())).explain()
            return Timing(TimingKind.CRON, expression)
        except (CronSimError, ValueError) as error:
            fault = shorten(str(error), 60) if isinstance(error, CronSimError) else "It cannot be read"
    raise UsageError(
        f"{text!r} is not a cron expression. {fault}.", "Give minute, hour, day, month and weekday: 0 9 * * mon-fri."
    )


def _interval(text: str) -> Timing:
    if not text or _LENGTH.sub("", text.lower()):
        raise UsageError(f"{text!r} is not a length of time.", "Give one such as 30m, 6h or 2d.")
    sizes = {unit[0]: size for unit, size in _UNITS.items()}
    return Timing.every(sum(int(count) * sizes[unit[0]] for count, unit in _LENGTH.findall(text.lower())))


def _once(text: str) -> Timing:
    with suppress(ValueError):
        if (when := datetime.fromisoformat(text)).year in _YEARS:
            return Timing(TimingKind.ONCE, when.isoformat(timespec="seconds" if when.second else "minutes"))
    raise UsageError(f"{text!r} is not a date and time.", "Give one such as 2031-05-17 09:30.")


def _reached(clock: datetime, since: Moment) -> Moment:
    moments = moments_reaching(clock)
    return next((moment for moment in moments if moment > since), moments[-1])


def _next_by_the_minute(expression: str, since: Moment) -> Moment | None:
    """What runs every hour or oftener keeps its pace: twice through a repeated hour, and not in a skipped one."""
    passed = clock_at(since + _AROUND_A_SHIFT) - clock_at(since - _AROUND_A_SHIFT)
    shift = abs(passed - timedelta(milliseconds=2 * _AROUND_A_SHIFT))
    found: list[Moment] = []
    for clock in CronSim(expression, clock_at(since) - shift):
        found += [moment for moment in moments_showing(clock) if moment > since]
        if found and clock >= clock_at(min(found)) + shift:
            break
    return min(found, default=None)
