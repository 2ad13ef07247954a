"""Writes out relative dates, and finds the days that a plan covers."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from afterword.learning.curators.prose import covered

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DAYS = {
    "the day after tomorrow": 2,
    "day after tomorrow": 2,
    "the day before yesterday": -2,
    "day before yesterday": -2,
    "the night before last": -2,
    "tomorrow": 1,
    "tmrw": 1,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
}
_LENGTHS = {"day": 1, "week": 7, "fortnight": 14}
_UNTIL = ("until", "till", "til", "through", "thru")
_BEFORE_A_MONTH = ("in", "since", "from", "by", "starting", "early", "late", *_UNTIL)
_BEFORE_A_NAMED_DAY = re.compile(r"\b(?:the|a|black|cyber|good|easter|palm|ash|shrove|maundy|whit) $", re.IGNORECASE)
_STEPS = {"next": 1, "last": -1, "this": 0}

_MONTH = "|".join([*_MONTHS, *(name[:3] for name in _MONTHS), "Sept"])
_COUNT = rf"\d{{1,2}}|an?|{'|'.join(_NUMBERS)}"
_UNIT = "day|week|fortnight|month|year"
_PART = "morning|afternoon|evening|night"
_WEEKDAY = "|".join(_WEEKDAYS)
_LEAD = "|".join([*_BEFORE_A_MONTH, "on|to|for|before|after|of|is|between|and"])
_DATE = re.compile(
    rf"""(?<![\w/.-])(?:(?P<lead>{_LEAD})\ )?(?:
      (?P<iso>\d{{4}}-\d\d-\d\d)
    | (?:(?:{_WEEKDAY}),?\ )?(?:(?:the\ )?(?P<day>\d{{1,2}})(?:st|nd|rd|th)?\ (?:of\ )?)?
      (?:(?P<month_step>next|last|this)\ )?(?P<month>{_MONTH})
      (?:\ (?:the\ )?(?P<day_after>\d{{1,2}})(?:st|nd|rd|th)?\b)?
      (?:,?\ (?P<year>(?:19|20)\d\d)|\ (?P<year_step>next|last|this)\ year)?
    | (?:(?P<offset>{_COUNT})\ (?P<offset_unit>{"|".join(_LENGTHS)})s?\ (?:from|after|on)[ ]
        | (?P<a_week>a\ week)\ (?=tomorrow|today))?
      (?: (?<!the\ )(?P<named>{"|".join(map(re.escape, _DAYS))}|this(?=\ (?:{_PART})))
        | (?:the\ )?(?P<far_weekday>{_WEEKDAY})\ (?P<far_day>after\ next|before\ last)
        | (?:(?P<weekday_step>next|last|this)\ (?:week\ (?:on\ )?|coming\ )?)?(?P<weekday>{_WEEKDAY})
          (?:\ (?P<week_step>next|last|this)\ week)?
      )(?:\ (?P<part>{_PART}))?
    | (?:the\ )?end\ of\ (?:the|(?P<end_step>next|this))\ (?P<end_of>week|month|year)
    | the\ (?P<day_alone>\d{{1,2}})(?:st|nd|rd|th)(?=$|[,;.])
    | the\ next\ (?P<span>{_COUNT})\ (?P<span_unit>{"|".join(_LENGTHS)})s?
    | the\ (?P<far_period>weekend|week|month|year)\ (?P<far>after\ next|before\ last)
    | (?<!the\ )(?P<step>next|last|this)\ (?P<period>weekend|week|month|year)
    | (?P<count>{_COUNT})\ (?P<unit>{_UNIT})s?(?:\ (?P<direction>ago|from\ now))?
    )(?![\w'/]|[-–]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
ENDING = re.compile(rf"\b(?:{'|'.join(_UNTIL)}|(?:this|next) (?:week|month)|today|tomorrow)\b", re.IGNORECASE)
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
_POSSESSIVE = re.compile(r"\b(?:tomorrow|yesterday|tonight|last night|(?:next|last|this) week)['’]s\b", re.IGNORECASE)
_APPOINTED = re.compile(
    r"\b(?:starts?|leaves?|fly|flies|deadline|appointment|interview|exam|launch|surgery|wedding)\b", re.I
)
_VAGUE = re.compile(
    r"\b(?:(?:next|last|this) (?:spring|summer|autumn|fall|winter|quarter|semester|term)"
    r"|(?:days|weeks|months|years) ago|in a (?:few|couple of) \w{4,6})\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Dated:
    text: str
    starts_on: date | None = None
    ends_on: date | None = None


@dataclass(frozen=True, slots=True)
class _Period:
    first: date
    last: date
    label: str
    lead: str = "in"


def resolve(text: str, today: date | None) -> Dated:
    """Without a day to count from, only dates that are written in full are understood."""
    cover = covered(text)
    if today and not 1000 < today.year < 9000:
        today = None
    past = bool(_PAST.search(cover)) and not _FUTURE.search(cover)
    periods: list[tuple[str, _Period]] = []
    # From the right, so that "from May to July 2031" can take its year from its end.
    for found in reversed(list(_DATE.finditer(cover))):
        lead = (found["lead"] or "").lower()
        range_end = periods[0][1].last if periods and lead in ("from", "between") and found["month"] else None
        try:
            period = _period(found, cover, range_end or today, past=past or bool(range_end))
        except (KeyError, ValueError):  # "THİS WEEK" from a Turkish keyboard, or 31 February
            continue
        if period:
            periods.insert(0, (lead, _from_its_first_day(period, cover[: found.start()], lead)))
            if not (found["year"] or found["iso"]):
                text = text[: found.start()] + _phrase(found, period) + text[found.end() :]
    if today and _VAGUE.search(covered(text)):
        text += as_of(today)
    elif today and _POSSESSIVE.search(cover) and not _RECURRING.search(cover):
        text += f" (as of {_day(today).label})"
    return Dated(text, *_covered_days(periods, today, past=past))


def as_of(today: date) -> str:
    return f" (as of {_month(today.year, today.month).label})"


def _from_its_first_day(period: _Period, before: str, lead: str) -> _Period:
    """In "10 to 24 July", the first day shares the month of the last."""
    opening = re.search(r"\b([1-9]|[12]\d)(?:st|nd|rd|th)? $", before) if lead in ("to", "and") else None
    if opening and int(opening[1]) < period.first.day:
        return replace(period, first=period.first.replace(day=int(opening[1])))
    return period


def _covered_days(
    periods: list[tuple[str, _Period]], today: date | None, *, past: bool
) -> tuple[date | None, date | None]:
    if not periods:
        return None, None
    first, last = min(period.first for _, period in periods), max(period.last for _, period in periods)
    lead = periods[0][0] if len(periods) == 1 else ""
    if lead in _UNTIL:
        return None, last
    # What began or happened stays true, so it has no end after which it would count as earlier.
    over = last < today or (past and first <= today) if today else past
    if over or lead in ("since", "from", "starting", "after", "of"):
        return first, None
    return (None if lead in ("by", "before") else first), last


def _phrase(found: re.Match[str], period: _Period) -> str:
    lead = found["lead"] or ""
    if lead.lower() in ("", "in", "on") or (found["span"] and lead.lower() == "for"):
        lead = period.lead.capitalize() if found.start() == 0 else period.lead
    elif lead.lower() == "is":
        lead += f" {period.lead}"
    return f"{lead} the {found['part'].lower()} of {period.label}" if found["part"] else f"{lead} {period.label}"


def _period(found: re.Match[str], text: str, today: date | None, *, past: bool) -> _Period | None:
    if found["iso"]:
        return _day(date.fromisoformat(found["iso"]))
    if found["month"]:
        return _calendar_date(found, None if _RECURRING.search(text) else today, past=past)
    if today is None:
        return None
    lead = (found["lead"] or "").lower()
    # In "always default the filter to today", it is whichever day that is done on.
    if found["named"] and _HABIT.search(text) and lead not in ("since", "from", "starting", *_UNTIL) and not past:
        return None
    if found["named"] or found["weekday"] or found["far_weekday"]:
        return _named_day(found, text, today, past=past)
    if found["end_of"] or found["day_alone"] or found["span"]:
        return None if _HABIT.search(text) else _limit(found, lead, today)
    if found["far"]:
        return _shifted(today, found["far_period"].lower(), 2 if found["far"].lower() == "after next" else -2)
    if found["period"]:
        return _shifted(today, found["period"].lower(), _STEPS[found["step"].lower()])
    count = _number(found["count"])
    direction = (found["direction"] or "").lower()
    expires = re.search(r"\b(?:expires?|within|must|all|any)\b", text, re.IGNORECASE) or _RECURRING.search(text)
    if direction or (lead == "in" and not past and not expires):
        return _shifted(today, found["unit"].lower(), -count if direction == "ago" else count)
    return None


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _NUMBERS.index(word.lower()) + 1 if word.lower() in _NUMBERS else 1


def _named_day(found: re.Match[str], text: str, today: date, *, past: bool) -> _Period | None:
    if found["named"]:
        day: date | None = today + timedelta(_DAYS.get(found["named"].lower(), 0))
    elif found["far_weekday"]:
        ahead = _WEEKDAYS.index(found["far_weekday"].lower()) - today.weekday()
        later = found["far_day"].lower() == "after next"
        day = today + timedelta((ahead % 7 or 7) + 7 if later else -(-ahead % 7 or 7) - 7)
    else:
        day = _weekday(found, text, today, past=past)
    offset = _number(found["offset"]) * _LENGTHS[found["offset_unit"].lower()] if found["offset"] else 0
    return _day(day + timedelta(7 if found["a_week"] else offset)) if day else None


def _limit(found: re.Match[str], lead: str, today: date) -> _Period | None:
    """As in "until the 15th". Without such a word before it, it is as likely to be a habit."""
    if found["span"]:
        last = today + timedelta(_number(found["span"]) * _LENGTHS[found["span_unit"].lower()])
        return _Period(today, last, _day(last).label, "until") if lead == "for" else None
    if lead not in _UNTIL:
        return None
    if found["end_of"]:
        return _day(_shifted(today, found["end_of"].lower(), _STEPS[(found["end_step"] or "this").lower()]).last)
    day = int(found["day_alone"])
    return _day(_shifted(today, "month", int(day < today.day)).first.replace(day=day))


def _calendar_date(found: re.Match[str], today: date | None, *, past: bool) -> _Period | None:
    month = [name[:3] for name in _MONTHS].index(found["month"][:3].casefold().title()) + 1
    day = int(found["day"] or found["day_after"] or 0)
    step = (found["month_step"] or "").lower()
    # Alone, "May" and "April" may be a verb or a person.
    is_bare = not (day or step or found["year"] or found["year_step"])
    if is_bare and (found["lead"] or "").lower() not in _BEFORE_A_MONTH:
        return None
    if found["month"] == "may" and not (found["lead"] or found["year"]):
        return None
    if found["year"]:
        year = int(found["year"])
    elif today is None:
        return None
    elif found["year_step"]:
        year = today.year + _STEPS[found["year_step"].lower()]
    else:
        ahead = (month - today.month) or (day and day - today.day)
        backwards = step == "last" or (past and step != "next")
        year = (
            today.year - (ahead > 0 or (step == "last" and not ahead))
            if backwards
            else today.year + (ahead < 0 or (step == "next" and not ahead))
        )
    return _day(date(year, month, day)) if day else _month(year, month)


def _weekday(found: re.Match[str], text: str, today: date, *, past: bool) -> date | None:
    step = (found["weekday_step"] or "").lower()
    ends = (found["lead"] or "").lower() in _UNTIL and not re.search(_WEEKDAY, text[: found.start()], re.IGNORECASE)
    once = step or found["week_step"] or past or ends or _FUTURE.search(text) or _APPOINTED.search(text)
    if not once or _RECURRING.search(text) or _BEFORE_A_NAMED_DAY.search(text, 0, found.start()):
        return None
    ahead = _WEEKDAYS.index(found["weekday"].lower()) - today.weekday()
    if week := found["week_step"] or (f"{step} week" in found[0].lower() and step):
        return today + timedelta(ahead + 7 * _STEPS[week.lower()])
    if step == "last" or (past and step != "next"):
        return today - timedelta(-ahead % 7 or 7)
    return today + timedelta(ahead % 7 or (0 if step == "this" else 7))


def _shifted(today: date, unit: str, count: int) -> _Period:
    if unit in ("day", "fortnight"):
        return _day(today + timedelta(count * _LENGTHS[unit]))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + count, 12)
        return _month(year, month + 1)
    if unit == "year":
        return _Period(date(today.year + count, 1, 1), date(today.year + count, 12, 31), str(today.year + count))
    monday = today + timedelta(7 * count - today.weekday())
    first = monday + timedelta(5) if unit == "weekend" else monday
    return _Period(
        first, monday + timedelta(6), f"the {unit} of {_day(first).label}", "on" if unit == "weekend" else "in"
    )


def _day(day: date) -> _Period:
    return _Period(day, day, f"{day.day} {_MONTHS[day.month - 1]} {day.year}", "on")


def _month(year: int, month: int) -> _Period:
    last = date(year, month, calendar.monthrange(year, month)[1])
    return _Period(last.replace(day=1), last, f"{_MONTHS[month - 1]} {year}")
