"""Memories as the records of `export memories`. They are public interface: add fields, never change one."""

from collections.abc import AsyncIterator

from afterword.domain.memories import Memory, evidence_json
from afterword.domain.scope import scope_json
from afterword.domain.time import Moment, to_iso
from afterword.memory.project_folders import read_folders
from afterword.privacy.causes import EDITED_MEMORIES
from afterword.store.database import Queries
from afterword.store.memory_reader import Memories
from afterword.store.rows import statement_values

MARK = ("afterword", "memory")  # the field by which `import` knows a record

_PAGE = 500


def is_memory_record(value: object) -> bool:
    return isinstance(value, dict) and any(
        (str(name).lower(), held.strip().lower()) == MARK for name, held in value.items() if isinstance(held, str)
    )


async def exported_memories(db: Queries) -> AsyncIterator[dict[str, object]]:
    """In the order in which they were kept, which decides what replaces what when two were said at once."""
    keys = {project_id: sorted(known.keys) for project_id, known in (await read_folders(db)).items()}
    edited_out = set(await db.column(EDITED_MEMORIES))
    async for rows in db.pages("SELECT number, id, kept_at FROM memories WHERE number > ? ORDER BY number", _PAGE):
        kept_at = {row["id"]: row["kept_at"] for row in rows}
        for memory in await Memories(db).get_many(list(kept_at)):
            record = _record(memory, kept_at[memory.id], keys.get(memory.scope.project_id or 0, []))
            yield record | {"edited_out": memory.id in edited_out}


def _record(memory: Memory, kept_at: Moment, project_keys: list[str]) -> dict[str, object]:
    return {
        MARK[0]: MARK[1],
        "id": memory.id,
        **{name: value or None for name, value in statement_values(memory.statement).items()},
        "slots": memory.statement.slots,
        "status": memory.status,
        "replaced_by": memory.replaced_by,
        "pinned": memory.pinned,
        "said_at": to_iso(memory.said_at),
        "kept_at": to_iso(kept_at),
        "scope": scope_json(memory.scope) | {"keys": project_keys},
        "evidence": [evidence_json(evidence) for evidence in memory.evidence],
    }
