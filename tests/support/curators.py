"""A curator that tests steer through the words of the conversation."""

import re

from afterword.domain.memories import Statement
from afterword.domain.proposals import Excerpt, Proposal
from afterword.domain.scope import ScopeKind

_MARKED = re.compile(r"(Personal|Project|Private)(?: \(([^)]*)\))?: ([^.]+)\.")


class MarkedCurator:
    """Proposes each sentence of the form `Personal (slot, slot): Statement.`, and fails while `error` is set."""

    def __init__(self):
        self.error = None
        self.fails_on = ""
        self.batches = []

    async def propose(self, batch):
        self.batches.append(batch)
        if self.error and any(self.fails_on in message.text for message in batch.messages):
            raise self.error
        return [
            Proposal(
                Statement(found[3], slots=tuple(found[2].split(", ")) if found[2] else ()),
                ScopeKind(found[1].lower()),
                Excerpt(message.id, found[0]),
            )
            for message in batch.messages
            for found in _MARKED.finditer(message.text)
        ]
