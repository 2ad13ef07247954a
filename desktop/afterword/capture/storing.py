"""Stores a batch, with its cursors, in one transaction, leaving out what the person does not want kept."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from afterword.capture.actions import store_actions
from afterword.capture.backfill import BackfillCheck
from afterword.capture.batches import READ, Attachment, Batch, Captured, Thread
from afterword.capture.copies import held_elsewhere
from afterword.capture.formats import SOURCES
from afterword.capture.left_out import Unstored
from afterword.capture.limits import MAX_WAITING_ATTACHMENTS
from afterword.capture.past_rules import PastRules
from afterword.capture.project_assignment import ProjectAssigner
from afterword.capture.redaction import has_new_values
from afterword.capture.report import CaptureReport, Skipped
from afterword.domain.messages import Role
from afterword.domain.review import Origin
from afterword.domain.scope import Project, Scope
from afterword.domain.sources import COPIES_SOURCE, agent_of
from afterword.domain.time import Moment, now
from afterword.memory.rules import About, read_rules
from afterword.privacy.by_hand import hide_arrived
from afterword.store import ledger
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.attachments import add_attachment, attach
from afterword.store.changes import rejected_requests
from afterword.store.conversations import (
    chosen_project,
    conversation_row,
    drop_title,
    has_message_before,
    note_folders,
    set_titles,
)
from afterword.store.database import Database, Transaction, batches
from afterword.store.evidence import link_loose_quotes
from afterword.store.imports import note_messages
from afterword.store.known_secrets import save_changes
from afterword.store.messages import NewMessage, insert_messages, message_with, note_providers
from afterword.store.open_requests import Conversation, by_conversation
from afterword.store.pauses import Pauses
from afterword.store.sources import save_cursors, save_rereads
from afterword.store.suppressions import add_pending_hides
from afterword.store.tombstones import Tombstones
from afterword.store.upgrades import note_late_secrets
from afterword.text.display import file_size
from afterword.text.sentences import sentence_spans, without_spans

_PARAMETERS = 8000
_LARGE = 50_000  # new messages
_LARGE_TUNING = {"cache_size": -20_000, "wal_autocheckpoint": 16_000}  # KiB, pages


@dataclass(slots=True)
class _BatchState:
    """What holds for one transaction."""

    tx: Transaction
    places: ProjectAssigner
    private_periods: list[tuple[Moment, Moment]]
    has_forgotten: bool
    known: set[bytes]
    holders: dict[bytes, Conversation]  # of those that are stored
    again: bool
    unstored: Unstored
    past_rules: PastRules = field(default_factory=PastRules)  # none for an import, which the person asks for
    new_messages: int = 0
    conversations: dict[Thread, int] = field(default_factory=dict)
    rows: list[NewMessage] = field(default_factory=list)
    attached: list[tuple[bytes, Attachment, Scope, Moment | None]] = field(default_factory=list)
    hides: list[tuple[bytes, int, int, int]] = field(default_factory=list)
    actions: list[tuple[Thread, Captured]] = field(default_factory=list)


class Store:
    """For one scan or import, whose report it keeps."""

    def __init__(
        self,
        database: Database,
        tombstones: Tombstones,
        attachment_files: AttachmentFiles,
        import_id: int | None = None,
    ) -> None:
        self._import_id = import_id
        self._database = database
        self._tombstones = tombstones
        self._attachment_files = attachment_files
        self._conversations: set[int] = set()
        self._partly_left_out: set[tuple[str, str]] = set()
        self._counts: Counter[str] = Counter()
        self._usual_tuning: dict[str, int] = {}
        self._no_room: list[Skipped] = []  # attachments, which are tried only along with a new message
        self.skipped: list[Skipped] = []

    def report(self, *, paused: bool = False) -> CaptureReport:
        skipped = (*self.skipped, *self._no_room)
        return CaptureReport(len(self._conversations), skipped=skipped, paused=paused, **self._counts)

    def count_again_from(self, before: CaptureReport, *, again: bool) -> None:
        """The files that were read since that report start over. What they brought stays counted as new."""
        for name in ("files", "messages", "memories", "left_out"):
            self._counts[name] = getattr(before, name)
        if again:  # only what is not stored yet will be counted
            self._counts["messages"] += self._counts["new_messages"] - before.new_messages
        self.skipped = [skipped for skipped in before.skipped if skipped not in self._no_room]

    async def store(self, batch: Batch, *, again: bool = False) -> None:
        """With `again`, a scan has read these files before, and only what that lost is wanted."""
        if not again:
            self._counts["files"] += batch.files
            self.skipped += [*batch.skipped, *batch.unreadable]
        if not (batch.messages or batch.cursors or batch.titles):
            return
        await self._widen_if_large()
        async with self._database.transaction() as tx:
            # We hold the write lock, so what the reading connection sees is current.
            periods = await Pauses(self._database).private_periods()
            holders = await _holders(tx, batch)
            known = await held_elsewhere(tx, batch) | holders.keys()
            places = ProjectAssigner(tx, await read_rules(tx), batch)
            unstored = Unstored(tx, batch, await by_conversation(tx, unstored=True))
            has_forgotten = not self._tombstones.is_empty()
            state = _BatchState(tx, places, periods, has_forgotten, set(known), holders, again, unstored)
            if self._import_id is None:
                state.past_rules = await PastRules.read(tx)
                await _note_providers(tx, batch, known)
            for thread, messages in batch.messages:
                await self._take(state, thread, messages)
                if not again:
                    await self._stand_in(state, thread, messages, known)
            await insert_messages(tx, state.rows)
            await add_pending_hides(tx, state.hides)
            await hide_arrived(tx)
            if state.rows:
                await link_loose_quotes(tx)
            await note_folders(tx, _working_folders(batch, state.known))
            await state.unstored.hide_echoes()
            await store_actions(tx, state.actions, again=again)
            await save_changes(tx, batch.secrets)
            if known and has_new_values(batch.secrets):
                await note_late_secrets(tx)
            await note_messages(tx, self._import_id, known=known, new=state.known - known)
            for fingerprint, attachment, scope, said_at in state.attached:
                if (attachment_id := await self._attachment_id(tx, batch, attachment, scope, said_at)) is not None:
                    await attach(tx, attachment_id, fingerprint)
            if again:
                await save_rereads(tx, batch.cursors)
            else:
                await set_titles(tx, self._allowed_titles(batch))
                await save_cursors(tx, batch.cursors)
        self._counts["new_messages"] += state.new_messages

    async def aclose(self) -> None:
        """Restores SQLite's usual cache size. More may be stored afterwards."""
        usual, self._usual_tuning = self._usual_tuning, {}
        if usual:
            await self._tune(usual)

    async def _widen_if_large(self) -> None:
        """Fingerprints are random, so each batch touches most of their index, which needs a larger cache."""
        if not self._usual_tuning and self._counts["new_messages"] >= _LARGE:
            self._usual_tuning = await self._tune(_LARGE_TUNING)

    async def _tune(self, pragmas: dict[str, int]) -> dict[str, int]:
        """Returns their former values."""
        async with self._database.exclusively() as writer:
            former = {name: await writer.value(f"PRAGMA {name}") for name in pragmas}
            for name, value in pragmas.items():
                await writer.run(f"PRAGMA {name} = {value}")
        return former

    async def store_memories(self, batch: Batch, mask: Callable[[str], str], origin: Origin) -> None:
        for path, records in batch.memories.items():
            from afterword.memory.importing import import_memories  # late, since pydantic is slow to load

            imported = await import_memories(self._database, self._tombstones, records, mask, origin, self._import_id)
            self._counts.update(
                memories=imported.memories, new_memories=imported.new_memories, left_out=imported.left_out
            )
            self.skipped += [Skipped(mask(path), mask(cause), line) for line, cause in imported.skipped]

    async def _take(self, state: _BatchState, thread: Thread, messages: list[Captured]) -> None:
        reaching = [m for m in messages if m.action and m.visited and await state.places.reaches_ignored(thread, m)]
        replies = await state.unstored.replies_among(thread, messages, {m.fingerprint for m in reaching})
        done = [m for m in messages if m.action and m.action != READ and m.fingerprint not in replies]
        if actions := [*done, *reaching]:  # `_allowed` drops the latter, and notes when
            state.actions += [(thread, action) for action in await self._allowed(state, thread, actions)]
        messages = [m for m in messages if not m.action]
        if messages:
            await state.places.place_earlier_messages(thread, messages[0])
        wanted = [m for m in messages if m.recoverable] if state.again else messages
        new = [m for m in wanted if state.known.isdisjoint(m.keys)]
        if counted := new if state.again else messages:
            self._conversations.add(hash(thread[:2]))
            self._counts["messages"] += len(counted)
        forked = [m for m in messages if m.private and state.holders.get(m.fingerprint, thread[:2]) != thread[:2]]
        state.unstored.add(thread, forked, tagged=True)
        if not new:
            return
        place, project = await state.places.at(thread.place, new[0].said_at)
        thread = thread._replace(place=place)
        gone = replies | await self._gone_with_their_turn(state, thread, project, messages)
        kept = await self._allowed(state, thread, [m for m in new if m.fingerprint not in gone])
        if len(kept) < len(new):
            self._counts["left_out"] += len(new) - len(kept)
            self._partly_left_out.add((thread.source, thread.conversation))
        if kept:
            state.new_messages += len({m.fingerprint for m in kept if m.text or m.attachments})
            await self._keep(state, thread, kept)

    async def _stand_in(self, state: _BatchState, thread: Thread, messages: list[Captured], known: set[bytes]) -> None:
        """`known` are those from before this batch."""
        here = thread[:2]
        said = [m for m in messages if m.role == Role.USER and m.text and m.said_at and not (m.picked or m.abridged)]
        held = [(next(filter(None, map(state.holders.get, m.keys)), None), known.isdisjoint(m.keys)) for m in said]
        if thread.source == COPIES_SOURCE or set(held) in (set(), {(here, True)}, {(here, False)}):
            return
        if await state.places.ignores(About.CHANGES, thread, said[0]._replace(visited=())):
            return
        from afterword.capture.stand_ins import Typed, stand_ins  # late: its patterns take a while to compile

        rejected = await rejected_requests(state.tx)
        typed = [
            Typed(m, holder, is_new, {extent for key in m.keys for extent in rejected.get(key, ())})
            for m, (holder, is_new) in zip(said, held, strict=True)
        ]
        follows_stored = await has_message_before(state.tx, *here, said[0].said_at)
        for holder, one in stand_ins(here, typed, follows_stored=follows_stored):
            place, _ = await state.places.at(thread.place, one.said_at)
            there, sources = Thread(*holder, place), await _may_have_held(state.tx, holder[0])
            is_forgotten = _was_forgotten(self._tombstones, there, one, sources)
            if not (is_forgotten or one.fingerprint in state.known or await message_with(state.tx, one.fingerprint)):
                await self._keep(state, there, [one])
                _put_before_next_prompt(state.rows, state.rows.pop())

    async def _keep(self, state: _BatchState, thread: Thread, kept: list[Captured]) -> None:
        project = await state.places.ensure(thread.place)
        if thread not in state.conversations:
            project_id = project.id if project else await chosen_project(state.tx, *thread[:2])
            state.conversations[thread] = await conversation_row(state.tx, *thread[:2], project_id)
        if any(message.private for message in kept):
            await drop_title(state.tx, state.conversations[thread])
        conversation_id, captured_at = state.conversations[thread], now()
        for m in kept:
            if m.fingerprint not in state.known:
                state.known.add(m.fingerprint)
                state.holders[m.fingerprint] = thread[:2]
                provider = m.provider if self._import_id is None else ""  # an imported file may be anyone's
                said = (m.role, m.speaker, m.said_at, captured_at, m.text)
                state.rows.append(NewMessage(m.fingerprint, conversation_id, *said, provider, m.picked, m.recoverable))
                # A part that masking has changed is not found, and then all of the message is hidden.
                spans = [(m.text.find(part) + 1, len(part) * (part in m.text and part != m.text)) for part in m.hidden]
                state.hides += [(m.fingerprint, *span, len(m.text)) for span in spans]
                state.attached += [(m.fingerprint, file, Scope.of(project), m.said_at) for file in m.attachments]

    async def _gone_with_their_turn(
        self, state: _BatchState, thread: Thread, project: Project | None, messages: list[Captured]
    ) -> set[bytes]:
        backfill, gone = BackfillCheck(state.tx, thread, project, state.known), set()
        for index, message in enumerate(messages):
            if not message.recoverable or not state.known.isdisjoint(message.keys):
                continue
            if message.prompt and _is_private(message.prompt, state.private_periods):  # its own time decides
                message = message._replace(prompt=None)
            if await backfill.was_erased(message, self._tombstones.message_test()) or (
                state.again and await backfill.was_left_out(message, messages[index + 1 :], state.past_rules)
            ):
                gone.add(message.fingerprint)
        return gone

    async def _allowed(self, state: _BatchState, thread: Thread, messages: list[Captured]) -> list[Captured]:
        """What may be stored of these messages."""
        ignored = {m.fingerprint: m for m in messages if await state.places.ignores(About.CHANGES, thread, m)}
        ignored |= {m.fingerprint: m for m in await _once_ignored(state, thread, messages)}
        if ignored:
            await ledger.leave_out(state.tx, *thread[:2], min(now(), max(m.said_at or 0 for m in ignored.values())))
            await state.unstored.add_ignored(thread, ignored.values())
        messages = [message for message in messages if message.fingerprint not in ignored]
        for index, message in enumerate(messages):
            if message.attachments and await state.places.ignores(About.ATTACHMENTS, thread, message):
                messages[index] = message._replace(attachments=())
        state.unstored.add(thread, [m for m in messages if m.private], tagged=True)
        if state.private_periods:
            state.unstored.add(thread, [m for m in messages if _is_private(m, state.private_periods)])
            messages = [message for message in messages if not _is_private(message, state.private_periods)]
        if state.has_forgotten:
            sources = await _may_have_held(state.tx, thread.source)
            messages = await asyncio.to_thread(list, _unforgotten(self._tombstones, thread, messages, sources))
        # One that is all private stays as an empty row, since a request may mean it.
        return [message for message in messages if message.text or message.attachments or message.private]

    def _allowed_titles(self, batch: Batch) -> Iterator[tuple[str, str, str]]:
        """A title may sum up the very words that were left out or forgotten."""
        for key, title in batch.titles.items():
            if key not in self._partly_left_out and not self._tombstones.covers_conversation(*key, None):
                yield self._tombstones.scrub(title, None), *key

    async def _attachment_id(
        self, tx: Transaction, batch: Batch, attachment: Attachment, scope: Scope, said_at: Moment | None
    ) -> int | None:
        known = await tx.one("SELECT id, state FROM attachments WHERE sha256 = ?", (attachment.sha256,))
        if known and known["state"] == "rejected":
            return None
        size = len(attachment.content)
        waiting = 0 if known else await tx.value("SELECT total(size) FROM attachments WHERE state = 'waiting'")
        if waiting + size > MAX_WAITING_ATTACHMENTS:
            limit = file_size(MAX_WAITING_ATTACHMENTS)
            cause = (
                f"{attachment.name} was left out, since at most {limit} of attachments may wait. Decide some of them."
            )
            self._no_room.append(skipped := Skipped(attachment.path, cause))
            batch.cursors = [c._replace(damage=str(skipped)) if c.path == skipped.path else c for c in batch.cursors]
            return None
        # Inside the transaction, so that nobody rejects or forgets these bytes between the check and the write.
        await asyncio.to_thread(self._attachment_files.put, attachment.content)
        if known:
            return int(known["id"])
        self._counts["attachments"] += 1
        return await add_attachment(tx, attachment.sha256, attachment.name, attachment.media_type, size, said_at, scope)


