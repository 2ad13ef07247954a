"""Curators read a batch and propose. They have no way to write."""

from collections.abc import Sequence
from typing import Protocol

from afterword.domain.proposals import Batch, Proposal


class Curator(Protocol):
    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        """Raise LearningError when it cannot: an empty answer means that there was nothing to learn."""
