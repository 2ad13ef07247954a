"""Answering a question from memories and the archive, within a budget."""

from collections.abc import Set
from dataclasses import dataclass

from afterword.domain.memories import Memory
from afterword.domain.progress import Progress, no_progress
from afterword.domain.scope import EVERYTHING, Reach, Scope
from afterword.domain.time import local_day, now
from afterword.memory.embedding import Embedder
from afterword.memory.memories import Memories
from afterword.memory.search import keywords
from afterword.memory.search.claims import claims_behind
from afterword.memory.search.keywords import Shelf
from afterword.memory.search.query import checked, parse
from afterword.memory.search.records import Record, Records
from afterword.memory.search.remote import Handlers
from afterword.memory.search.replies import Reply, pack
from afterword.storage.database import Database
from afterword.system.paths import Home
from afterword.system.settings import Settings

__all__ = ["Recall", "Reply", "SearchState"]


@dataclass(frozen=True, slots=True)
class SearchState:
    mode: str
    summary: str


class Recall:
    def __init__(self, home: Home, database: Database, settings: Settings, embedder: Embedder | None) -> None:
        self._database = database
        self._embedder = embedder

    async def answer(self, query: str, reach: Reach, budget: int, *, skip: Set[str] = frozenset()) -> Reply:
        found = await self._find(query, reach, list(Shelf))
        claims = await claims_behind(self._database, found, reach, local_day(now()))
        return pack((r.as_item(r.text) for r in found if r.is_memory or not claims.hide(r)), budget, skip)

    async def relevant(self, prompt: str, reach: Reach, budget: int, *, skip: Set[str] = frozenset()) -> Reply:
        found = await self._find(prompt[:10_000], reach, [Shelf.MEMORY])
        return pack((r.as_item(r.text) for r in found if not r.earlier), budget, skip)

    async def find_memories(
        self, query: str, *, scope: Scope | None = None, history: bool = False, limit: int = 100
    ) -> list[Memory]:
        found = await self._find(query, EVERYTHING, [Shelf.MEMORY], prefix=True)
        ids = [r.row["id"] for r in found if scope in (None, r.scope) and (history or not r.row["replaced_by"])]
        return await Memories(self._database).get_many(ids[:limit])

    async def catch_up(self, progress: Progress = no_progress) -> None:
        """Keywords are indexed by triggers."""

    async def step(self) -> float | None:
        return None

    async def state(self) -> SearchState:
        return SearchState("keywords", "By keyword only.")

    def handlers(self) -> Handlers:
        return self._embedder.handlers() if self._embedder else {}

    async def _find(self, text: str, reach: Reach, shelves: list[Shelf], prefix: bool = False) -> list[Record]:
        today = local_day(now())
        query = parse(checked(text), today)
        stock = await keywords.take_stock(self._database, reach)
        items = []
        for shelf in shelves:
            matches = await keywords.find(self._database, shelf, query.terms, stock, prefix=prefix)
            best = matches.best([keywords.rarity(len(rows), stock.sizes[shelf]) for rows in matches.rows], 100)
            items += [-row if shelf is Shelf.MEMORY else row for row in best]
        return sorted(await Records(self._database, reach, today).get(items), key=lambda r: items.index(r.item))
