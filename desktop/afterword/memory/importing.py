"""Takes back the records of `export memories`. They were approved once, so they are kept at once."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from afterword.domain.memories import Evidence, Memory
from afterword.domain.review import Origin
from afterword.domain.scope import Scope, ScopeKind
from afterword.domain.time import now
from afterword.memory.export_records import BadRecordError, Exported, ExportedScope, Mask, read_record
from afterword.memory.places import Place, locate
from afterword.memory.project_keys import ensure_project, find_project
from afterword.memory.rules import About, read_rules
from afterword.privacy.causes import Cause
from afterword.privacy.suppressions import hide_memories
from afterword.store import imports, memories
from afterword.store.database import Database, Transaction, batches
from afterword.store.decisions import record_decision
from afterword.store.evidence import add_evidence
from afterword.store.memory_reader import Memories
from afterword.store.projects import rename_project
from afterword.store.tombstones import FORGOTTEN_QUOTE, Tombstones
from afterword.text.display import counted

_PER_TRANSACTION = 100


@dataclass
class MemoryImport:
    memories: int = 0  # read, whether new or not
    new_memories: int = 0
    left_out: int = 0  # forgotten, or of an ignored project
    skipped: list[tuple[int, str]] = field(default_factory=list)  # a line, and what is wrong with it


async def import_memories(
    database: Database,
    tombstones: Tombstones,
    records: Sequence[tuple[int, object]],
    mask: Mask,
    origin: Origin = Origin.SCRIPT,
    import_id: int | None = None,
) -> MemoryImport:
    """`records` are a file's parsed lines, each with its number. A file may come in several calls."""
    result = MemoryImport()
    scopes: dict[ExportedScope, Scope | None] = {}
    for some in batches(records, _PER_TRANSACTION):
        read = await asyncio.to_thread(_read, some, mask, result)
        async with database.transaction() as tx:
            last = await imports.last_rows(tx)
            held = [await _take(tx, tombstones, record, scopes, result) for record in read]
            await imports.note_rows_after(tx, import_id, last)
            await imports.note_memories_again(tx, import_id, filter(None, held))
    if result.new_memories:
        async with database.transaction() as tx:
            await record_decision(tx, "imported", origin, detail=counted(result.new_memories, "memory", "memories"))
    return result


def _read(records: Sequence[tuple[int, object]], mask: Mask, result: MemoryImport) -> list[Exported]:
    read = []
    for line, value in records:
        try:
            read.append(read_record(value, mask))
        except BadRecordError as error:
            result.skipped.append((line, str(error)))
    return read


async def _take(
    tx: Transaction,
    tombstones: Tombstones,
    record: Exported,
    scopes: dict[ExportedScope, Scope | None],
    result: MemoryImport,
) -> str | None:
    """Returns the id of the memory that holds it now."""
    result.memories += 1
    stored = next(iter(await Memories(tx).get_many([record.id])), None)
    if _is_forgotten(tombstones, record, is_held=stored is not None):
        result.left_out += 1
        return None
    if not stored and record.scope not in scopes:
        scopes[record.scope] = await _scope(tx, record.scope)
    # A memory that was moved here since, to private above all, stays where it is.
    if (scope := stored.scope if stored else scopes[record.scope]) is None:
        result.left_out += 1
        return None
    is_new = await memories.find_equal(tx, record.statement, scope) is None
    if is_new and not stored:
        await memories.insert(tx, record.statement, scope, None, record.kept_at or now(), record.id)
    memory = await Memories(tx).get(await memories.keep(tx, record.statement, scope, record.said_at))
    if record.pinned and not memory.pinned:
        await memories.pin(tx, memory.id)
    if record.edited_out and (is_new or memory.replaced_by):
        await hide_memories(tx, Cause.EDITED, [memory.id])
    await _add_evidence(tx, tombstones, memory, record.evidence)
    result.new_memories += is_new
    return memory.id


def _is_forgotten(tombstones: Tombstones, record: Exported, *, is_held: bool) -> bool:
    if tombstones.covers_memory(record.id) or tombstones.covers_statement(record.statement, record.said_at):
        return True
    if is_held:
        return False
    unsupported = all(_conversation_gone(tombstones, quote) for quote in record.evidence)
    return unsupported or bool(tombstones.forgotten_spans(record.statement.text, record.said_at))


def _conversation_gone(tombstones: Tombstones, evidence: Evidence) -> bool:
    name = evidence.conversation
    return name is not None and tombstones.covers_conversation(evidence.source, name, evidence.said_at)


async def _scope(tx: Transaction, record: ExportedScope) -> Scope | None:
    """None for an ignored project. One is known by its keys first, since a remote is the same on every computer."""
    if record.kind is not ScopeKind.PROJECT:
        return Scope(record.kind)
    place = Place(record.folder, record.keys, record.keys)
    here = await asyncio.to_thread(locate, record.folder)
    found = await find_project(tx, replace(place, clues=(*record.keys, *here.clues)))
    if (await read_rules(tx)).ignores_place(About.CHANGES, found, here):
        return None
    if found:
        return Scope.of(found)
    project = await ensure_project(tx, place if record.keys else here)
    if record.name:
        await rename_project(tx, project.id, record.name)
    return Scope.of(project)


async def _add_evidence(tx: Transaction, tombstones: Tombstones, memory: Memory, quotes: Sequence[Evidence]) -> None:
    held = Counter(replace(evidence, message_id=None) for evidence in memory.evidence)
    for evidence in quotes:
        if not held[evidence] and evidence.quote:
            evidence = replace(evidence, quote=tombstones.scrub(evidence.quote, evidence.said_at) or FORGOTTEN_QUOTE)
        if held[evidence]:
            held[evidence] -= 1
        elif not _conversation_gone(tombstones, evidence):
            message_id = await tx.value(
                """SELECT m.id FROM conversations c JOIN messages m ON m.conversation_id = c.id
                   WHERE c.external_id = ? AND c.source = ? AND m.said_at IS ? AND instr(m.text, ?) ORDER BY m.id""",
                (evidence.conversation, evidence.source, evidence.said_at, evidence.quote),
            )
            await add_evidence(tx, replace(evidence, message_id=message_id), memory_id=memory.id)
