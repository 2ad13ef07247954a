"""The days that a question asks about. It recalls them less exactly than they were said, so they are taken widely."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from afterword.text.dates import PHRASE, Period, Phrase, is_bare_month, month_period, number, part, period_of
from afterword.text.english import MONTHS, NUMBERS

_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9}
_YEARS_BACK = 12
_LAST_YEAR = 2100  # 9999-12-31 means "never"
_MOST_PHRASES = 8

_FLAGS = re.IGNORECASE | re.ASCII
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|an?|couple|few|{'|'.join(NUMBERS)})(?: of)?"
_SPAN = re.compile(
    rf"(?<![\w-])(?P<past>the last |(?:the )?past )?(?:{_COUNT} )?(?P<unit>day|week|month|year)s?(?(past)| ago)\b",
    _FLAGS,
)
_YEAR = re.compile(
    rf"\b(?:(?P<season>{'|'.join(_SEASONS)})(?: of)? |(?P<whole>in|during|of) )?(?<!-)(?P<year>(?:19|20)\d\d)"
    r"(?:-(?P<month>0[1-9]|1[0-2]))?(?!\w|-\d\d\b)",
    _FLAGS,
)
_MONTH = "|".join(name[:3] for name in MONTHS)
# What hides a phrase from the parser: "mid-March", "last week's", "Oct. 13", "March of 2023", "May 1,2023",
# and the letters of a script without spaces.
_JOINT = re.compile(
    rf"(?<=[a-z])-(?={_MONTH})|['’]s\b|(?<={_MONTH}|ept)\. ?|\b({_MONTH})[a-z]* of (?=\d{{4}})|,(?=\d{{4}})"
    r"|[\u0e00-\uffff]",
    _FLAGS,
)
_BEFORE_A_MONTH = re.compile(r"\b(?:in|during|of|early|late|mid|around|since) $", _FLAGS)


def find_periods(question: str, today: date) -> list[Period]:
    """A date with no year stands for that date in every recent year."""
    named = _JOINT.sub(r"\1 ", without_spans_of_time(question))
    readings: list[Sequence[Period | None]] = [
        *([_span(found, today)] for found in _SPAN.finditer(question) if found["count"] or found["past"]),
        *(_readings(found, today) for found in PHRASE.finditer(named)),
        *([_in_year(found)] for found in _YEAR.finditer(named) if any(found.group("season", "whole", "month"))),
    ]
    periods = (period for some in [some for some in readings if any(some)][:_MOST_PHRASES] for period in some)
    return [period for period in periods if period and 1970 < period.first.year < _LAST_YEAR]


def without_spans_of_time(question: str) -> str:
    """Someone who once said "three months ago" meant other days than the question does."""
    return _SPAN.sub(" ", question)


def _readings(found: Phrase, today: date) -> Sequence[Period | None]:
    if is_bare_month(found) and not _BEFORE_A_MONTH.search(found.string, 0, found.start("month")):
        return []
    if found["weekday"] and not (found["weekday_step"] or found["week_step"] or part(found, "lead") in ("on", "since")):
        return []
    if found["month"] and not (found["year"] or found["year_step"]):
        years = range(today.year - _YEARS_BACK, today.year + 2)
        return [period_of(found, date(year, 12, 31), past=True) for year in years]
    return [period_of(found, today, past=part(found, "weekday_step") != "this")]


def _span(found: re.Match[str], today: date) -> Period:
    unit, count = _DAYS_IN[part(found, "unit")], part(found, "count")
    then = today - timedelta(unit * ({"couple": 2, "few": 3}.get(count) or number(count)))
    margin = timedelta(unit // 2 + (count == "few") * unit)
    return Period(then, today) if found["past"] else Period(then - margin, then + margin)


def _in_year(found: re.Match[str]) -> Period:
    first = int(found["month"] or _SEASONS.get(part(found, "season"), 1))
    last = first if found["month"] else first + 2 if found["season"] else 12
    year = int(found["year"])
    return Period(month_period(year, first).first, month_period(year, last).last)
