"""Writes out a statement's relative dates, and finds the days that a plan covers."""

import re
from dataclasses import dataclass, replace
from datetime import date

from afterword.learning.prose import covered
from afterword.text.dates import (
    BEFORE_A_MONTH,
    PHRASE,
    POSSESSIVE,
    UNTIL,
    VAGUE,
    Period,
    Phrase,
    day_period,
    is_bare_month,
    month_period,
    part,
    period_of,
)
from afterword.text.english import WEEKDAYS

_BEFORE_A_NAMED_DAY = re.compile(r"\b(?:the|a|black|cyber|good|easter|palm|ash|shrove|maundy|whit) $", re.IGNORECASE)
_EXPIRES = re.compile(r"\b(?:expires?|within|must|all|any)\b", re.IGNORECASE)
_HABIT = re.compile(r"\b(?:every|each|always|usually|default)\b", re.IGNORECASE)
_RECURRING = re.compile(
    r"\b(?:every|each|always|never|usually|birthday|anniversary|born|weekly|annual(?:ly)?|yearly)\b", re.I
)
_PAST = re.compile(
    r"\b(?:was|were|had|went|got|did|took|bought|began|left|met|ran|won|made|came|became|quit|since"
    r"|\w{2,20}[^e\W]ed)\b",
    re.I,
)
_FUTURE = re.compile(
    r"\b(?:will|\w+['’]ll|(?:is|are|am|i['’]?m|\w+['’]re) \w{2,20}ing|booked|scheduled|planned|due"
    r"|(?:moved|pushed|postponed) to (?=\d))",
    re.I,
)
_APPOINTED = re.compile(
    r"\b(?:starts?|leaves?|fly|flies|deadline|appointment|interview|exam|launch|surgery|wedding)\b", re.I
)


@dataclass(frozen=True, slots=True)
class Dated:
    text: str
    starts_on: date | None = None
    ends_on: date | None = None


def resolve(text: str, today: date | None) -> Dated:
    """Without a day to count from, only dates that are written in full are understood."""
    cover = covered(text)
    if today and not 1000 < today.year < 9000:
        today = None
    past = bool(_PAST.search(cover)) and not _FUTURE.search(cover)
    periods: list[tuple[str, Period]] = []
    # From the right, so that "from May to July 2031" can take its year from its end.
    for found in reversed(list(PHRASE.finditer(cover))):
        lead = part(found, "lead")
        range_end = periods[0][1].last if periods and lead in ("from", "between") and found["month"] else None
        anchor = None if found["month"] and _RECURRING.search(cover) else range_end or today
        period = period_of(found, anchor, past=past or bool(range_end))
        if period and _is_meant_as_date(found, cover, past=past):
            periods.insert(0, (lead, _from_its_first_day(period, cover[: found.start()], lead)))
            if not (found["year"] or found["iso"]):
                text = text[: found.start()] + _phrase(found, period) + text[found.end() :]
    if today and VAGUE.search(covered(text)):
        text += as_of(today)
    elif today and POSSESSIVE.search(cover) and not _RECURRING.search(cover):
        text += f" (as of {day_period(today).label})"
    return Dated(text, *_covered_days(periods, today, past=past))


def as_of(today: date) -> str:
    return f" (as of {month_period(today.year, today.month).label})"


def _from_its_first_day(period: Period, before: str, lead: str) -> Period:
    """In "10 to 24 July", the first day shares the month of the last."""
    opening = re.search(r"\b([1-9]|[12]\d)(?:st|nd|rd|th)? $", before) if lead in ("to", "and") else None
    if opening and int(opening[1]) < period.first.day:
        return replace(period, first=period.first.replace(day=int(opening[1])))
    return period


def _covered_days(
    periods: list[tuple[str, Period]], today: date | None, *, past: bool
) -> tuple[date | None, date | None]:
    if not periods:
        return None, None
    first, last = min(period.first for _, period in periods), max(period.last for _, period in periods)
    lead = periods[0][0] if len(periods) == 1 else ""
    if lead in UNTIL:
        return None, last
    # What began or happened stays true, so it has no end after which it would count as earlier.
    over = last < today or (past and first <= today) if today else past
    if over or lead in ("since", "from", "starting", "after", "of"):
        return first, None
    return (None if lead in ("by", "before") else first), last


def _phrase(found: Phrase, period: Period) -> str:
    lead = found["lead"] or ""
    if lead.lower() in ("", "in", "on") or (found["span"] and lead.lower() == "for"):
        lead = period.lead.capitalize() if found.start() == 0 else period.lead
    elif lead.lower() == "is":
        lead += f" {period.lead}"
    return f"{lead} the {found['part'].lower()} of {period.label}" if found["part"] else f"{lead} {period.label}"


def _is_meant_as_date(found: Phrase, text: str, *, past: bool) -> bool:
    lead, recurs = part(found, "lead"), _RECURRING.search(text)
    if is_bare_month(found):
        return lead in BEFORE_A_MONTH
    if found["named"]:  # in "always default the filter to today", it is whichever day that is done on
        return past or lead in ("since", "from", "starting", *UNTIL) or not _HABIT.search(text)
    if found["weekday"]:
        ends = lead in UNTIL and not re.search("|".join(WEEKDAYS), text[: found.start()], re.IGNORECASE)
        once = (
            found["weekday_step"]
            or found["week_step"]
            or past
            or ends
            or _FUTURE.search(text)
            or _APPOINTED.search(text)
        )
        return bool(once) and not recurs and not _BEFORE_A_NAMED_DAY.search(text, 0, found.start())
    if found["end_of"] or found["day_alone"] or found["span"]:
        return not _HABIT.search(text)
    return not (found["count"] and not found["direction"] and (recurs or _EXPIRES.search(text)))
