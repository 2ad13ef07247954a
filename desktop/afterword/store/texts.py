"""Cutting or masking words in place, in whichever table holds them. It may run on a backup of an older format."""

from collections.abc import AsyncIterator, Container, Iterable, Sequence
from contextlib import asynccontextmanager

from afterword.store.database import Transaction


async def rewrite_texts(tx: Transaction, table: str, columns: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row has the columns' new texts, and then its rowid."""
    await tx.run_many(f"UPDATE {table} SET {', '.join(f'{column} = ?' for column in columns)} WHERE rowid = ?", rows)


@asynccontextmanager
async def keeping_actions(tx: Transaction, tables: Container[str], message_id: int) -> AsyncIterator[None]:
    """A trigger takes any change of a prompt for an erasure, and deletes its actions. Masking is none."""
    if "actions" not in tables:
        yield
        return
    actions = await tx.all("SELECT id, message_id, kind, text FROM actions WHERE message_id = ?", (message_id,))
    shortened = await tx.value("SELECT shortened FROM messages WHERE id = ?", (message_id,))
    yield
    await tx.run_many("INSERT OR IGNORE INTO actions VALUES (?, ?, ?, ?)", list(map(tuple, actions)))
    await tx.run("UPDATE messages SET shortened = ? WHERE id = ?", (shortened, message_id))


async def replace_in_copies(tx: Transaction, pieces: Sequence[tuple[str, str, int]]) -> None:
    """Each is old text, new text, and the id of the message that was copied from."""
    await tx.run_many(
        """UPDATE delivery_parts SET text = replace(text, ?, ?)
           WHERE passage_id IN (SELECT id FROM passages WHERE message_id = ?)""",
        pieces,
    )
    await tx.run_many("UPDATE passages SET text = replace(text, ?, ?) WHERE message_id = ?", pieces)
    await tx.run_many("UPDATE evidence SET quote = replace(quote, ?, ?) WHERE message_id = ?", pieces)
