"""Cutting or masking words in place, in whichever table holds them. It may run on a backup of an older format."""

from collections.abc import Iterable, Sequence

from afterword.store.database import Transaction


async def rewrite_texts(tx: Transaction, table: str, columns: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row has the columns' new texts, and then its rowid."""
    await tx.run_many(f"UPDATE {table} SET {', '.join(f'{column} = ?' for column in columns)} WHERE rowid = ?", rows)


async def replace_in_copies(tx: Transaction, pieces: Sequence[tuple[str, str, int]]) -> None:
    """Each is old text, new text, and the id of the message that was copied from."""
    await tx.run_many(
        """UPDATE delivery_parts SET text = replace(text, ?, ?)
           WHERE passage_id IN (SELECT id FROM passages WHERE message_id = ?)""",
        pieces,
    )
    await tx.run_many("UPDATE passages SET text = replace(text, ?, ?) WHERE message_id = ?", pieces)
    await tx.run_many("UPDATE evidence SET quote = replace(quote, ?, ?) WHERE message_id = ?", pieces)
