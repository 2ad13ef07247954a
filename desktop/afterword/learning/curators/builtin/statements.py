"""Gives a worded fact its category, subject, topic, slots and dates."""

import re
from dataclasses import dataclass, replace
from datetime import date

from afterword.domain.memories import Category, Statement, SubjectKind
from afterword.domain.time import Moment, local_day
from afterword.learning.curators.builtin import dates
from afterword.learning.curators.builtin.lexicon import classes_in, grammar, table
from afterword.learning.curators.builtin.slots import slots_of
from afterword.learning.curators.builtin.wording import reworded

_NAME = r"[A-ZÀ-Þ][^\W\d_]{1,20}(?:[ -][A-ZÀ-Þ][^\W\d_]{1,20})?"
_RELATIVE = re.compile(
    r"(?:(?i:best|older|younger|little|big|eldest|oldest"
    rf"|youngest) )?(?P<relation>[\w-]+)(?:,? (?P<name>{_NAME}),?)? (?P<rest>.+)"
)
_NAMED = re.compile(rf"(?P<name>{_NAME}) (?P<rest>[a-z].*)")
_PERSON_VERBS = re.compile(
    r"(?:now )?(?:lives in|moved to|works (?:at|as|for)|is allergic|owns|maintains|leads|reviews|approves|prefers"
    r"|likes|loves|hates)\b"
)
_ORGANIZATION = re.compile(
    r"\w+(?: \w+)? is (?:the|their) (?:\w+ )?(?:client|customer|employer|supplier|vendor|bank|insurer|agency)\b"
)
_PLACE = re.compile(r"\w+(?: \w+)? is (?:the|their) (?:home ?town|home city|neighbou?rhood|village)\b")
_ONLY_ONE = frozenset("wife husband partner spouse mother father mum mom dad".split())  # noqa: SIM905
_SAME_RELATION = {"mum": "mother", "mom": "mother", "dad": "father"}
_PROJECT_TOPICS = {Category.DECISION: "Decisions", Category.PLAN: "Plans", Category.CONVENTION: "Conventions"}


@dataclass(frozen=True, slots=True)
class _Subject:
    predicate: str
    name: str = ""
    kind: SubjectKind | None = None
    relation: str = ""


def describe(text: str, said_at: Moment | None) -> Statement:
    """What the curator sees in a text that someone else worded, and that stays exactly as it is."""
    facts = reworded(text)
    about_project = bool(re.match(r"(?:we|our)\b", text, re.IGNORECASE)) or not {"codebase", "process"}.isdisjoint(
        classes_in(text)
    )
    seen = _statement(facts[0] if len(facts) == 1 else text, text, said_at, "", about_project=about_project)
    return replace(seen, text=text, slots=seen.slots if len(facts) == 1 else ())


def statements_in(said: str, said_at: Moment | None, speaker: str = "", *, about_project: bool) -> list[Statement]:
    facts = reworded(said, speaker, about_project=about_project)
    return [_statement(fact, said, said_at, speaker, about_project=about_project) for fact in facts]


def _statement(fact: str, said: str, said_at: Moment | None, speaker: str, *, about_project: bool) -> Statement:
    today = _day_of(said_at)
    dated = dates.resolve(fact, today)
    bare = re.sub(rf"^{re.escape(speaker)}(?:'s|:)? ", "", dated.text, flags=re.IGNORECASE) if speaker else dated.text
    subject, classes = _subject(bare), classes_in(bare)
    # "My office moved to Graz" only got its capital from us, and in a project it is code that lives somewhere.
    is_thing = about_project and not subject.relation and subject.predicate.startswith(("lives", "moved"))
    if subject.name not in said or (subject.name and is_thing):
        subject = _Subject(bare)
    category = _category(classes, dated, about_project=about_project)
    slots = slots_of(subject.predicate, this_year=today.year if today else None)
    if about_project:  # files "live in" folders, and projects "move to" tools
        slots = tuple(slot for slot in slots if not slot.startswith(("home", "lives in")) or subject.relation)
    elif "home" in slots:
        slots = tuple(slot for slot in slots if not slot.startswith("uses "))
    return Statement(
        text=dated.text + (dates.as_of(today) if today and _tells_an_age(subject, slots) else ""),
        category=category,
        subject=speaker or subject.name,
        subject_kind=SubjectKind.PERSON if speaker else subject.kind,
        topic=_topic(classes, category, about_project=about_project),
        slots=_whose(slots, subject, speaker),
        starts_on=dated.starts_on,
        ends_on=dated.ends_on,
    )


def _tells_an_age(subject: _Subject, slots: tuple[str, ...]) -> bool:
    return "age" in slots and (bool(subject.relation) or subject.predicate.endswith("old"))


def _day_of(said_at: Moment | None) -> date | None:
    try:
        return None if said_at is None else local_day(said_at)
    except (OverflowError, OSError, ValueError):
        return None


def _subject(text: str) -> _Subject:
    if (relative := _RELATIVE.match(text)) and (relation := relative["relation"].lower()) in grammar("relations"):
        if relative["name"]:
            return _Subject(relative["rest"], relative["name"], SubjectKind.PERSON, relation)
        if not re.match(rf"is (?:now )?{_NAME}", relative["rest"]):
            return _Subject(relative["rest"], relation=relation)
    if (named := _NAMED.match(text)) and not _is_common_word(named["name"]):
        role = re.match(r"is (?:their|the) ([\w-]+)", named["rest"])
        if (role and role[1] in grammar("relations")) or (_PERSON_VERBS.match(named["rest"]) and "/" not in text):
            return _Subject(named["rest"], named["name"], SubjectKind.PERSON)
        for pattern, kind in ((_ORGANIZATION, SubjectKind.ORGANIZATION), (_PLACE, SubjectKind.LOCATION)):
            if pattern.match(text):
                return _Subject(named["rest"], named["name"], kind)
    return _Subject(text)


def _is_common_word(name: str) -> bool:
    first = name.split()[0].lower()
    return (
        bool(classes_in(first))
        or first in grammar("adverbs") | {"has", "is", "he", "she", "they", "the"}
        or first.endswith(("ently", "ally", "tely", "gly"))
    )


def _whose(slots: tuple[str, ...], subject: _Subject, speaker: str) -> tuple[str, ...]:
    """Where the subject does not tell someone else's facts from the person's own, the slot has to."""
    if subject.name:
        return tuple(f"{subject.name.lower()}: {slot}" for slot in slots) if speaker else slots
    if subject.relation in _ONLY_ONE:
        return tuple(f"{_SAME_RELATION.get(subject.relation, subject.relation)}: {slot}" for slot in slots)
    return () if subject.relation else slots  # there may be two sisters


def _category(classes: frozenset[str], dated: dates.Dated, *, about_project: bool) -> Category:
    if dated.ends_on:
        return Category.PLAN
    if "decided" in classes or (about_project and "changed" in classes):
        return Category.DECISION
    if about_project:
        return (
            Category.CONVENTION
            if classes & {"always", "rule", "uses", "every", "standing", "denial", "habit"}
            else Category.FACT
        )
    return Category.PREFERENCE if classes & {"liking", "answers", "standing", "anywhere"} else Category.FACT


def _topic(classes: frozenset[str], category: Category, *, about_project: bool) -> str:
    if about_project:
        return _PROJECT_TOPICS.get(category, "Overview")
    fallback = {Category.PREFERENCE: "Preferences", Category.PLAN: "Plans"}.get(category, "About me")
    return next((topic for topic in table("topics") if topic in classes), fallback)
