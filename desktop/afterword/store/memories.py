"""Writing memories.

One rule decides what is current: a memory is replaced by the next one said that shares a slot with it, in the same
scope and about the same subject. It depends only on what is stored, so the order of arrival cannot matter, and undoing
is applying the rule again. A date in the future is wrong, and counts as the moment when the words reached us.
"""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from afterword.domain.memories import Evidence, Memory, Statement
from afterword.domain.scope import PRIVATE, Scope
from afterword.domain.time import MINUTE, SECOND, Moment, now
from afterword.store import changes, marks
from afterword.store.database import EACH, Queries, Transaction, each
from afterword.store.decisions import redirect_decisions
from afterword.store.evidence import add_evidence, merge_evidence
from afterword.store.memory_reader import Memories
from afterword.store.rows import scope_values, statement_values
from afterword.store.suppressions import add_suppressions, extend_requests, remove_suppressions
from afterword.text.stems import gist

VERSION_OF = "version of "  # and a memory's id: the slot of whatever is said in that memory's place
SAME_AS = "same as "  # and a memory's id: the slot of that memory and the one that it was merged into

_CLOCKS_DIFFER = SECOND
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


async def find_equal(db: Queries, statement: Statement, scope: Scope) -> str | None:
    found: str | None = await db.value(
        "SELECT id FROM memories WHERE key = ? AND scope = ? AND ifnull(project_id, 0) = ?",
        (statement.key, scope.kind, scope.project_id or 0),
    )
    return found


async def keep(tx: Transaction, statement: Statement, scope: Scope, said_at: Moment | None) -> str:
    """Store a statement, or note that an equal one was said again. The caller adds the evidence."""
    await _open_to_versions(tx, statement.slots)
    memory_id = await find_equal(tx, statement, scope)
    if memory_id:
        replaced = await tx.column("SELECT id FROM memories WHERE id = ? AND replaced_by IS NOT NULL", (memory_id,))
        await _add_slots(tx, memory_id, statement.slots)
        await confirm(tx, memory_id, said_at)
        if replaced:
            await show_if_current(tx, replaced)
    else:
        memory_id = await insert(tx, statement, scope, await _not_in_future(tx, said_at), now())
        if statement.slots:
            await _rank(tx, await _sharing_a_slot(tx, [memory_id]))
    return memory_id


async def confirm(tx: Transaction, memory_id: str, said_at: Moment | None) -> None:
    await tx.run(
        "UPDATE memories SET said_at = :at WHERE id = :id AND ifnull(said_at < :at, :at IS NOT NULL)",
        {"at": await _not_in_future(tx, said_at), "id": memory_id},
    )
    await _rank(tx, await _sharing_a_slot(tx, [memory_id]))


async def reword(
    tx: Transaction, memory: Memory, statement: Statement, evidence: Evidence, at: Moment | None = None
) -> None:
    """The memory keeps its id. Its old wording becomes a hidden earlier version, with a copy of the evidence.

    Other earlier versions are hidden too if they have a word that was taken out.
    """
    if statement.key == memory.statement.key:
        await tx.update("memories", memory.id, {"text": statement.text})
        return
    if twin := await find_equal(tx, statement, memory.scope):
        await _absorb(tx, memory.id, twin)
    kept_at = await tx.value("SELECT kept_at FROM memories WHERE id = ?", (memory.id,))
    said_at = max(at or now(), 1 + (kept_at if memory.said_at is None else memory.said_at))
    await tx.update("memories", memory.id, statement_values(statement) | {"key": statement.key, "said_at": said_at})
    earlier = await insert(tx, memory.statement, memory.scope, memory.said_at, kept_at)
    detail = gist(memory.text) - gist(statement.text)
    await _hide(tx, [earlier, *(old.id for old in await Memories(tx).history(memory.id) if detail & gist(old.text))])
    for version in (memory.id, earlier):
        await _add_slots(tx, version, [*memory.statement.slots, VERSION_OF + memory.id])
    for quote in memory.evidence:
        await add_evidence(tx, quote, memory_id=earlier)
    await add_evidence(tx, replace(evidence, said_at=said_at), memory_id=memory.id)
    await _rank(tx, await _sharing_a_slot(tx, [memory.id]))


async def show_if_current(tx: Transaction, memory_ids: Sequence[str]) -> None:
    """A wording that an edit had replaced, and that holds again, is hidden no longer."""
    hiding = await tx.column(
        f"""SELECT s.id FROM suppressions s JOIN memories k ON k.id = s.memory_id
            WHERE s.memory_id IN {EACH} AND +s.cause = 'edited' AND k.replaced_by IS NULL""",
        (each(memory_ids),),
    )
    await remove_suppressions(tx, hiding)


