"""The local clock, which skips an hour, repeats one, and changes its time zone."""

import sys
import time
from datetime import datetime, timedelta

from afterword.domain.time import Moment, from_datetime, to_datetime


def notice_time_zone() -> None:
    """A running program keeps the zone that it started in until it looks again."""
    if sys.platform != "win32":
        time.tzset()


def clock_at(moment: Moment) -> datetime:
    """What the clock shows, with no zone."""
    return to_datetime(moment).astimezone().replace(tzinfo=None)


def moments_showing(clock: datetime) -> list[Moment]:
    """None in a skipped hour, and two in a repeated one."""
    return sorted({at for fold in (0, 1) if clock_at(at := from_datetime(clock.replace(fold=fold))) == clock})


def moments_reaching(clock: datetime) -> list[Moment]:
    """A time that the clock skips is reached when it jumps."""
    while not (found := moments_showing(clock)):
        clock = clock.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return found
