"""A model's answer to the curator's request. Its entries are checked against the conversation later."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator, model_validator

from afterword.domain.scope import ScopeKind

_MOST_ENTRIES = 300


class _Fields(BaseModel, frozen=True):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: object) -> object:
        return {name: held for name, held in value.items() if held is not None} if isinstance(value, dict) else value


class MemoryEntry(_Fields, frozen=True):
    quote: str
    text: str
    scope: Literal[ScopeKind.PERSONAL, ScopeKind.PROJECT]
    kind: str = ""
    suggestion: str = ""
    replaces: str = ""


class LessonEntry(_Fields, frozen=True):
    quote: str
    text: str
    choice: str = ""
    replaces: str = ""


class CuratorAnswer(_Fields, frozen=True):
    """`memories` is required, so that a broken answer cannot pass for an empty one."""

    memories: list[MemoryEntry] = Field(max_length=_MOST_ENTRIES)
    lessons: list[LessonEntry] = Field([], max_length=_MOST_ENTRIES)
    overturned: list[str] = Field([], max_length=_MOST_ENTRIES)  # the ids of waiting lessons

    _empty_in_any_form = field_validator("lessons", "overturned", mode="before")(lambda value: value or [])


class DroppedError(Exception):
    """The conversation does not support an entry. The message is the reason, which is safe to log."""
