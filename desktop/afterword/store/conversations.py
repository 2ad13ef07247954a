"""A conversation has one row for each project that it passed through.

A source makes titles from what was said, so one can give away words that are not kept.
"""

from collections.abc import Iterable

from afterword.domain.scope import Scope
from afterword.domain.time import Moment
from afterword.store import marks, summaries
from afterword.store.database import EACH, Queries, Transaction, each
from afterword.store.suppressions import extend_requests

_UNTITLED = "untitled conversation "
_HAS_TEXT = "EXISTS (SELECT 1 FROM messages WHERE conversation_id = conversations.id AND text != '')"


async def conversation_row(tx: Transaction, source: str, external_id: str, project_id: int | None) -> int:
    """The row's id. A new one is as hidden and as untitled as the conversation's other rows."""
    query = "SELECT project_id, id FROM conversations WHERE external_id = ? AND source = ?"
    rows: dict[int | None, int] = {row[0]: row[1] for row in await tx.all(query, (external_id, source))}
    if project_id in rows:
        return rows[project_id]
    row_id = await tx.insert("conversations", {"source": source, "external_id": external_id, "project_id": project_id})
    for other in rows.values():
        await extend_requests(tx, "conversation_id", other, row_id)
    if rows and await went_off_record(tx, source, external_id):
        await drop_title(tx, row_id)
    return row_id


async def conversation_rows(db: Queries, external_id: str) -> list[tuple[int, int | None]]:
    """Each row's id, and its project's."""
    rows = await db.all("SELECT id, project_id FROM conversations WHERE external_id = ?", (external_id,))
    return [(row["id"], row["project_id"]) for row in rows]


async def has_message_before(db: Queries, source: str, external_id: str, moment: Moment | None) -> bool:
    query = """SELECT 1 FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
               WHERE external_id = ? AND source = ? AND said_at < ? LIMIT 1"""
    return bool(await db.value(query, (external_id, source, moment)))


async def stored_sources(db: Queries) -> list[str]:
    return await db.column("SELECT DISTINCT source FROM conversations")


async def set_titles(tx: Transaction, titles: Iterable[tuple[str, str, str]]) -> None:
    """Each is a title, a source and its id. A conversation of which no text is kept gets none."""
    await tx.run_many(
        f"""UPDATE conversations SET title = ?1 WHERE source = ?2 AND external_id = ?3 AND title != ?1
            AND {_HAS_TEXT} AND NOT EXISTS (SELECT 1 FROM marks WHERE name = '{_UNTITLED}' || conversations.id)""",
        list(titles),
    )


async def note_folders(tx: Transaction, folders: Iterable[tuple[str, bytes]]) -> None:
    """Each comes with the fingerprint of a message that was said there. A folder that is known already stays."""
    await tx.run_many(
        """UPDATE conversations SET folder = ? WHERE folder = ''
           AND id = (SELECT conversation_id FROM messages WHERE fingerprint = ?)""",
        list(folders),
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


async def clear_bare_titles(tx: Transaction, ids: Iterable[int]) -> None:
    """Of those conversations of which no text is kept."""
    await tx.run(
        f"UPDATE conversations SET title = '' WHERE id IN {EACH} AND title != '' AND NOT {_HAS_TEXT}", (each(ids),)
    )


async def titled_row(tx: Transaction, source: str, title: str, project_id: int | None) -> int:
    """For a source that has no messages, and so one conversation in each project."""
    row_id = await conversation_row(tx, source, source, project_id)
    await tx.update("conversations", row_id, {"title": title})
    return row_id


async def move_conversations(tx: Transaction, old_project: int, new_project: int, ids: Iterable[int]) -> None:
    # An agent's own proposals may be filed under the conversation's id and another source's name.
    await tx.run(
        f"""UPDATE conversations SET project_id = ? WHERE project_id = ?
            AND external_id IN (SELECT external_id FROM conversations WHERE id IN {EACH})""",
        (new_project, old_project, each(ids)),
    )
    await summaries.reconsider(tx, [old_project, new_project])


async def choose_scope(tx: Transaction, ids: Iterable[int], scope: Scope) -> list[int]:
    """Returns those that took it: not one that has another row there already."""
    moved = await tx.column(
        f"""UPDATE OR IGNORE conversations SET project_id = ?, chosen_scope = nullif(?, 'private')
            WHERE id IN {EACH} RETURNING id""",
        (scope.project_id, scope.kind, each(ids)),
    )
    await summaries.reconsider(tx, filter(None, [scope.project_id]))
    return moved


async def row_without_project(db: Queries, source: str, external_id: str) -> int | None:
    """Not one for which the person chose a scope."""
    row_id: int | None = await db.value(
        """SELECT id FROM conversations
           WHERE external_id = ? AND source = ? AND project_id IS NULL AND chosen_scope IS NULL""",
        (external_id, source),
    )
    return row_id


async def give_project(tx: Transaction, row_id: int, project_id: int) -> bool:
    """False if the conversation has another row there already."""
    change = "UPDATE OR IGNORE conversations SET project_id = ? WHERE id = ? RETURNING 1"
    is_moved = bool(await tx.value(change, (project_id, row_id)))
    await summaries.reconsider(tx, [project_id])
    return is_moved


async def chosen_project(db: Queries, source: str, external_id: str) -> int | None:
    """Where the person put a conversation that names no project itself. Its later messages follow."""
    query = "SELECT project_id FROM conversations WHERE external_id = ? AND source = ? AND chosen_scope = 'project'"
    project_id: int | None = await db.value(query, (external_id, source))
    return project_id


async def remove_conversations(tx: Transaction, ids: Iterable[int]) -> list[int]:
    """Returns their projects."""
    projects = await tx.column(f"DELETE FROM conversations WHERE id IN {EACH} RETURNING project_id", (each(ids),))
    await summaries.reconsider(tx, filter(None, projects))
    return list(filter(None, projects))