async def restate(tx: Transaction, memory_id: str, statement: Statement) -> None:
    """Take the spelling, kind, topic and dates of a statement with the same key."""
    values = statement_values(statement)
    await tx.update("memories", memory_id, {name: values[name] for name in values if name != "slots"})


async def join_slots(tx: Transaction, memory_id: str, slots: Sequence[str]) -> None:
    """What replaces what is left for `redate`."""
    await _open_to_versions(tx, slots)
    await _add_slots(tx, memory_id, slots)


async def move(tx: Transaction, versions: Sequence[Memory], scope: Scope) -> None:
    """Give a memory and its earlier versions another scope, merging each with any equal one that is there."""
    ids = [memory.id for memory in versions]
    left_behind = await _sharing_a_slot(tx, ids)
    await _keep_history_private(tx, versions, scope)
    for memory in versions:
        twin = await find_equal(tx, memory.statement, scope)
        if twin and twin != memory.id:
            await _absorb(tx, memory.id, twin)
        await tx.update("memories", memory.id, scope_values(scope))
    await _rank(tx, left_behind + await _sharing_a_slot(tx, ids))


async def pin(tx: Transaction, memory_id: str, *, pinned: bool = True) -> None:
    await tx.update("memories", memory_id, {"pinned": pinned})


async def rekey(tx: Transaction, memory_id: str, key: str) -> None:
    """After its text was masked. Two that have become equal both stay."""
    await tx.run("UPDATE OR IGNORE memories SET key = ? WHERE id = ?", (key, memory_id))


async def remove(tx: Transaction, memory_ids: Sequence[str]) -> None:
    """Whatever these replaced, and is not removed with them, takes its place again."""
    sharing = await _sharing_a_slot(tx, memory_ids)
    await tx.run(f"DELETE FROM memories WHERE id IN {EACH}", (each(memory_ids),))
    await _rank(tx, sharing)


async def redate(tx: Transaction, memory_id: str) -> None:
    """After its evidence has changed."""
    kept_at = await tx.value("SELECT kept_at FROM memories WHERE id = ?", (memory_id,))
    dates = await tx.column("SELECT said_at FROM evidence WHERE memory_id = ? AND said_at IS NOT NULL", (memory_id,))
    said_at = max([await _not_in_future(tx, date, kept_at) or 0 for date in dates], default=None)
    await tx.update("memories", memory_id, {"said_at": said_at})
    await _rank(tx, await _sharing_a_slot(tx, [memory_id]))


async def reslot(tx: Transaction, slots: Mapping[str, Sequence[str]]) -> None:
    """Give each of these memories exactly these slots."""
    before = await _sharing_a_slot(tx, list(slots))
    for memory_id, wanted in slots.items():
        await set_slots(tx, memory_id, wanted)
    await _rank(tx, [*slots, *before, *await _sharing_a_slot(tx, list(slots))])


async def set_slots(tx: Transaction, memory_id: str, slots: Iterable[str]) -> None:
    """Unlike `reslot`, it leaves what replaces what as it is."""
    await tx.update("memories", memory_id, {"slots": each(dict.fromkeys(slots))})


async def would_replace(db: Queries, statement: Statement, scope: Scope, said_at: Moment | None) -> list[str]:
    """The texts of the current memories that keeping this would retire."""
    if not statement.slots:
        return []
    return await db.column(
        """SELECT m.text FROM memories m WHERE m.id IN (
               SELECT s.memory_id FROM json_each(:slots) slot
               JOIN memory_slots s ON s.contest = json_array(:scope, :project, lower(:subject), slot.value)
               UNION SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(:named))
                 AND scope = :scope AND project_id IS :project AND lower(subject) = lower(:subject)
           ) AND m.replaced_by IS NULL AND m.key != :key AND ifnull(m.said_at, m.kept_at) <= :at""",
        {
            "slots": each(statement.slots),
            "named": each(_named(statement.slots)),
            "scope": scope.kind,
            "project": scope.project_id,
            "subject": statement.subject,
            "key": statement.key,
            "at": await _not_in_future(db, said_at),
        },
    )


async def _not_in_future(db: Queries, said_at: Moment | None, known_by: Moment | None = None) -> Moment | None:
    """A future date becomes the moment of capture. Messages with such dates keep their order among themselves."""
    if said_at is None or said_at <= now() + _CLOCKS_DIFFER:
        return said_at
    captured: Moment | None = await db.value(
        """SELECT min(captured_at) - count(DISTINCT said_at) FROM messages WHERE said_at >= :at
           AND captured_at > (SELECT min(captured_at) - :same_scan FROM messages WHERE said_at = :at)""",
        {"at": said_at, "same_scan": MINUTE},
    )
    return captured or known_by or now()


