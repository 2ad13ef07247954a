"""Replies that list and do not search: the briefing, and all current memories."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import takewhile

from afterword.domain.review import Origin
from afterword.domain.scope import Project, Reach
from afterword.domain.time import local_day, now
from afterword.privacy.visibility import SHOWN_MEMORY
from afterword.recall.items import memory_items
from afterword.recall.last_work import last_work
from afterword.recall.life_facts import IS_LIFE_FACT, has_life_words
from afterword.recall.replies import LESSONS, PROJECT_FACTS, RULES, Item, Packer, Reply, in_turn, pack
from afterword.store.database import Queries, Row, each
from afterword.store.rows import IN_REACH, reach_values
from afterword.text.tokens import BYTES_PER_TOKEN, count_tokens

_WORK_SHARE = 3  # a third of the briefing is kept for where the work stopped, if that needs it
_RULES_SHARE = 2  # rules get half before other memories get any
_SHORTEST_LINE_TOKENS = 10
_LABEL_BYTES = 20  # at least, before a memory's text
_CURRENT = f"k.replaced_by IS NULL AND {IN_REACH.format('k')} AND {SHOWN_MEMORY.format('k')}"
_NEWEST = "ORDER BY k.pinned DESC, k.said_at DESC, k.number DESC"
_BY_HAND = f"d.origin IN ('{Origin.WINDOW}', '{Origin.TERMINAL}')"
# An imported file can claim that anything was said, so a quote counts only if it was learned or written here.
IS_THEIR_RULE = f"""k.category IN ('preference', 'convention') AND k.subject_kind IS NOT 'person'
    AND NOT EXISTS (SELECT 1 FROM received_memories WHERE id = k.id) AND (
    EXISTS (SELECT 1 FROM evidence e WHERE e.memory_id = k.id AND +e.kind = 'said'
            AND ifnull(e.job_id, e.message_id) IS NOT NULL)
    OR EXISTS (SELECT 1 FROM decisions d WHERE d.memory_id = k.id
               AND (d.verb IN ('added', 'edited') OR d.verb = 'pinned' AND {_BY_HAND}))
    OR EXISTS (SELECT 1 FROM changes c CROSS JOIN decisions d WHERE c.memory_id = k.id AND {_BY_HAND}
               AND d.id = (SELECT max(id) FROM decisions WHERE change_id = c.id)))"""
_HEADING = f"""CASE WHEN {IS_THEIR_RULE} THEN :rules WHEN k.category = 'lesson' THEN :lessons
                    WHEN k.scope = 'project' THEN :project_facts ELSE '' END"""
# The further conversations in which it was said, and how often a prompt or a search lately called for it.
# Briefings do not count, or what was briefed once would stay for ever.
# Most memories have one quote, and DISTINCT for each of them would double the query's time.
_WEIGHT = """CASE WHEN (SELECT count(*) FROM evidence WHERE memory_id = k.id) < 2 THEN 1
         ELSE (SELECT count(DISTINCT ifnull(conversation, id)) FROM evidence WHERE memory_id = k.id) END
    + (SELECT count(*) FROM delivery_parts p CROSS JOIN deliveries d ON d.id = p.delivery_id
       WHERE p.memory_id = k.id AND d.occasion IN ('prompt', 'recall'))"""


async def briefing(
    db: Queries,
    reach: Reach,
    project: Project | None,
    budget: int,
    *,
    but_conversation: str = "",
    at_work: bool = False,
    but_memories: Set[str] = frozenset(),
) -> Reply:
    """The person's rules, the project's facts and lessons, other memories, and where the work stopped.

    `at_work` leaves out life facts also in a folder that is not known as a project yet.
    """
    own = project is not None and (reach.every_project or project.id in reach.project_ids)
    reach = replace(
        reach, every_project=False, project_ids=reach.project_ids | ({project.id} if project and own else set())
    )
    pinned, rules, others = await _briefed_memories(db, reach, budget, but_memories, with_life=not (project or at_work))
    work = await last_work(db, reach, project, but_conversation) if project and own else []
    packer = Packer(budget)
    for item in pinned:
        packer.add(item)
    for_work = min(budget // _WORK_SHARE, pack(work, budget).tokens) * BYTES_PER_TOKEN
    more_rules = _fill(packer, rules, keep=packer.room // _RULES_SHARE)
    left_out = _fill(packer, in_turn(more_rules, *others), keep=for_work)
    _fill(packer, [*work, *left_out], keep=0)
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
    told = list(takewhile(packer.add, await memory_items(db, ids, reach)))
    return packer.reply(f"Memories {offset + 1} to {offset + len(told)} of {total}.")


def without(reply: Reply, keys: Set[str]) -> Reply:
    return pack(reply.items, reply.tokens, keys) if keys else reply


def _fill(packer: Packer, items: Iterable[Item], *, keep: int) -> list[Item]:
    """Returns those that did not fit with `keep` bytes to spare."""
    packer.room -= keep
    left_out = [item for item in items if not packer.add(item)]
    packer.room += keep
    return left_out


async def _briefed_memories(
    db: Queries, reach: Reach, budget: int, left_out: Set[str], *, with_life: bool
) -> tuple[list[Item], list[Item], list[list[Item]]]:
    """The pinned ones, the rules, and each other section's, the weightiest first."""
    rows = await db.all(
        f"""SELECT id, length(CAST(text AS BLOB)) AS size, pinned, {_HEADING} AS heading FROM memories k
            WHERE {_CURRENT} AND ifnull(k.ends_on >= :today, 1) AND (k.pinned OR :with_life OR NOT {IS_LIFE_FACT})
            ORDER BY {_WEIGHT} DESC, k.said_at DESC, k.number DESC""",
        reach_values(reach)
        | {"today": local_day(now()).isoformat(), "with_life": with_life}
        | {"rules": RULES, "lessons": LESSONS, "project_facts": PROJECT_FACTS},
    )
    sections: dict[str | None, list[Row]] = {name: [] for name in (None, RULES, PROJECT_FACTS, LESSONS, "")}
    for row in rows:
        if row["id"] not in left_out:
            sections[None if row["pinned"] else row["heading"]].append(row)
    found = []
    for name, section in sections.items():
        headings = {row["id"]: row["heading"] for row in _that_may_fit(section, budget)}
        items = await memory_items(db, list(headings), reach)
        kept = [item for item in items if with_life or name is None or not has_life_words(item)]
        found.append([replace(item, heading=headings[item.memory_id]) for item in kept])
    return found[0], found[1], found[2:]


def _that_may_fit(rows: Sequence[Row], budget: int) -> Iterator[Row]:
    """A hook waits for this, so no more memories are read than could be sent."""
    room = budget * BYTES_PER_TOKEN
    for row in rows:
        if row["size"] + _LABEL_BYTES <= room:
            room -= row["size"] + _LABEL_BYTES
            yield row
