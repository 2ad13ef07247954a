"""The days that a question names, in English or as ISO dates: "in March 2023", "two weeks ago", "on 2024-05-01"."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from afterword.domain.time import Moment, from_datetime

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNTS = {word: count for count, word in enumerate(_NUMBERS)} | {"a": 1, "an": 1, "couple": 2, "few": 3}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9}
_DAYS_BACK = {"day before yesterday": 2, "yesterday": 1, "last night": 1, "today": 0, "this morning": 0, "tomorrow": -1}
_YEARS_BACK = 12

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)"
_NO_VERB = r"(?!(?-i:may [a-z]))"  # "this may fail", "step 2 may fail"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)?"
_UNIT = r"(?P<unit>day|week|month|year)s?"


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date

    @property
    def moments(self) -> tuple[Moment, Moment]:
        """From its first midnight up to the one after its last day."""
        return _midnight(self.first), _midnight(self.last + timedelta(1))


_Parts = dict[str, str]


def find_periods(question: str, today: date) -> list[Period]:
    """A date with no year stands for that date in every recent year."""
    found: list[Period] = []
    for pattern, read in _FORMS:
        for match in list(pattern.finditer(question))[:4]:
            with suppress(ValueError, OverflowError):
                parts = {name: value.casefold() for name, value in match.groupdict("").items()}
                if periods := [period for period in read(parts, today) if period.first.year > 1970]:
                    found += periods
                    question = question.replace(match.group(), " ", 1)  # so that no looser form reads it again
    return found


def without_spans_of_time(question: str) -> str:
    """Someone who once said "three months ago" meant other days than the question does."""
    for pattern, read in _FORMS:
        if read in (_ago, _past):
            question = pattern.sub(" ", question)
    return question


def _calendar(parts: _Parts, today: date) -> list[Period]:
    years = [int(parts["year"])] if parts["year"] else range(today.year - _YEARS_BACK, today.year + 2)
    name = parts["month"]
    month = int(name) if name.isdecimal() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    if not parts.get("day"):
        return [_months(year, month, 1) for year in years]
    day = int(parts["day"])
    days = [date(year, month, day) for year in years if day <= calendar.monthrange(year, month)[1]]
    return [Period(day, day) for day in days]


def _season(parts: _Parts, today: date) -> list[Period]:
    return [_months(int(parts["year"]), _SEASONS[parts["season"]], 3)]


def _year(parts: _Parts, today: date) -> list[Period]:
    return [_months(int(parts["year"]), 1, 12)]


def _ago(parts: _Parts, today: date) -> list[Period]:
    unit = _DAYS_IN[parts["unit"]]
    middle, margin = today - timedelta(unit * _count(parts)), timedelta(unit // 2 + (parts["count"] == "few") * unit)
    return [Period(middle - margin, middle + margin)]


def _past(parts: _Parts, today: date) -> list[Period]:
    return [Period(today - timedelta(_DAYS_IN[parts["unit"]] * _count(parts)), today)]


def _whole_unit(parts: _Parts, today: date) -> list[Period]:
    back, unit = ("next", "this", "last").index(parts["which"]) - 1, parts["unit"]
    if unit == "year":
        return [_months(today.year - back, 1, 12)]
    if unit == "month":
        within = today.replace(day=15) - timedelta(30 * back)
        return [_months(within.year, within.month, 1)]
    monday = today - timedelta(today.weekday() + 7 * back)
    return [Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))]


def _near_day(parts: _Parts, today: date) -> list[Period]:
    name = parts["name"]
    back = _DAYS_BACK[name] if name in _DAYS_BACK else (today.weekday() - _WEEKDAYS.index(name) - 1) % 7 + 1
    return [Period(today - timedelta(back), today - timedelta(back))]


def _next_day(parts: _Parts, today: date) -> list[Period]:
    day = today + timedelta((_WEEKDAYS.index(parts["name"]) - today.weekday() - 1) % 7 + 1)
    return [Period(day, day)]


def _count(parts: _Parts) -> int:
    return _COUNTS.get(parts["count"]) or int(parts["count"] or 1)


def _months(year: int, first: int, count: int) -> Period:
    last = first + count - 1
    return Period(date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1]))


def _midnight(day: date) -> Moment:
    return from_datetime(datetime.combine(day, time()))


_READERS: dict[str, Callable[[_Parts, date], list[Period]]] = {
    rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?": _calendar,
    rf"{_DAY} (?:of |{_NO_VERB}){_MONTH}(?:,? ?{_YEAR})?": _calendar,
    rf"{_MONTH} (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?": _calendar,
    rf"{_MONTH}(?:,| of)? {_YEAR}": _calendar,
    # Alone, "may" and "march" are months only after a word that leads to a time.
    rf"(?:(?:in|during|of|last|early|late|mid|around)[ -]|this {_NO_VERB}){_MONTH}(?P<year>)": _calendar,
    rf"(?P<season>{'|'.join(_SEASONS)})(?: of)? {_YEAR}": _season,
    rf"(?:in|during|of) {_YEAR}": _year,
    rf"{_COUNT} {_UNIT} ago": _ago,
    rf"(?:the last|the past|past) (?:{_COUNT} )?{_UNIT}": _past,
    r"(?P<which>this|last|next) (?P<unit>weekend|week|month|year)": _whole_unit,
    rf"(?P<name>{'|'.join(_DAYS_BACK)})": _near_day,
    rf"(?:last|on) (?P<name>{'|'.join(_WEEKDAYS)})": _near_day,
    rf"next (?P<name>{'|'.join(_WEEKDAYS)})": _next_day,
}
_FORMS = [(re.compile(rf"(?<![\w-]){form}(?!\w)", re.IGNORECASE | re.ASCII), read) for form, read in _READERS.items()]
