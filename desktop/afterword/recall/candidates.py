"""Finding the candidates for a question: by keyword, meaning and date, then around and like the best of those."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from afterword.domain.messages import ActionKind
from afterword.recall import actions, keywords, ranking
from afterword.recall.claims import claims_behind
from afterword.recall.exchanges import Exchanges, exchanges_of
from afterword.recall.keywords import Matches, Shelf, Stock
from afterword.recall.outcomes import answers, is_verdict, tells_outcome
from afterword.recall.paragraphs import paragraphs
from afterword.recall.probes import Likeness, Meaning, Probe, no_meaning, sentences_per_piece
from afterword.recall.query import FRAMING, Query, parse
from afterword.recall.ranking import Candidate, Findings
from afterword.recall.records import Record, Records
from afterword.recall.reversals import reversals_of
from afterword.recall.word_frequency import topicality
from afterword.recall.work import Work
from afterword.text.sentences import sentence_spans
from afterword.text.terms import spaced_names

# For a budget of 1,000 tokens, which holds about twenty passages. A larger one takes more of each.
_BY_KEYWORD = {Shelf.MEMORY: 10, Shelf.PASSAGE: 30, Shelf.ASSISTANT: 30}
_MEMORIES_BY_MEANING = 12
_PASSAGES_BY_MEANING = 50
_BY_DATE = 50
_BY_KINSHIP = 10
_SEEDS = 15
_SEEDS_IN_WORK = 3
_WEIGHED = 50  # passages, whose exchanges are scored
_EXCHANGES = 10
# Work is read by its best exchanges, so fewer of its passages are needed alone.
_PROMPTS_ALONE = 5  # by meaning, and as many by keyword
_REPLIES_ALONE = 20
_MOST_SHOWN = {ActionKind.EDIT: 5, ActionKind.COMMAND: 2}
_LEADERS = 3
_FRAMING_WORD = 0.3
_MOST_TOLD = 60
_MOST_CHECKED = 25  # for a later reversal; a reply seldom has room for more
_MOST_GUESSES = 3
_MOST_TIMES_AS_MANY = 30


async def gather(
    records: Records, text: str, budget: int, meaning: Meaning, *, but_conversation: str = "", breadth: float = 1
) -> Findings:
    """The candidates come ranked, the best first. `breadth` is the share of their usual number that is read."""
    query = parse(text, records.today, await records.speakers())
    stock = await keywords.take_stock(records.db, records.reach)
    left_out = await records.passages_of(but_conversation) if but_conversation else frozenset()
    scale = breadth * min(max(1, budget / 1000), _MOST_TIMES_AS_MANY)
    search = _Search(records, query, stock, scale, left_out)
    if (query.terms or query.periods) and any(stock.sizes.values()):
        await search.first_round(meaning)
        await search.second_round(meaning if search.likeness else no_meaning)
    findings = search.findings()
    findings.candidates = ranking.rank(findings)
    most = _MOST_TOLD if ranking.has_an_answer(findings) else _MOST_GUESSES
    findings.candidates = findings.candidates[: search.scaled(most)]
    found = [candidate.record for candidate in findings.candidates]
    findings.verdicts, findings.reversals = await asyncio.gather(
        _verdicts_on(records, found), reversals_of(records, found[: search.scaled(_MOST_CHECKED)])
    )
    await records.add_quotes(found)
    findings.claims = await claims_behind(records, [*found, *findings.verdicts.values()])
    return findings


async def _verdicts_on(records: Records, found: Sequence[Record]) -> dict[int, Record]:
    """The prompts that refused or chose from these replies, by their exchange."""
    following = await records.prompts_after({r.exchange for r in found if r.by_assistant and r.exchange})
    verdicts = {exchange: prompt for exchange, prompt in following.items() if is_verdict(prompt.text)}
    for said in (record for record in found if record.by_assistant and record.row["project_id"]):
        if said.exchange in following and answers(following[said.exchange].text, said.text):
            verdicts[said.exchange] = following[said.exchange]
    return verdicts


class _Search:
    def __init__(self, records: Records, query: Query, stock: Stock, scale: float, left_out: Set[int]) -> None:
        self._left_out = left_out
        self._db = records.db
        self._records = records
        self._query = query
        self._stock = stock
        self._scale = scale
        self._matches: dict[Shelf, Matches] = {}
        self._worth: list[float] = []  # of each term, also where nothing holds it
        self._candidates: dict[tuple[int, int], Candidate] = {}
        self._loaded: dict[int, Record] = {}
        self._held: dict[int, list[int]] = {}  # the terms that are shown of each item that was asked for
        self._findings = Findings(query)
        # Where agents wrote most of the history, the person's prompts need fewer of the places.
        self._own_share = 0.5 if stock.sizes[Shelf.ASSISTANT] > 2 * stock.sizes[Shelf.PASSAGE] else 1
        passages = self.scaled(_PASSAGES_BY_MEANING * self._own_share) if stock.sizes[Shelf.PASSAGE] else 0
        self._probe = Probe(query.topic, stock.places, self.scaled(_MEMORIES_BY_MEANING), passages)
        self.likeness: dict[int, Likeness] = {}

    def findings(self) -> Findings:
        for candidate in self._candidates.values():
            if not candidate.record.by_assistant:
                candidate.likeness = _of_shown(self.likeness.get(candidate.record.item), candidate.record)
        self._findings.candidates = list(self._candidates.values())
        return self._findings

    async def first_round(self, meaning: Meaning) -> None:
        self.likeness, (talk, exchanges, acted) = await asyncio.gather(meaning(self._probe), self._without_meaning())
        memories = self._nearest((item for item in self.likeness if item < 0), self._probe.memories)
        near = self._nearest((item for item in self.likeness.keys() - self._left_out if item > 0), self._probe.passages)
        shelves = (self._matches[Shelf.PASSAGE], self._matches[Shelf.ASSISTANT], acted)
        work = Work(exchanges | await exchanges_of(self._db, near), shelves, self._findings.weights)
        await work.choose(self._db, self.likeness, self.scaled(_EXCHANGES))
        talk = [item for item in (*near, *talk) if item not in work]
        await self._read(*memories, *near[: self.scaled(_PROMPTS_ALONE)], *work.telling(), *talk)
        await self._add_actions(filter(None, map(self._loaded.get, work.openings())))
        alike = {item: each for item, one in self._loaded.items() if (each := _of_shown(self.likeness.get(item), one))}
        self._findings.exchanges = work.matches(self._held, alike)
        self._findings.nearest = max((each.closeness for item, each in alike.items() if item > 0), default=None)

    async def second_round(self, meaning: Meaning) -> None:
        """Talk has no exchanges to lean on, so it needs more turns round each match, and its like elsewhere."""
        records = [record for record in self._loaded.values() if not record.is_memory]
        if has_talk := not records or not all(record.message_id and record.row["project_id"] for record in records):
            best = [candidate.record for candidate in ranking.rank(self.findings())]
        else:
            matching = (each for each in self._candidates.values() if each.terms or each.record.is_memory)
            best = [each.record for each in sorted(matching, key=lambda each: -each.weight)]
        said = dict.fromkeys(record.message_id for record in best if record.message_id)
        seeds = list(said)[: self.scaled(_SEEDS * self._own_share if has_talk else _SEEDS_IN_WORK)]
        self._findings.windows = await self._records.around(seeds)
        nearby = {message_id for window in self._findings.windows.values() for message_id in window if message_id}
        self._add(await self._records.with_attachments(nearby))
        replaced = [record for record in best if record.is_memory and record.row["replaced_by"]]
        successors = await self._records.successors(replaced)
        self._findings.successors = {item: successor.item for item, successor in successors.items()}
        self._add(successors.values())
        if not has_talk:
            return

        leaders = [record.item for record in best if record.item in self.likeness and not record.hidden][:_LEADERS]
        more = self.scaled(_BY_KINSHIP)
        probe = self._probe._replace(memories=0, passages=min(more, self._probe.passages))
        found = await meaning(probe._replace(known=list(self._loaded), leaders=leaders))
        self.likeness |= found
        await self._read(*heapq.nlargest(more, found.keys() - self._loaded.keys(), lambda item: found[item].to_leaders))

    async def _without_meaning(self) -> tuple[list[int], Exchanges, Matches]:
        """All that can be done while the model works on the question.

        Returns the passages that are worth reading unless they are work, the exchanges, and the matches of actions.
        """
        best = await self._by_keyword()
        said, written = best[Shelf.PASSAGE], best[Shelf.ASSISTANT]
        acted = (await actions.find(self._db, self._query.terms, self._records.reach)).without(self._left_out)
        self._count(term for term, rows in enumerate(acted.rows) if rows)
        most_acted = acted.best(self._findings.weights, self.scaled(2 * _EXCHANGES))
        exchanges = await exchanges_of(self._db, {*said, *written, *most_acted})
        await self._read(
            *(-row for row in best[Shelf.MEMORY]),
            *await self._records.said_during(self._query.periods, self.scaled(_BY_DATE)),
            *said[: self.scaled(_PROMPTS_ALONE)],
            *written[: self.scaled(_REPLIES_ALONE)],
        )
        return [*said, *written[: self.scaled(_BY_KEYWORD[Shelf.ASSISTANT])]], exchanges, acted

    async def _read(self, *items: int) -> None:
        new: dict[int, list[int]] = {item: [] for item in items if item not in self._held}
        self._held |= new
        self._add(await self._records.get(new))

    async def _by_keyword(self) -> dict[Shelf, list[int]]:
        terms = self._query.terms
        self._matches = {shelf: await keywords.find(self._db, shelf, terms, self._stock) for shelf in Shelf}
        for shelf in (Shelf.PASSAGE, Shelf.ASSISTANT) if self._left_out else ():
            self._matches[shelf] = self._matches[shelf].without(self._left_out)
        holders = [sum(map(len, rows)) for rows in zip(*(each.rows for each in self._matches.values()), strict=True)]
        size = sum(self._stock.sizes.values())
        self._worth = [
            keywords.rarity(max(count, 1), size) * (_FRAMING_WORD if term in FRAMING else topicality(term))
            for term, count in zip(terms, holders, strict=True)
        ]
        weights = [weight if count else 0 for weight, count in zip(self._worth, holders, strict=True)]
        self._findings.weights, self._findings.whole_weight = weights, sum(self._worth)
        counts = {**_BY_KEYWORD, Shelf.PASSAGE: _BY_KEYWORD[Shelf.PASSAGE] * self._own_share, Shelf.ASSISTANT: _WEIGHED}
        return {shelf: matches.best(weights, self.scaled(counts[shelf])) for shelf, matches in self._matches.items()}

    async def _add_actions(self, prompts: Iterable[Record]) -> None:
        """Edits are worth telling anyway, and commands if they hold a term. Their terms count for their prompt."""
        for item, shown in (await actions.shown_actions(self._records, prompts)).items():
            for kind, all_texts in shown.items():
                held = {text: self._query.terms_in(text) for text in all_texts}
                texts = [text for text in reversed(all_texts) if held[text] or kind is ActionKind.EDIT]
                texts.sort(key=lambda text: -self._findings.weight(held[text]))
                if texts:
                    record = actions.action_record(self._loaded[item], kind, texts, _MOST_SHOWN[kind])
                    terms = sorted({term for text in texts[: _MOST_SHOWN[kind]] for term in held[text]})
                    self._add_candidate(record, terms)
                    self._held[item] = self._held[item] + terms

    def _nearest(self, items: Iterable[int], count: int) -> list[int]:
        return sorted(items, key=lambda item: self.likeness[item].closeness, reverse=True)[:count]

    def _add(self, records: Iterable[Record]) -> None:
        new: dict[Shelf, list[Record]] = defaultdict(list)
        for record in records:
            if record.item not in self._loaded and record.item not in self._left_out:
                new[_shelf(record)].append(record)
        for shelf, shelved in new.items():
            terms = self._matches[shelf].terms_in(abs(record.item) for record in shelved)
            for record in shelved:
                held = terms[abs(record.item)]
                if record.hidden:  # the index holds whole passages, and a hit would tell that a hidden word is there
                    held = self._query.terms_in(record.text, held)
                self._loaded[record.item], self._held[record.item] = record, held
                parts = paragraphs(record.text) if record.by_assistant and record.row["project_id"] else ()
                if not parts:
                    self._add_candidate(record, held)
                for position, text in parts:
                    part = record if text == record.text else replace(record, text=text, position=position)
                    own = held if part is record else self._query.terms_in(text, held)
                    self._add_candidate(part, sorted({*own, *self._terms_in_names(text)}))

    def _add_candidate(self, record: Record, terms: list[int]) -> None:
        voice, is_outcome = ranking.voice_of(record, self._query), record.by_assistant and tells_outcome(record.text)
        self._candidates[record.key] = Candidate(record, terms, self._findings.weight(terms), voice, is_outcome)

    def _terms_in_names(self, text: str) -> list[int]:
        """The index holds `sessionCount` as one word, and people ask about "the session count"."""
        terms = self._query.terms_in(names) if (names := spaced_names(text)) else []
        self._count(terms)
        return terms

    def _count(self, terms: Iterable[int]) -> None:
        """A term that the indexes lack weighs nothing, until it turns up in a path or a name."""
        for term in terms:
            self._findings.weights[term] = self._worth[term]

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