def _named(slots: Sequence[str]) -> list[str]:
    """The memories in whose place it was proposed."""
    return [slot.removeprefix(VERSION_OF) for slot in slots if slot.startswith(VERSION_OF)]


async def _open_to_versions(tx: Transaction, slots: Sequence[str]) -> None:
    if named := _named(slots):
        for earlier in await tx.column(f"SELECT id FROM memories WHERE id IN {EACH}", (each(named),)):
            await _add_slots(tx, earlier, [VERSION_OF + earlier])


async def insert(
    tx: Transaction, statement: Statement, scope: Scope, said_at: Moment | None, kept_at: Moment, memory_id: str = ""
) -> str:
    """It replaces nothing until it is kept."""
    memory_id = memory_id or "m" + "".join(secrets.choice(_ID_LETTERS) for _ in range(9))
    identity = {"id": memory_id, "key": statement.key, "said_at": said_at, "kept_at": kept_at}
    await tx.insert("memories", statement_values(statement) | scope_values(scope) | identity)
    return memory_id


async def _keep_history_private(tx: Transaction, versions: Sequence[Memory], scope: Scope) -> None:
    """Sharing a private memory shares only those earlier versions that had become private along with it."""
    for old in [memory for memory in versions if memory.replaced_by]:
        mark = f"{old.id} private with {versions[0].id}"
        if scope == PRIVATE and old.scope != PRIVATE and not await find_equal(tx, old.statement, PRIVATE):
            await marks.put(tx, mark)
        elif scope != PRIVATE and old.scope == PRIVATE:
            await (marks.clear(tx, mark) if await marks.has(tx, mark) else _hide(tx, [old.id]))


async def _hide(tx: Transaction, earlier_versions: Iterable[str]) -> None:
    await add_suppressions(tx, "edited", None, "memory_id", ((memory_id, "") for memory_id in earlier_versions))


async def _add_slots(tx: Transaction, memory_id: str, slots: Iterable[str]) -> None:
    held = json.loads(await tx.value("SELECT slots FROM memories WHERE id = ?", (memory_id,)))
    if added := [slot for slot in dict.fromkeys(slots) if slot not in held]:
        await set_slots(tx, memory_id, held + added)


async def _absorb(tx: Transaction, memory_id: str, twin: str) -> None:
    await merge_evidence(tx, twin, memory_id)
    await changes.redirect(tx, twin, memory_id)
    await extend_requests(tx, "memory_id", twin, memory_id)
    await redirect_decisions(tx, twin, memory_id)
    (absorbed,) = await tx.all("SELECT slots, pinned FROM memories WHERE id = ?", (twin,))
    await _add_slots(tx, memory_id, json.loads(absorbed["slots"]))
    if absorbed["pinned"]:
        await pin(tx, memory_id)
    await remove(tx, [twin])
    await redate(tx, memory_id)


async def _sharing_a_slot(tx: Transaction, memory_ids: Sequence[str]) -> list[str]:
    """The result includes these memories themselves."""
    return await tx.column(
        f"""SELECT DISTINCT b.memory_id FROM memory_slots a JOIN memory_slots b USING (contest)
            WHERE a.memory_id IN {EACH}""",
        (each(memory_ids),),
    )


async def _rank(tx: Transaction, memory_ids: Sequence[str]) -> None:
    # Undated text replaces nothing. All we know of it is that it was said before it was kept.
    # An undated memory that was merged is replaced by a dated one, or else by one that was kept later.
    if memory_ids:
        await tx.run(
            f"""UPDATE memories SET replaced_by = ifnull((
                    SELECT later.id FROM memory_slots a JOIN memory_slots b USING (contest)
                    JOIN memories later ON later.id = b.memory_id
                    WHERE a.memory_id = memories.id
                      AND (later.said_at, later.number) > (ifnull(memories.said_at, memories.kept_at), memories.number)
                    ORDER BY later.said_at, later.number LIMIT 1
                ), (
                    SELECT same.id FROM memory_slots a JOIN memory_slots b USING (contest)
                    JOIN memories same ON same.id = b.memory_id
                    WHERE memories.said_at IS NULL AND a.memory_id = memories.id AND a.contest LIKE '%"{SAME_AS}%'
                      AND (same.said_at IS NOT NULL OR same.number > memories.number)
                    ORDER BY same.number LIMIT 1
                )) WHERE id IN {EACH}""",
            (each(memory_ids),),
        )


async def note_screened(tx: Transaction, found: Iterable[tuple[bool, str, str]]) -> None:
    """Whether each is a life fact, its id, and the wording that was read."""
    await tx.run_many(
        """UPDATE memory_screenings SET is_life = ?1
           WHERE memory_id = ?2 AND (SELECT text FROM memories WHERE id = ?2) = ?3""",
        found,
    )
