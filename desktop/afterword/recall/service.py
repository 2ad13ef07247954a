"""Answering from memories and the archive, within a budget. It only reads, so it goes on during any other work."""

import asyncio
from collections.abc import Set
from typing import TYPE_CHECKING

from afterword.domain.scope import Reach
from afterword.recall.candidates import gather
from afterword.recall.earlier_work import search_work, with_earlier_work
from afterword.recall.probes import no_meaning
from afterword.recall.query import checked
from afterword.recall.ranking import Findings
from afterword.recall.reading_on import read_on
from afterword.recall.records import Records
from afterword.recall.relevance import relevant_memories
from afterword.recall.replies import Reply, pack
from afterword.recall.reply_builder import compose
from afterword.store.database import Database

if TYPE_CHECKING:
    from afterword.recall.embedding import Embedder


class Recall:
    """With no embedder it goes by keywords alone, for callers that have found the app closed or hung."""

    def __init__(self, database: Database, embedder: "Embedder | None" = None) -> None:
        self._database = database
        self._embedder = embedder

    async def answer(self, query: str, reach: Reach, budget: int, *, skip: Set[str] = frozenset()) -> Reply:
        """`skip` holds the keys of items that the reader already has."""
        return compose(await self.findings(query, reach, budget), budget, skip)

    async def findings(self, query: str, reach: Reach, budget: int, *, by_meaning: bool = True) -> Findings:
        """The ranked candidates from which an answer is composed."""
        meaning = self._embedder.search if self._embedder and by_meaning else no_meaning
        return await gather(Records(self._database, reach), checked(query), budget, meaning)

    async def read_on(self, handle: str, reach: Reach, budget: int, *, skip: Set[str] = frozenset()) -> Reply:
        """What stands round the hit that has this handle."""
        return await read_on(Records(self._database, reach), handle, budget, skip)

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
        records = Records(self._database, reach)
        meaning = self._embedder.search_at_once if self._embedder else no_meaning
        # Together, so that one uses the database while the other waits for the model.
        memories, findings = await asyncio.gather(
            relevant_memories(records, prompt, meaning), search_work(records, prompt, meaning, conversation, seconds)
        )
        reply = pack([memory.as_item(memory.text) for memory in memories], budget, skip)
        return with_earlier_work(reply, findings, budget, skip) if findings else reply
