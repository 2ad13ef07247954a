"""Homes as the built-in curator of format 9 left them."""

import re

from afterword.domain.memories import Statement
from afterword.domain.proposals import Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.statements import describe
from afterword.store.schema import migrations
from tests.support.talk import learn


class OldCurator:
    def __init__(self, wordings):
        self.wordings = wordings

    async def propose(self, batch):
        return [
            Proposal(Statement(text, slots=describe(text, None).slots), ScopeKind.PERSONAL, Excerpt(message.id, quote))
            for message in batch.messages
            for quote, text in self.wordings.items()
            if quote in message.text and message.role == "user"
        ]


async def learn_as_before(app, wordings, *turns):
    """Each quote in `wordings` is proposed as its value."""
    today, app.worker.curator = app.worker.curator, OldCurator(wordings)
    await learn(app, *turns)
    app.worker.curator = today


async def upgrade(app):
    """Runs the migration's own statement, on what is stored by now."""
    script = "".join(path.read_text() for path in migrations().values())
    async with app.database.transaction() as tx:
        await tx.run(re.search(r"INSERT INTO old_changes[^;]*", script)[0])


async def change_of(app, text):
    return await app.database.value("SELECT id FROM changes WHERE text = ?", (text,))
