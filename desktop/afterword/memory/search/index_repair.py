"""Checking the search indexes against the rows, and making them again."""

from afterword.storage.database import DamagedIndexError, Database, Queries

_PLACE = "scope || ifnull(project_id, '')"
# Each shelf's index, and the rows that it holds, as the triggers of 003_search.sql put them there.
_SHELVES = {
    "memory": ("memory_words", f"number, {_PLACE} AS place, text || ' ' || subject || ' ' || topic FROM memories"),
    "passage": ("passage_words", f"id, {_PLACE} AS place, text FROM passages WHERE NOT by_assistant"),
    "assistant": ("assistant_words", f"id, {_PLACE} AS place, text FROM passages WHERE by_assistant"),
}
_WITHOUT_VECTORS = """SELECT id FROM passages WHERE NOT by_assistant UNION ALL SELECT -number FROM memories
                      EXCEPT SELECT item FROM vectors EXCEPT SELECT item FROM unembedded"""


async def check_indexes(db: Queries) -> None:
    """Each comparison is one statement, so it holds while others write."""
    for index, rows in _SHELVES.values():
        if await db.value(
            f"""SELECT 1 FROM (SELECT place, count(*) AS size FROM (SELECT {rows}) GROUP BY place) AS due
                WHERE size != (SELECT count(*) FROM {index} WHERE {index} MATCH 'place:' || due.place)"""
        ):
            raise DamagedIndexError(db.path)
    if await db.value(f"SELECT EXISTS ({_WITHOUT_VECTORS})"):
        raise DamagedIndexError(db.path)


async def rebuild_indexes(database: Database) -> None:
    async with database.transaction() as tx:
        await tx.run("REINDEX")
        await tx.run("DELETE FROM index_sizes")
        for shelf, (index, rows) in _SHELVES.items():
            await tx.run(f"INSERT INTO {index} ({index}) VALUES ('delete-all')")
            await tx.run(f"INSERT INTO index_text SELECT NULL, ?, {rows}", (shelf,))
        await tx.run(f"INSERT INTO unembedded {_WITHOUT_VECTORS}")
