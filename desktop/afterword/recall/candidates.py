"""Finding the candidates for a question: by keyword, meaning and date, then around and like the best of those."""

import asyncio
import heapq
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Set
from dataclasses import replace
from datetime import date
from typing import Any

from afterword.domain.scope import Reach
from afterword.recall import child_calls, keywords, ranking
from afterword.recall.claims import claims_behind
from afterword.recall.indexing import sentences_per_piece
from afterword.recall.keywords import Matches, Shelf, Stock
from afterword.recall.outcomes import is_verdict, tells_outcome
from afterword.recall.probes import Likeness, Probe
from afterword.recall.query import FRAMING, Query, parse, term_pattern
from afterword.recall.ranking import Candidate, Findings
from afterword.recall.records import Record, Records
from afterword.store.database import Queries
from afterword.text.scripts import folded
from afterword.text.sentences import sentence_spans

# Runs `child_calls.nearest` or `second_round` with these arguments. It gives nothing when there is no model.
Meaning = Callable[..., Awaitable[dict[int, Likeness]]]

# For a budget of 1,000 tokens, which holds about twenty passages. A larger one takes more of each.
_BY_KEYWORD = {Shelf.MEMORY: 10, Shelf.PASSAGE: 30, Shelf.ASSISTANT: 30}
_MEMORIES_BY_MEANING = 12
_PASSAGES_BY_MEANING = 50
_BY_DATE = 50
_BY_KINSHIP = 10
_SEEDS = 15
_EXCHANGES = 4
_ANSWERS = 8  # of each
_LEADERS = 3
_FRAMING_WORD = 0.3
_MOST_TOLD = 60
_MOST_GUESSES = 3
_MOST_TIMES_AS_MANY = 30


async def no_meaning(*_: Any) -> dict[int, Likeness]:
    return {}


async def gather(
    db: Queries, text: str, reach: Reach, budget: int, today: date, meaning: Meaning, *, but_conversation: str = ""
) -> Findings:
    """The candidates come ranked, the best first."""
    records = Records(db, reach, today)
    query = parse(text, today, await records.speakers())
    stock = await keywords.take_stock(db, reach)
    left_out = await records.passages_of(but_conversation) if but_conversation else frozenset()
    search = _Search(db, records, query, stock, min(max(1, budget / 1000), _MOST_TIMES_AS_MANY), left_out)
    if (query.terms or query.periods) and any(stock.sizes.values()):
        await search.first_round(meaning)
        await search.second_round(meaning if search.likeness else no_meaning)
    findings = search.findings()
    findings.candidates = ranking.rank(findings)
    most = _MOST_TOLD if ranking.has_an_answer(findings) else _MOST_GUESSES
    findings.candidates = findings.candidates[: search.scaled(most)]
    found = [candidate.record for candidate in findings.candidates]
    following = await records.prompts_after({r.exchange for r in found if r.by_assistant and r.exchange})
    findings.verdicts = {exchange: prompt for exchange, prompt in following.items() if is_verdict(prompt.text)}
    await records.add_quotes(found)
    findings.claims = await claims_behind(db, [*found, *findings.verdicts.values()], today)
    return findings


