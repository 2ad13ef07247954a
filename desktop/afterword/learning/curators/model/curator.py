"""Asks about each part of a batch, and keeps what passes the checks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from afterword.domain.proposals import Batch, Proposal, WaitingLesson
from afterword.learning.curators.model.answers import DroppedError, Entry, LessonEntry, MemoryEntry, Overturned
from afterword.learning.curators.model.lessons import lesson_proposal
from afterword.learning.curators.model.memories import memory_proposal
from afterword.learning.curators.model.requests import Part, parts_of, waiting_id

log = logging.getLogger(__name__)


class ModelCurator:
    """For one batch. Afterwards, `overturned` has those of the batch's waiting lessons that no longer hold."""

    def __init__(self, ask: Callable[[Part], Awaitable[Sequence[Entry]]], context_tokens: int) -> None:
        self._ask = ask
        self._context_tokens = context_tokens
        self.overturned: list[WaitingLesson] = []

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        proposals: list[Proposal] = []
        for bare in await asyncio.to_thread(parts_of, batch, self._context_tokens):
            earlier = [lesson for lesson in batch.waiting if lesson not in self.overturned]
            earlier += [WaitingLesson(None, new.statement.text) for new in proposals if new.statement.is_lesson]
            part = await asyncio.to_thread(bare.after, earlier)
            entries = await self._ask(part)
            wrong = {old.text for index, old in enumerate(part.waiting) if Overturned(waiting_id(index)) in entries}
            self.overturned += [lesson for lesson in batch.waiting if lesson.text in wrong]
            proposals = [proposal for proposal in proposals if proposal.statement.text not in wrong]
            proposals += await asyncio.to_thread(_checked, entries, part)
        return proposals


def _checked(entries: Sequence[Entry], part: Part) -> list[Proposal]:
    proposals = []
    for entry in dict.fromkeys(entries):
        try:
            if isinstance(entry, MemoryEntry):
                proposals.append(memory_proposal(entry, part))
            elif isinstance(entry, LessonEntry):
                proposals.append(lesson_proposal(entry, part))
        except DroppedError as reason:
            log.info("message %d onward: dropped a proposal, because %s", part.turns[0].message.id, reason)
    return proposals
