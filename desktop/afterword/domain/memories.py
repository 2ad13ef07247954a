"""Statements, the evidence for them, and the memories that they become."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from afterword.domain.scope import Scope
from afterword.domain.time import Moment, to_iso
from afterword.text.wordings import other_wordings
from afterword.text.words import normalise

MAX_STATEMENT_LENGTH = 2000
MAX_LESSON_LENGTH = 800

# The forms that a lesson is asked for in. Inside a sentence such a word is no label.
_LESSON_LABEL = re.compile(r"(?:^|(?<=[.;!?)`\"”]) +)(Problem|Cause|Fix|Decision|Reason|Dead end|Trap): +")


class Category(StrEnum):
    FACT = "fact"
    PREFERENCE = "preference"
    CONVENTION = "convention"
    DECISION = "decision"
    PLAN = "plan"
    LESSON = "lesson"

    @property
    def heading(self) -> str:
        return f"{self.capitalize()}s"


class SubjectKind(StrEnum):
    PERSON = "person"
    ORGANIZATION = "organization"
    LOCATION = "location"


class EvidenceKind(StrEnum):
    SAID = "said"
    ACCEPTED = "accepted"
    FOUND = "found"
    AGENT = "agent"
    IMPORTED = "imported"


@dataclass(frozen=True, slots=True)
class Statement:
    """One durable claim that stands alone."""

    text: str
    category: Category = Category.FACT
    subject: str = ""  # the name of whom or what it is about; empty for the person, or their project
    subject_kind: SubjectKind | None = None
    topic: str = ""  # a broad heading such as "Health", which gives away no fact
    slots: tuple[str, ...] = ()  # the questions that it answers, such as "home": a newer answer replaces an older
    starts_on: date | None = None
    ends_on: date | None = None

    @property
    def key(self) -> str:
        """Equal for statements that say the same thing about the same subject."""
        return self._key_of(normalise(self.text))

    @property
    def keys(self) -> list[str]:
        """Its key, and then those that it would have in the first or the third person."""
        return list(dict.fromkeys([self.key, *map(self._key_of, other_wordings(self.text))]))

    def _key_of(self, text: str) -> str:
        text = text.removeprefix("is ")  # one curator writes "Is vegan", and another "Vegan"
        return hashlib.sha256(f"{normalise(self.subject)}\n{text}".encode()).hexdigest()[:32]

    @property
    def is_lesson(self) -> bool:
        return self.category is Category.LESSON

    @property
    def parts(self) -> tuple[tuple[str, str], ...]:
        """A lesson's labels, such as "Cause", each with its words. Empty for one in free prose."""
        opening, *pieces = _LESSON_LABEL.split(self.text)
        if not (self.is_lesson and pieces):
            return ()
        return (*([("", opening)] if opening else []), *zip(pieces[::2], pieces[1::2], strict=True))

    def has_passed(self, today: date) -> bool:
        return self.ends_on is not None and self.ends_on < today


def lesson_statement(text: str) -> Statement:
    """A lesson has no subject, slots or dates, so it retires nothing and never runs out."""
    return Statement(text, Category.LESSON, topic="Lessons")


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: EvidenceKind
    quote: str
    said_at: Moment | None
    source: str = ""  # the source or agent; empty when the person wrote it in Afterword
    conversation: str | None = None  # the source's own id
    message_id: int | None = None


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    statement: Statement
    scope: Scope
    said_at: Moment | None
    replaced_by: str | None = None
    pinned: bool = False
    evidence: tuple[Evidence, ...] = ()

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def status(self) -> str:
        return "replaced" if self.replaced_by else "current"


def evidence_json(evidence: Evidence) -> dict[str, object]:
    return {
        "kind": evidence.kind,
        "quote": evidence.quote,
        "conversation": evidence.conversation,
        "source": evidence.source or None,
        "said_at": to_iso(evidence.said_at),
    }
