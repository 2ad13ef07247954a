"""Date phrases in English and ISO dates: where a text has them, and which days each one names.

Whether a phrase is meant as a date at all, as "on Friday" may not be, is for the caller to judge.
"""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

from afterword.text.english import MONTHS, NUMBERS, WEEKDAYS

Phrase = re.Match[str]

UNTIL = ("until", "till", "til", "through", "thru")
BEFORE_A_MONTH = ("in", "since", "from", "by", "starting", "early", "late", *UNTIL)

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
_STEPS = {"next": 1, "last": -1, "this": 0}

_MONTH = "|".join([*MONTHS, *(name[:3] for name in MONTHS), "sept"])
_COUNT = rf"\d{{1,2}}|an?|{'|'.join(NUMBERS)}"
_UNIT = "day|week|fortnight|month|year"
_PART = "morning|afternoon|evening|night"
_WEEKDAY = "|".join(WEEKDAYS)
_LEAD = "|".join([*BEFORE_A_MONTH, "on|to|for|before|after|of|is|between|and"])
PHRASE = re.compile(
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
ENDING = re.compile(rf"\b(?:{'|'.join(UNTIL)}|(?:this|next) (?:week|month)|today|tomorrow)\b", re.IGNORECASE)
# Times that depend on the day of speaking, and that `PHRASE` does not take.
POSSESSIVE = re.compile(r"\b(?:tomorrow|yesterday|tonight|last night|(?:next|last|this) week)['’]s\b", re.IGNORECASE)
VAGUE = re.compile(
    r"\b(?:(?:next|last|this) (?:spring|summer|autumn|fall|winter|quarter|semester|term)"
    r"|(?:days|weeks|months|years) ago|in a (?:few|couple of) \w{4,6})\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    label: str = ""  # such as "March 2026"
    lead: str = "in"  # the word that goes before the label


def period_of(found: Phrase, today: date | None, *, past: bool) -> Period | None:
    """None if it names no days. `past` says which way to look for "Friday" or "in June"."""
    try:
        if found["iso"]:
            return day_period(date.fromisoformat(found["iso"]))
        if found["month"]:
            return _calendar_date(found, today, past=past)
        return _relative(found, today, past=past) if today else None
    except (KeyError, ValueError, OverflowError):  # "THİS WEEK" from a Turkish keyboard, or 31 February
        return None


def part(found: Phrase, name: str) -> str:
    return (found[name] or "").lower()


def is_bare_month(found: Phrase) -> bool:
    """Such as "May" or "April", which may be a verb or a person."""
    return bool(found["month"]) and not any(found.group("day", "day_after", "month_step", "year", "year_step"))


def _relative(found: Phrase, today: date, *, past: bool) -> Period | None:
    if found["named"] or found["weekday"] or found["far_weekday"]:
        offset = number(found["offset"]) * _LENGTHS[part(found, "offset_unit")] if found["offset"] else 0
        return day_period(_named_day(found, today, past=past) + timedelta(7 if found["a_week"] else offset))
    if found["end_of"] or found["day_alone"] or found["span"]:
        return _limit(found, today)
    if found["far"]:
        return _shifted(today, part(found, "far_period"), 2 if part(found, "far") == "after next" else -2)
    if found["period"]:
        return _shifted(today, part(found, "period"), _STEPS[part(found, "step")])
    if found["direction"] or (part(found, "lead") == "in" and not past):
        count = number(found["count"])
        return _shifted(today, part(found, "unit"), -count if part(found, "direction") == "ago" else count)
    return None


def number(word: str) -> int:
    return int(word) if word.isdigit() else NUMBERS.get(word.lower(), 1)


def _named_day(found: Phrase, today: date, *, past: bool) -> date:
    if found["named"]:
        return today + timedelta(_DAYS.get(part(found, "named"), 0))
    ahead = WEEKDAYS.index(part(found, "weekday") or part(found, "far_weekday")) - today.weekday()
    coming, gone = ahead % 7 or 7, -(-ahead % 7 or 7)
    if found["far_day"]:
        return today + timedelta(coming + 7 if part(found, "far_day") == "after next" else gone - 7)
    step = part(found, "weekday_step")
    if week := part(found, "week_step") or (f"{step} week" in found[0].lower() and step):
        return today + timedelta(ahead + 7 * _STEPS[week])
    if step == "last" or (past and step != "next"):
        return today + timedelta(gone)
    return today + timedelta(ahead % 7 if step == "this" else coming)


def _limit(found: Phrase, today: date) -> Period | None:
    """As in "until the 15th". Without such a word before it, it is as likely to be a habit."""
    lead = part(found, "lead")
    if found["span"]:
        last = today + timedelta(number(found["span"]) * _LENGTHS[found["span_unit"].lower()])
        return Period(today, last, day_period(last).label, "until") if lead == "for" else None
    if lead not in UNTIL:
        return None
    if found["end_of"]:
        return day_period(_shifted(today, found["end_of"].lower(), _STEPS[(found["end_step"] or "this").lower()]).last)
    day = int(found["day_alone"])
    return day_period(_shifted(today, "month", int(day < today.day)).first.replace(day=day))


def _calendar_date(found: Phrase, today: date | None, *, past: bool) -> Period | None:
    month = [name[:3] for name in MONTHS].index(found["month"][:3].casefold()) + 1
    day = int(found["day"] or found["day_after"] or 0)
    step = part(found, "month_step")
    if found["month"] == "may" and not (found["lead"] or found["year"]):  # the verb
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
    return day_period(date(year, month, day)) if day else month_period(year, month)


def _shifted(today: date, unit: str, count: int) -> Period:
    if unit in ("day", "fortnight"):
        return day_period(today + timedelta(count * _LENGTHS[unit]))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + count, 12)
        return month_period(year, month + 1)
    if unit == "year":
        return Period(date(today.year + count, 1, 1), date(today.year + count, 12, 31), str(today.year + count))
    monday = today + timedelta(7 * count - today.weekday())
    first = monday + timedelta(5) if unit == "weekend" else monday
    return Period(
        first, monday + timedelta(6), f"the {unit} of {day_period(first).label}", "on" if unit == "weekend" else "in"
    )


def day_period(day: date) -> Period:
    return Period(day, day, f"{day.day} {MONTHS[day.month - 1].title()} {day.year}", "on")


def month_period(year: int, month: int) -> Period:
    last = date(year, month, calendar.monthrange(year, month)[1])
    return Period(last.replace(day=1), last, f"{MONTHS[month - 1].title()} {year}")
