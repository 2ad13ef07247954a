"""Asks a model which pairs of memories say the same or contradict. It only ever chooses a verdict."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from afterword.domain.errors import LearningError
from afterword.domain.memories import Memory
from afterword.domain.review import ChangeKind
from afterword.domain.scope import PRIVATE
from afterword.domain.time import day_label
from afterword.learning.models.consent import CallContext, may_go_unasked, places_of
from afterword.learning.models.errors import WithdrawnError
from afterword.learning.models.protocol import LanguageModel, Request, compact, one_of, reply_tokens
from afterword.learning.models.reading import NumberedAnswer
from afterword.learning.models.service import Models
from afterword.learning.tidy_changes import Finding
from afterword.learning.tidying.finding import Pair, checked, near_pairs
from afterword.memory.rules import read_rules
from afterword.privacy.visibility import SHOWN_MEMORY
from afterword.store import tidyings
from afterword.store.database import Database, Queries
from afterword.system.paths import resource

MOST_REQUESTS = 3
PAIRS_PER_REQUEST = 20

_LONGEST = 400  # characters: a longer memory is seldom said twice, and would crowd a small model
_VERDICTS = {"same": ChangeKind.MERGE, "conflict": ChangeKind.REPLACE, "different": None}
_ANSWER = NumberedAnswer("pairs", "pair", "verdict", one_of(*_VERDICTS))


async def compare(database: Database, models: Models, memories: Sequence[Memory]) -> int:
    """Store verdicts on pairs that have none, and return how many. A LearningError keeps the verdicts until then."""
    if (model := models.chosen()) is None:
        return 0
    rules = await read_rules(database)
    places = await places_of(
        database, [m.id for m in memories if m.scope != PRIVATE and len(m.text) <= _LONGEST], model
    )
    sendable = [m for m in memories if m.id in places and all(may_go_unasked(rules, model, p) for p in places[m.id])]
    known = set(map(frozenset, await database.all("SELECT first_id, second_id FROM compared_memories")))
    fresh = (pair for pair in near_pairs(sendable) if frozenset(m.id for m in pair) not in known)
    pairs = await asyncio.to_thread(lambda: list(islice(fresh, MOST_REQUESTS * PAIRS_PER_REQUEST)))
    count = 0
    for batch in islice(_batches(pairs, model), MOST_REQUESTS):
        if not (batch := [pair for pair in batch if await _are_unchanged(database, pair)]):
            continue
        call = CallContext("tidy-up", {place for pair in batch for memory in pair for place in places[memory.id]})
        try:
            verdicts = await models.ask(model, _request(batch), partial(_read, batch), call)
        except WithdrawnError:
            break
        async with database.transaction() as tx:
            for (newer, older), action in verdicts.items():
                if await _are_unchanged(tx, (newer, older)):
                    await tidyings.note_compared(tx, newer.id, older.id, action)
        count += len(verdicts)
    return count


async def stored_findings(db: Queries, memories: Sequence[Memory]) -> list[Finding]:
    """The stored verdicts that pass our own checks."""
    place = {memory.id: at for at, memory in enumerate(memories)}
    found = []
    for *ids, action in await db.all("SELECT first_id, second_id, action FROM compared_memories WHERE action NOT NULL"):
        if all(memory_id in place for memory_id in ids):
            newer, older = sorted(place[memory_id] for memory_id in ids)
            found.append(checked(ChangeKind(action), (memories[newer], memories[older]), by_model=True))
    return [finding for finding in found if finding]


async def _are_unchanged(db: Queries, pair: Pair) -> bool:
    """Either may have been forgotten, hidden, reworded or made private while the model was busy."""
    query = f"SELECT 1 FROM memories m WHERE id = ? AND text = ? AND scope = ? AND {SHOWN_MEMORY.format('m')}"
    return all([await db.value(query, (memory.id, memory.text, memory.scope.kind)) for memory in pair])


def _batches(pairs: list[Pair], model: LanguageModel) -> Iterator[list[Pair]]:
    room = model.context_tokens - reply_tokens(model.context_tokens)
    batch: list[Pair] = []
    for pair in pairs:
        if batch and (len(batch) == PAIRS_PER_REQUEST or _request([*batch, pair]).tokens > room):
            yield batch
            batch = []
        if _request([pair]).tokens > room:
            raise LearningError(
                f"The model at {model.destination} holds too little text to compare memories.",
                "Check the setting curator.context_tokens.",
            )
        batch.append(pair)
    if batch:
        yield batch


def _request(batch: list[Pair]) -> Request:
    lines = (
        compact({"pair": number, "older": _shown(older), "newer": _shown(newer)})
        for number, (newer, older) in enumerate(batch, 1)
    )
    return Request(resource("prompts", "tidy.md").read_text(encoding="utf-8").strip(), "\n".join(lines), _ANSWER.schema)


def _shown(memory: Memory) -> dict[str, str]:
    return {"said": day_label(memory.said_at), "text": memory.text}


def _read(batch: list[Pair], answer: object) -> dict[Pair, ChangeKind | None]:
    """A pair that the model passed over has not been compared, and is asked about again."""
    verdicts = {pair: _VERDICTS[verdict] for pair, verdict in _ANSWER.read(answer, batch) if verdict in _VERDICTS}
    if not verdicts:
        raise ValueError("no verdict on any pair")
    return verdicts
