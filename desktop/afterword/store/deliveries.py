"""Exactly what each agent received, lately. A piece of it goes when the memory or passage behind it does."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.time import SECOND, Moment, now
from afterword.store.database import Queries, Transaction
from afterword.store.problems import Problem
from afterword.text.sentences import sentences
from afterword.text.words import normalise

KEPT_PER_AGENT = 50
GONE = "[no longer kept]"

_LASTING = 3  # conversations
_SHORTEST_QUOTE = 3  # words; "Yes." was served, but saying it again copies nothing


@dataclass(frozen=True, slots=True)
class Delivery:
    id: int
    at: Moment
    occasion: str  # "briefing", "prompt", or a tool's name
    tokens: int
    text: str


async def record(tx: Transaction, agent: str, occasion: str, tokens: int, parts: Sequence[tuple[object, ...]]) -> None:
    """Each part is a line, with the id of the memory and of the passage behind it."""
    values = {"agent": agent, "at": now(), "occasion": occasion, "tokens": tokens, "parts": len(parts)}
    delivery_id = await tx.insert("deliveries", values)
    await tx.run_many(
        """INSERT INTO delivery_parts (delivery_id, position, text, memory_id, memory_key, passage_id)
           VALUES (?1, ?2, ?3, ?4, (SELECT key FROM memories WHERE id = ?4), ?5)""",
        [(delivery_id, position, *part) for position, part in enumerate(parts)],
    )
    await tx.run(
        """DELETE FROM deliveries WHERE id IN (
               SELECT id FROM deliveries WHERE agent = ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
        (agent, KEPT_PER_AGENT),
    )


async def recent(db: Queries, agent: str, limit: int = KEPT_PER_AGENT) -> list[Delivery]:
    found = []
    for row in await db.all("SELECT * FROM deliveries WHERE agent = ? ORDER BY id DESC LIMIT ?", (agent, limit)):
        rows = await db.all("SELECT position, text FROM delivery_parts WHERE delivery_id = ?", (row["id"],))
        kept = {part["position"]: part["text"] for part in rows}
        text = "\n".join(kept.get(position, GONE) for position in range(row["parts"]))
        found.append(Delivery(row["id"], row["at"], row["occasion"], row["tokens"], text))
    return found


async def last_used(db: Queries) -> dict[str, Moment]:
    rows = await db.all("SELECT agent, max(at) AS at FROM deliveries GROUP BY agent")
    return {row["agent"]: row["at"] for row in rows}


async def missed_briefings_problem(db: Queries, missed: Sequence[tuple[str, float]]) -> Problem | None:
    """When several conversations of an agent with a grant went without a briefing, and none has had one since."""
    for agent, since in await db.all(
        """SELECT agent, max(granted_at, ifnull(
               (SELECT max(at) FROM deliveries WHERE agent = grants.agent AND occasion = 'briefing'), 0))
           FROM grants WHERE revoked_at IS NULL AND token_hash IS NULL"""
    ):
        if sum(name == agent and at * SECOND > since for name, at in missed) >= _LASTING:
            return Problem(
                "agents:briefing",
                f"The last conversations of {agent} got no briefing: its hook failed or ran out of time.",
                "Keep Afterword running, or raise AFTERWORD_HOOK_SECONDS. The reason is in logs/hook.log.",
                "agents",
            )
    return None


async def was_served(db: Queries, agent: str, text: str) -> bool:
    """Whether the text is a record that this agent received, or a sentence of one, with or without its label."""
    wanted = normalise(text)
    for line in await db.column(
        """SELECT DISTINCT p.text FROM deliveries d JOIN delivery_parts p ON p.delivery_id = d.id
           WHERE d.agent = ? AND (p.memory_id IS NOT NULL OR p.passage_id IS NOT NULL)""",
        (agent,),
    ):
        if wanted in normalise(line):
            body = line.partition(": ")[2]
            whole = (line, line.partition("] ")[2], body)
            pieces = sentences(body) if len(wanted.split()) >= _SHORTEST_QUOTE else ()
            if wanted in map(normalise, (*whole, *pieces)):
                return True
    return False
