"""Reads one record of `export memories`, which may have been edited by hand or written by another program."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from datetime import date, datetime
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictBool, ValidationError, model_validator

from afterword.domain.memories import MAX_STATEMENT_LENGTH, Category, Evidence, EvidenceKind, Statement, SubjectKind
from afterword.domain.scope import ScopeKind
from afterword.domain.time import Moment, from_datetime
from afterword.memory.export import is_memory_record
from afterword.text.digests import digest
from afterword.text.display import one_line, printable

Mask = Callable[[str], str]  # hides the secrets in a text

_ID = re.compile(r"m[0-9a-z]{9,31}")


class BadRecordError(Exception):
    """Its message is a sentence for the person, and quotes nothing of the record."""


def _moment(text: object) -> Moment:
    if isinstance(text, str):
        with suppress(ValueError, OverflowError, OSError):
            if 1970 <= (when := datetime.fromisoformat(text.strip())).year < 3000:
                return from_datetime(when)
    raise ValueError("it must be a time such as 2026-03-01T12:00:00Z")


_Text = Annotated[str, AfterValidator(printable)]
_Line = Annotated[_Text, AfterValidator(one_line)]
_Time = Annotated[Moment | None, BeforeValidator(_moment)]
_AS_TYPED = BeforeValidator(lambda value: str(value).strip().lower())


class _Fields(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        """Names may be in any letter case, and a field that is null or blank counts as absent."""
        if not isinstance(value, dict):
            raise ValueError("it must be an object")
        return {str(name).lower(): held for name, held in value.items() if held is not None and str(held).strip()}


class ExportedScope(_Fields):
    model_config = {"frozen": True}

    kind: Annotated[ScopeKind, _AS_TYPED]
    folder: _Text = ""
    name: _Line = ""
    keys: tuple[_Text, ...] = ()


class _Quote(_Fields):
    kind: Annotated[EvidenceKind, _AS_TYPED] = EvidenceKind.IMPORTED
    quote: _Text = ""
    said_at: _Time = None
    source: _Line = ""
    conversation: _Text | None = None


class Exported(_Fields):
    """`status` and `replaced_by` are not read: they follow from the dates and slots."""

    id: _Text = ""
    text: _Line = ""
    category: Annotated[Category, _AS_TYPED] = Category.FACT
    subject: _Line = ""
    subject_kind: Annotated[SubjectKind | None, _AS_TYPED] = None
    topic: _Line = ""
    slots: tuple[_Text, ...] = ()
    starts_on: Annotated[date | None, _AS_TYPED] = None
    ends_on: Annotated[date | None, _AS_TYPED] = None
    scope: ExportedScope
    said_at: _Time = None
    kept_at: _Time = None
    pinned: StrictBool = False
    edited_out: StrictBool = False
    quotes: tuple[_Quote, ...] = Field((), alias="evidence")

    @cached_property
    def statement(self) -> Statement:
        return Statement(**{field.name: getattr(self, field.name) for field in fields(Statement)})

    @cached_property
    def evidence(self) -> list[Evidence]:
        given = [Evidence(**dict(quote)) for quote in self.quotes]
        return given or [Evidence(EvidenceKind.IMPORTED, self.text, self.said_at)]


def read_record(value: object, mask: Mask) -> Exported:
    if not is_memory_record(value):
        raise BadRecordError("It is not an exported memory.")
    try:
        record = Exported.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        name = " ".join(part for part in fault["loc"] if isinstance(part, str))
        cause = (
            fault["msg"].removeprefix("Value error, ").replace("Input", "it").replace("Field required", "it is missing")
        )
        raise BadRecordError(f"Its {name} cannot be read: {cause}.") from None
    if not record.text:
        raise BadRecordError("It has no text.")
    if len(record.text) > MAX_STATEMENT_LENGTH:
        raise BadRecordError(f"Its text is longer than the limit of {MAX_STATEMENT_LENGTH:,} characters.")
    if any(mask(part) != part for part in (record.text, record.subject, record.topic, *record.slots)):
        raise BadRecordError("It holds a secret, such as a key or a password.")
    if record.starts_on and record.ends_on and record.ends_on < record.starts_on:
        raise BadRecordError("It ends before it starts.")
    if record.scope.kind is ScopeKind.PROJECT and not record.scope.folder:
        raise BadRecordError("Its scope is a project, but names no folder.")
    for quote in record.quotes:
        quote.quote = mask(quote.quote)
    if not _ID.fullmatch(record.id):  # any other could be taken for a job's or a change's
        record.id = "m" + digest(record.id or _identity(record))[:12]
    return record


def _identity(record: Exported) -> str:
    """Of one without an id. It never changes, since a tombstone may hold the id that is made of it."""
    scope = record.scope
    project = f"ProjectRecord(folder={scope.folder!r}, name={scope.name!r}, keys={scope.keys!r})"
    return f"{record.statement.key} {scope.kind} {project if scope.kind is ScopeKind.PROJECT else None}"
