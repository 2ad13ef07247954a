"""Finding memories while the person types, by words and parts of words. It never waits for the model."""

import json
from collections import Counter

from afterword.domain.memories import Memory
from afterword.domain.scope import EVERYTHING, Scope
from afterword.recall.keywords import Shelf, find, take_stock
from afterword.recall.query import checked
from afterword.store.database import Queries
from afterword.store.memory_reader import Memories
from afterword.text.terms import keywords

_MOST_TERMS = 12


async def find_memories(
    db: Queries, typed: str, *, scope: Scope | None = None, history: bool = False, limit: int = 100
) -> list[Memory]:
    """Those that hold the most of the words: current ones first, then pinned ones, then the newest."""
    typed = checked(typed)
    terms = keywords(typed)[:_MOST_TERMS]
    matches = await find(db, Shelf.MEMORY, terms, await take_stock(db, EVERYTHING), begun=True)
    held = Counter(number for rows in matches.rows for number in rows)
    ids = await db.column(
        """WITH held (number, count) AS (
               SELECT number, max(count) FROM (
                   SELECT CAST(key AS INTEGER) AS number, value AS count FROM json_each(:held)
                   -- The index holds stems, which a half-typed ending or a symbol does not find.
                   UNION ALL SELECT number, :terms FROM memories WHERE id = :typed OR instr(lower(text), lower(:typed))
               ) GROUP BY number
           ), shown AS MATERIALIZED (
               SELECT id, count, replaced_by, pinned, said_at, number FROM held CROSS JOIN memories USING (number)
               WHERE (:history OR replaced_by IS NULL)
               AND (:scope IS NULL OR (scope = :scope AND project_id IS :project))
           ) SELECT id FROM shown WHERE count = (SELECT max(count) FROM shown)
           ORDER BY replaced_by IS NOT NULL, pinned DESC, said_at DESC, number DESC LIMIT :limit""",
        {
            "held": json.dumps(held),
            "terms": len(terms),
            "typed": typed,
            "history": history,
            "scope": scope.kind if scope else None,
            "project": scope.project_id if scope else None,
            "limit": limit,
        },
    )
    return await Memories(db).get_many(ids)
