"""Has a model write a summary from the last one and the new turns. A line that its turn does not show is dropped."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.capture.redaction import Masker
from afterword.learning.curators.model.support import SupportingText, lack_of_support
from afterword.learning.models.protocol import TEXT, LanguageModel, Request, compact, likely_tokens, reply_tokens
from afterword.learning.models.reading import NumberedAnswer
from afterword.learning.summarising.extracting import LINE_LENGTH, SUMMARY_LINES
from afterword.recall.replies import Item
from afterword.store.summaries import Line
from afterword.system.paths import resource
from afterword.text.display import one_line

log = logging.getLogger(__name__)

_TURN_LENGTH = 700
_MOST_TOKENS = 8000  # of one request, however much the model holds
_ANSWER = NumberedAnswer("lines", "from", "text", TEXT)


@dataclass(frozen=True, slots=True)
class Draft:
    request: Request
    shown: tuple[Item, ...]  # by their numbers, from 1
    turns: int  # how many of the new ones fitted

    def read(self, masker: Masker, answer: object) -> list[Line]:
        """Raises ValueError if no line is usable, so that a summary is never replaced by nothing."""
        entries = _ANSWER.read(answer, self.shown)[: 2 * SUMMARY_LINES]
        checked = (_checked(one_line(text), turn, masker) for turn, text in entries)
        if not (lines := list(dict.fromkeys(filter(None, checked)))):
            raise ValueError("no line that its turn supports")
        return lines[:SUMMARY_LINES]


def draft(model: LanguageModel, summary: Sequence[Item], new: Sequence[Item]) -> Draft:
    """With as many of the new turns, oldest first, as the model holds."""
    instructions = resource("prompts", "summary.md").read_text(encoding="utf-8").strip()
    shown = list(summary)
    lines = [_line(number, item, "summary") for number, item in enumerate(shown, 1)]
    room = min(_MOST_TOKENS, model.context_tokens - reply_tokens(model.context_tokens))
    room -= Request(instructions, "\n".join(lines), _ANSWER.schema).tokens
    for item in new:
        turn = item.opening(_TURN_LENGTH)
        line = _line(len(shown) + 1, turn, "new")
        if (room := room - likely_tokens(line) - 1) < 0:
            break
        shown.append(turn)
        lines.append(line)
    return Draft(Request(instructions, "\n".join(lines), _ANSWER.schema), tuple(shown), len(shown) - len(summary))


def _line(number: int, item: Item, part: str) -> str:
    return compact({"number": number, "part": part, "speaker": item.speaker, "text": item.text})


def _checked(text: str, turn: Item, masker: Masker) -> Line | None:
    if not 0 < len(text) <= LINE_LENGTH or masker.mask(text) != text:
        return None
    if text != turn.text and (reason := lack_of_support(text, SupportingText(turn.text))):
        log.info("dropped a line of a summary: %s", reason)
        return None
    return Line(turn.passage_id or 0, text, 1)
