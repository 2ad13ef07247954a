"""What memories of one scope have in common: a name that tidy-up found in them, or the days that they cover."""

from collections.abc import Iterable
from dataclasses import dataclass

from afterword.domain.memories import Memory
from afterword.memory.tool_names import tools_in
from afterword.store.database import Queries
from afterword.store.memory_reader import Memories
from afterword.system.threads import in_daemon_thread
from afterword.text.names import names_in

SAME_DAYS = "the same days"

_MOST_LINKS = 12
_BESIDE = "m.id != :id AND m.scope = :scope AND m.project_id IS :project AND m.replaced_by IS NULL"


@dataclass(frozen=True, slots=True)
class LinkedMemory:
    memory: Memory
    shared: str  # a name, or SAME_DAYS


async def links_of(db: Queries, memory: Memory) -> list[LinkedMemory]:
    """The rarest names first."""
    statement = memory.statement
    given = {"id": memory.id, "scope": memory.scope.kind, "project": memory.scope.project_id, "most": _MOST_LINKS}
    shared: dict[str, str] = {}
    for name in await db.column(
        """SELECT name FROM mentions own WHERE memory_id = ?
           ORDER BY (SELECT count(*) FROM mentions WHERE name = own.name), name""",
        (memory.id,),
    ):
        for other in await db.column(
            f"""SELECT m.id FROM mentions n CROSS JOIN memories m ON m.id = n.memory_id
                WHERE n.name = :name AND {_BESIDE} ORDER BY m.said_at DESC LIMIT :most""",
            given | {"name": name},
        ):
            shared.setdefault(other, name)
    if statement.starts_on and statement.ends_on:
        for other in await db.column(
            f"""SELECT m.id FROM memories m WHERE m.starts_on <= :last AND m.ends_on >= :first AND {_BESIDE}
                ORDER BY m.starts_on LIMIT :most""",
            given | {"first": statement.starts_on.isoformat(), "last": statement.ends_on.isoformat()},
        ):
            shared.setdefault(other, SAME_DAYS)
    return [LinkedMemory(other, shared[other.id]) for other in await Memories(db).get_many(list(shared)[:_MOST_LINKS])]


async def names_of(db: Queries, memory: Memory) -> list[str]:
    shared = await db.column("SELECT name FROM mentions WHERE memory_id = ? ORDER BY name", (memory.id,))
    return await in_daemon_thread(lambda: all_names(memory.statement.subject, memory.text, shared))


def all_names(subject: str, text: str, shared: Iterable[str]) -> list[str]:
    """Blocking. A memory's subject, the names in its words, and those that tidy-up is sure of from other memories."""
    return list(dict.fromkeys(filter(None, [subject, *names_in(text), *tools_in(text), *shared])))


async def linked_by_name(db: Queries) -> list[tuple[str, list[Memory]]]:
    """Each name with the current memories of one scope that hold it, the largest group first."""
    rows = await db.all(
        """SELECT n.name, group_concat(m.id) FROM mentions n CROSS JOIN memories m ON m.id = n.memory_id
           WHERE m.replaced_by IS NULL GROUP BY n.name, m.scope, m.project_id HAVING count(*) > 1
           ORDER BY count(*) DESC, n.name"""
    )
    return [(name, await Memories(db).get_many(ids.split(","))) for name, ids in rows]
