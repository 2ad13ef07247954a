"""Replies that list and do not search: the briefing, and all current memories."""

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import zip_longest

from afterword.domain import served
from afterword.domain.scope import Project, Reach
from afterword.domain.time import DAY, local_day, now
from afterword.privacy.visibility import SHOWN_MEMORY, visibility_for
from afterword.recall.items import memory_items, passage_items
from afterword.recall.replies import Item, Packer, Reply, pack
from afterword.recall.summaries import logged_lately
from afterword.store.database import Queries, Row, each
from afterword.store.rows import IN_REACH, reach_values
from afterword.text.display import shorten
from afterword.text.sentences import sentence_spans
from afterword.text.tokens import BYTES_PER_TOKEN, count_tokens

RECENT = 2 * DAY

_RECENT_SHARE = 4  # a quarter of the briefing is kept for the last two days, if they need it
_RECENT_PASSAGES = 20
_VISIBILITY_SECONDS = 0.25  # after which the briefing goes without conversations, so that the hook is in time
_RECENT_LENGTH = 280
_SHORTEST_LINE_TOKENS = 10
_LABEL_BYTES = 20  # at least, before a memory's text
_CURRENT = f"k.replaced_by IS NULL AND {IN_REACH.format('k')} AND {SHOWN_MEMORY.format('k')}"
_NEWEST = "ORDER BY k.pinned DESC, k.said_at DESC, k.number DESC"


async def briefing(
    db: Queries, reach: Reach, project: Project | None, budget: int, *, but_conversation: str = ""
) -> Reply:
    """Pinned memories, then the project's and the personal ones in turn, then the project's last two days."""
    own = project is not None and (reach.every_project or project.id in reach.project_ids)
    reach = replace(
        reach, every_project=False, project_ids=reach.project_ids | ({project.id} if project and own else set())
    )
    pinned, others = await _briefed_memories(db, reach, budget)
    lately = await _last_days(db, reach, project, but_conversation) if project and own else []
    packer = Packer(budget)
    for item in pinned:
        packer.add(item)
    kept_back = min(budget // _RECENT_SHARE, pack(lately, budget).tokens) * BYTES_PER_TOKEN
    packer.room -= kept_back
    left_out = [item for item in others if not packer.add(item)]
    packer.room += kept_back
    for item in [*lately, *left_out]:
        packer.add(item)
    return packer.reply()


async def count_in_reach(db: Queries, reach: Reach, memory_ids: Sequence[str]) -> int:
    """How many of these memories an agent may have at this moment."""
    return int(
        await db.value(
            f"""SELECT count(*) FROM memories k WHERE k.id IN (SELECT value FROM json_each(:ids))
                AND {IN_REACH.format("k")} AND {SHOWN_MEMORY.format("k")}""",
            reach_values(reach) | {"ids": each(memory_ids)},
        )
    )


async def count_memories(db: Queries, reach: Reach) -> int:
    return int(await db.value(f"SELECT count(*) FROM memories k WHERE {_CURRENT}", reach_values(reach)))


async def memory_list(db: Queries, reach: Reach, budget: int, *, offset: int = 0, limit: int | None = None) -> Reply:
    """Current memories with no gaps, so that an offset finds the rest."""
    most = min(limit or budget, budget // _SHORTEST_LINE_TOKENS + 1)
    ids = await db.column(
        f"SELECT id FROM memories k WHERE {_CURRENT} {_NEWEST} LIMIT :most OFFSET :offset",
        reach_values(reach) | {"most": most, "offset": offset},
    )
    total = await count_memories(db, reach)
    packer = Packer(budget - count_tokens(f"Memories {total} to {total} of {total}.\n"))
    for item in await memory_items(db, ids, reach):
        if not packer.add(item):
            break
    reply = packer.reply()
    return introduced(reply, f"Memories {offset + 1} to {offset + len(reply.items)} of {total}.")


def introduced(reply: Reply, introduction: str) -> Reply:
    """With a line of ours before its records. The caller has left room for it."""
    if not reply.items:
        return reply
    text = served.wrap(f"{introduction}\n{reply.text[len(served.OPENING) : -len(served.CLOSING)]}")
    return Reply(text, count_tokens(text), reply.items)


def without(reply: Reply, keys: Set[str]) -> Reply:
    return pack(reply.items, reply.tokens, keys) if keys else reply


def opening_of(item: Item, length: int) -> Item:
    """Its first sentences, or the start of the first if that alone is too long."""
    if len(item.text) <= length:
        return item
    end = max((end for _, end in sentence_spans(item.text) if end <= length - 2), default=0)
    return replace(item, text=f"{item.text[:end]} …" if end else shorten(item.text, length))


async def _briefed_memories(db: Queries, reach: Reach, budget: int) -> tuple[list[Item], list[Item]]:
    async def newest(condition: str) -> list[Row]:
        return await db.all(
            f"""SELECT id, length(CAST(text AS BLOB)) AS size FROM memories k
                WHERE {condition} AND {_CURRENT} AND ifnull(k.ends_on >= :today, 1) {_NEWEST} LIMIT :most""",
            reach_values(reach) | {"most": budget // _SHORTEST_LINE_TOKENS, "today": local_day(now()).isoformat()},
        )

    pinned = await newest("k.pinned = 1")
    of_project = await newest("k.pinned = 0 AND k.scope = 'project'") if reach.project_ids else []
    of_person = await newest("k.pinned = 0 AND k.scope != 'project'")
    in_turn = [row for pair in zip_longest(of_project, of_person) for row in pair if row]
    first, rest = [await memory_items(db, _that_may_fit(rows, budget), reach) for rows in (pinned, in_turn)]
    return first, rest


def _that_may_fit(rows: Sequence[Row], budget: int) -> list[str]:
    """A hook waits for this, so no more memories are read than could be sent."""
    room, ids = budget * BYTES_PER_TOKEN, []
    for memory_id, size in rows:
        if size + _LABEL_BYTES <= room:
            room -= size + _LABEL_BYTES
            ids.append(memory_id)
    return ids


async def _last_days(db: Queries, reach: Reach, project: Project, but_conversation: str) -> list[Item]:
    """The daily log, after the newest turns of conversations that it has not caught up with."""
    if not reach.archive:
        return []
    try:
        await visibility_for(db, reach, seconds=_VISIBILITY_SECONDS)
    except TimeoutError:
        return []
    ids = await db.column(
        """SELECT s.id FROM passages s CROSS JOIN messages m ON m.id = s.message_id
           CROSS JOIN conversations c ON c.id = m.conversation_id
           WHERE s.project_id = ? AND s.said_at BETWEEN ? AND ? AND c.external_id != ? AND c.id IN unsummarised
             AND s.id = (SELECT min(id) FROM passages WHERE message_id = m.id)
           ORDER BY s.said_at DESC, s.id DESC LIMIT ?""",
        (project.id, now() - RECENT, now() + DAY, but_conversation, _RECENT_PASSAGES),
    )
    turns = [opening_of(item, _RECENT_LENGTH) for item in await passage_items(db, ids, reach)]
    logged = await logged_lately(db, reach, project, RECENT, but=but_conversation)
    return turns + [line for line in logged if line.passage_id not in ids]
