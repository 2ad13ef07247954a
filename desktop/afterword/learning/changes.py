"""The life of a change: submit, then apply or reject, and reopen on undo."""

import re
from dataclasses import replace

from afterword.domain.errors import AfterwordError
from afterword.domain.memories import Evidence, Memory, Statement
from afterword.domain.scope import PRIVATE, Scope
from afterword.learning import tidy_changes
from afterword.privacy.suppressions import lift_forgotten
from afterword.store import changes, job_outcomes, memories
from afterword.store.database import EACH, Transaction, each
from afterword.store.evidence import add_evidence, link_evidence, return_evidence
from afterword.store.rows import PROJECT_COLUMNS, scope_from, statement_from
from afterword.store.tidyings import merged_into
from afterword.text.stems import gist

_CLAUSE_END = re.compile(r",? (?P<consequence>so) |[,;] | (?:and|but|because) ")
_LONGEST_OPENING = 200


async def submit(tx: Transaction, job_id: int, statement: Statement, scope: Scope, evidence: Evidence) -> None:
    """It confirms a memory that says the same, or joins an equal change, or else waits as a new one."""
    memory_id, key = await _known_as(tx, job_id, statement, scope, evidence)
    # A proposal that the person reworded or moved before approving it still confirms what it became.
    memory_id = memory_id or await tx.value(
        "SELECT memory_id FROM changes WHERE key = ? AND state = 'approved' ORDER BY id DESC", (key,)
    )
    memory_id = memory_id and await merged_into(tx, memory_id)
    if memory_id and not await _would_revive(tx, memory_id, evidence):
        await add_evidence(tx, evidence, memory_id=memory_id, job_id=job_id)
        await memories.confirm(tx, memory_id, evidence.said_at)
    else:
        await add_evidence(tx, evidence, change_id=await _change_for(tx, key, statement, scope), job_id=job_id)


async def submit_forget(tx: Transaction, job_id: int, memory: Memory, evidence: Evidence) -> None:
    change_id = await _change_for(tx, f"forget {memory.id}", memory.statement, memory.scope, memory.id)
    await add_evidence(tx, evidence, change_id=change_id, job_id=job_id)


async def apply(tx: Transaction, change_id: int) -> None:
    """What it replaces or confirms is worked out now, against the memory of this moment."""
    if tidying := await tidy_changes.of_change(tx, change_id):
        await tidy_changes.apply(tx, tidying)
        return
    (row,) = await tx.all(
        f"""SELECT c.*, {PROJECT_COLUMNS}, (SELECT max(said_at) FROM evidence WHERE change_id = c.id) AS said_at
            FROM changes c LEFT JOIN projects p ON p.id = c.project_id WHERE c.id = ?""",
        (change_id,),
    )
    memory_id = await memories.keep(tx, statement_from(row), scope_from(row), row["said_at"])
    await changes.approve(tx, change_id, memory_id)
    await lift_forgotten(tx, row["text"])
    await link_evidence(tx, change_id, memory_id)


async def reopen(tx: Transaction, change_id: int) -> int | None:
    """Undo its decision. Returns the change that now waits, or None if there was nothing to undo."""
    row = await tx.one("SELECT * FROM changes WHERE id = ? AND state != 'waiting'", (change_id,))
    if row is None:
        return None
    if not row["text"]:
        raise AfterwordError(
            "That rejection cannot be undone: the archive is off, so its words were erased.",
            "Add the memory yourself if you want it.",
        )
    if tidying := await tidy_changes.of_change(tx, change_id):
        if not await tidy_changes.take_back(tx, tidying):
            return None
    elif row["memory_id"]:
        await changes.reject(tx, change_id)
        await _withdraw(tx, change_id, row["memory_id"])
    twin: int | None = await tx.value("SELECT id FROM changes WHERE key = ? AND state = 'waiting'", (row["key"],))
    if twin:
        await changes.merge(tx, change_id, twin)
        return twin
    await changes.reopen(tx, change_id)
    return change_id


def key_of(statement_key: str, scope: Scope) -> str:
    return f"{statement_key} {scope.kind} {scope.project_id or ''}"


