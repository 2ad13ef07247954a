"""The local clock, which skips an hour, repeats one, and changes its time zone."""

import sys
import time
from datetime import datetime, timedelta

from afterword.domain.time import Moment, from_datetime, now, to_local

_LEAST_JUMP_SECONDS = 10


def notice_time_zone() -> None:
    """A running program keeps the zone that it started in until it looks again."""
    if sys.platform == "win32":
        import ctypes

        ctypes.cdll.ucrtbase._tzset()  # Python has no `time.tzset` there
    else:
        time.tzset()


class ClockJumps:
    """Timers stand still while the computer sleeps, and know nothing of a clock that is set or changes its zone."""

    def __init__(self) -> None:
        self._lead = _lead_over_timers()

    def happened(self) -> bool:
        """Whether the clock has jumped since the last call that said so."""
        if jumped := abs((lead := _lead_over_timers()) - self._lead) > _LEAST_JUMP_SECONDS:
            self._lead = lead
        return jumped


def _lead_over_timers() -> float:
    notice_time_zone()
    return (clock_at(now()) - datetime.min).total_seconds() - time.monotonic()  # noqa: DTZ901


def clock_at(moment: Moment) -> datetime:
    """What the clock shows, with no zone."""
    return to_local(moment).replace(tzinfo=None)


def moments_showing(clock: datetime) -> list[Moment]:
    """Empty in a skipped hour, and two in a repeated one."""
    return sorted({at for fold in (0, 1) if clock_at(at := from_datetime(clock.replace(fold=fold))) == clock})


def moments_reaching(clock: datetime) -> list[Moment]:
    """A time that the clock skips is reached when it jumps."""
    while not (found := moments_showing(clock)):
        clock = clock.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return found
