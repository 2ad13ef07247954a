"""Which candidates answer a question best.

A candidate's own match comes from meaning (up to 1) and keywords. To that come lifts for what surrounds it, which in
work is its whole exchange, for telling the outcome of that, and for the speaker and the days that the question names.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import pairwise, product

from afterword.domain.time import DAY, Moment, moments_of
from afterword.recall.claims import Claims
from afterword.recall.outcomes import is_commentary, only_announces
from afterword.recall.paragraphs import prose_share
from afterword.recall.probes import Likeness
from afterword.recall.query import Query
from afterword.recall.records import Record
from afterword.text.dates import Period
from afterword.text.english import PLEASANTRIES, STOP_WORDS
from afterword.text.stems import gist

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
SECOND_VOICE = 0.5
PROMPT_VOICE = 0.75  # in a project, where most prompts are orders and some hold a decision
LISTING = 0.65  # code, logs and tables hold many words by chance, and explain little

NEIGHBOUR = 0.3
OUTCOME = 0.3
ALIKE = 0.5
REPEAT = 0.96
CONVERSATION = 0.15
OPENING = 0.15
KINSHIP = 0.25
SPEAKER = 0.8
PINNED = 0.1
EARLIER = 0.3
WORTH_TELLING = 0.2  # of the best score
# How long before and after a period, and the lift. People tell of things in the week after, and sometimes just before.
TIMELY = ((0, 0, 1), (0, 7 * DAY, 0.7), (3 * DAY, 0, 0.3))

EMPTY_STEMS = gist(" ".join(STOP_WORDS | PLEASANTRIES))
_LONGEST_FILLER = 40
_FIRST_LINES = 150  # characters


@dataclass(slots=True)
class Candidate:
    record: Record
    terms: Sequence[int]  # which of the query's it holds
    weight: float  # of those terms
    voice: float
    tells_outcome: bool
    likeness: Likeness | None = None
    match: float = 0
    score: float = 0

    @property
    def closeness(self) -> float:
        return self.likeness.closeness if self.likeness else 0


@dataclass(slots=True)
class Findings:
    query: Query
    weights: list[float] = field(default_factory=list)  # of each term
    whole_weight: float = 0  # with the terms that nothing holds
    candidates: Sequence[Candidate] = ()
    windows: dict[int, tuple[int | None, ...]] = field(default_factory=dict)  # as `Records.around` gives them
    exchanges: dict[int, float] = field(default_factory=dict)  # how well each of the work matches as a whole, up to 1
    nearest: float | None = None  # the likeness of the passage that is closest in meaning
    successors: dict[int, int] = field(default_factory=dict)  # the current memory for each replaced one
    verdicts: dict[int, Record] = field(default_factory=dict)  # the person's refusal or choice after an exchange
    reversals: dict[tuple[int, int], Record] = field(default_factory=dict)  # by the key of what each took back
    claims: Claims = field(default_factory=Claims)

    def weight(self, terms: Iterable[int]) -> float:
        return sum(map(self.weights.__getitem__, terms))


def rank(findings: Findings) -> list[Candidate]:
    """Best first, without those that have nothing to do with the question."""
    _match(findings)
    matches_beside, shares_around = _nearby(findings)
    conversations: dict[int | None, float] = defaultdict(float)
    for candidate in findings.candidates:
        key = candidate.record.conversation_id
        conversations[key] = max(conversations[key], candidate.match)
    adjacent = {turn for window in findings.windows.values() for turn in window[1:-1] if turn}
    questions = {c.record.message_id for c in findings.candidates if "?" in c.record.text}
    asked = {turn for window in findings.windows.values() for last, turn in pairwise(window) if last in questions}
    periods = {period: moments_of(period.first, period.last) for period in findings.query.periods}
    alone = _lift_outside_work(findings)
    any_related = any(candidate.closeness >= RELATED for candidate in findings.candidates)

    for candidate in findings.candidates:
        record, likeness = candidate.record, candidate.likeness
        timely = _timeliness(record, periods) if periods else 0
        beside = matches_beside[record.message_id]
        exchange = findings.exchanges.get(record.exchange or 0, alone * candidate.match)
        if not (candidate.terms or timely):
            least = RELATED if record.is_memory or not any_related else UNRELATED
            is_adjacent = record.message_id in adjacent and not record.is_memory
            is_near = is_adjacent or (record.by_assistant and exchange) or (candidate.tells_outcome and beside)
            if not (is_near or candidate.closeness >= least) or _is_filler(record, asked):
                candidate.score = 0
                continue
        context = (
            max(NEIGHBOUR * (beside + shares_around[record.message_id]), exchange)
            + OUTCOME * exchange * candidate.tells_outcome
            + CONVERSATION * (conversations[record.conversation_id] if record.conversation_id else candidate.match)
        )
        candidate.score = (
            candidate.match
            + context * candidate.voice
            + KINSHIP * (likeness.to_leaders if likeness else 0)
            + SPEAKER * (record.speaker in findings.query.speakers)
            + timely
            + _standing(record)
        )
    for last, candidate in pairwise(findings.candidates):  # the paragraph after a cause tends to hold its fix
        if candidate.record.item == last.record.item and not candidate.record.action:
            candidate.score += NEIGHBOUR * last.match
    _favour_explanations(findings)
    _lift_successors(findings)
    best = max((candidate.score for candidate in findings.candidates), default=0)
    least = WORTH_TELLING * (best - max(findings.exchanges.values(), default=0))
    kept = [candidate for candidate in findings.candidates if candidate.score > max(least, 0)]
    return _varied(kept, findings)


def _favour_explanations(findings: Findings) -> None:
    """In work: prose over listings, and the start of a reply, where an agent gives its result."""
    for candidate in findings.candidates:
        if candidate.score and (record := candidate.record).exchange in findings.exchanges and not record.action:
            candidate.score *= LISTING + (1 - LISTING) * prose_share(record.text)
            candidate.score += OPENING * (record.by_assistant and record.position < _FIRST_LINES)


def _varied(kept: list[Candidate], findings: Findings) -> list[Candidate]:
    """Best first. Each further paragraph of an exchange tells less that is new."""
    kept.sort(key=lambda candidate: (-candidate.score, -(candidate.record.said_at or 0), candidate.record.key))
    told: dict[int | None, int] = defaultdict(int)
    for candidate in kept:
        if (exchange := candidate.record.exchange) in findings.exchanges:
            candidate.score *= REPEAT ** told[exchange]
            told[exchange] += 1
    return sorted(kept, key=lambda candidate: -candidate.score)


def _lift_outside_work(findings: Findings) -> float:
    """Memories, pages and talk have no exchange, so they get as much for their own match as the best work does."""
    matches = [each.match for each in findings.candidates if each.record.exchange in findings.exchanges]
    return max(findings.exchanges.values(), default=0) / max([1, *matches])


def has_an_answer(findings: Findings) -> bool:
    """Scores are relative to the best, so they cannot tell that even the best shares a word or two by chance."""
    if findings.query.periods or findings.query.speakers:
        return True
    by_meaning = any(candidate.likeness for candidate in findings.candidates)
    for candidate in findings.candidates:
        doubted = by_meaning and (candidate.likeness or candidate.record.by_assistant)
        enough = findings.whole_weight * (ENOUGH_SHARE if doubted else ENOUGH_SHARE_ALONE)
        if candidate.closeness >= CONVINCING or len(candidate.terms) >= ENOUGH_TERMS or candidate.weight >= enough:
            return True
    return False


def leading_lessons(findings: Findings) -> list[Record]:
    """A lesson is an outcome that the person approved, so one that is more than a guess needs no high rank."""
    return [
        candidate.record
        for candidate in findings.candidates
        if candidate.record.is_lesson
        and not candidate.record.earlier
        and (candidate.closeness >= CONVINCING or _share(findings, [candidate]) >= ENOUGH_SHARE_ALONE)
    ]


def _is_filler(record: Record, asked: Set[int | None]) -> bool:
    """Such as "ok go". After a question, one word may be an answer."""
    if record.is_memory or record.by_assistant or len(record.text) > _LONGEST_FILLER:
        return False
    return len(gist(record.text) - EMPTY_STEMS) < (1 if record.message_id in asked else 2)


def _match(findings: Findings) -> None:
    candidates, total = findings.candidates, sum(findings.weights) or 1
    shares = [c.weight / total for c in candidates]
    best_share = max([0.6, *(share * c.voice for c, share in zip(candidates, shares, strict=True))])
    meanings = [c.likeness.closeness - UNRELATED if c.likeness else None for c in candidates]
    best_meaning = max([CLOSE - UNRELATED, *filter(None, meanings)])
    for candidate, share, meaning in zip(candidates, shares, meanings, strict=True):
        if meaning is None:
            candidate.match = ONLY_KEYWORDS * share / best_share
        else:
            candidate.match = max(meaning, 0) / best_meaning + KEYWORDS * share / best_share
        candidate.match *= candidate.voice


def voice_of(record: Record, query: Query) -> float:
    """In a project the assistant tells what the work found. Elsewhere it advises, and the person tells."""
    if record.is_memory or record.row["document_id"]:
        return 1
    if record.by_assistant:
        tells = not (is_commentary(record.text) or only_announces(record.text))
        leads = tells if record.row["project_id"] else query.asks_assistant
        return 1 if leads or record.action else SECOND_VOICE
    if not record.row["project_id"] or query.asks_person:
        return 1
    return PROMPT_VOICE


def _share(findings: Findings, said: Iterable[Candidate]) -> float:
    """Of the question's words, by weight. Long advice holds some of any question's words by chance."""
    terms = {term for c in said if c.voice == 1 or not c.record.by_assistant for term in c.terms}
    return findings.weight(terms) / (sum(findings.weights) or 1)


def _nearby(findings: Findings) -> tuple[dict[int | None, float], dict[int | None, float]]:
    """By message: the best match within two turns, and the share of the question's words in the turns round that."""
    said: dict[int | None, list[Candidate]] = defaultdict(list)
    for candidate in findings.candidates:
        if candidate.record.message_id:
            said[candidate.record.message_id].append(candidate)
    matches: dict[int | None, float] = defaultdict(float)
    shares: dict[int | None, float] = defaultdict(float)
    for middle, window in findings.windows.items():
        match = max(candidate.match for candidate in said[middle])
        share = _share(findings, (candidate for turn in window for candidate in said[turn]))
        for turn in filter(None, window):
            matches[turn], shares[turn] = max(matches[turn], match * (turn != middle)), max(shares[turn], share)
    return matches, shares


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


def _timeliness(record: Record, periods: Mapping[Period, tuple[Moment, Moment]]) -> float:
    if record.is_memory and (last := record.row["ends_on"]):
        first = record.row["starts_on"] or last
        if any(first <= period.last.isoformat() and period.first.isoformat() <= last for period in periods):
            return 1
    if (at := record.said_at) is None:
        return 0
    times = product(periods.values(), TIMELY)
    return max((lift for (start, end), (early, late, lift) in times if start - early <= at < end + late), default=0)
