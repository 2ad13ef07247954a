"""A question, taken apart: its keywords, the days that it names and the speakers that it asks about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from afterword.domain.errors import UsageError
from afterword.text.dates import Period
from afterword.text.display import one_line
from afterword.text.english import FORMS
from afterword.text.question_dates import find_periods, without_spans_of_time
from afterword.text.scripts import UNSPACED, folded, joined_forms
from afterword.text.stems import prefix, root
from afterword.text.terms import keywords

MAX_QUERY_LENGTH = 10_000
_SHORTEST_ROOT = 5
_SHORTEST_FOREIGN_ROOT = 4  # the index stems English alone
_MOST_TERMS = 32

# The words in which a question is put, rather than what it is about.
FRAMING = frozenset(
    """actually advice ago chat conversation curious discussed earlier feel feeling good great idea ideas know lately
    like looking mention mentioned previous recall recently recommend recommendations remember remind said say suggest
    suggestions talked tell think thinking tips told total want wanted wondering
    """.split()  # noqa: SIM905
)

ASKS_PERSON = re.compile(
    r"\b(?:did|do|have|had|am|was) I\b|\bI (?:said|told|asked|mentioned)\b|\b(?:is|was|are) my\b", re.IGNORECASE
)
ASKS_ASSISTANT = re.compile(
    r"\b(?:you|we|assistant|agent)\b(?: \w+){0,2} (?:said|told|suggested|recommended|mentioned|gave|wrote|provided"
    r"|listed|explained|proposed|made|created|discussed|talked)\b|\bdid (?:you|the assistant|the agent)\b"
    r"|\b(?:previous|earlier|last) (?:chat|conversation|session|answer)\b|\bremind me\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    topic: str  # the text to embed: without the speakers' names, which would outweigh the matter
    terms: tuple[str, ...]  # each is a word, or several that must stand together
    patterns: tuple[re.Pattern[str], ...]  # of each term, for folded text
    periods: tuple[Period, ...]
    speakers: frozenset[str]
    asks_assistant: bool  # it is about what an assistant wrote
    asks_person: bool  # it is about the person, or what they wrote

    def terms_in(self, text: str, among: Sequence[int] | None = None) -> list[int]:
        """Which terms, by their index, the text holds."""
        among = range(len(self.terms)) if among is None else among
        plain = folded(text) if among else ""
        return [term for term in among if self.patterns[term].search(plain)]


def checked(text: str) -> str:
    if len(text) > MAX_QUERY_LENGTH:
        raise UsageError(
            f"The query has {len(text):,} characters, and the limit is {MAX_QUERY_LENGTH:,}.", "Ask in fewer words."
        )
    return one_line(text)


def parse(text: str, today: date, speakers: Iterable[str] = ()) -> Query:
    periods = find_periods(text, today)
    topic = without_spans_of_time(text) if periods else text
    terms = keywords(topic)
    names = {speaker: keywords(speaker)[:1] for speaker in speakers}
    named = frozenset(speaker for speaker, name in names.items() if name and name[0] in terms)
    # People seldom say their own names, so as a keyword a name finds what was said to them.
    terms = [term for term in terms if all([term] != names[speaker] for speaker in named)] or terms
    if len(terms) > _MOST_TERMS:
        terms = terms[: _MOST_TERMS // 2] + terms[-_MOST_TERMS // 2 :]  # the request stands before or after a paste
    asks = bool(ASKS_ASSISTANT.search(text)), bool(ASKS_PERSON.search(text))
    for speaker in named:
        topic = re.sub(rf"\b{re.escape(names[speaker][0])}(?:['’]s)?\b ?", "", topic, flags=re.IGNORECASE)
    patterns = tuple(re.compile(term_pattern(term)) for term in terms)
    return Query(text, topic if keywords(topic) else text, tuple(terms), patterns, tuple(periods), named, *asks)


def expression(term: str, *, begun: bool = False) -> str:
    """The term and its other forms for FTS5, which takes nothing in quotes as an operator. `begun`: it may go on."""
    forms = [quoted(form) + "*" * begun for form in FORMS.get(term) or joined_forms(term)]
    start = prefix(root(term))
    # FTS5 stems a root once more, and would take "access" down to the "acc" of "account".
    if (
        term.isalpha()
        and len(start) >= (_SHORTEST_ROOT if term.isascii() else _SHORTEST_FOREIGN_ROOT)
        and start[-1] != "s"
    ):
        forms.append(quoted(start) + "*")  # "allergy" finds "allergic"
    return f"({' OR '.join(forms)})"


def term_root(word: str) -> str:
    return root(folded(joined_forms(word)[0]))


def term_pattern(term: str) -> str:
    """A regular expression that finds the term in folded text."""
    if term in FORMS:
        return rf"\b(?:{'|'.join(FORMS[term])})"
    parts = [re.escape(prefix(term_root(part))) for part in term.split()]
    is_spaced = not re.match(f"[{UNSPACED}]", term)
    if is_spaced:  # behind its first letters, which are then found as quickly as plain text
        parts[0] += f"(?<![a-z0-9]{parts[0]})"
    return r"\w{0,3}[\W_]*".join(parts) + (r"(?![a-z]{2})" if is_spaced and len(term) < 4 else "")


def quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
