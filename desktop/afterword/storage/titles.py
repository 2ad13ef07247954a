"""Conversations' titles. A source makes them from what was said, so one can give away words that are not kept."""

from collections.abc import Iterable

from afterword.storage import marks
from afterword.storage.database import Queries, Transaction

_UNTITLED = "untitled conversation "


async def set_titles(tx: Transaction, titles: Iterable[tuple[str, str, str]]) -> None:
    """Each is a title, a source and its id. A conversation of which no text is kept gets none."""
    await tx.run_many(
        f"""UPDATE conversations SET title = ?1 WHERE source = ?2 AND external_id = ?3 AND title != ?1
            AND EXISTS (SELECT 1 FROM messages WHERE conversation_id = conversations.id AND text != '')
            AND NOT EXISTS (SELECT 1 FROM marks WHERE name = '{_UNTITLED}' || conversations.id)""",
        list(titles),
    )


async def drop_title(tx: Transaction, conversation_id: int) -> None:
    """For good, also in the other projects that the conversation passed through."""
    ids = await tx.column(
        """UPDATE conversations SET title = ''
           WHERE (source, external_id) = (SELECT source, external_id FROM conversations WHERE id = ?) RETURNING id""",
        (conversation_id,),
    )
    for row_id in ids:
        await marks.put(tx, f"{_UNTITLED}{row_id}")


async def went_off_record(db: Queries, source: str, external_id: str) -> bool:
    """Erasing what is off the record drops the title, and that is all the trace that it leaves."""
    return bool(
        await db.value(
            f"""SELECT 1 FROM conversations c JOIN marks ON name = '{_UNTITLED}' || c.id
                WHERE external_id = ? AND source = ?""",
            (external_id, source),
        )
    )


async def untitled(db: Queries) -> list[tuple[str, str]]:
    """The source and id of each conversation whose title was dropped."""
    rows = await db.all(
        f"SELECT DISTINCT source, external_id FROM conversations c JOIN marks ON name = '{_UNTITLED}' || c.id"
    )
    return [(source, external_id) for source, external_id in rows]
