"""A tidy-up's changes. Approving one gives two memories a slot in common, so the older becomes an earlier version."""

import hashlib
import json
from dataclasses import dataclass, replace

from afterword.domain.memories import Memory
from afterword.domain.review import ChangeKind
from afterword.store import changes, memories, tidyings
from afterword.store.database import Queries, Row, Transaction
from afterword.store.evidence import copy_evidence, copy_latest_quote, remove_evidence
from afterword.store.memory_reader import Memories


@dataclass(frozen=True, slots=True)
class Finding:
    action: ChangeKind  # to merge or to replace
    kept: Memory
    retired: Memory

    @property
    def key(self) -> str:
        """The same whichever of the two is kept, and why, so that a rejection holds for the pair."""
        scope = self.kept.scope
        pair = " ".join(sorted(memory.statement.key for memory in (self.kept, self.retired)))
        return f"tidy {hashlib.sha256(pair.encode()).hexdigest()[:32]} {scope.kind} {scope.project_id or ''}"


async def propose(tx: Transaction, job_id: int, finding: Finding) -> int:
    kept, retired = finding.kept, finding.retired
    statement = replace(kept.statement, slots=(memories.VERSION_OF + retired.id,))
    change_id = await changes.add(tx, finding.key, "keep", statement, kept.scope)
    await tidyings.add(tx, change_id, job_id, finding.action, kept.id, retired.id)
    for memory in (kept, retired):
        await copy_latest_quote(tx, memory.id, change_id, job_id)
    return change_id


async def of_change(db: Queries, change_id: int) -> Row | None:
    """The change's tidy-up row, with the text of the memory that it would retire. None if it has none."""
    return await db.one(
        """SELECT t.*, m.text AS retired_text FROM tidyings t JOIN memories m ON m.id = t.retired_id
           WHERE t.change_id = ?""",
        (change_id,),
    )


async def apply(tx: Transaction, tidying: Row) -> None:
    """The schema withdraws a waiting one as soon as either memory changes, so it is as the person saw it."""
    change_id, merges = tidying["change_id"], tidying["action"] == "merge"
    kept, retired = await Memories(tx).get_many([tidying["kept_id"], tidying["retired_id"]])
    await changes.approve(tx, change_id, kept.id)
    shared = [memories.VERSION_OF + retired.id]
    if merges:
        shared += [memories.SAME_AS + retired.id, *retired.statement.slots]
        await copy_evidence(tx, retired.id, kept.id, change_id)
    added = {m.id: [slot for slot in shared if slot not in m.statement.slots] for m in (kept, retired)}
    if pins := retired.pinned and not kept.pinned:
        await memories.pin(tx, kept.id)
    await memories.reslot(tx, {m.id: [*m.statement.slots, *added[m.id]] for m in (kept, retired)})
    await tidyings.note_undo(tx, change_id, json.dumps({"slots": added, "pinned": pins}))


async def take_back(tx: Transaction, tidying: Row) -> bool:
    """Undo its decision. Returns whether it can wait again, which it cannot if its memories have changed since."""
    change_id, ids = tidying["change_id"], [tidying["kept_id"], tidying["retired_id"]]
    await changes.reject(tx, change_id)
    if tidying["undo"]:
        undo = json.loads(tidying["undo"])
        copies = await tx.column("SELECT id FROM evidence WHERE change_id = ? AND memory_id IS NOT NULL", (change_id,))
        await remove_evidence(tx, copies)
        if undo["pinned"]:
            await memories.pin(tx, ids[0], pinned=False)
        await tidyings.note_undo(tx, change_id, None)
        held = await Memories(tx).get_many(ids)
        await memories.reslot(tx, {m.id: [s for s in m.statement.slots if s not in undo["slots"][m.id]] for m in held})
    if await _still_stands(tx, tidying):
        return True
    await changes.remove(tx, [change_id])
    return False


async def _still_stands(tx: Transaction, tidying: Row) -> bool:
    kept, retired = await Memories(tx).get_many([tidying["kept_id"], tidying["retired_id"]])
    if kept.replaced_by or retired.replaced_by or kept.scope != retired.scope:
        return False
    in_order = retired.said_at is None or (kept.said_at is not None and kept.said_at >= retired.said_at)
    key = await tx.value("SELECT key FROM changes WHERE id = ?", (tidying["change_id"],))
    return in_order and bool(key == Finding(tidying["action"], kept, retired).key)
