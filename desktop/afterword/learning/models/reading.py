"""Reads a model's answer. Whatever is not a whole answer in the schema is a failure, and no empty result."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from afterword.domain.errors import LearningError
from afterword.learning.models.errors import AGAIN, AGAIN_OR_CHANGE
from afterword.learning.models.protocol import INTEGER, Answer, list_of, object_of
from afterword.learning.models.reasoning import without_thought

Result = TypeVar("Result")
Shown = TypeVar("Shown")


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


class NumberedAnswer:
    """A list whose entries each give the number of something that the model was shown, and one value for it."""

    def __init__(self, name: str, number: str, value: str, value_schema: object) -> None:
        self._name, self._number, self._value = name, number, value
        self.schema = object_of(**{name: list_of(object_of(**{number: INTEGER, value: value_schema}))})

    def read(self, answer: object, shown: Sequence[Shown]) -> list[tuple[Shown, str]]:
        """An entry of another shape is left out."""
        if not isinstance(answer, dict) or not isinstance(entries := answer.get(self._name), list):
            raise ValueError(f"no list of {self._name}")
        given = ((entry.get(self._number), entry.get(self._value)) for entry in entries if isinstance(entry, dict))
        return [
            (shown[number - 1], value)
            for number, value in given
            if type(number) is int and 1 <= number <= len(shown) and isinstance(value, str)
        ]
