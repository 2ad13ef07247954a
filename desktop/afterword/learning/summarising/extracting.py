"""Chooses the sentences that tell most of a conversation. It needs no model, and changes no word."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from afterword.domain.time import Moment, local_day
from afterword.recall.final_state import Passage, Sentence, State, Stretch, gives_a_reason
from afterword.store.summaries import Line
from afterword.text.display import shorten
from afterword.text.matching import likeness
from afterword.text.stems import gist

SUMMARY_LINES = 12
LOG_LINES = 5
LINE_LENGTH = 280

_OPENING_WEIGHT = 10.0  # what the person first asked for always stays
_ANSWER_WEIGHT = 4.0  # above the proposal, so that none stands without its refusal
_FADING = 0.8  # for each hundred passages since, so that a summary keeps up with its conversation
_STATE_WEIGHTS = {State.FAILING: 6.0, State.OPEN: 6.0, State.DONE: 3.0}
_TELLING = re.compile(
    r"""\b(?:decid\w+|agreed?|chose|go(?:ing)?\ with|instead|because|cause[ds]?|must|never|always|goal|fixed|added
    |removed|renamed|changed|implemented|merged|released|passe?s|fail\w*|remains?|remaining|still|todo|next\ step
    |not\ yet|blocked|deadline)\b""",
    re.VERBOSE,
)


def roll(summary: Sequence[Line], log: Sequence[Line], new: Sequence[Passage]) -> tuple[list[Line], list[Line]]:
    """The summary and the log after these passages. Older passages are not read again."""
    stretch = Stretch(new)
    candidates = list(_weighed(stretch, len(new)))
    summary, log = (
        [line for line in lines if not stretch.overtakes(line.text, by_assistant=line.weight != _OPENING_WEIGHT)]
        for lines in (summary, log)
    )
    by_person = {one.passage.id for one in stretch.sentences if not (one.passage.by_assistant or one.steers)}
    fading = _FADING ** (len(new) / 100)
    faded = [line if line.weight == _OPENING_WEIGHT else line._replace(weight=line.weight * fading) for line in summary]
    days: dict[str, tuple[list[Line], list[Line]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((log, candidates)):
        for line in lines:
            if line.day:
                days[line.day][side].append(line)
    logged = [line for held, more in days.values() for line in _choose(held, more, by_person, LOG_LINES)]
    return _choose(faded, candidates, by_person, SUMMARY_LINES), logged


def _weighed(stretch: Stretch, passages: int) -> Iterator[Line]:
    """A sentence weighs more for words that other turns come back to, for a decision or a result, and for being late.

    A request of the person's weighs nothing, so it is chosen only as the opening.
    """
    turns = Counter(stem for _, stem in {(one.passage.id, stem) for one in stretch.sentences for stem in one.stems})
    # A word of every turn tells as little as a word of one.
    worth = {stem: math.log(count) * math.log(1 + passages / count) for stem, count in turns.items()}
    top = max(worth.values(), default=0) or 1
    last = max((one.exchange for one in stretch.sentences), default=0)
    days: dict[Moment | None, str] = {
        at: local_day(at).isoformat() for at in {one.passage.said_at for one in stretch.sentences} if at is not None
    }
    for one in stretch.standing(_is_worth_a_line):
        passage, stems = one.passage, one.stems
        weight = (0.5 + sum(worth[stem] for stem in sorted(stems)) / top / max(1, len(stems))) * min(1, len(stems) / 6)
        telling = bool(_TELLING.search(one.text.lower())) and not one.text.endswith("?")
        if one.is_answer:
            weight = _ANSWER_WEIGHT
        elif not passage.by_assistant:
            weight *= 2 if telling else 0
        elif one.state:
            weight = _STATE_WEIGHTS[one.state] * (0.5 + weight / 3) / (1 if one.exchange == last else 1.5)
        else:
            weight *= (2.5 if gives_a_reason(one.text) else 1.4 if telling else 0.7) * (1 if one.closes else 0.15)
        weight *= 1.5 if one.leads else 0.7 if one.routine else 1
        yield Line(passage.id, shorten(one.text, LINE_LENGTH), weight, days.get(passage.said_at))


def _is_worth_a_line(one: Sentence) -> bool:
    if not one.passage.by_assistant:
        return one.names_a_task or one.is_answer
    # Where the work went on, its closing message tells how that ended.
    if len(one.stems) < (2 if one.state else 3) or not (one.closes or gives_a_reason(one.text)):
        return False
    return one.state is not State.DONE or one.tells_what or bool(one.routine)


def _choose(held: Sequence[Line], new: Sequence[Line], by_person: set[int], most: int) -> list[Line]:
    """The weightiest, without any that mostly repeats one before it, and at most three of one passage."""
    lines = [*held, *new]
    if all(line.weight != _OPENING_WEIGHT for line in held):
        opening = next((line for line in new if line.passage_id in by_person), None)
        lines = [line._replace(weight=_OPENING_WEIGHT) if line is opening else line for line in lines]
    chosen: dict[Line, frozenset[str]] = {}
    for line in sorted(lines, key=lambda line: (-line.weight, -line.passage_id)):
        if not line.weight or sum(other.passage_id == line.passage_id for other in chosen) == 3:
            continue
        stems = gist(line.text)
        if not any(likeness(stems, other) > 0.75 for other in chosen.values()):
            chosen[line] = stems
            if len(chosen) == most:
                break
    return [line for line in lines if chosen.pop(line, None) is not None]
