"""Which exchanges match best. A question's words are often spread over a prompt, the steps and the outcome."""

import heapq
from collections.abc import Iterator, Mapping, Sequence

from afterword.recall.exchanges import Exchanges, exchanges_at
from afterword.recall.keywords import Matches
from afterword.recall.probes import Likeness
from afterword.recall.ranking import ALIKE, CLOSE, NEIGHBOUR, RELATED, UNRELATED
from afterword.store.database import Queries

_K1, _B = 1.2, 0.75  # BM25's usual values
_MATCHING = 5  # passages of each leading exchange
_LAST = 3  # and from its end, since work tells its outcome there
_FOLLOWED = 3  # of the best exchanges, the next one is read too


class Work:
    """The indexes choose what to read. The final scores count only what proved to be shown of that."""

    def __init__(self, exchanges: Exchanges, shelves: Sequence[Matches], weights: Sequence[float]) -> None:
        self._exchanges: Exchanges = {}
        self._shelves = shelves
        self._weights = weights
        self._held: dict[int, list[int]] = {}
        self._note(exchanges)
        self._usual = len(self._held) / max(1, len(exchanges))
        self._leading: list[int] = []

    def __contains__(self, passage: int) -> bool:
        return passage in self._held

    async def choose(self, db: Queries, likeness: Mapping[int, Likeness], count: int) -> None:
        """The best lead, and those that follow them: "Yes, do that" shares no word with the matter that it settles."""
        matches = self._matches(self._exchanges, likeness)
        best = heapq.nlargest(count, matches, key=matches.__getitem__)
        after = (self._exchanges[prompt].next_prompt for prompt in best[:_FOLLOWED])
        following = [prompt for prompt in after if prompt and prompt not in best]
        if unread := [prompt for prompt in following if prompt not in self._exchanges]:
            self._note(await exchanges_at(db, unread))
        self._leading = [prompt for prompt in (*best, *following) if prompt in self._exchanges]

    def _note(self, exchanges: Exchanges) -> None:
        held: dict[int, list[int]] = {passage: [] for each in exchanges.values() for passage in each.passages}
        for matches in self._shelves:
            matches.note_terms(held)
        self._exchanges |= exchanges
        self._held |= held

    def openings(self) -> list[int]:
        return [self._exchanges[prompt].passages[0] for prompt in self._leading]

    def telling(self) -> Iterator[int]:
        """The passages worth reading of the leading exchanges."""
        for passages in (self._exchanges[prompt].passages for prompt in self._leading):
            matching = [passage for passage in reversed(passages) if self._held[passage]]
            matching.sort(key=lambda passage: -sum(map(self._weights.__getitem__, self._held[passage])))
            yield from (passages[0], *matching[:_MATCHING], *passages[-_LAST:])

    def matches(self, shown: Mapping[int, list[int]], likeness: Mapping[int, Likeness]) -> dict[int, float]:
        """`shown` has the terms of each passage that was asked for."""
        self._held.update((passage, terms) for passage, terms in shown.items() if passage in self._held)
        read = {prompt: each for prompt, each in self._exchanges.items() if not shown.keys().isdisjoint(each.passages)}
        own = self._matches(read, likeness)
        before = {read[prompt].next_prompt: match for prompt, match in own.items()}
        return {
            prompt: own.get(prompt, 0) + NEIGHBOUR * before.get(prompt, 0)
            for prompt in read
            if prompt in own or prompt in before
        }

    def _matches(self, exchanges: Exchanges, likeness: Mapping[int, Likeness]) -> dict[int, float]:
        """From the keywords of all of each exchange, and the meaning of its prompt."""
        scores = {prompt: self._score(each.passages) for prompt, each in exchanges.items()}
        best, found = max(scores.values(), default=0) or 1, {}
        for prompt, score in scores.items():
            closeness = alike.closeness if (alike := likeness.get(exchanges[prompt].passages[0])) else 0
            if score or closeness >= RELATED:
                found[prompt] = score / best + ALIKE * max(0, closeness - UNRELATED) / (CLOSE - UNRELATED)
        return found

    def _score(self, passages: list[int]) -> float:
        """BM25, counting in passages."""
        counts: dict[int, int] = {}
        for passage in passages:
            for term in self._held[passage]:
                counts[term] = counts.get(term, 0) + 1
        damping = _K1 * (1 - _B + _B * len(passages) / self._usual)
        return sum([self._weights[term] * count / (count + damping) for term, count in counts.items()])
