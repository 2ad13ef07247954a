"""Reads one record of `export memories`, which may have been edited by hand or written by another program."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Any, TypeVar

from afterword.domain.memories import MAX_STATEMENT_LENGTH, Category, Evidence, EvidenceKind, Statement, SubjectKind
from afterword.domain.scope import ScopeKind
from afterword.domain.text import one_line, printable
from afterword.domain.time import Moment, from_datetime, now
from afterword.memory.export import MARK

Mask = Callable[[str], str]  # hides the secrets in a text
Choice = TypeVar("Choice", bound=StrEnum)

_ID = re.compile(r"m[0-9a-z]{9,31}")


class BadRecordError(Exception):
    """Its message is a sentence for the person, and quotes nothing of the record."""


@dataclass(frozen=True, slots=True)
class ProjectRecord:
    folder: str
    name: str
    keys: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Exported:
    id: str
    statement: Statement
    scope: ScopeKind
    project: ProjectRecord | None
    said_at: Moment | None
    kept_at: Moment
    pinned: bool
    evidence: tuple[Evidence, ...]


def is_memory_record(value: object) -> bool:
    return isinstance(value, dict) and any(
        (str(name).lower(), held.strip().lower()) == MARK for name, held in value.items() if isinstance(held, str)
    )


def read_record(value: object, mask: Mask) -> Exported:
    """`status` and `replaced_by` are not read: they follow from the dates and slots."""
    if not is_memory_record(value):
        raise BadRecordError("It is not an exported memory.")
    record = _Fields(value, "record")
    statement = _statement(record, mask)
    scope = _Fields(record.get("scope", dict), "scope")
    kind = scope.choice("kind", ScopeKind)
    if kind is None:
        raise BadRecordError("Its scope has no kind.")
    project = _project(scope) if kind is ScopeKind.PROJECT else None
    said_at = record.moment("said_at")
    evidence = tuple(_evidence(_Fields(item, "evidence"), mask) for item in record.get("evidence", list) or ())
    return Exported(
        id=_id(record.text("id"), f"{statement.key} {kind} {project}"),
        statement=statement,
        scope=kind,
        project=project,
        said_at=said_at,
        kept_at=record.moment("kept_at") or now(),
        pinned=bool(record.get("pinned", bool)),
        evidence=evidence or (Evidence(EvidenceKind.IMPORTED, statement.text, said_at),),
    )


def _statement(record: "_Fields", mask: Mask) -> Statement:
    text = one_line(record.text("text"))
    if not text:
        raise BadRecordError("It has no text.")
    if len(text) > MAX_STATEMENT_LENGTH:
        raise BadRecordError(f"Its text is longer than the limit of {MAX_STATEMENT_LENGTH:,} characters.")
    statement = Statement(
        text=text,
        category=record.choice("category", Category) or Category.FACT,
        subject=one_line(record.text("subject")),
        subject_kind=record.choice("subject_kind", SubjectKind),
        topic=one_line(record.text("topic")),
        slots=record.texts("slots"),
        starts_on=record.day("starts_on"),
        ends_on=record.day("ends_on"),
    )
    if any(mask(part) != part for part in (text, statement.subject, statement.topic, *statement.slots)):
        raise BadRecordError("It holds a secret, such as a key or a password.")
    if statement.starts_on and statement.ends_on and statement.ends_on < statement.starts_on:
        raise BadRecordError("It ends before it starts.")
    return statement


def _id(given: str, content: str) -> str:
    """Any other id could be taken for a job's or a change's, so it gets one of ours, the same each time."""
    return given if _ID.fullmatch(given) else "m" + hashlib.sha256((given or content).encode()).hexdigest()[:12]


def _project(scope: "_Fields") -> ProjectRecord:
    if not (folder := scope.text("folder")).strip():
        raise BadRecordError("Its scope is a project, but names no folder.")
    return ProjectRecord(folder, one_line(scope.text("name")), scope.texts("keys"))


def _evidence(item: "_Fields", mask: Mask) -> Evidence:
    return Evidence(
        kind=item.choice("kind", EvidenceKind) or EvidenceKind.IMPORTED,
        quote=mask(item.text("quote")),
        said_at=item.moment("said_at"),
        source=one_line(item.text("source")),
        conversation=item.text("conversation") or None,
    )


class _Fields:
    """An object's fields, in any letter case. One that is null or absent is empty; one of the wrong type is refused."""

    def __init__(self, value: object, what: str) -> None:
        if not isinstance(value, Mapping):
            raise BadRecordError(f"Its {what} is missing, or is not an object.")
        self._values = {str(name).lower(): held for name, held in value.items()}

    def get(self, name: str, kind: type) -> Any:
        value = self._values.get(name)
        if value is not None and not isinstance(value, kind):
            expected = {str: "text", bool: "true or false", list: "a list", dict: "an object"}[kind]
            raise BadRecordError(f"Its {name} must be {expected}.")
        return value

    def text(self, name: str) -> str:
        return printable(self.get(name, str) or "")

    def texts(self, name: str) -> tuple[str, ...]:
        values = self.get(name, list) or ()
        if not all(isinstance(value, str) for value in values):
            raise BadRecordError(f"Its {name} must be a list of texts.")
        return tuple(map(printable, values))

    def choice(self, name: str, choices: type[Choice]) -> Choice | None:
        try:
            return choices(text) if (text := self.text(name).strip().lower()) else None
        except ValueError:
            raise BadRecordError(f"Its {name} must be one of {', '.join(choices)}.") from None

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(text) if (text := self.text(name).strip()) else None
        except ValueError:
            raise BadRecordError(f"Its {name} must be a date such as 2026-03-01.") from None

    def moment(self, name: str) -> Moment | None:
        try:
            if not (text := self.text(name).strip()):
                return None
            if 1970 <= (when := datetime.fromisoformat(text)).year < 3000:
                return from_datetime(when)
        except (ValueError, OverflowError, OSError):
            pass
        raise BadRecordError(f"Its {name} must be a time such as 2026-03-01T12:00:00Z.")
