"""Asks about each part of a batch, and keeps what passes the checks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from afterword.domain.proposals import Batch, Proposal
from afterword.learning.curators.model.answers import DroppedError, Entry, proposal_of
from afterword.learning.curators.model.requests import Part, parts_of

log = logging.getLogger(__name__)


class ModelCurator:
    def __init__(self, ask: Callable[[Part], Awaitable[Sequence[Entry]]], context_tokens: int) -> None:
        self._ask = ask
        self._context_tokens = context_tokens

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        proposals = []
        for part in await asyncio.to_thread(parts_of, batch, self._context_tokens):
            proposals += await asyncio.to_thread(_checked, await self._ask(part), part)
        return proposals


def _checked(entries: Sequence[Entry], part: Part) -> list[Proposal]:
    proposals = []
    for entry in dict.fromkeys(entries):
        try:
            proposals.append(proposal_of(entry, part))
        except DroppedError as reason:
            log.info("message %d onward: dropped a proposal, because %s", part.turns[0].message.id, reason)
    return proposals
