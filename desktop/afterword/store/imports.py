"""Imports, and what each holds. That is noted in the transaction that stores it, so that taking it back is exact."""

from collections.abc import Collection, Iterable

from afterword.domain.errors import AfterwordError
from afterword.domain.time import HOUR, MINUTE, Moment, now
from afterword.store.database import Queries, Transaction

HOLD = 5 * MINUTE  # renewed as it reads, so a killed import holds up learning no longer than this


async def begin(tx: Transaction, paths: str, name: str) -> int:
    """`paths` is their hash. An import of the same paths that was stopped goes on."""
    values = {"paths": paths, "held_until": now() + HOLD}
    stopped: int | None = await tx.value(
        "UPDATE imports SET held_until = :held_until WHERE paths = :paths AND state = 'unfinished' RETURNING id", values
    )
    return stopped or await tx.insert("imports", values | {"name": name, "started_at": now()})


async def finish_reading(tx: Transaction, import_id: int) -> bool:
    """Whether it brought anything. Learning stays held while its estimate is on the screen."""
    change = "UPDATE imports SET state = 'read', held_until = ? WHERE id = ? AND state = 'unfinished' RETURNING brought"
    return bool(await tx.value(change, (now() + HOUR, import_id)))


async def release(tx: Transaction, import_id: int) -> None:
    """Learning may start. An import that holds nothing goes."""
    await tx.update("imports", import_id, {"held_until": None})
    await tx.run(
        "DELETE FROM imports WHERE id = ?1 AND NOT (brought AND EXISTS (SELECT 1 FROM imported WHERE import_id = ?1))",
        (import_id,),
    )


async def start_leaving(tx: Transaction, import_id: int) -> None:
    await tx.update("imports", import_id, {"state": "leaving", "held_until": now() + HOLD})


async def remove(tx: Transaction, import_id: int) -> None:
    await tx.run("DELETE FROM imports WHERE id = ?", (import_id,))


async def note_messages(
    tx: Transaction, import_id: int | None, *, known: Collection[bytes], new: Collection[bytes]
) -> None:
    """By fingerprint. With no `import_id` a source has read them, and no import can take them back any more."""
    message = "(SELECT id FROM messages WHERE fingerprint = ?1)"
    if import_id is None:
        if known and await tx.value("SELECT 1 FROM imports LIMIT 1"):
            await tx.run_many(f"DELETE FROM imported WHERE message_id = {message}", [(key,) for key in known])
        return
    await _renew(tx, import_id, brought=bool(new))
    await tx.run_many(
        f"""INSERT OR IGNORE INTO imported (import_id, message_id)
            SELECT ?2, message_id FROM imported WHERE message_id = {message} LIMIT 1""",
        [(key, import_id) for key in known],
    )
    await tx.run_many(
        "INSERT INTO imported (import_id, message_id) SELECT ?2, id FROM messages WHERE fingerprint = ?1",
        [(key, import_id) for key in new],
    )


async def last_rows(tx: Transaction) -> tuple[int, int]:
    """Where quotes and memories end now, for `note_rows_after` in the same transaction."""
    (row,) = await tx.all("SELECT (SELECT max(id) FROM evidence), (SELECT max(number) FROM memories)")
    return row[0] or 0, row[1] or 0


async def note_rows_after(tx: Transaction, import_id: int | None, last: tuple[int, int]) -> None:
    """Quotes and memories that came without messages. A proposal goes with its quotes."""
    if import_id is None or await last_rows(tx) == last:
        return
    await _renew(tx, import_id, brought=True)
    await tx.run(
        "INSERT INTO imported (import_id, evidence_id) SELECT ?, id FROM evidence WHERE id > ?", (import_id, last[0])
    )
    await tx.run(
        "INSERT INTO imported (import_id, memory_id) SELECT ?, id FROM memories WHERE number > ?", (import_id, last[1])
    )


async def note_memories_again(tx: Transaction, import_id: int | None, memory_ids: Iterable[str]) -> None:
    """This import holds them too, so they stay when the one that first brought them is taken back."""
    if import_id is not None:
        await _renew(tx, import_id, brought=False)
        await tx.run_many(
            """INSERT OR IGNORE INTO imported (import_id, evidence_id, memory_id)
               SELECT ?2, evidence_id, memory_id FROM imported
               WHERE memory_id = ?1 OR evidence_id IN (SELECT id FROM evidence WHERE memory_id = ?1)""",
            [(memory_id, import_id) for memory_id in memory_ids],
        )


async def learning_held_until(db: Queries) -> Moment | None:
    moment: Moment | None = await db.value("SELECT max(held_until) FROM imports WHERE held_until > ?", (now(),))
    return moment


async def _renew(tx: Transaction, import_id: int, *, brought: bool) -> None:
    if not await tx.value(
        "UPDATE imports SET brought = brought OR ?, held_until = ? WHERE id = ? AND state != 'leaving' RETURNING 1",
        (brought, now() + HOLD, import_id),
    ):
        raise AfterwordError("This import was taken back while it was being read.", "Import it again if you want it.")