def _put_before_next_prompt(rows: list[NewMessage], stand_in: NewMessage) -> None:
    """A reply and its actions belong to the prompt that was stored last before them."""
    later = (
        at
        for at, row in enumerate(rows)
        if (row.conversation_id, row.role) == (stand_in.conversation_id, Role.USER)
        and (row.said_at or 0) > (stand_in.said_at or 0)
    )
    rows.insert(next(later, len(rows)), stand_in)


async def _once_ignored(state: _BatchState, thread: Thread, messages: list[Captured]) -> list[Captured]:
    if not state.past_rules.decisions:
        return []
    place, project = await state.places.at(thread.place)
    periods = state.past_rules.ignored_periods(thread.source, project, place.paths if place else ())
    return [m for m in messages if any(end and start <= at < end for at in m.moments for start, end in periods)]


def _is_private(message: Captured, periods: list[tuple[Moment, Moment]]) -> bool:
    return any(start <= moment <= end for moment in message.moments for start, end in periods)


async def _may_have_held(tx: Transaction, source: str) -> set[str]:
    """The sources under whose name the same conversation may have been forgotten."""
    names = {source, *SOURCES, *await tx.column("SELECT name FROM sources")}
    return {name for name in names if source == COPIES_SOURCE or agent_of(name) == agent_of(source)} | {COPIES_SOURCE}