class _Search:
    def __init__(
        self, db: Queries, records: Records, query: Query, stock: Stock, scale: float, left_out: Set[int]
    ) -> None:
        self._left_out = left_out
        self._db = db
        self._records = records
        self._query = query
        self._stock = stock
        self._scale = scale
        self._matches: dict[Shelf, Matches] = {}
        self._candidates: dict[int, Candidate] = {}
        self._findings = Findings(query)
        # Where agents wrote most of the history, the person's prompts need fewer of the places.
        self._own_share = 0.5 if stock.sizes[Shelf.ASSISTANT] > 2 * stock.sizes[Shelf.PASSAGE] else 1
        self._probe = Probe(
            db.path,
            query.topic,
            stock.places,
            self.scaled(_MEMORIES_BY_MEANING),
            self.scaled(_PASSAGES_BY_MEANING * self._own_share) if stock.sizes[Shelf.PASSAGE] else 0,
        )
        self.likeness: dict[int, Likeness] = {}

    def findings(self) -> Findings:
        for item, candidate in self._candidates.items():
            candidate.likeness = _of_shown(self.likeness.get(item), candidate.record)
        self._findings.candidates = list(self._candidates.values())
        return self._findings

    async def first_round(self, meaning: Meaning) -> None:
        self.likeness, items = await asyncio.gather(meaning(child_calls.nearest, self._probe), self._by_keyword())
        items += self._nearest((item for item in self.likeness if item < 0), self._probe.memories)
        items += self._nearest(
            (item for item in self.likeness.keys() - self._left_out if item > 0), self._probe.passages
        )
        items += await self._records.said_during(self._query.periods, self.scaled(_BY_DATE))
        self._add(await self._records.get(items))

    async def second_round(self, meaning: Meaning) -> None:
        best = [candidate.record for candidate in ranking.rank(self.findings())]
        seeds = [record.message_id for record in best if record.message_id][: self.scaled(_SEEDS * self._own_share)]
        self._findings.windows = await self._records.around(seeds)
        nearby = {message_id for window in self._findings.windows.values() for message_id in window if message_id}
        exchanges = list(dict.fromkeys(filter(None, (record.exchange for record in best))))[: self.scaled(_EXCHANGES)]
        nearby.update(exchanges, await self._records.answers_to(exchanges, _ANSWERS))
        self._add(await self._records.of_messages(nearby))
        replaced = [record for record in best if record.is_memory and record.row["replaced_by"]]
        successors = await self._records.successors(replaced) if replaced else {}
        self._findings.successors = {item: successor.item for item, successor in successors.items()}
        self._add(successors.values())

        leaders = [record.item for record in best if record.item in self.likeness and not record.hidden][:_LEADERS]
        more = self.scaled(_BY_KINSHIP)
        probe = replace(self._probe, memories=0, passages=min(more, self._probe.passages))
        found = await meaning(child_calls.second_round, probe, list(self._candidates), leaders)
        self.likeness |= found
        new = found.keys() - self._candidates.keys()
        self._add(await self._records.get(heapq.nlargest(more, new, key=lambda item: found[item].to_leaders)))

    async def _by_keyword(self) -> list[int]:
        terms = self._query.terms
        self._matches = {shelf: await keywords.find(self._db, shelf, terms, self._stock) for shelf in Shelf}
        for shelf in (Shelf.PASSAGE, Shelf.ASSISTANT) if self._left_out else ():
            self._matches[shelf] = self._matches[shelf].without(self._left_out)
        holders = [sum(len(matches.rows[term]) for matches in self._matches.values()) for term in range(len(terms))]
        size = sum(self._stock.sizes.values())
        worth = [
            keywords.rarity(max(count, 1), size) * (_FRAMING_WORD if term in FRAMING else 1)
            for term, count in zip(terms, holders, strict=True)
        ]
        weights = [weight if count else 0 for weight, count in zip(worth, holders, strict=True)]
        self._findings.weights, self._findings.whole_weight = weights, sum(worth)
        self._findings.rarest_weight = keywords.rarity(1, size)
        counts = {**_BY_KEYWORD, Shelf.PASSAGE: _BY_KEYWORD[Shelf.PASSAGE] * self._own_share}
        return [
            -row if shelf is Shelf.MEMORY else row
            for shelf, matches in self._matches.items()
            for row in matches.best(weights, self.scaled(counts[shelf]))
        ]

    def _nearest(self, items: Iterable[int], count: int) -> list[int]:
        return sorted(items, key=lambda item: self.likeness[item].closeness, reverse=True)[:count]

    def _add(self, records: Iterable[Record]) -> None:
        new: dict[Shelf, list[Record]] = defaultdict(list)
        for record in records:
            if record.item not in self._candidates and record.item not in self._left_out:
                new[_shelf(record)].append(record)
        for shelf, shelved in new.items():
            terms = self._matches[shelf].terms_in(abs(record.item) for record in shelved)
            for record in shelved:
                held = self._shown_terms(record, terms[abs(record.item)])
                self._candidates[record.item] = Candidate(
                    record,
                    held,
                    sum(map(self._findings.weights.__getitem__, held)),
                    ranking.voice_of(record, self._query),
                    record.by_assistant and tells_outcome(record.text),
                )

    def _shown_terms(self, record: Record, terms: list[int]) -> list[int]:
        """The index holds whole passages. A hit on a hidden sentence would tell that the word is there."""
        if not record.hidden:
            return terms
        text = folded(record.text)
        return [term for term in terms if re.search(term_pattern(self._query.terms[term]), text)]

    def scaled(self, count: float) -> int:
        return round(count * self._scale)


def _of_shown(likeness: Likeness | None, record: Record) -> Likeness | None:
    """Only the pieces with no hidden sentence count."""
    if not (likeness and record.hidden):
        return likeness
    spans = sentence_spans(record.row["text"])
    size = sentences_per_piece(len(spans))
    hidden = {index // size for index, span in enumerate(spans) if span in record.hidden}
    pieces = [alike for index, alike in enumerate(likeness.pieces) if index not in hidden]
    return Likeness(max(pieces), pieces, 0) if pieces else None


def _shelf(record: Record) -> Shelf:
    return Shelf.MEMORY if record.is_memory else Shelf.ASSISTANT if record.by_assistant else Shelf.PASSAGE