async def _known_as(
    tx: Transaction, job_id: int, statement: Statement, scope: Scope, evidence: Evidence
) -> tuple[str | None, str]:
    """The memory that says the same, in any wording, and the key under which it was proposed before, or now is."""
    keys = statement.keys
    memory_id = await tx.value(
        """SELECT m.id FROM json_each(?) k
           CROSS JOIN memories m ON m.key = k.value AND m.scope = ? AND ifnull(m.project_id, 0) = ?
           ORDER BY m.replaced_by IS NOT NULL, k.key LIMIT 1""",
        (each(keys), scope.kind, scope.project_id or 0),
    )
    key = await tx.value(
        "SELECT c.key FROM json_each(?) k CROSS JOIN changes c ON c.key = k.value ORDER BY k.key LIMIT 1",
        (each(key_of(key, scope) for key in keys),),
    )
    if not (key or memory_id):
        key = await _key_by_quote(tx, job_id, statement, evidence) or await _key_by_opening(tx, statement, scope)
    return memory_id, key or key_of(statement.key, scope)


async def _key_by_quote(tx: Transaction, job_id: int, statement: Statement, evidence: Evidence) -> str | None:
    """Match a change of format 9 by its quote, since its wording or scope may differ from today's."""
    rows = await tx.all(
        """SELECT c.* FROM old_changes o CROSS JOIN changes c ON c.id = o.change_id
           CROSS JOIN evidence e ON e.change_id = c.id
           WHERE e.kind = 'said' AND lower(rtrim(e.quote, '.!')) = lower(rtrim(:quote, '.!'))
             AND (c.scope = 'personal' OR c.project_id IS (
                 SELECT project_id FROM conversations WHERE id = (SELECT conversation_id FROM jobs WHERE id = :job)))
           ORDER BY c.id""",
        {"quote": evidence.quote, "job": job_id},
    )
    # One sentence may hold several facts, and "tomorrow" is another day each time.
    new, said = gist(statement.text), gist(evidence.quote)
    for row in rows:
        old = statement_from(row)
        kept = gist(old.text) & said
        if (
            kept
            and (kept <= new or new <= kept)
            and (old.starts_on, old.ends_on) == (statement.starts_on, statement.ends_on)
        ):
            return str(row["key"])
    return None


async def _key_by_opening(tx: Transaction, statement: Statement, scope: Scope) -> str | None:
    """Match a change of format 9 by its first clause: it has "Uses vim" for "I use vim, so skip the rest"."""
    for cut in _CLAUSE_END.finditer(statement.text, 0, _LONGEST_OPENING):
        keys = replace(statement, text=statement.text[: cut.start()]).keys
        # Any other clause may add to the first, and is then worth proposing unless the first was rejected.
        key: str | None = await tx.value(
            f"""SELECT c.key FROM changes c CROSS JOIN old_changes o ON o.change_id = c.id
                WHERE c.key IN {EACH} AND (+c.state = 'rejected' OR ?)""",
            (each(key_of(key, scope) for key in keys), bool(cut["consequence"])),
        )
        if key:
            return key
    return None


async def _change_for(tx: Transaction, key: str, statement: Statement, scope: Scope, target: str | None = None) -> int:
    """An equal one, or else a new one. Evidence joins a rejected change too, which hides its sentence."""
    equal = await tx.value("SELECT id FROM changes WHERE key = ? AND state != 'approved'", (key,))
    return equal or await changes.add(tx, key, "forget" if target else "keep", statement, scope, target)


async def _would_revive(tx: Transaction, memory_id: str, evidence: Evidence) -> bool:
    """Saying a replaced thing again, after its replacement, is a change and not a confirmation."""
    return bool(
        await tx.value(
            "SELECT later.said_at <= ? FROM memories m JOIN memories later ON later.id = m.replaced_by WHERE m.id = ?",
            (evidence.said_at, memory_id),
        )
    )


async def _withdraw(tx: Transaction, change_id: int, memory_id: str) -> None:
    await link_evidence(tx, change_id, None)
    stands_alone = await tx.value(
        "SELECT 1 FROM evidence WHERE memory_id = ? AND (change_id IS NOT NULL OR job_id IS NULL)", (memory_id,)
    )
    if stands_alone:
        await memories.redate(tx, memory_id)
    else:
        # Confirmations came without a decision, so they wait with the change.
        await return_evidence(tx, memory_id, change_id)
        if await tx.value("SELECT scope = 'private' FROM memories WHERE id = ?", (memory_id,)):
            await changes.amend(tx, change_id, scope=PRIVATE)
        await job_outcomes.drop_requests(tx, [memory_id])
        await memories.remove(tx, [memory_id])
