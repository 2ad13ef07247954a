"""Makes memories of the lines that other computers have written. Taking a line twice changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from afterword.accounts.cache import Piece
from afterword.accounts.context import SyncContext
from afterword.accounts.lines import Line
from afterword.accounts.projects import add_unseen, projects_by_mark
from afterword.accounts.schemas import Page
from afterword.accounts.subjects import UNKNOWN_PROJECT, project_name_in
from afterword.accounts.tags import Tag
from afterword.domain.memories import MAX_STATEMENT_LENGTH, Category, Evidence, EvidenceKind, Memory, Statement
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL, PRIVATE, Scope
from afterword.domain.time import Moment, now
from afterword.learning.statements import describe, statement_of
from afterword.memory.rules import About, read_rules
from afterword.privacy.causes import Cause
from afterword.privacy.suppressions import hide_memories
from afterword.store import account_copies, account_notes, changes, memories
from afterword.store.account_copies import HELD, CopyState
from afterword.store.database import EACH, Row, Transaction, each
from afterword.store.decisions import record_decision, redirect_decisions
from afterword.store.evidence import add_evidence, remove_evidence
from afterword.store.memory_reader import Memories
from afterword.store.suppressions import extend_requests
from afterword.text.digests import digest
from afterword.text.display import one_line, printable
from afterword.text.matching import repeats
from afterword.text.stems import gist


@dataclass(frozen=True, slots=True)
class _Outcome:
    state: CopyState
    memory_id: str | None = None
    key: str = ""


@dataclass
class PageReceiver:
    """Lasts for one reading of one page."""

    tx: Transaction
    sync: SyncContext
    page: Page
    mark: str
    _scope: Scope | None = None

    async def receive(self, foreign: list[Line]) -> set[str]:
        """Take in the marks and the memories among the lines that are not ours. Returns their digests."""
        text = self.page.text
        marks = sorted((line for line in foreign if line.forgets), key=lambda line: line.forgotten_at)
        marked = {note: min(line.forgotten_at, now()) for line in marks for note in line.forgets}
        await account_notes.note_marked(self.tx, self.sync.account_id, marked)
        said = [
            line
            for line in foreign
            if line.note or (text.project_mark is not None and not (line.is_file or line.forgets))
            if self.mark != UNKNOWN_PROJECT
            if not self.sync.tombstones.covers_document(Piece.of(line).address(self.page))
        ]
        ours = {line.digest for line in text.lines} - {line.digest for line in foreign}
        await self._take_all(said, {key: words for key, words in text.untagged_items().items() if key not in ours})
        return {line.digest for line in [*marks, *said] if line.is_intact}

    async def _take_all(self, lines: Sequence[Line], untagged: Mapping[str, str]) -> None:
        """`untagged` has the words of the page's other items, by digest."""
        tx, here = self.tx, (self.sync.account_id, self.page.address)
        await account_copies.keep_only(tx, *here, [*untagged, *(line.digest for line in lines)])
        # Where a line of ours has gone, an item that only retells something forgotten is taken to be that line.
        if await tx.value("SELECT 1 FROM account_lines WHERE account_id = ? AND page = ? AND state = 'dropped'", here):
            for key in [key for key, words in untagged.items() if not self.sync.tombstones.scrub(words, None)]:
                await account_copies.put(tx, *here, key, {"version": ""} | asdict(_Outcome(CopyState.FORGOTTEN)))
        rows = await tx.all(
            f"""SELECT digest, version FROM {HELD} WHERE account_id = ?1 AND page = ?2 UNION ALL SELECT digest, ''
                FROM account_copies WHERE account_id = ?1 AND page = ?2 AND state = 'forgotten' AND note IS NULL""",
            here,
        )
        settled = {tuple(row) for row in rows}
        for line in sorted(lines, key=lambda line: line.said_at or 0):
            version, said_at = digest(line.version, self.mark), line.said_at and min(line.said_at, now())
            if settled.isdisjoint([(line.digest, version), (line.digest, line.note or "")]):
                outcome = await self._take(line, said_at) if line.is_intact else _Outcome(CopyState.EDITED)
                columns = {"version": version, "note": line.note, "said_at": said_at} | asdict(outcome)
                await account_copies.put(tx, *here, line.digest, columns)

    async def _take(self, line: Line, said_at: Moment | None) -> _Outcome:
        tx, tag = self.tx, line.tag
        query = "SELECT * FROM account_notes WHERE account_id = ? AND id = ?"
        note = await tx.one(query, (self.sync.account_id, line.note))
        if note and max(note["forgotten_at"], note["marked_at"]) >= max(said_at or 0, 1):
            return _Outcome(CopyState.FORGOTTEN)
        statement = self._statement(line, said_at)
        known = await self._known(note)
        same_as_known = known is not None and known.statement.key in statement.keys
        if not same_as_known and (refusal := await self._refusal(line, statement, said_at)):
            return refusal
        if known and not same_as_known and (said_at or 0) <= (known.said_at or 0):
            return _Outcome(CopyState.OUTDATED, known.id)
        if (scope := await self._scope_for(known)) is None:
            return _Outcome(CopyState.WAITING)
        edited = None if same_as_known else known
        slots = [*statement.slots, *await self._replaced(tag, edited)]
        placed = await account_copies.take_placed(tx, tag.id) if tag and not known else None
        memory = known if same_as_known else await self._equal(statement, placed or scope)
        memory = memory or await self._insert(statement, placed or scope, said_at, tag)
        if placed:
            await record_decision(tx, "moved", Origin.RULE, memory_id=memory.id)
        await self._support(memory, statement, slots, said_at, tag)
        old = await self._old_wordings(memory, tag.edited) if tag and tag.edited is not None else []
        if edited:
            old.append(edited.id)
            await self._take_over(edited, memory)
        await hide_memories(tx, Cause.EDITED, old)
        if tag:
            kept = bool(note and known and note["kept"]) or not all([await self._is_copy(one) for one in old])
            flags = {"life": tag.life, "kept": kept}
            await account_notes.note_received(tx, self.sync.account_id, tag.id, memory.id, self.mark, said_at, **flags)
        return _Outcome(CopyState.HELD, memory.id, memory.statement.key)

    def _statement(self, line: Line, said_at: Moment | None) -> Statement:
        """Slots do not travel, since those of an earlier wording would give it away. They follow from the words."""
        tag, text = line.tag, self.sync.masker.mask(one_line(printable(line.statement)))
        subject = self.sync.masker.mask(tag.subject) if tag else ""
        if tag and tag.prefixed:
            text = text.removeprefix(f"{subject}: ")
        speaker = subject if text.startswith(f"{subject}: ") else ""
        start = text[:MAX_STATEMENT_LENGTH] or "…"
        if self.mark or speaker:
            found = statement_of(start, said_at, speaker, about_project=bool(self.mark))
        else:
            found = describe(start, said_at)
        found = replace(found, text=text, starts_on=line.starts_on, ends_on=line.ends_on)
        if tag is None:
            return found
        slots = () if tag.category is Category.LESSON else found.slots
        topic = self.sync.masker.mask(tag.topic)
        return replace(
            found, category=tag.category, topic=topic, subject=subject, subject_kind=tag.subject_kind, slots=slots
        )

    async def _known(self, note: Row | None) -> Memory | None:
        """After a restore, a memory that we sent may be back under its first id."""
        ids = [note["memory_id"], *([note["id"]] if note["sent"] else ())] if note and note["memory_id"] else []
        return next(iter(await Memories(self.tx).get_many(ids)), None) if ids else None

    async def _refusal(self, line: Line, statement: Statement, said_at: Moment | None) -> _Outcome | None:
        if not 0 < len(statement.text) <= MAX_STATEMENT_LENGTH:
            return _Outcome(CopyState.WAITING)
        if not self.sync.tombstones.covers_statement(statement, said_at):
            retells_forgotten = self.sync.tombstones.forgotten_spans(statement.text, said_at)
            return _Outcome(CopyState.WAITING) if retells_forgotten else None
        # Another computer learned it too, and had not heard. A tombstone does not tell in which project it was said.
        if not await self.tx.value(
            """SELECT 1 FROM account_notes
               WHERE account_id = ? AND project = ? AND (forgotten_at OR marked_at) AND memory_id NOT NULL""",
            (self.sync.account_id, self.mark),
        ):
            return _Outcome(CopyState.WAITING)
        if line.note:
            await account_notes.note_forgotten(self.tx, self.sync.account_id, {line.note: max(said_at or 0, 1)})
        return _Outcome(CopyState.FORGOTTEN)

    async def _scope_for(self, known: Memory | None) -> Scope | None:
        """A copy follows its line to another scope, unless the person has placed it. None in an ignored project."""
        if known and (known.scope == PRIVATE or not await self._is_copy(known.id) or await self._did("moved", known)):
            return known.scope
        if self._scope is None and self.mark:
            project = (await projects_by_mark(self.tx)).get(self.mark)
            if project and (About.CHANGES, project.id) in (await read_rules(self.tx)).ignored_with:
                return None
            name = self.sync.masker.mask(project_name_in(self.page.title))
            self._scope = Scope.of(project or await add_unseen(self.tx, self.mark, name))
        scope = self._scope or PERSONAL
        if known and known.scope != scope:
            await memories.move(self.tx, [known, *await Memories(self.tx).history(known.id)], scope)
        return scope

    async def _replaced(self, tag: Tag | None, edited: Memory | None) -> list[str]:
        """The slots by which it takes the place of others."""
        ids = [*([edited.id] if edited else ()), *await self._memories_of(tag.replaces if tag else ())]
        return [*(memories.VERSION_OF + memory_id for memory_id in ids), *(edited.statement.slots if edited else ())]

    async def _memories_of(self, notes: Sequence[str]) -> list[str]:
        query = f"SELECT memory_id FROM account_notes WHERE account_id = ? AND id IN {EACH} AND memory_id NOT NULL"
        return await self.tx.column(query, (self.sync.account_id, each(notes))) if notes else []

    async def _old_wordings(self, memory: Memory, notes: Sequence[str]) -> list[str]:
        """One that was learned here too, and never sent, has no id there. It is known by having the new words."""
        named, history = await self._memories_of(notes), await Memories(self.tx).history(memory.id)
        return [one.id for one in history if one.id in named or repeats(gist(one.text), gist(memory.text))]

    async def _take_over(self, old: Memory, new: Memory) -> None:
        """An edit that arrives makes a new memory, for which what was decided or asked here holds too."""
        if await self._is_copy(old.id):
            await redirect_decisions(self.tx, old.id, new.id)
        await changes.redirect_requests(self.tx, old.id, new.id, new.statement)
        await extend_requests(self.tx, "memory_id", old.id, new.id)

    async def _equal(self, statement: Statement, scope: Scope) -> Memory | None:
        """What is private here stays so, though another computer shares the same."""
        found = await self.tx.value(
            f"""SELECT id FROM memories WHERE key IN {EACH} AND (scope = ? AND project_id IS ? OR scope = 'private')
                ORDER BY scope = 'private', replaced_by IS NOT NULL, key != ?""",
            (each(statement.keys), scope.kind, scope.project_id, statement.key),
        )
        return await Memories(self.tx).get(found) if found else None

    async def _insert(self, statement: Statement, scope: Scope, said_at: Moment | None, tag: Tag | None) -> Memory:
        """It has the same id as on the other computer, if that is free."""
        tx, memory_id = self.tx, tag.id if tag and not self.sync.tombstones.covers_memory(tag.id) else ""
        if await tx.value("SELECT 1 FROM memories WHERE id = ?", (memory_id,)):
            memory_id = ""
        memory_id = await memories.insert(tx, statement, scope, said_at, now(), memory_id)
        return Memory(memory_id, statement, scope, said_at)

    async def _support(
        self, memory: Memory, statement: Statement, slots: list[str], said_at: Moment | None, tag: Tag | None
    ) -> None:
        tx = self.tx
        await remove_evidence(tx, await tx.column("SELECT id FROM account_evidence WHERE memory_id = ?", (memory.id,)))
        quote = Evidence(EvidenceKind.IMPORTED, statement.text, said_at, self.sync.outbox.account.host)
        await add_evidence(tx, quote, memory_id=memory.id)
        if tag and await self._is_copy(memory.id):
            if statement.key == memory.statement.key and statement != memory.statement:
                await memories.restate(tx, memory.id, statement)
            if tag.pinned != memory.pinned and not await self._did("%pinned", memory):
                await memories.pin(tx, memory.id, pinned=tag.pinned)
        await memories.join_slots(tx, memory.id, slots)
        await memories.redate(tx, memory.id)
        if memory.replaced_by:
            await memories.show_if_current(tx, [memory.id])

    async def _is_copy(self, memory_id: str) -> bool:
        return bool(await self.tx.value("SELECT 1 FROM received_memories WHERE id = ?", (memory_id,)))

    async def _did(self, verb: str, memory: Memory) -> bool:
        query = "SELECT 1 FROM decisions WHERE memory_id = ? AND verb LIKE ?"
        return bool(await self.tx.value(query, (memory.id, verb)))
