"""A conversation has one row for each project that it passed through."""

from afterword.storage.database import Queries, Transaction


async def conversation_row(tx: Transaction, source: str, external_id: str, project_id: int | None) -> int:
    """The row's id. It is made if there is none."""
    values = {"source": source, "external_id": external_id, "project_id": project_id}
    known: int | None = await tx.value(
        """SELECT id FROM conversations
           WHERE external_id = :external_id AND source = :source AND project_id IS :project_id""",
        values,
    )
    return known or await tx.insert("conversations", values)


async def conversation_rows(db: Queries, external_id: str) -> list[tuple[int, int | None]]:
    """Each row's id, and its project's."""
    rows = await db.all("SELECT id, project_id FROM conversations WHERE external_id = ?", (external_id,))
    return [(row["id"], row["project_id"]) for row in rows]


async def stored_sources(db: Queries) -> list[str]:
    return await db.column("SELECT DISTINCT source FROM conversations")
