"""What is hidden, and why. `privacy` names the causes and decides when each applies."""

from collections.abc import Iterable, Sequence

from afterword.store.accounts import note_change
from afterword.store.database import EACH, Transaction, each

# For SQL: the causes that learning a message again would not bring back.
NOT_FOUND_AGAIN = "('by-hand', 'forgotten', 'never-stored')"
# The rows of `pending_hides` that stand for each suppression `s` of a message `m`.
PLACES = """SELECT m.fingerprint, instr(m.text, s.sentence), length(s.sentence), length(m.text)
            FROM suppressions s JOIN messages m ON m.id = s.message_id"""


async def add_suppressions(
    tx: Transaction, cause: str, change_id: int | None, column: str, targets: Iterable[tuple[int | str, str]]
) -> None:
    """Each target is a value for `column`, and a sentence. What is there already is not added again."""
    rows = [(cause, change_id, target, sentence) for target, sentence in targets]
    if rows and cause in ("request", "by-hand"):  # these hide memories and attachments from an account too
        await note_change(tx)
    await tx.run_many(
        f"""INSERT INTO suppressions (cause, change_id, {column}, sentence) SELECT ?1, ?2, ?3, ?4
            WHERE NOT EXISTS (SELECT 1 FROM suppressions WHERE {column} = ?3
                              AND +cause = ?1 AND +change_id IS ?2 AND sentence = ?4)""",
        rows,
    )


async def extend_requests(tx: Transaction, column: str, old: int | str, new: int | str) -> None:
    """Each request to forget that covers this memory or conversation covers the new one too."""
    requests = await tx.column(
        f"""SELECT change_id FROM suppressions WHERE {column} = ?1 AND change_id IS NOT NULL
            UNION SELECT id FROM changes WHERE target_id = ?1""",
        (old,),
    )
    for change_id in requests:
        await add_suppressions(tx, "request", change_id, column, [(new, "")])


async def remove_sentences(tx: Transaction, cause: str, sentences: Iterable[tuple[int, str]]) -> None:
    """Each comes with its message's id."""
    change = "DELETE FROM suppressions WHERE message_id = ? AND sentence = ? AND +cause = ?"
    await tx.run_many(change, [(*one, cause) for one in sentences])


async def add_hashes(tx: Transaction, cause: str, records: Iterable[str], said_in: str, checked_until: int) -> None:
    await tx.run_many(
        """INSERT INTO suppressions (cause, hashes, said_in, checked_until) SELECT ?1, ?2, ?3, ?4
           WHERE NOT EXISTS (SELECT 1 FROM suppressions WHERE hashes = ?2 AND +cause = ?1 AND said_in = ?3)""",
        [(cause, record, said_in, checked_until) for record in records],
    )


async def replace_hashes(tx: Transaction, row_id: int, records: Iterable[str]) -> None:
    """It works in a copy of format 10 too."""
    copy = "INSERT INTO suppressions (cause, hashes, said_in) SELECT cause, ?, said_in FROM suppressions WHERE id = ?"
    await tx.run_many(copy, [(record, row_id) for record in records])
    await remove_suppressions(tx, [row_id])


async def note_claim(tx: Transaction, cause: str, message_id: int, sentence: str, claim: str) -> None:
    change = "UPDATE suppressions SET claim = ? WHERE message_id = ? AND sentence = ? AND +cause = ?"
    await tx.run(change, (claim, message_id, sentence, cause))


async def remove_suppressions(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM suppressions WHERE id IN {EACH}", (each(ids),))


async def add_pending_hides(tx: Transaction, rows: Iterable[Sequence[object]]) -> None:
    await tx.run_many("INSERT OR IGNORE INTO pending_hides VALUES (?, ?, ?, ?)", list(map(tuple, rows)))


async def keep_hides(tx: Transaction, message_ids: Iterable[int]) -> None:
    """Before the text of these messages goes, since an import or a restore may bring it back."""
    query = f"INSERT OR IGNORE INTO pending_hides {PLACES} WHERE m.id IN {EACH} AND +s.cause IN {NOT_FOUND_AGAIN}"
    await tx.run(query, (each(message_ids),))


async def take_pending_hides(tx: Transaction) -> list[tuple[int, str]]:
    """Of the messages that are here now: an id and a sentence. If its text has changed, "" stands for all of it."""
    is_here = "m.fingerprint = h.fingerprint AND (m.text != '' OR h.length = 0)"
    rows = await tx.all(
        f"""SELECT m.id, iif(length(m.text) = h.text_length, substr(m.text, h.start, h.length), '')
           FROM pending_hides h CROSS JOIN messages m ON {is_here}"""
    )
    if rows:
        await tx.run(f"DELETE FROM pending_hides AS h WHERE EXISTS (SELECT 1 FROM messages m WHERE {is_here})")
    return [(message_id, sentence) for message_id, sentence in rows]
