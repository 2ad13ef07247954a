"""From ranked candidates to a reply: which sentences of which passages are worth their bytes."""

import math
from collections import defaultdict
from collections.abc import Sequence, Set

from afterword.privacy.visibility import Span
from afterword.recall.outcomes import tells_outcome
from afterword.recall.paragraphs import LIST_LENGTH, lists_in, paragraphs
from afterword.recall.probes import sentences_per_piece
from afterword.recall.ranking import EMPTY_STEMS, Candidate, Findings, leading_lessons
from afterword.recall.records import Record
from afterword.recall.replies import GAP, Item, Packer, Reply
from afterword.text.matching import repeats
from afterword.text.scripts import folded
from afterword.text.sentences import sentence_spans, sentences
from afterword.text.stems import gist
from afterword.text.words import words

EXCERPT_BYTES = 250
BEST_EXCERPT_BYTES = 600
WORK_BREVITY = 0.7  # an agent writes at length, and more hits beat longer ones
KEYWORD_WORTH = 0.3
OUTCOME_WORTH = 0.08
LEADING_RANKS = 3
LEADING_MEMORIES = 2

_STOPS_WITHOUT_SPACE = ("\u3002", "\uff01", "\uff1f")
_SMALLEST_LINE = 30
_LONGEST_ECHO = 200  # characters
_ONE_HIT = 4  # passages to either side
_LABELS = 200  # bytes that are enough for a heading and a label
_MISSES = 6  # in a row, after which the reply counts as full
_PADDING = frozenset({"a", "an", "the", "please", "just", "again", "so", "ok", "okay", "hey", "hi", "thanks", "really"})


def compose(findings: Findings, budget: int, skip: Set[str], *, brevity: float = 1) -> Reply:
    """`brevity` is the share of its usual length that each excerpt gets."""
    return _Composer(findings, budget, skip, brevity).reply()