def _unforgotten(
    tombstones: Tombstones, thread: Thread, messages: list[Captured], sources: set[str]
) -> Iterator[Captured]:
    covers = tombstones.message_test()
    for message in messages:
        said_at = message.said_at
        if not any(map(covers, message.keys)) and not _was_forgotten(tombstones, thread, message, sources):
            attachments = tuple(a for a in message.attachments if not tombstones.covers_attachment(a.sha256, said_at))
            yield message._replace(text=_scrubbed(tombstones, message), attachments=attachments)


def _was_forgotten(tombstones: Tombstones, thread: Thread, message: Captured, sources: set[str]) -> bool:
    """With its whole conversation."""
    return any(tombstones.covers_conversation(source, thread.conversation, message.said_at) for source in sources)


def _scrubbed(tombstones: Tombstones, message: Captured) -> str:
    """What was forgotten under an earlier version is known by its words as that version masked them."""
    text, said_at = message.text, message.said_at
    for earlier in message.earlier_texts:
        if not tombstones.scrub(earlier, said_at):
            return ""
        if gone := set(tombstones.forgotten_spans(earlier, said_at)):
            pairs = zip(sentence_spans(earlier), sentence_spans(message.text), strict=False)
            text = min(text, without_spans(message.text, [span for old, span in pairs if old in gone]), key=len)
    if said_at is None and (parts := tombstones.forgotten_parts(message.keys, text)):
        text = without_spans(text, parts)
    return tombstones.scrub(text, said_at)


