"""What the person writes themselves. It needs no review, and takes effect at once."""

from dataclasses import replace

from afterword.capture.known_secrets import KnownSecrets
from afterword.capture.redaction import Masker
from afterword.domain.errors import UsageError
from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.review import Origin
from afterword.domain.scope import Scope
from afterword.domain.time import Moment, now
from afterword.learning.checks import fault_of_statement
from afterword.privacy.suppressions import lift_forgotten
from afterword.store import memories
from afterword.store.database import Database, Transaction
from afterword.store.decisions import record_decision
from afterword.store.evidence import add_evidence
from afterword.store.memory_reader import Memories
from afterword.text.display import one_line
from afterword.text.words import normalise


class ManualEdits:
    def __init__(self, database: Database, known_secrets: KnownSecrets) -> None:
        self._database = database
        self._secrets = known_secrets

    async def remember(self, text: str, scope: Scope, origin: Origin) -> str:
        statement, evidence = described(text, await self._secrets.masker()), _written(text)
        async with self._database.transaction() as tx:
            return await keep_by_hand(tx, statement, scope, evidence, origin)

    async def edit(
        self, memory_id: str, origin: Origin, *, text: str | None = None, scope: Scope | None = None
    ) -> None:
        masker = await self._secrets.masker()
        async with self._database.transaction() as tx:
            memory = await Memories(tx).get(memory_id)
            if memory.replaced_by:
                raise UsageError(f"{memory_id} has been replaced.", f"Edit its successor, {memory.replaced_by}.")
            if text is not None and one_line(text) != memory.text:
                await memories.reword(tx, memory, reworded(memory.statement, text, masker), _written(text))
                await lift_forgotten(tx, text)
                await record_decision(tx, "edited", origin, memory_id=memory_id)
            if scope is not None and scope != memory.scope:
                await memories.move(
                    tx, [await Memories(tx).get(memory_id), *await Memories(tx).history(memory_id)], scope
                )
                await record_decision(tx, "moved", origin, memory_id=memory_id)

    async def pin(self, memory_id: str, origin: Origin, *, pinned: bool = True) -> None:
        async with self._database.transaction() as tx:
            if (await Memories(tx).get(memory_id)).pinned != pinned:
                await memories.pin(tx, memory_id, pinned=pinned)
                await record_decision(tx, "pinned" if pinned else "unpinned", origin, memory_id=memory_id)


async def keep_by_hand(tx: Transaction, statement: Statement, scope: Scope, evidence: Evidence, origin: Origin) -> str:
    memory_id = await memories.keep(tx, statement, scope, evidence.said_at)
    await add_evidence(tx, evidence, memory_id=memory_id)
    await lift_forgotten(tx, statement.text)
    await record_decision(tx, "added", origin, memory_id=memory_id)
    return memory_id


def described(text: str, masker: Masker, said_at: Moment | None = None) -> Statement:
    """The text as it was given, with the topic, slots and dates that the built-in curator sees in it."""
    from afterword.learning.statements import describe  # its patterns take a while to compile

    if fault := fault_of_statement(Statement(masker.mask(text))):
        raise UsageError(f"That cannot be a memory: {fault}.", "Reword it.")
    return describe(one_line(text), said_at or now())


def reworded(statement: Statement, text: str, masker: Masker) -> Statement:
    """Dates, slots and subject are kept unless the new text changes them."""
    new = described(text, masker)
    if statement.is_lesson:
        return replace(statement, text=new.text)
    dated = new if new.starts_on or new.ends_on else statement
    lineage = tuple(slot for slot in statement.slots if slot.startswith(memories.VERSION_OF))
    name = normalise(statement.subject)
    if name and name in normalise(statement.text) and name not in normalise(new.text):
        # They took the name out, so it must not stay on as the subject.
        return replace(new, slots=new.slots + lineage, starts_on=dated.starts_on, ends_on=dated.ends_on)
    slots = new.slots + lineage if new.slots else statement.slots
    return replace(statement, text=new.text, slots=slots, starts_on=dated.starts_on, ends_on=dated.ends_on)


def _written(text: str) -> Evidence:
    return Evidence(EvidenceKind.SAID, one_line(text), now())
