"""Finds the sentences that may say in other words what is being forgotten. The purge hides them, and erases none."""

from contextlib import suppress

from afterword.domain.errors import SettingsError
from afterword.privacy.causes import ANSWERED
from afterword.recall import child_calls
from afterword.recall.embedding import Embedder
from afterword.recall.probes import Probe
from afterword.store.database import EACH, Queries, each
from afterword.system.child import ChildError
from afterword.text.sentences import sentences

_SAME = 0.55  # the likeness from which a sentence is hidden
_WORTH_READING = 0.35  # lower, since a piece may hold several sentences, and a reply may say it more plainly
_MOST_PASSAGES = 10
_MOST_SENTENCES = 200
_LONGEST = 400  # characters of a sentence


class Paraphrases:
    def __init__(self, database: Queries, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder

    async def of(self, statement: str) -> list[tuple[int, str]]:
        """Each with its message's id. Forgetting goes on without them if the model is missing or fails."""
        with suppress(ChildError, SettingsError):
            if files := self._embedder.files():
                places = await self._database.column("SELECT DISTINCT place FROM index_sizes")
                near = await self._embedder.nearest(Probe(statement, places, 0, _MOST_PASSAGES))
                best = {item: max(one.pieces) for item, one in near.items() if max(one.pieces) >= _WORTH_READING}
                if said := await self._exchanges(sorted(best, key=best.__getitem__, reverse=True)[:_MOST_PASSAGES]):
                    alike = await self._embedder.run(child_calls.likeness, files, statement, [s for _, s in said])
                    return [one for one, likeness in zip(said, alike or (), strict=False) if likeness >= _SAME]
        return []

    async def _exchanges(self, passages: list[int]) -> list[tuple[int, str]]:
        """Their sentences, and then those of the replies to them, which have no vectors."""
        rows = await self._database.all(
            f"""SELECT message_id, text FROM passages WHERE id IN {EACH} AND message_id IS NOT NULL UNION ALL
                SELECT DISTINCT m.id, m.text FROM passages s CROSS JOIN messages p ON p.id = s.message_id
                CROSS JOIN messages m ON m.conversation_id = p.conversation_id
                WHERE s.id IN {EACH} AND m.id > p.id AND p.id = {ANSWERED}""",
            (each(passages), each(passages)),
        )
        return [(at, one) for at, text in rows for one in sentences(text) if len(one) <= _LONGEST][:_MOST_SENTENCES]
