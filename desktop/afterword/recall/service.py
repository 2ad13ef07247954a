"""Answering from memories and the archive, within a budget. It only reads, so it goes on during any other work."""

import asyncio
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from afterword.domain.errors import SettingsError
from afterword.domain.memories import Memory
from afterword.domain.progress import Progress, no_progress
from afterword.domain.scope import Reach, Scope
from afterword.domain.time import local_day, now
from afterword.recall import child_calls, remote
from afterword.recall.candidates import Meaning, gather, no_meaning
from afterword.recall.earlier_work import EarlierWork, earlier_work, search_work, with_pointer
from afterword.recall.embedding import OFF, Embedder
from afterword.recall.indexing import Indexer
from afterword.recall.model_files import is_hub_name
from afterword.recall.probes import Likeness
from afterword.recall.query import checked
from afterword.recall.ranking import Findings
from afterword.recall.reading_on import read_on
from afterword.recall.relevance import relevant_memories
from afterword.recall.replies import Reply, pack
from afterword.recall.reply_builder import compose
from afterword.recall.typeahead import matching_memories
from afterword.store.database import Database
from afterword.store.memory_reader import Memories
from afterword.system.child import ChildError
from afterword.system.paths import Home
from afterword.text.display import counted

__all__ = ["Recall", "Reply", "SearchMode", "SearchState"]

APP_SECONDS = 20.0
HOOK_SECONDS = 0.3


class SearchMode(StrEnum):
    KEYWORDS = "keywords"
    HYBRID = "hybrid"


@dataclass(frozen=True, slots=True)
class SearchState:
    mode: SearchMode
    summary: str
    unindexed: int = 0  # memories and passages that only keywords find so far


class Recall:
    """With no embedder it goes by keywords alone, for callers that have found the app closed or hung."""

    def __init__(self, home: Home, database: Database, embedder: Embedder | None) -> None:
        self._home = home
        self._database = database
        self._embedder = embedder
        self._indexer = Indexer(home, database, embedder) if embedder else None

    async def answer(self, query: str, reach: Reach, budget: int, *, skip: Set[str] = frozenset()) -> Reply:
        """`skip` holds the keys of items that the reader already has."""
        query = checked(query)
        meaning: Meaning = self._meaning
        if self._embedder and not self._is_app:
            try:
                question = remote.question_json(query, reach, budget, skip)
                if reply := await remote.ask_app(self._home, "recall", question, APP_SECONDS):
                    return remote.reply_from(reply)
            except remote.AppBusyError:
                meaning = no_meaning
        return compose(await gather(self._database, query, reach, budget, local_day(now()), meaning), budget, skip)

    async def read_on(self, handle: str, reach: Reach, budget: int, *, skip: Set[str] = frozenset()) -> Reply:
        """What stands round the hit that has this handle."""
        return await read_on(self._database, handle, reach, budget, local_day(now()), skip)

    async def relevant(
        self,
        prompt: str,
        reach: Reach,
        budget: int,
        *,
        skip: Set[str] = frozenset(),
        conversation: str = "",
        seconds: float | None = None,
    ) -> Reply:
        """For hooks: the current memories and the earlier work that bear on a prompt of any length. It is often empty.

        `conversation` is the one that asks. After `seconds` the memories go alone.
        """
        asked = (self._database, prompt, reach, local_day(now()), self._meaning_at_once)

        async def search_in_time() -> Findings | None:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    return await search_work(*asked, conversation)
            return None

        # Together, so that one uses the database while the other waits for the model.
        memories, findings = await asyncio.gather(relevant_memories(*asked), search_in_time())
        items = [memory.as_item(memory.text) for memory in memories]
        work = earlier_work(findings, budget - pack(items, budget, skip).tokens) if findings else EarlierWork()
        reply = pack([*items, *work.items], budget, skip)
        return with_pointer(reply) if work.is_pointer and any(item.passage_id for item in reply.items) else reply

    async def findings(self, query: str, reach: Reach, budget: int, *, by_meaning: bool = True) -> Findings:
        """For the window: the ranked candidates from which an answer would be composed."""
        meaning: Meaning = self._meaning if by_meaning else no_meaning
        return await gather(self._database, checked(query), reach, budget, local_day(now()), meaning)

    async def find_memories(
        self, query: str, *, scope: Scope | None = None, history: bool = False, limit: int = 100
    ) -> list[Memory]:
        """For search as you type. It never waits for the model."""
        ids = await matching_memories(self._database, checked(query), scope, history, limit)
        return await Memories(self._database).get_many(ids)

    def warm_up(self) -> None:
        """In the app, start loading the model for a query that may follow."""
        if self._embedder and self._is_app and not self._embedder.is_warm:
            self._embedder.warm_up(child_calls.load, self._database.path)

    async def catch_up(self, progress: Progress = no_progress) -> None:
        """Embed all that waits, after downloading the model if need be."""
        if self._indexer:
            await self._indexer.catch_up(progress)

    async def step(self) -> float | None:
        await self.catch_up()
        return self._embedder.seconds_until_retry() if self._embedder else None

    async def state(self) -> SearchState:
        try:
            name = self._embedder.model_name if self._embedder else OFF
        except SettingsError:
            return SearchState(SearchMode.KEYWORDS, "Unknown until the settings are corrected.")
        if not self._embedder or not self._indexer or name == OFF:
            return SearchState(SearchMode.KEYWORDS, "By keyword only: the embedding model is switched off.")
        if files := self._embedder.files():
            waiting = await self._indexer.waiting(files)
            rest = f" {counted(waiting, 'text')} still to index, found by keyword meanwhile." if waiting else ""
            return SearchState(SearchMode.HYBRID, f"By keyword and meaning ({name}).{rest}", waiting)
        if failure := self._embedder.failure():
            suspects = "the connection and the setting" if failure.model == name else "the setting"
            why = f"{failure.reason} Check {suspects} recall.model; it is tried again hourly."
        elif is_hub_name(name):
            why = f"the model {name} is downloaded when there is something to learn."
        else:
            why = f"there is no model at {name}. Set recall.model to the full path of a folder that holds one."
        return SearchState(SearchMode.KEYWORDS, f"By keyword only: {why}")

    def handlers(self) -> remote.Handlers:
        """The verbs by which other processes use this one's model. Only the app asks for them."""
        return {"recall": self._on_recall, **(self._embedder.handlers() if self._embedder else {})}

    @property
    def _is_app(self) -> bool:
        return self._embedder is not None and self._embedder.in_app

    async def _on_recall(self, question: dict[str, Any]) -> dict[str, Any]:
        query, reach, budget, skip = remote.question_from(question)
        return asdict(await self.answer(query, reach, budget, skip=skip))

    async def _meaning(self, task: Callable[..., dict[int, Likeness]], *arguments: Any) -> dict[int, Likeness]:
        if self._embedder and (files := self._embedder.files()):
            with suppress(ChildError):
                return await self._embedder.run(task, files, *arguments) or {}
        return {}

    async def _meaning_at_once(self, task: Callable[..., dict[int, Likeness]], *arguments: Any) -> dict[int, Likeness]:
        if self._embedder and self._embedder.is_warm:
            with suppress(TimeoutError):
                async with asyncio.timeout(HOOK_SECONDS):
                    return await self._meaning(task, *arguments)
        self.warm_up()
        return {}
