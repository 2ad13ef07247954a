"""What a person says in Claude Code's dialogs: why they refuse a tool, and their answers to its questions."""

import re

from afterword.capture.readers.dialogs import Line, answered, questions_in, texts_in, typed_line
from afterword.capture.values import Fields, fields_of, text_in, text_of

QUESTION_TOOL = "AskUserQuestion"

_REFUSAL = re.compile(
    r"(?:The user doesn.t want to|Permission for this tool use was denied)[^\n]{0,400}?[Tt]he user said:\s(.*?)"
    r"(?:\n\nNote: The user's next message may contain[^\n]*)?\s*\Z",
    re.DOTALL,
)
_NOTHING_PICKED = "(notes only)"


def dialog_in(result: Fields, record: Fields, called_with: list[Fields]) -> list[Line]:
    """`called_with` has the questions, if the result is the question tool's.

    A tool may print anything, so words alone never make its result the person's.
    """
    text = text_in(result.get("content"))
    if result.get("is_error") is True:
        refusal = _REFUSAL.match(text)
        return [*_answers_so_far(refusal[1], called_with), *typed_line(refusal[1])] if refusal else []
    outcome = fields_of(record.get("toolUseResult"))
    questions = questions_in(outcome) or called_with
    lines = []
    for question in questions:
        asked = text_of(question.get("question"))
        answer = fields_of(outcome["answers"]).get(asked) if "answers" in outcome else _answer_in(text, asked)
        notes = fields_of(fields_of(outcome.get("annotations")).get(asked)).get("notes")
        answers = dict.fromkeys([*texts_in(answer), text_of(notes)])
        lines += answered(question, [each for each in answers if each != _NOTHING_PICKED])
    return lines + typed_line(text_of(outcome.get("response"))) if questions else []


def _answers_so_far(reason: str, called_with: list[Fields]) -> list[Line]:
    """Leaving the questions early is recorded as a refusal, whose reason lists them."""
    lines = []
    for question in called_with:
        answer = reason.partition(f'\n- "{text_of(question.get("question"))}"\n  Answer: ')[2]
        lines += answered(question, [answer.partition('\n- "')[0]])
    return lines


def _answer_in(text: str, question: str) -> str:
    """A headless client's record has only what the model was told: `"question"="answer", …`."""
    rest = text.partition(f'"{question}"="')[2]
    end = re.search(r'"(?:, "[^\n]{1,500}?"="|\. You can now continue|\.?\Z)', rest)
    return rest[: end.start()] if end else ""
