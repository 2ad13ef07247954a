"""The ids under which memories have been on a server, and which of them were forgotten. A row holds no words."""

from collections.abc import Iterable, Mapping

from afterword.domain.time import Moment
from afterword.store import memories
from afterword.store.database import EACH, Queries, Transaction, each
from afterword.store.evidence import remove_evidence
from afterword.store.memory_reader import Memories
from afterword.store.tidyings import MERGES

_INSERT = "INSERT INTO account_notes (account_id, id"


async def note_sent(tx: Transaction, account_id: int, notes: Iterable[tuple[str, str, str, Moment | None]]) -> None:
    """Each is an id, its memory, its project's mark, and when it was said."""
    await tx.run_many(
        f"""{_INSERT}, memory_id, project, said_at, sent) VALUES (?, ?, ?, ?, ifnull(?, 0), 1)
            ON CONFLICT DO UPDATE SET memory_id = excluded.memory_id, project = excluded.project, sent = 1,
                                      said_at = max(said_at, excluded.said_at)""",
        [(account_id, *note) for note in notes],
    )


async def note_received(
    tx: Transaction, account_id: int, note: str, memory_id: str, project: str, said_at: Moment | None, **flags: bool
) -> None:
    """The flags are `life` and `kept`."""
    await tx.run(
        f"""{_INSERT}, memory_id, project, said_at, life, kept, received) VALUES (?, ?, ?, ?, ifnull(?, 0), ?, ?, 1)
            ON CONFLICT DO UPDATE SET memory_id = excluded.memory_id, project = excluded.project, received = 1,
                said_at = max(said_at, excluded.said_at), life = excluded.life, kept = excluded.kept""",
        (account_id, note, memory_id, project, said_at, flags["life"], flags["kept"]),
    )


async def note_forgotten(tx: Transaction, account_id: int, notes: Mapping[str, Moment]) -> None:
    """On this computer, which therefore keeps a mark for each on the server."""
    await _raise(tx, account_id, "forgotten_at", notes)


async def note_marked(tx: Transaction, account_id: int, notes: Mapping[str, Moment]) -> None:
    """By someone else's mark on the server. An agent that has repeated the memory since does not keep it."""
    await _raise(tx, account_id, "marked_at", notes)
    repeats = await tx.column(
        f"""SELECT e.id FROM account_notes n CROSS JOIN evidence e ON e.memory_id = n.memory_id
            WHERE n.account_id = ? AND n.id IN {EACH} AND e.said_at > n.marked_at AND NOT EXISTS (
                SELECT 1 FROM evidence WHERE memory_id = n.memory_id AND said_at > n.marked_at
                AND (+kind != 'agent' OR +change_id IS NOT NULL))""",
        (account_id, each(notes)),
    )
    for row in await remove_evidence(tx, repeats) if repeats else ():
        await memories.redate(tx, row["memory_id"])


async def spared_by_marks(db: Queries, memory_ids: Iterable[str]) -> tuple[str, ...]:
    """Earlier versions that stay, since the other computer may have forgotten only a conversation.

    They are those from before a memory came from there, except its other wordings. One forgotten has its own mark.
    """
    received = set(await db.column("SELECT memory_id FROM account_notes WHERE received"))
    edited_or_merged = (
        f"SELECT memory_id FROM suppressions WHERE cause = 'edited' UNION SELECT retired_id FROM {MERGES}"
    )
    wordings = set(await db.column(edited_or_merged))
    held, spared = Memories(db), []
    for memory_id in memory_ids:
        for old in await held.history(memory_id):
            if old.id in received:
                spared += [old.id, *(older.id for older in await held.history(old.id))]
            elif memory_id in received and old.id not in wordings:
                spared.append(old.id)
    return tuple(dict.fromkeys(spared))


async def _raise(tx: Transaction, account_id: int, column: str, notes: Mapping[str, Moment]) -> None:
    await tx.run_many(
        f"""INSERT INTO account_notes (account_id, id, {column}) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET {column} = excluded.{column} WHERE {column} < excluded.{column}""",
        [(account_id, *note) for note in notes.items()],
    )
