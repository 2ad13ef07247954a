"""Times as programs and people write them. One that could be read in two ways is refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

from afterword.capture.items import LocalTime, RecordError
from afterword.capture.values import quoted
from afterword.domain.time import Moment, from_datetime

_EARLIEST = from_datetime(datetime(1970, 1, 1, tzinfo=UTC))
_LATEST = from_datetime(datetime(3000, 1, 1, tzinfo=UTC))
_ABSENT = frozenset({"", "null", "none", "n/a", "na", "nan", "-", "unknown"})
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMBER = re.compile(r"\d{1,20}(?:\.\d*)?(?:e\+?\d{1,2})?")
_COMPACT_DAY = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d")
_WEEKDAY = re.compile(r"\(?\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\)?")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\bat )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<utc>z\b|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
_DATE_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)")


def parse_time(value: object) -> Moment | None:
    """None when there is no time. A time with no zone is local."""
    if value is None or (isinstance(value, str) and value.strip().lower() in _ABSENT):
        return None
    with suppress(ValueError, OverflowError, OSError):
        moment = _moment(value)
        if _EARLIEST <= moment < _LATEST:
            return moment or None  # programs write zero for "unknown"
    raise RecordError(f"The time {quoted(value)} cannot be read. Write it like 2026-04-03T14:30:00Z.")


def _moment(value: object) -> Moment:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError
    text = str(value).strip().lower()
    if _NUMBER.fullmatch(text) and not _COMPACT_DAY.fullmatch(text):
        return _from_count(float(text))
    with suppress(ValueError):
        return _of(datetime.fromisoformat(text.upper()))
    return _of(_written_out(text))


def _of(when: datetime) -> Moment:
    if when.tzinfo:
        return from_datetime(when)
    moment = LocalTime(from_datetime(when))
    moment.clock = from_datetime(when.replace(tzinfo=UTC))
    return moment


def _from_count(count: float) -> Moment:
    """Seconds, or milli-, micro- or nanoseconds: the ranges of real dates do not overlap."""
    milliseconds = count * 1000 if count < 1e11 else count
    while milliseconds >= 1e14:
        milliseconds /= 1000
    return int(milliseconds + 0.01)  # cut off, as for ISO times, but not by a rounding error


def _written_out(text: str) -> datetime:
    if len(text) > 80:
        raise ValueError
    clock = _CLOCK.search(text)
    day = _day(_WEEKDAY.sub(" ", text.replace(clock[0], " ") if clock else text).strip(" ,"))
    if not clock:
        return day
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    zone = timezone(-offset if clock["sign"] == "-" else offset) if clock["utc"] or clock["sign"] else None
    microsecond = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    minute, second = int(clock["minute"]), int(clock["second"] or 0)
    return day.replace(hour=hour, minute=minute, second=second, microsecond=microsecond, tzinfo=zone)


def _day(text: str) -> datetime:
    parts = _DATE_PART.findall(text)
    numbers = [int(number) for number, _ in parts if number]
    names = [name for _, name in parts if name and name not in ("on", "of")]
    if names:
        (name,), (day, year) = names, sorted(numbers)
        month = _MONTHS.index(name[:3]) + 1
    elif numbers and numbers[0] > 31:
        year, month, day = numbers
    else:
        first, second, year = numbers
        if first != second and max(first, second) <= 12 and year > 31:
            raise RecordError(
                f"The date {quoted(text)} is ambiguous: either number could be the month. "
                f"Write it as {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}."
            )
        month, day = sorted((first, second))
    if year < 1970:
        raise ValueError
    return datetime(year, month, day)  # noqa: DTZ001 - local, unless the clock names a zone
