"""Reads a model's answer. Whatever is not a whole answer in the schema is a failure, and no empty result."""

import json
from collections.abc import Callable
from typing import TypeVar

from afterword.domain.errors import LearningError
from afterword.learning.models.errors import AGAIN, AGAIN_OR_CHANGE
from afterword.learning.models.protocol import Answer
from afterword.learning.models.reasoning import without_thought

Result = TypeVar("Result")


def read_answer(answer: Answer, read: Callable[[object], Result], destination: str) -> Result:
    """`read` takes the parsed JSON, and raises ValueError if that is not in its schema."""
    model = f"The model at {destination}"
    if answer.refused:
        raise LearningError(f"{model} refused to answer.", AGAIN_OR_CHANGE)
    text = without_thought(answer.text)
    if answer.cut_off:
        raise LearningError(
            f"{model} was cut off {'in the middle of its answer' if text else 'while it was still thinking'}.",
            f"{AGAIN} If it lasts, give it a larger context and raise curator.context_tokens, or choose another model.",
        )
    if not text:
        raise LearningError(f"{model} gave an empty answer.", AGAIN_OR_CHANGE)
    try:
        return read(json.loads(text))
    except (ValueError, RecursionError):
        raise LearningError(f"{model} did not answer in the JSON that was asked for.", AGAIN_OR_CHANGE) from None


def numbered(answer: object, name: str, field: str, count: int) -> list[tuple[int, dict[str, object]]]:
    """Of the answer's list `name`, each entry whose `field` numbers one of `count` things, with that thing's index."""
    if not isinstance(answer, dict) or not isinstance(entries := answer.get(name), list):
        raise ValueError(f"no list of {name}")
    return [
        (entry[field] - 1, entry)
        for entry in entries
        if isinstance(entry, dict) and type(entry.get(field)) is int and 1 <= entry[field] <= count
    ]
