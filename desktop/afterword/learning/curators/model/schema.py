"""The shape that a model's answer must have. It is strict, as OpenAI's and Gemini's APIs require."""

from collections.abc import Sequence
from typing import Any

from afterword.domain.memories import Category

# A small model that has begun an entry cannot take it back, so it may say that the entry is not worth keeping.
PASSING_KINDS = ("task", "question", "remark")
NONE = "none"  # Gemini's API refuses an empty string in an enum

_TEXT = {"type": "string"}


def answer_schema(known_ids: Sequence[str], *, with_lessons: bool) -> dict[str, Any]:
    replaces = _one_of(NONE, *known_ids)
    kinds = _one_of(*PASSING_KINDS, *(category.value for category in Category if category is not Category.LESSON))
    # The quote comes first, so that the model words a statement with its evidence in view.
    memory = _object(
        quote=_TEXT, kind=kinds, suggestion=_TEXT, text=_TEXT, scope=_one_of("personal", "project"), replaces=replaces
    )
    if not with_lessons:
        return _object(memories=_list_of(memory))
    lesson = _object(quote=_TEXT, choice=_TEXT, text=_TEXT, replaces=replaces)
    return _object(memories=_list_of(memory), lessons=_list_of(lesson), overturned=_list_of(_TEXT))


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list_of(items: object) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _one_of(*values: str) -> dict[str, Any]:
    return {**_TEXT, "enum": list(values)}
