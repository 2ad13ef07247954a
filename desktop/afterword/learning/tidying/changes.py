"""A tidy-up's changes. Approving one gives two memories a slot in common, so the older becomes an earlier version."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

from afterword.memory import keeping
from afterword.memory.memories import Memories
from afterword.storage.database import Queries, Row, Transaction
from afterword.storage.rows import scope_values, statement_values

if TYPE_CHECKING:
    from afterword.learning.tidying.finding import Finding

_QUOTE = "kind, quote, source, conversation, said_at"


async def propose(tx: Transaction, job_id: int, finding: "Finding") -> int:
    kept, retired = finding.kept, finding.retired
    statement = replace(kept.statement, slots=(keeping.VERSION_OF + retired.id,))
    identity = {"key": finding.key, "kind": "keep"}
    change_id = await tx.insert("changes", identity | statement_values(statement) | scope_values(kept.scope))
    pair = {"kept_id": kept.id, "retired_id": retired.id}
    await tx.insert("tidyings", {"change_id": change_id, "job_id": job_id, "action": finding.action} | pair)
    for memory_id in pair.values():
        # Without their messages: the archive hides the sentences behind a waiting or rejected change.
        await tx.run(
            f"""INSERT INTO evidence (change_id, job_id, copy_of, {_QUOTE}) SELECT ?, ?, id, {_QUOTE}
                FROM evidence WHERE memory_id = ? ORDER BY said_at DESC, id DESC LIMIT 1""",
            (change_id, job_id, memory_id),
        )
    return change_id


async def of_change(db: Queries, change_id: int) -> Row | None:
    """With the text of the memory that it would retire. None for any other kind of change."""
    return await db.one(
        """SELECT t.*, m.text AS retired_text FROM tidyings t JOIN memories m ON m.id = t.retired_id
           WHERE t.change_id = ?""",
        (change_id,),
    )


async def apply(tx: Transaction, tidying: Row) -> None:
    """The schema withdraws a waiting one as soon as either memory changes, so it is as the person saw it."""
    change_id, merges = tidying["change_id"], tidying["action"] == "merge"
    kept, retired = await Memories(tx).get_many([tidying["kept_id"], tidying["retired_id"]])
    await tx.update("changes", change_id, {"state": "approved", "memory_id": kept.id})
    shared = [keeping.VERSION_OF + retired.id]
    if merges:
        shared += [keeping.SAME_AS + retired.id, *retired.statement.slots]
        await tx.run(
            f"""INSERT INTO evidence (change_id, memory_id, copy_of, message_id, {_QUOTE})
                SELECT ?, ?, id, message_id, {_QUOTE} FROM evidence WHERE memory_id = ? ORDER BY id""",
            (change_id, kept.id, retired.id),
        )
    added = {m.id: [slot for slot in shared if slot not in m.statement.slots] for m in (kept, retired)}
    pins = retired.pinned and not kept.pinned
    await tx.run("UPDATE memories SET pinned = 1 WHERE id = ? AND ?", (kept.id, pins))
    await keeping.reslot(tx, {m.id: [*m.statement.slots, *added[m.id]] for m in (kept, retired)})
    undo = json.dumps({"slots": added, "pinned": pins})
    await tx.run("UPDATE tidyings SET undo = ? WHERE change_id = ?", (undo, change_id))


async def take_back(tx: Transaction, tidying: Row) -> bool:
    """Undo its decision. Returns whether it can wait again, which it cannot if its memories have changed since."""
    change_id, ids = tidying["change_id"], [tidying["kept_id"], tidying["retired_id"]]
    await tx.update("changes", change_id, {"state": "rejected", "memory_id": None})
    if tidying["undo"]:
        undo = json.loads(tidying["undo"])
        await tx.run("DELETE FROM evidence WHERE change_id = ? AND memory_id IS NOT NULL", (change_id,))
        await tx.run("UPDATE memories SET pinned = 0 WHERE id = ? AND ?", (ids[0], undo["pinned"]))
        await tx.run("UPDATE tidyings SET undo = NULL WHERE change_id = ?", (change_id,))
        held = await Memories(tx).get_many(ids)
        await keeping.reslot(tx, {m.id: [s for s in m.statement.slots if s not in undo["slots"][m.id]] for m in held})
    if await _still_stands(tx, tidying):
        return True
    await tx.run("DELETE FROM changes WHERE id = ?", (change_id,))
    return False


async def merged_into(db: Queries, memory_id: str) -> str:
    """The memory that says the same in its place, else itself."""
    while kept := await db.value(
        """SELECT t.kept_id FROM tidyings t JOIN changes c ON c.id = t.change_id
           JOIN memories kept ON kept.id = t.kept_id JOIN memories retired ON retired.id = t.retired_id
           WHERE t.retired_id = ? AND t.action = 'merge' AND c.state = 'approved' AND c.text = kept.text
             AND retired.replaced_by IS NOT NULL
             AND (ifnull(kept.said_at, -1e18), kept.number) > (ifnull(retired.said_at, -1e18), retired.number)""",
        (memory_id,),
    ):
        memory_id = kept
    return memory_id


async def _still_stands(tx: Transaction, tidying: Row) -> bool:
    from afterword.learning.tidying.finding import Finding

    kept, retired = await Memories(tx).get_many([tidying["kept_id"], tidying["retired_id"]])
    if kept.replaced_by or retired.replaced_by or kept.scope != retired.scope:
        return False
    in_order = retired.said_at is None or (kept.said_at is not None and kept.said_at >= retired.said_at)
    key = await tx.value("SELECT key FROM changes WHERE id = ?", (tidying["change_id"],))
    return in_order and bool(key == Finding(tidying["action"], kept, retired).key)
