"""Chooses the sentences that tell most of a conversation. It needs no model, and changes no word."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from afterword.domain.time import Moment, local_day
from afterword.store.summaries import Line
from afterword.text.display import one_line, shorten
from afterword.text.sentences import sentences
from afterword.text.stems import gist

SUMMARY_LINES = 12
LOG_LINES = 4
LINE_LENGTH = 280

_OPENING_WEIGHT = 10.0  # what the person first asked for always stays
_FADING = 0.8  # for each hundred passages since, so that a summary keeps up with its conversation
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_NOT_PROSE = re.compile(r"^[|#$>]|[{};:]$")
_NARRATION = re.compile(r"(?:(?:ok(?:ay)?|sure|great|now|first|next),? )*(?:let me|let's see|i'll|i will)\b", re.I)
_TELLING = re.compile(
    r"""\b(?:decid\w+|agreed?|chose|go(?:ing)?\ with|instead|because|cause[ds]?|must|never|always|goal|fixed|added
    |removed|renamed|changed|implemented|merged|released|passe?s|fail\w*|remains?|remaining|still|todo|next\ step
    |not\ yet|blocked|deadline)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Passage:
    id: int
    text: str
    said_at: Moment | None
    by_assistant: bool


def roll(summary: Sequence[Line], log: Sequence[Line], new: Sequence[Passage]) -> tuple[list[Line], list[Line]]:
    """The summary and the log after these passages. Older passages are not read again."""
    candidates = list(_weighed(new))
    by_person = {passage.id for passage in new if not passage.by_assistant}
    fading = _FADING ** (len(new) / 100)
    faded = [line if line.weight == _OPENING_WEIGHT else replace(line, weight=line.weight * fading) for line in summary]
    days: dict[str, tuple[list[Line], list[Line]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((log, candidates)):
        for line in lines:
            if line.day:
                days[line.day][side].append(line)
    logged = [line for held, more in days.values() for line in _choose(held, more, by_person, LOG_LINES)]
    return _choose(faded, candidates, by_person, SUMMARY_LINES), logged


def _weighed(passages: Sequence[Passage]) -> Iterator[Line]:
    """A sentence weighs more for words that other turns come back to, and for telling a decision or a result."""
    said = [(passage, [(text, gist(text)) for text in _prose(passage.text)]) for passage in passages]
    turns = Counter(stem for _, found in said for stem in frozenset().union(*(stems for _, stems in found)))
    # A word of every turn tells as little as a word of one.
    worth = {stem: math.log(count) * math.log(1 + len(passages) / count) for stem, count in turns.items()}
    top = max(worth.values(), default=0) or 1
    for passage, found in said:
        day = None if passage.said_at is None else local_day(passage.said_at).isoformat()
        for text, stems in found:
            if len(stems) < (3 if passage.by_assistant else 2):
                continue
            weight = (0.5 + sum(worth[stem] for stem in sorted(stems)) / top / len(stems)) * min(1, len(stems) / 6)
            weight *= 2 if _TELLING.search(text) else 1
            if passage.by_assistant:
                weight *= 0.3 if _NARRATION.match(text) or text.endswith("?") else 0.7
            yield Line(passage.id, shorten(text, LINE_LENGTH), weight, day)


def _prose(text: str) -> list[str]:
    return [line for sentence in sentences(_CODE.sub("\n", text)) if not _NOT_PROSE.search(line := one_line(sentence))]


def _choose(held: Sequence[Line], new: Sequence[Line], by_person: set[int], most: int) -> list[Line]:
    """The weightiest, without any that mostly repeats one before it, and at most two of one passage."""
    lines = [*held, *new]
    if all(line.weight != _OPENING_WEIGHT for line in held):
        opening = next((line for line in new if line.passage_id in by_person), None)
        lines = [replace(line, weight=_OPENING_WEIGHT) if line is opening else line for line in lines]
    chosen: dict[Line, frozenset[str]] = {}
    for line in sorted(lines, key=lambda line: (-line.weight, -line.passage_id)):
        stems = gist(line.text)
        repeats = any(len(stems & other) > 0.7 * len(stems | other) for other in chosen.values())
        if not repeats and sum(other.passage_id == line.passage_id for other in chosen) < 2:
            chosen[line] = stems
            if len(chosen) == most:
                break
    return [line for line in lines if chosen.pop(line, None) is not None]
