"""Which candidates answer a question best.

A candidate's own match comes from meaning (up to 1) and keywords. To that come lifts for what surrounds it, and for
the speaker and the days that the question names.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from afterword.domain.time import DAY, moments_of
from afterword.recall.claims import Claims
from afterword.recall.probes import Likeness
from afterword.recall.query import ASKS_WHEN, TELLS_WHEN, Query
from afterword.recall.records import Record

UNRELATED = 0.1  # the likeness of most texts to any question
RELATED = 0.25  # with nothing as alike as this, meaning alone brings in no candidate
CLOSE = 0.45  # the best candidate's likeness counts as 1 only from here on

# Any one of these makes a candidate more than a guess.
CONVINCING = 0.3  # likeness
ENOUGH_TERMS = 3
ENOUGH_SHARE = 0.7  # of the question's words, by weight
ENOUGH_SHARE_ALONE = 0.35  # when there is no meaning to go by

KEYWORDS = 0.5
ONLY_KEYWORDS = 1.2  # for a text that has no vector yet
ASSISTANT = 0.8
ASSISTANT_WHEN_ASKED = 1.6
LENGTH = 0.1

NEIGHBOUR = 0.3
ANSWER = 0.15  # for the turn after a question that matches
WORDS_NEARBY = 0.2
CONVERSATION = 0.15
OPENING = 0.15
KINSHIP = 0.25
SPEAKER = 0.8
PERIOD = 1.0
DATED = 0.15
PINNED = 0.1
EARLIER = 0.3
WORTH_TELLING = 0.25  # of the best score


@dataclass(slots=True)
class Candidate:
    record: Record
    terms: Sequence[int]  # which of the query's it holds
    likeness: Likeness | None = None
    match: float = 0
    score: float = 0


@dataclass(slots=True)
class Findings:
    query: Query
    weights: Sequence[float] = ()  # of each term
    whole_weight: float = 0  # with the terms that nothing holds
    candidates: Sequence[Candidate] = ()
    windows: dict[int, tuple[int | None, ...]] = field(default_factory=dict)  # as `Records.around` gives them
    successors: dict[int, int] = field(default_factory=dict)  # the current memory for each replaced one
    claims: Claims = field(default_factory=lambda: Claims(()))


def rank(findings: Findings) -> list[Candidate]:
    """Best first, without those that have nothing to do with the question."""
    _match(findings)
    nearby = _nearby(findings)
    conversations: dict[int | None, float] = defaultdict(float)
    for candidate in findings.candidates:
        key = candidate.record.conversation_id
        conversations[key] = max(conversations[key], candidate.match)
    adjacent = {turn for window in findings.windows.values() for turn in window[1:-1] if turn}
    assistants_context = 1.5 if findings.query.asks_assistant else 0.5
    periods = _Periods(findings.query)
    asks_when = bool(ASKS_WHEN.search(findings.query.text))
    any_related = any(_is_alike(candidate, RELATED) for candidate in findings.candidates)

    for candidate in findings.candidates:
        record, likeness = candidate.record, candidate.likeness
        timely, beside = periods.lift(record), nearby.get(record.message_id, 0)
        is_adjacent = record.message_id in adjacent and not record.is_memory
        least = RELATED if record.is_memory or not any_related else UNRELATED
        if not (candidate.terms or timely or is_adjacent or _is_alike(candidate, least)):
            candidate.score = 0
            continue
        context = beside + CONVERSATION * (
            conversations[record.conversation_id] if record.conversation_id else candidate.match
        )
        candidate.score = (
            candidate.match
            + context * (assistants_context if record.by_assistant else 1)
            + KINSHIP * (likeness.to_leaders if likeness else 0)
            + SPEAKER * (record.speaker in findings.query.speakers)
            + PERIOD * timely
            + DATED * (asks_when and not record.by_assistant and bool(TELLS_WHEN.search(record.text)))
            + _standing(record)
        )
    _lift_successors(findings)
    least = WORTH_TELLING * max((candidate.score for candidate in findings.candidates), default=0)
    kept = [candidate for candidate in findings.candidates if candidate.score > max(least, 0)]
    return sorted(
        kept, key=lambda candidate: (-candidate.score, -(candidate.record.said_at or 0), candidate.record.item)
    )


def has_an_answer(findings: Findings) -> bool:
    """Scores are relative to the best, so they cannot tell that even the best shares a word or two by chance."""
    if findings.query.periods or findings.query.speakers:
        return True
    by_meaning = any(candidate.likeness for candidate in findings.candidates)
    for candidate in findings.candidates:
        doubted = by_meaning and (candidate.likeness or candidate.record.by_assistant)
        enough = findings.whole_weight * (ENOUGH_SHARE if doubted else ENOUGH_SHARE_ALONE)
        weight = sum(findings.weights[term] for term in candidate.terms)
        if _is_alike(candidate, CONVINCING) or len(candidate.terms) >= ENOUGH_TERMS or weight >= enough:
            return True
    return False


def _is_alike(candidate: Candidate, least: float) -> bool:
    return candidate.likeness is not None and candidate.likeness.closeness >= least


def _match(findings: Findings) -> None:
    candidates, total = findings.candidates, sum(findings.weights) or 1
    shares = [sum(findings.weights[term] for term in c.terms) / total * _brevity(c.record) for c in candidates]
    best_share = max([0.6, *(share for c, share in zip(candidates, shares, strict=True) if not c.record.by_assistant)])
    meanings = [c.likeness.closeness - UNRELATED if c.likeness else None for c in candidates]
    best_meaning = max([CLOSE - UNRELATED, *filter(None, meanings)])
    assistant = ASSISTANT_WHEN_ASKED if findings.query.asks_assistant else ASSISTANT
    for candidate, share, meaning in zip(candidates, shares, meanings, strict=True):
        if candidate.record.by_assistant:
            candidate.match = assistant * share**1.5  # a long answer holds some of any question's words by chance
        elif meaning is None:
            candidate.match = ONLY_KEYWORDS * share / best_share
        else:
            candidate.match = max(meaning, 0) / best_meaning + KEYWORDS * share / best_share


def _brevity(record: Record) -> float:
    return 1 / (1 + LENGTH * (len(record.text) / (800 if record.by_assistant else 200) - 1))


def _nearby(findings: Findings) -> dict[int | None, float]:
    """The lift of each message that stands within two turns of a good match."""
    said: dict[int | None, list[Candidate]] = defaultdict(list)
    for candidate in findings.candidates:
        if candidate.record.message_id:
            said[candidate.record.message_id].append(candidate)
    total = sum(findings.weights) or 1
    beside: dict[int | None, float] = defaultdict(float)
    words: dict[int | None, float] = defaultdict(float)
    for middle, window in findings.windows.items():
        seed = max(said[middle], key=lambda candidate: candidate.match)
        terms = {term for turn in window for c in said[turn] if not c.record.by_assistant for term in c.terms}
        share = sum(findings.weights[term] for term in terms) / total
        for offset, turn in enumerate(window, -2):
            if turn is not None:
                answers = offset == 1 and "?" in seed.record.text
                beside[turn] = max(beside[turn], seed.match * (NEIGHBOUR * (offset != 0) + ANSWER * answers))
                words[turn] = max(words[turn], WORDS_NEARBY * share)
    return {turn: lift + words[turn] for turn, lift in beside.items()}


def _standing(record: Record) -> float:
    if record.is_memory:
        return PINNED * bool(record.row["pinned"]) - EARLIER * record.earlier
    return OPENING * bool(record.row["opens"])


def _lift_successors(findings: Findings) -> None:
    """Whoever asks about what was replaced hears first what replaced it."""
    by_item = {candidate.record.item: candidate for candidate in findings.candidates}
    for replaced, current in findings.successors.items():
        if by_item[replaced].score:
            by_item[current].score = max(by_item[current].score, by_item[replaced].score + EARLIER)


class _Periods:
    def __init__(self, query: Query) -> None:
        self._periods = query.periods
        self._moments = [moments_of(period.first, period.last) for period in query.periods]

    def lift(self, record: Record) -> float:
        """People tell of things in the week after they happen, and sometimes just before."""
        if not self._periods:
            return 0
        if record.is_memory and record.row["ends_on"]:
            first, last = (
                date.fromisoformat(record.row[end] or record.row["ends_on"]) for end in ("starts_on", "ends_on")
            )
            if any(first <= period.last and period.first <= last for period in self._periods):
                return 1
        if (at := record.said_at) is None:
            return 0
        return max(
            1
            if start <= at < end
            else 0.7
            if end <= at < end + 7 * DAY
            else 0.3
            if start - 3 * DAY <= at < start
            else 0
            for start, end in self._moments
        )
