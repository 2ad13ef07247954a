"""Another tool's notes are memories already, so each is proposed as it stands, and no model sees it."""

import asyncio
from collections.abc import Sequence

from afterword.domain.memories import Category, EvidenceKind
from afterword.domain.messages import Message
from afterword.domain.proposals import Batch, Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.statements import describe

_PROJECT_TOPICS = ("Overview", "Conventions", "Decisions")


class NotesCurator:
    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        in_project = batch.project is not None
        return await asyncio.to_thread(lambda: [_proposal(note, in_project=in_project) for note in batch.messages])


def _proposal(note: Message, *, in_project: bool) -> Proposal:
    """In a repository, only what is plainly about the person leaves it."""
    statement = describe(note.text, note.said_at)
    unplaced = statement.topic in ("About me", "Plans") and not statement.slots
    about_work = statement.topic in _PROJECT_TOPICS or statement.category is Category.DECISION
    scope = ScopeKind.PROJECT if about_work or (in_project and unplaced) else ScopeKind.PERSONAL
    return Proposal(statement, scope, Excerpt(note.id, note.text), EvidenceKind.IMPORTED)