async def _holders(tx: Transaction, batch: Batch) -> dict[bytes, Conversation]:
    read = [message for _, messages in batch.messages for message in messages if not message.action]
    wanted = [key for m in (*read, *filter(None, (m.prompt for m in read))) for key in m.keys]
    holders: dict[bytes, Conversation] = {}
    for part in batches(wanted, _PARAMETERS):
        rows = await tx.all(
            f"""SELECT fingerprint, source, external_id FROM messages m CROSS JOIN conversations c
                ON c.id = m.conversation_id WHERE fingerprint IN ({",".join("?" * len(part))})""",
            part,
        )
        holders |= {fingerprint: (source, name) for fingerprint, source, name in rows}
    return holders


async def _note_providers(tx: Transaction, batch: Batch, known: set[bytes]) -> None:
    """Of messages that were imported, or stored before providers were noted."""
    said = (message for _, some in batch.messages for message in some if message.provider)
    await note_providers(tx, [(message.provider, key) for message in said for key in message.keys if key in known])


def _working_folders(batch: Batch, stored: set[bytes]) -> Iterator[tuple[str, bytes]]:
    for thread, messages in batch.messages:
        keys = (key for message in messages for key in message.keys if key in stored)
        if thread.place and (first := next(keys, None)):
            yield thread.place.working_folder, first
