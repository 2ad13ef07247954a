"""Reading memories, with their evidence and history."""

from collections import defaultdict
from collections.abc import Sequence

from afterword.domain.errors import NotFoundError
from afterword.domain.memories import Evidence, Memory
from afterword.domain.scope import Scope
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.rows import PROJECT_COLUMNS, evidence_from, scope_from, statement_from

_SELECT = f"SELECT m.*, {PROJECT_COLUMNS} FROM memories m LEFT JOIN projects p ON p.id = m.project_id"
_FILTER = """(:history OR m.replaced_by IS NULL)
             AND (:scope IS NULL OR (m.scope = :scope AND m.project_id IS :project))"""


class Memories:
    """Works on the database or inside a transaction."""

    def __init__(self, db: Queries) -> None:
        self._db = db

    async def page(
        self, *, scope: Scope | None = None, history: bool = False, limit: int = -1, offset: int = 0
    ) -> list[Memory]:
        """Pinned ones first, then the newest."""
        rows = await self._db.all(
            f"""{_SELECT} WHERE {_FILTER}
                ORDER BY m.pinned DESC, m.said_at DESC, m.number DESC LIMIT :limit OFFSET :offset""",
            _filter(scope, history) | {"limit": limit, "offset": offset},
        )
        return await self._with_evidence(rows)

    async def count(self, *, scope: Scope | None = None, history: bool = False) -> int:
        return int(await self._db.value(f"SELECT count(*) FROM memories m WHERE {_FILTER}", _filter(scope, history)))

    async def get(self, memory_id: str) -> Memory:
        if found := await self.get_many([memory_id]):
            return found[0]
        raise NotFoundError(f"No memory has the id {memory_id!r}.", "Run `afterword memories` to see them.")

    async def get_many(self, memory_ids: Sequence[str]) -> list[Memory]:
        """In the order asked for, without those that do not exist."""
        rows = {row["id"]: row for row in await self._db.all(f"{_SELECT} WHERE m.id IN {EACH}", (each(memory_ids),))}
        return await self._with_evidence([rows[memory_id] for memory_id in memory_ids if memory_id in rows])

    async def history(self, memory_id: str) -> list[Memory]:
        """The earlier versions of a memory, newest first."""
        earlier = await self._db.column(
            """WITH RECURSIVE earlier (id, said_at) AS (
                   SELECT id, said_at FROM memories WHERE replaced_by = ?
                   UNION SELECT m.id, m.said_at FROM memories m JOIN earlier ON m.replaced_by = earlier.id
               ) SELECT id FROM earlier ORDER BY said_at DESC""",
            (memory_id,),
        )
        return await self.get_many(earlier)

    async def _with_evidence(self, rows: list[Row]) -> list[Memory]:
        evidence: dict[str, list[Evidence]] = defaultdict(list)
        for row in await self._db.all(
            f"SELECT * FROM evidence WHERE memory_id IN {EACH} ORDER BY said_at, id", (each(row["id"] for row in rows),)
        ):
            evidence[row["memory_id"]].append(evidence_from(row))
        return [
            Memory(
                id=row["id"],
                statement=statement_from(row),
                scope=scope_from(row),
                said_at=row["said_at"],
                replaced_by=row["replaced_by"],
                pinned=bool(row["pinned"]),
                evidence=tuple(dict.fromkeys(evidence[row["id"]])),  # a restore may have a message learned twice
            )
            for row in rows
        ]


def _filter(scope: Scope | None, history: bool) -> dict[str, object]:
    return {"history": history, "scope": scope.kind if scope else None, "project": scope.project_id if scope else None}
