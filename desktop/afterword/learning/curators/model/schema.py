"""The shape that a model's answer must have. It is strict, as OpenAI's and Gemini's APIs require."""

from collections.abc import Sequence
from typing import Any

from afterword.domain.memories import Category
from afterword.learning.models.protocol import TEXT, list_of, object_of, one_of

# A small model that has begun an entry cannot take it back, so it may say that the entry is not worth keeping.
PASSING_KINDS = ("task", "question", "remark")
NONE = "none"  # Gemini's API refuses an empty string in an enum


def answer_schema(known_ids: Sequence[str], *, with_lessons: bool) -> dict[str, Any]:
    replaces = one_of(NONE, *known_ids)
    kinds = one_of(*PASSING_KINDS, *(category.value for category in Category if category is not Category.LESSON))
    # The quote comes first, so that the model words a statement with its evidence in view.
    memory = object_of(
        quote=TEXT, kind=kinds, suggestion=TEXT, text=TEXT, scope=one_of("personal", "project"), replaces=replaces
    )
    if not with_lessons:
        return object_of(memories=list_of(memory))
    lesson = object_of(quote=TEXT, choice=TEXT, text=TEXT, replaces=replaces)
    return object_of(memories=list_of(memory), lessons=list_of(lesson), overturned=list_of(TEXT))
