"""What else a model needs to read a batch: the memories that it touches, and the words that it answers."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from afterword.domain.memories import Memory
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.scope import Project, Reach
from afterword.learning.curators.model.turns import says_yes, turns_of
from afterword.learning.models.consent import places_of
from afterword.learning.models.headless import own_agent_of
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.statements import describe
from afterword.privacy.visibility import ORIGIN, SHOWN_MEMORY, Origin, visibility_for
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.grants import Granted, standing_grant
from afterword.store.memory_reader import Memories
from afterword.store.rows import message_from
from afterword.text.sentences import sentences
from afterword.text.stems import gist

MOST_MEMORIES = 20

_MOST_SENTENCES = 200
_SLOT_WEIGHT = 10  # "I moved to Porto" shares no word with "Lives in Berlin"
_SHOWABLE = f"""replaced_by IS NULL AND (scope = 'personal' AND ? OR scope = 'project' AND project_id = ?)
               AND {SHOWN_MEMORY.format("memories")}"""


async def related_memories(db: Queries, batch: Batch, model: LanguageModel) -> list[str]:
    """The ids of personal ones and this project's, the closest first. Never private ones, nor another project's."""
    reach = await _reach(db, batch.project, model)
    rows = await db.all(f"SELECT id, text, slots FROM memories WHERE {_SHOWABLE} ORDER BY number DESC", reach)
    return await asyncio.to_thread(_closest, rows, batch) if rows else []


async def still_showable(
    db: Queries, memory_ids: Sequence[str], project: Project | None, model: LanguageModel
) -> tuple[Memory, ...]:
    """A personal memory may come from a conversation that the person has kept from the model."""
    reach = await _reach(db, project, model)
    in_scope = await db.column(
        f"SELECT id FROM memories WHERE {_SHOWABLE} AND id IN {EACH}", (*reach, each(memory_ids))
    )
    found = await places_of(db, in_scope, model)
    return tuple(await Memories(db).get_many([memory_id for memory_id in memory_ids if memory_id in found]))


async def lead_in(db: Queries, conversation_id: int, first: Message) -> Message | None:
    """A yes that comes after a silence opens a new job, and its suggestion is in the last one.

    That is left out if its job was kept from models, and is otherwise shown as it would be to an agent.
    """
    if first.role is not Role.USER or not any(map(says_yes, sentences(first.text[:300])[:1])):
        return None
    row = await db.one(
        f"""SELECT m.*, {ORIGIN} FROM messages m JOIN jobs j ON j.id = m.job_id
            JOIN conversations c ON c.id = m.conversation_id
            WHERE m.id = (SELECT max(id) FROM messages WHERE conversation_id = ? AND id < ?)
              AND m.role = 'assistant' AND m.text != '' AND NOT j.builtin""",
        (conversation_id, first.id),
    )
    if row is None:
        return None
    shown = (await visibility_for(db, Reach())).shown(row["text"], Origin.of(row))
    return replace(message_from(row), text=shown) if shown else None


async def may_see_project(db: Queries, project: Project | None, model: LanguageModel) -> bool:
    return (await _reach(db, project, model))[1] is not None


async def _reach(db: Queries, project: Project | None, model: LanguageModel) -> tuple[bool, int | None]:
    """Whether personal memories may be shown, and which project's. The person's own agent is held to its grant."""
    if not (agent := own_agent_of(model)):
        return True, project.id if project else None
    if (grant := await standing_grant(db, agent)) is None:
        return False, None
    here = project and (Granted.ALL_PROJECTS in grant.scopes or grant.folder in (None, Path(project.folder)))
    return Granted.PERSONAL in grant.scopes, project.id if project and here and grant.covers_own_project else None


@lru_cache(maxsize=20_000)
def _marks(text: str, slots: str) -> tuple[frozenset[str], frozenset[str]]:
    return gist(text), frozenset(json.loads(slots))


def _closest(rows: Sequence[Row], batch: Batch) -> list[str]:
    said = "\n".join(turn.shown for turn in turns_of(batch) if turn.is_persons)
    stems = gist(said)
    slots = {slot for sentence in sentences(said)[:_MOST_SENTENCES] for slot in describe(sentence[:500], None).slots}
    marks = {row["id"]: _marks(row["text"], row["slots"]) for row in rows}
    holders = Counter(stem for own_stems, _ in marks.values() for stem in own_stems & stems)
    scores = {
        memory_id: sum(math.log(1 + len(rows) / holders[stem]) for stem in sorted(own_stems & stems))
        + _SLOT_WEIGHT * len(own_slots & slots)
        for memory_id, (own_stems, own_slots) in marks.items()
    }
    return sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)[:MOST_MEMORIES]
