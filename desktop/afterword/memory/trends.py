"""How many memories were kept, and how often agents were given one, by day, week or month."""

from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum
from itertools import pairwise

from afterword.domain.time import start_of
from afterword.store.database import Queries

# An edit leaves the old wording behind as a version that was kept at the same moment. That is nothing learned.
_COUNTS = """SELECT (SELECT count(*) FROM memories m WHERE kept_at >= :start AND kept_at < :end
                     AND (replaced_by IS NULL OR kept_at != (SELECT kept_at FROM memories WHERE id = m.replaced_by))),
                    (SELECT ifnull(sum(memories), 0) FROM daily_use WHERE day >= :first_day AND day < :next_day)"""


class TrendUnit(Enum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


@dataclass(frozen=True, slots=True)
class PeriodCounts:
    first_day: date
    learned: int  # what has been forgotten since is not counted
    used: int


async def trend(db: Queries, step: TrendUnit, count: int, today: date) -> list[PeriodCounts]:
    """Oldest first. The last one holds today."""
    periods = []
    for first, following in pairwise(_first_day(step, today, offset) for offset in range(1 - count, 2)):
        start, end = start_of(first), start_of(following)
        bounds = {"start": start, "end": end, "first_day": first.isoformat(), "next_day": following.isoformat()}
        (row,) = await db.all(_COUNTS, bounds)
        periods.append(PeriodCounts(first, *row))
    return periods


def _first_day(step: TrendUnit, today: date, offset: int) -> date:
    if step is TrendUnit.MONTH:
        year, month = divmod(12 * today.year + today.month - 1 + offset, 12)
        return date(year, month + 1, 1)
    return today + timedelta(7 * offset - today.weekday() if step is TrendUnit.WEEK else offset)
