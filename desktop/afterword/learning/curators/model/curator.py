"""Asks about each part of a batch, and keeps what passes the checks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from afterword.domain.proposals import Proposal, WaitingLesson
from afterword.learning.curators.model.answers import CuratorAnswer, DroppedError, LessonEntry, MemoryEntry
from afterword.learning.curators.model.entries import lesson_proposal, memory_proposal
from afterword.learning.curators.model.requests import Part, waiting_id
from afterword.learning.curators.model.schema import PASSING_KINDS

log = logging.getLogger(__name__)


async def propose(
    parts: Sequence[Part], waiting: Sequence[WaitingLesson], ask: Callable[[Part], Awaitable[CuratorAnswer]]
) -> tuple[list[Proposal], list[WaitingLesson]]:
    """Also returns those of the waiting lessons that no longer hold."""
    proposals: list[Proposal] = []
    overturned: list[WaitingLesson] = []
    for bare in parts:
        earlier = [lesson for lesson in waiting if lesson not in overturned]
        earlier += [WaitingLesson(None, new.statement.text) for new in proposals if new.statement.is_lesson]
        part = await asyncio.to_thread(bare.after, earlier)
        answer = await ask(part)
        wrong = {old.text for index, old in enumerate(part.waiting) if waiting_id(index) in answer.overturned}
        overturned += [lesson for lesson in waiting if lesson.text in wrong]
        proposals = [proposal for proposal in proposals if proposal.statement.text not in wrong]
        proposals += await asyncio.to_thread(_checked, answer, part)
    return proposals, overturned


def _checked(answer: CuratorAnswer, part: Part) -> list[Proposal]:
    proposals = []
    entries: list[MemoryEntry | LessonEntry] = [*answer.memories, *answer.lessons]
    for entry in dict.fromkeys(entries):
        try:
            if isinstance(entry, LessonEntry):
                proposals.append(lesson_proposal(entry, part))
            elif entry.kind not in PASSING_KINDS:
                proposals.append(memory_proposal(entry, part))
        except DroppedError as reason:
            log.info("message %d onward: dropped a proposal, because %s", part.turns[0].message.id, reason)
    return proposals
