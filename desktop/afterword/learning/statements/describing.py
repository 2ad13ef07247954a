"""Gives a sentence its category, subject, topic, slots and dates."""

import re
from dataclasses import replace
from datetime import date

from afterword.domain.memories import Category, Statement, SubjectKind
from afterword.domain.time import Moment, local_day
from afterword.learning.statements import dates
from afterword.learning.statements.slots import role_in, slots_of
from afterword.learning.statements.splitting import facts_in
from afterword.learning.statements.subjects import SentenceSubject, subject_of
from afterword.learning.statements.vocabulary import classes_in, is_tool, table
from afterword.text.display import one_line

_ONLY_ONE = {"mum": "mother", "mom": "mother", "dad": "father"} | {
    relation: relation for relation in ("wife", "husband", "partner", "spouse", "mother", "father")
}
_PROJECT_TOPICS = {Category.DECISION: "Decisions", Category.PLAN: "Plans", Category.CONVENTION: "Conventions"}


def describe(text: str, said_at: Moment | None) -> Statement:
    """The statement of a text whose scope is not known. The text stays exactly as it is."""
    about_project = bool(re.match(r"(?:we|our)\b", text, re.IGNORECASE) or classes_in(text) & {"codebase", "process"})
    return replace(statement_of(text, said_at, about_project=about_project), text=text)


def statements_of(
    sentence: str, said_at: Moment | None, speaker: str = "", *, about_project: bool, context: str = ""
) -> list[Statement]:
    """One statement for each fact in the sentence. The context is the message in which it stands."""
    facts = facts_in(_trimmed(sentence))
    return [
        statement_of(fact, said_at, speaker, about_project=about_project, context=context) for fact in facts if fact
    ]


def statement_of(
    sentence: str, said_at: Moment | None, speaker: str = "", *, about_project: bool, context: str = ""
) -> Statement:
    """The sentence in its own words, with its relative dates resolved."""
    today, sentence = _day_of(said_at), _trimmed(sentence)
    dated = dates.resolve(sentence, today)
    bare = re.sub(rf"^{re.escape(speaker)}(?:'s|:)? ", "", dated.text, flags=re.IGNORECASE) if speaker else dated.text
    subject, classes = subject_of(bare, about_project=about_project), classes_in(bare)
    slots = slots_of(subject.predicate, today, f"{context} {sentence}")
    if about_project and not subject.relation:  # files "live in" folders, and projects "move to" tools
        slots = tuple(slot for slot in slots if not slot.startswith(("home", "lives in")))
    elif "home" in slots:
        slots = tuple(slot for slot in slots if not slot.startswith("uses "))
    text = _capitalised(dated.text)
    if today and "age" in slots and "turned" not in text and "(as of " not in text:
        text += dates.as_of(today)
    if role := role_in(bare, about_project=about_project):
        # Slots are compared within one subject, so a role is the team's and not its holder's.
        subject, slots = SentenceSubject(bare), (role,)
    if len(facts := facts_in(sentence)) > 1:
        # To replace or end one of its facts would hide the others.
        slots = ()
        if not all(dates.resolve(fact, today).ends_on for fact in facts):
            dated = dates.Dated(dated.text)
    category = _category(classes, dated, about_project=about_project)
    return Statement(
        text=f"{speaker}: {text}" if speaker and bare == dated.text else text,
        category=category,
        subject=speaker or subject.name,
        subject_kind=SubjectKind.PERSON if speaker else subject.kind,
        topic=_topic(classes, category, about_project=about_project),
        slots=_whose(slots, subject, speaker),
        starts_on=dated.starts_on,
        ends_on=dated.ends_on,
    )


def _trimmed(sentence: str) -> str:
    text = one_line(sentence).lstrip(" ,;").rstrip(" .!?,;:。！…")
    return text.removesuffix(")") if text.count(")") > text.count("(") else text


def _capitalised(text: str) -> str:
    """Names such as `pnpm`, `iOS` and `src/` keep their case."""
    first = text.partition(" ")[0].rstrip(",:")
    is_word = re.sub("['’-]", "", first).isalpha() and first.islower() and not is_tool(first)
    return text[0].upper() + text[1:] if is_word else text


def _day_of(said_at: Moment | None) -> date | None:
    try:
        return None if said_at is None else local_day(said_at)
    except (OverflowError, OSError, ValueError):
        return None


def _whose(slots: tuple[str, ...], subject: SentenceSubject, speaker: str) -> tuple[str, ...]:
    """Where the subject does not tell someone else's facts from the person's own, the slot has to."""
    if subject.name:
        return tuple(f"{subject.name.lower()}: {slot}" for slot in slots) if speaker else slots
    if subject.relation in _ONLY_ONE:
        return tuple(f"{_ONLY_ONE[subject.relation]}: {slot}" for slot in slots)
    return () if subject.relation else slots  # there may be two sisters


def _category(classes: frozenset[str], dated: dates.Dated, *, about_project: bool) -> Category:
    if dated.ends_on:
        return Category.PLAN
    if "decided" in classes or (about_project and "changed" in classes):
        return Category.DECISION
    if about_project:
        return Category.CONVENTION if classes & {"convention", "standing"} else Category.FACT
    return Category.PREFERENCE if classes & {"preference", "standing"} else Category.FACT


def _topic(classes: frozenset[str], category: Category, *, about_project: bool) -> str:
    if about_project:
        return _PROJECT_TOPICS.get(category, "Overview")
    fallback = {Category.PREFERENCE: "Preferences", Category.PLAN: "Plans"}.get(category, "About me")
    return next((topic for topic in table("topics") if topic in classes), fallback)
