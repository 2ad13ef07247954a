"""Changes: proposals to keep or to forget. Equal proposals have the same key."""

from collections.abc import Iterable

from afterword.domain.memories import Statement
from afterword.domain.scope import Scope
from afterword.store.accounts import note_change
from afterword.store.database import EACH, Queries, Row, Transaction, each
from afterword.store.evidence import move_evidence
from afterword.store.rows import scope_values, statement_values


async def add(
    tx: Transaction, key: str, kind: str, statement: Statement, scope: Scope, target_id: str | None = None
) -> int:
    if target_id:
        await note_change(tx)
    identity = {"key": key, "kind": kind, "target_id": target_id}
    return await tx.insert("changes", identity | statement_values(statement) | scope_values(scope))


async def copy(tx: Transaction, row: Row, **other: object) -> int:
    """From another copy of the database."""
    return await tx.insert("changes", dict(row) | {"id": None} | other)


async def approve(tx: Transaction, change_id: int, memory_id: str) -> None:
    await tx.update("changes", change_id, {"state": "approved", "memory_id": memory_id})


async def reject(tx: Transaction, change_id: int) -> None:
    await tx.update("changes", change_id, {"state": "rejected", "memory_id": None})
    await note_change(tx)


async def reopen(tx: Transaction, change_id: int) -> None:
    await tx.update("changes", change_id, {"state": "waiting"})
    await note_change(tx)


async def amend(
    tx: Transaction, change_id: int, *, statement: Statement | None = None, scope: Scope | None = None, key: str = ""
) -> None:
    """What is not given stays."""
    values = (statement_values(statement) if statement else {}) | (scope_values(scope) if scope else {})
    await tx.update("changes", change_id, values | ({"key": key} if key else {}))


async def merge(tx: Transaction, change_id: int, twin: int) -> None:
    """Its quotes join the twin's."""
    await move_evidence(tx, change_id, twin)
    await remove(tx, [change_id])


async def redirect(tx: Transaction, old_memory: str, new_memory: str) -> None:
    for column in ("memory_id", "target_id"):
        await tx.run(f"UPDATE changes SET {column} = ? WHERE {column} = ?", (new_memory, old_memory))


async def redirect_requests(tx: Transaction, old_memory: str, new_memory: str, statement: Statement) -> None:
    """Waiting requests to forget a memory now name its new wording."""
    for change_id in await tx.column(
        "SELECT id FROM changes WHERE target_id = ? AND +state = 'waiting'", (old_memory,)
    ):
        identity = {"target_id": new_memory, "key": f"forget {new_memory}"}
        await tx.update("changes", change_id, identity | statement_values(statement))


def request_key(fingerprint: bytes, extent: str) -> str:
    """Of the change that asks about a request in this message."""
    return f"request {fingerprint.hex()} {extent}"


async def rejected_requests(db: Queries) -> dict[bytes, list[str]]:
    """Their extents, by the fingerprint of the message in which each was made."""
    found: dict[bytes, list[str]] = {}
    for key in await db.column("SELECT key FROM changes WHERE key GLOB 'request *' AND +state = 'rejected'"):
        _, fingerprint, extent = key.split()
        found.setdefault(bytes.fromhex(fingerprint), []).append(extent)
    return found


async def merge_projects(tx: Transaction, old: int, new: int) -> None:
    await tx.run("UPDATE changes SET project_id = ? WHERE project_id = ?", (new, old))


async def adopt_wording(tx: Transaction, ids: Iterable[int]) -> None:
    """The approved ones among these say what their memories say now."""
    await tx.run(
        f"""UPDATE changes SET (text, subject, topic, slots) =
                (SELECT text, subject, topic, slots FROM memories WHERE id = changes.memory_id)
            WHERE id IN {EACH} AND memory_id IS NOT NULL""",
        (each(ids),),
    )


async def erase_words(tx: Transaction, ids: Iterable[int]) -> None:
    """Leaves a rejected change its key, and nothing that tells what it said."""
    await tx.run(
        f"""UPDATE changes SET text = '', subject = '', topic = '', slots = '[]', starts_on = NULL, ends_on = NULL
            WHERE id IN {EACH}""",
        (each(ids),),
    )


async def remove(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM changes WHERE id IN {EACH}", (each(ids),))


async def judge_old(tx: Transaction, verdicts: Iterable[tuple[object, int]]) -> None:
    """Each comes with the id of a change from before the upgrade. An earlier verdict stays."""
    await tx.run_many("UPDATE old_changes SET verdict = ? WHERE change_id = ? AND verdict IS NULL", verdicts)


async def judge_all_old(tx: Transaction, verdict: object) -> None:
    await tx.run("UPDATE old_changes SET verdict = ?", (verdict,))