class _Composer:
    def __init__(self, findings: Findings, budget: int, skip: Set[str], brevity: float) -> None:
        self._findings = findings
        self._claims = findings.claims
        self._skip = skip
        self._packer = Packer(budget, skip)
        self._ranked = findings.candidates
        self._memories = {each.record.item: each.record for each in self._ranked if each.record.is_memory}
        self._sources = _sources(self._ranked)
        self._told: dict[int, frozenset[str]] = {}  # the memories that the reader has, and their gists
        self._quoted: set[int] = set()  # the memories whose words the reader has
        self._passed: set[tuple[int, int]] = set()
        self._opened: set[tuple[int | None, int]] = set()  # the passages whose first sentence the reader has
        self._handled: list[Record] = []
        self._said: set[tuple[object, ...]] = set()
        self._written: set[str] = set()  # sentences: an assistant writes each draft of a plan out again
        # With a large budget there is room for more of each passage.
        self._brevity = brevity
        self._generosity = math.sqrt(max(1, self._packer.room / 4000))

    def reply(self) -> Reply:
        """Lessons and the best memories lead. Others come in the words they were said in, then as memories."""
        for lesson in leading_lessons(self._findings)[:LEADING_MEMORIES]:
            self._tell_memory(lesson)
        best = [each.record for each in self._ranked[:LEADING_RANKS] if each.record.is_memory]
        for memory in best[:LEADING_MEMORIES]:
            self._tell_memory(memory)
        misses = 0
        for candidate in self._ranked:
            if self._packer.room < _SMALLEST_LINE or misses >= _MISSES:
                break
            misses = 0 if self._tell(candidate) else misses + 1
        for memory in self._memories.values():
            if self._packer.room >= _SMALLEST_LINE:
                self._tell_memory(memory)
        return self._packer.reply()

    def _tell(self, candidate: Candidate) -> bool:
        """False if there was no room."""
        record = candidate.record
        if not record.is_memory:
            return self._tell_passage(candidate)
        if source := self._sources.get(record.item):
            self._tell_passage(source)
        return record.item in self._quoted or self._tell_memory(record)

    def _tell_memory(self, memory: Record) -> bool:
        merged = memory.row["replaced_by"] and not memory.earlier  # its successor is told, and says the same
        if memory.item not in self._told and not merged:
            if not self._add(memory.as_item(memory.text)):
                return False
            self._told[memory.item] = gist(memory.text)
        return True

    def _tell_passage(self, candidate: Candidate) -> bool:
        record = candidate.record
        if record.key in self._passed or record.key in self._opened:
            return True
        self._passed.add(record.key)
        if record.by_assistant and record.row["project_id"] and not paragraphs(record.text):
            return True  # it is all commentary
        said = _substance(record)
        if said in self._said:
            return True
        spans = sentence_spans(record.text)
        parts = [record.text[start:end] for start, end in spans]
        chosen = self._choose(candidate, parts, spans)
        excerpt = [parts[index] for index in chosen]
        if self._only_repeats(record, excerpt) or (record.by_assistant and self._written.issuperset(excerpt)):
            return True
        if record.by_assistant:
            chosen = [
                index for index in chosen if parts[index] not in self._written or len(parts[index]) < _SMALLEST_LINE
            ]
        verdict = self._verdict(record)
        if reversal := self._findings.reversals.get(record.key):
            verdict += [] if any(reversal.text in each.text for each in verdict) else self._untold(reversal)
        while chosen:
            earlier = self._claims.is_earlier(record, (parts[index] for index in chosen))
            text = _joined(parts, chosen)
            if self._is_beside_a_handle(record):
                item = record.as_item(text, earlier=earlier)
            else:
                item = record.as_hit(text, earlier=earlier, undone=bool(reversal))
            if self._add(item, *verdict):
                self._handled += [record] * bool(item.handle)
                self._written.update(part for item in verdict for part in sentences(item.text))
                self._opened.update((item.passage_id, item.position) for item in verdict)
                if 0 in chosen:
                    self._opened.add(record.key)
                self._said.add(said)
                self._written.update(parts[index] for index in chosen)
                self._quoted |= {claim.item for index in chosen for claim in self._claims.behind(record, parts[index])}
                return True
            chosen.pop()
        return False

    def _is_beside_a_handle(self, record: Record) -> bool:
        """Turns of talk are short, so a few in a row count as one hit."""
        return bool(record.message_id and not record.row["project_id"] and not record.row["document_id"]) and any(
            other.conversation_id == record.conversation_id and abs(other.item - record.item) <= _ONE_HIT
            for other in self._handled
        )

    def _untold(self, sentence: Record) -> list[Item]:
        return [] if sentence.text in self._written else [sentence.as_hit(sentence.text)]

    def _verdict(self, record: Record) -> list[Item]:
        """How the person refused, undid or chose from what an assistant wrote, unless that is told already."""
        verdict = self._findings.verdicts.get(record.exchange or 0) if record.by_assistant else None
        if not verdict or verdict.key in self._opened:
            return []
        parts = sentences(verdict.text)
        chosen = _within(parts, range(len(parts)), EXCERPT_BYTES)
        earlier = self._claims.is_earlier(verdict, (parts[index] for index in chosen))
        return [verdict.as_hit(_joined(parts, chosen), earlier=earlier)]

    def _add(self, *items: Item) -> bool:
        """All or none. Whether the reader has them now, from this reply or an earlier one."""
        new = [item for item in items if item.key not in self._skip]
        if len(new) > 1 and sum(map(self._packer.cost, new)) > self._packer.room:
            return False
        return all(map(self._packer.add, new))

    def _only_repeats(self, passage: Record, excerpt: Sequence[str]) -> bool:
        """Whether it says no more than memories do, which are then told in its place."""
        own = {claim.item: claim.stems for part in excerpt for claim in self._claims.behind(passage, part)}
        own = {item: stems for item, stems in own.items() if item in self._memories}
        if not own and not (passage.by_assistant and self._told and sum(map(len, excerpt)) <= _LONGEST_ECHO):
            return False
        stems = gist(" ".join(excerpt))
        echoed = [told for told in self._told.values() if repeats(stems, told)]
        if not (own or echoed) or stems.difference(EMPTY_STEMS, *own.values(), *echoed):
            return False
        return all(self._tell_memory(self._memories[item]) for item in own)

    def _choose(self, candidate: Candidate, parts: Sequence[str], spans: Sequence[Span]) -> list[int]:
        """The sentences to tell. If they may not all fit, the best come first."""
        allowance = self._allowance(candidate)
        if (
            candidate.record.action
            or len(parts) == 1
            or len(candidate.record.text.encode()) < min(allowance, self._packer.room - _LABELS)
        ):
            return list(range(len(parts)))
        worth = self._worth(candidate, parts)
        order = sorted(range(len(parts)), key=lambda index: -worth[index])
        listed = _list_round(candidate.record.text, spans, order[0])
        size = sum(len(parts[index].encode()) + 1 for index in listed)
        if size <= LIST_LENGTH * self._brevity * self._generosity:
            order, allowance = list(dict.fromkeys([order[0], *listed, *order])), max(allowance, size)
        return _within(parts, order, allowance)

    def _worth(self, candidate: Candidate, parts: Sequence[str]) -> list[float]:
        worth = [0.0] * len(parts)
        if likeness := candidate.likeness:
            size, last = sentences_per_piece(len(parts)), len(likeness.pieces) - 1
            worth = [likeness.pieces[min(index // size, last)] for index in range(len(parts))]
        weights, plain = self._findings.weights, [folded(part) for part in parts]
        for term in candidate.terms:
            pattern = self._findings.query.patterns[term]
            for index, part in enumerate(plain):
                worth[index] += KEYWORD_WORTH * weights[term] / sum(weights) if pattern.search(part) else 0
        if candidate.tells_outcome:
            worth = [own + OUTCOME_WORTH * tells_outcome(part) for own, part in zip(worth, parts, strict=True)]
        # What follows a good sentence tends to complete it, as a list does its heading.
        best = max(range(len(parts)), key=worth.__getitem__)
        return [
            own + 0.01 / (index - best if index > best else 2 * (best - index) + 1) for index, own in enumerate(worth)
        ]

    def _allowance(self, candidate: Candidate) -> float:
        standing = (candidate.score / self._ranked[0].score) ** 4
        is_asked_for = candidate.record.by_assistant and self._findings.query.asks_assistant
        return (
            (2 if is_asked_for else 1)
            * min(self._brevity, WORK_BREVITY if candidate.record.exchange in self._findings.exchanges else 1)
            * self._generosity
            * (EXCERPT_BYTES + standing * (BEST_EXCERPT_BYTES - EXCERPT_BYTES))
        )


def _substance(passage: Record) -> tuple[object, ...]:
    """Equal for near copies. Texts that differ in a number, a name or a "not" are no copies, however alike."""
    if passage.by_assistant and len(passage.text) > BEST_EXCERPT_BYTES:
        return (passage.text,)  # its excerpt is compared instead
    return passage.speaker, passage.by_assistant, *(word for word in words(passage.text) if word not in _PADDING)


def _sources(ranked: Sequence[Candidate]) -> dict[int, Candidate]:
    """For each memory that is not pinned, the passage that holds its latest quote, if that is a candidate too."""
    passages: dict[int | None, list[Candidate]] = defaultdict(list)
    for candidate in ranked:
        if not candidate.record.is_memory and candidate.record.message_id:
            passages[candidate.record.message_id].append(candidate)
    return {
        memory.item: passage
        for memory in (candidate.record for candidate in ranked)
        if memory.is_memory and not memory.row["pinned"]
        for passage in passages[memory.message_id]
        if memory.row["quote"] in passage.record.text
    }


def _list_round(text: str, spans: Sequence[Span], sentence: int) -> list[int]:
    """The sentences of the list that this one introduces or is part of, with the line that introduces it."""
    for start, end in lists_in(text):
        if start <= spans[sentence][0] < end:
            return [index for index, span in enumerate(spans) if start <= span[0] < end]
    return []


def _within(parts: Sequence[str], order: Sequence[int], allowance: float) -> list[int]:
    """The best sentence, and the next best for as long as they fit."""
    chosen: list[int] = []
    for index in order:
        allowance -= len(parts[index].encode()) + 1
        if chosen and allowance < 0:
            break
        chosen.append(index)
    return chosen


def _joined(parts: Sequence[str], chosen: Sequence[int]) -> str:
    text, previous = "", None
    for index in sorted(chosen):
        if previous is not None:
            text += GAP if index > previous + 1 else "" if text.endswith(_STOPS_WITHOUT_SPACE) else " "
        text += parts[index]
        previous = index
    return text
