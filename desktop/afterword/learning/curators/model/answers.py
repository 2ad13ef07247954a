"""Parses a model's answer into entries, which are checked later."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from afterword.domain.scope import ScopeKind
from afterword.learning.curators.model.schema import PASSING_KINDS

_MOST_ENTRIES = 300


@dataclass(frozen=True, slots=True)
class MemoryEntry:
    quote: str
    text: str
    scope: str = ""
    kind: str = ""
    suggestion: str = ""
    replaces: str = ""


@dataclass(frozen=True, slots=True)
class LessonEntry:
    quote: str
    text: str
    choice: str = ""
    replaces: str = ""


@dataclass(frozen=True, slots=True)
class Overturned:
    waiting_id: str


Entry = MemoryEntry | LessonEntry | Overturned
_Quoting = TypeVar("_Quoting", MemoryEntry, LessonEntry)


class DroppedError(Exception):
    """The conversation does not support an entry. The message is the reason, which is safe to log."""


def entries_in(answer: object) -> list[Entry]:
    """Raises ValueError if the answer is not in the schema: a broken answer must not pass for an empty one."""
    if not isinstance(answer, dict):
        raise ValueError("not an object")
    memories = [_entry(MemoryEntry, item) for item in _listed(answer.get("memories"), dict)]
    if any(memory.scope not in (ScopeKind.PERSONAL, ScopeKind.PROJECT) for memory in memories):
        raise ValueError("a memory has no scope")
    return [
        *map(Overturned, _listed(answer.get("overturned") or [], str)),
        *(memory for memory in memories if memory.kind not in PASSING_KINDS),
        *(_entry(LessonEntry, item) for item in _listed(answer.get("lessons") or [], dict)),
    ]


def _listed(value: object, kind: type) -> list[Any]:
    if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
        raise ValueError("a list is missing, or holds something else")
    if len(value) > _MOST_ENTRIES:
        raise ValueError("more entries than any request holds")
    return value


def _entry(make: type[_Quoting], item: dict[str, Any]) -> _Quoting:
    given = {field.name: item[field.name] for field in fields(make) if item.get(field.name) is not None}
    if not {"quote", "text"} <= given.keys() or not all(isinstance(value, str) for value in given.values()):
        raise ValueError("an entry lacks a field")
    return make(**given)
