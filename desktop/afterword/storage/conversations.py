"""A conversation has one row for each project that it passed through."""

from afterword.storage.database import Transaction


async def conversation_row(tx: Transaction, source: str, external_id: str, project_id: int | None) -> int:
    """The row's id. It is made if there is none."""
    values = {"source": source, "external_id": external_id, "project_id": project_id}
    known: int | None = await tx.value(
        """SELECT id FROM conversations
           WHERE external_id = :external_id AND source = :source AND project_id IS :project_id""",
        values,
    )
    return known or await tx.insert("conversations", values)
