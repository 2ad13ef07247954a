"""A conversation's messages, of which only those near the view are read."""

import asyncio
from typing import NamedTuple

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFocusEvent, QHideEvent, QPixmap, QShowEvent

from afterword.conversations.listing import Overview
from afterword.conversations.marks import Marker, quote_marker
from afterword.conversations.turns import Entry, Turn
from afterword.domain.attachments import Attachment
from afterword.domain.memories import Evidence
from afterword.domain.messages import Role
from afterword.text.sentences import sentences
from afterword.ui.parts.attachment_preview import preview
from afterword.ui.parts.attachments import load_picture
from afterword.ui.parts.tasks import Refresher
from afterword.ui.reader.cards import PICTURE, TurnCard
from afterword.ui.reader.markup import PART_LENGTH, Block, blocks_in, part_at, part_count
from afterword.ui.reader.rows import agent_name
from afterword.ui.reader.scroller import Scroller
from afterword.ui.shell import Shell

_AHEAD = 12  # rows that are read beyond those in view
_Row = tuple[int, int]  # a message's id, and which part of it


class _Read(NamedTuple):
    turn: Turn
    blocks: list[Block]


def _with_blocks(turn: Turn) -> _Read:
    return _Read(turn, blocks_in(turn.message.text, typed=turn.message.role is Role.USER))


class Transcript(Scroller):
    """It keeps itself up to date while it shows. With `notes` it tells what was learned, and what is hidden."""

    emptied = Signal()  # all that it showed has been forgotten

    def __init__(self, shell: Shell, *, notes: bool = True) -> None:
        super().__init__()
        self.conversation: Overview | None = None
        self._shell = shell
        self._notes = notes
        self._entries: list[Entry] = []
        self._only: set[int] | None = None  # of a few turns
        self._rows: list[_Row] = []
        self._opened_at: int | None = None  # this message always says who wrote it
        self._unheaded: set[int] = set()
        self._read: dict[int, _Read] = {}
        self._pictures: dict[str, QPixmap] = {}
        self._marker: Marker | None = None
        self._visit = 0  # tells an answer that came too late
        self._is_stale = False
        self._reading = Refresher(shell.tasks, self._read_near_the_view, shell.show_error)
        self.setAccessibleName("Conversation")
        self.current_changed.connect(self._show_current)
        shell.changed.connect(self._note_change)

    @property
    def current(self) -> Turn | None:
        known = self._read.get(self._rows[self._current][0]) if self._rows else None
        return known.turn if known else None

    async def open(
        self,
        conversation: Overview,
        message_id: int | None = None,
        *,
        quote: str = "",
        marker: Marker | None = None,
        around: int | None = None,
    ) -> bool:
        """At a quote of that message, which is marked unless there is a `marker`. `around` limits it to a few turns.

        Returns whether the message is there.
        """
        self._visit = visit = self._visit + 1
        entries = await self._shell.app.conversations.outline(conversation)
        ids = [entry.id for entry in entries]
        place = ids.index(message_id) if message_id in ids else 0
        read = await self._fetch(ids[max(0, place - 3) : place + 4])  # so that it is never blank in between
        if visit != self._visit:
            return message_id in ids
        self.clear()
        self._only = None if around is None else set(ids[max(0, place - around) : place + around + 1])
        self.conversation, self._marker, self._read = conversation, marker or quote_marker(quote), read
        self._opened_at = message_id
        self._list(entries)
        if message_id in read and (ids[place], 0) in self._rows:
            text = read[ids[place]].turn.message.text
            position = max(0, text.find(quote if quote in text else [*sentences(quote), ""][0]))
            first, last = self._rows.index((ids[place], 0)), part_count(entries[place].length) - 1
            self._go_to(first + min(last, part_at(text, position)), position)
        self._arrange()
        self._reading.now()
        self.current_changed.emit()
        return message_id in ids

    async def show_evidence(self, evidence: Evidence | None, around: int = 2) -> bool:
        """The turns round a quote, with the quote marked. False, and nothing shown, if its message is not kept."""
        self._visit = visit = self._visit + 1
        known = await self._shell.app.conversations.of_evidence(evidence) if evidence and evidence.message_id else None
        if visit != self._visit:
            return bool(known)
        if evidence and known and await self.open(known, evidence.message_id, quote=evidence.quote, around=around):
            return True
        self.clear()
        return False

    def clear(self) -> None:
        self._visit += 1
        self._replace_rows([])
        self.conversation = self._only = None
        self._entries, self._rows, self._read, self._pictures = [], [], {}, {}
        self.current_changed.emit()

    def reload(self) -> None:
        self._is_stale = True
        self._reading.now()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()
        self.reload()

    def hideEvent(self, event: QHideEvent) -> None:
        """Drop the text, which may be forgotten before it shows again."""
        if not event.spontaneous():
            self._drop(*self._cards)
            self._read, self._pictures = {}, {}

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and self._cards:
            self._drop(*self._cards)
            self._later.start()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def _note_change(self) -> None:
        if self.isVisible() and self.conversation:
            self._is_stale = True
            self._reading.soon()

    def _list(self, entries: list[Entry]) -> None:
        metrics, known = self.fontMetrics(), dict(zip(self._rows, self._heights, strict=True))
        per_letter = 1.5 * metrics.lineSpacing() / max(20, self.width() // metrics.averageCharWidth())
        shown = [entry for entry in entries if self._only is None or entry.id in self._only]
        guesses = {
            (message_id, part): (28 if continues else 56) + int(per_letter * min(PART_LENGTH, length - start))
            for message_id, length, continues in shown
            for part, start in enumerate(range(0, length or 1, PART_LENGTH))
        }
        if not guesses:
            self.clear()
            self.emptied.emit()
            return
        places = {row: index for index, row in enumerate(guesses)} if known else {}
        self._replace_rows([known.get(row, guess) for row, guess in guesses.items()], list(map(places.get, known)))
        self._entries, self._rows = entries, list(guesses)
        self._unheaded = {entry.id for entry in shown[1:] if entry.continues and entry.id != self._opened_at}

    async def _fetch(self, message_ids: list[int]) -> dict[int, _Read]:
        turns = await self._shell.app.conversations.turns(message_ids) if message_ids else []
        return await asyncio.to_thread(lambda: {turn.message.id: _with_blocks(turn) for turn in turns})

    async def _read_near_the_view(self) -> None:
        if not (conversation := self.conversation) or not self.isVisible():
            return
        visit, stale, self._is_stale = self._visit, self._is_stale, False
        entries = await self._shell.app.conversations.outline(conversation) if stale else self._entries
        if visit != self._visit:
            return
        if entries != self._entries:
            self._list(entries)
            self._arrange()
        near = self._rows[max(0, self._in_view.start - _AHEAD) : self._in_view.stop + _AHEAD]
        wanted = {message_id for message_id, _ in (*near, *self._rows[self._current : self._current + 1])}
        missing = wanted if stale else wanted - self._read.keys()
        read = await self._fetch(list(missing))
        if visit != self._visit or not self.isVisible():
            return
        self._read = {message_id: self._read[message_id] for message_id in self._read.keys() & wanted - missing} | read
        self._is_stale |= len(read) < len(missing)
        self._arrange()
        self.current_changed.emit()
        await self._read_pictures(visit)

    async def _read_pictures(self, visit: int) -> None:
        listed = {attachment.sha256 for turn, _ in self._read.values() for attachment in turn.attachments}
        self._pictures = {sha256: self._pictures[sha256] for sha256 in listed & self._pictures.keys()}
        for sha256 in listed - self._pictures.keys():
            picture = await load_picture(self._shell.app.attachment_files.path(sha256), PICTURE, self)
            if visit != self._visit:
                return
            self._pictures[sha256] = picture
            for card in self._cards.values():
                card.show_pictures(self._pictures)
            self._arrange()

    def _is_outdated(self, index: int, card: TurnCard | None) -> bool:
        message_id, part = self._rows[index]
        if message_id not in self._read:
            self._reading.now()
            return False
        is_headed = not part and message_id not in self._unheaded
        return card is None or (card.turn, card.is_headed) != (self._read[message_id].turn, is_headed)

    def _make(self, index: int) -> TurnCard:
        message_id, part = self._rows[index]
        turn, blocks = self._read[message_id]
        agent = agent_name(self.conversation.source if self.conversation else "")
        headed = not part and message_id not in self._unheaded
        card = TurnCard(self.viewport(), turn, part, blocks, agent, headed=headed, notes=self._notes)
        card.is_current = self._notes and message_id == self._rows[self._current][0]
        card.mark(self._marker)
        card.show_pictures(self._pictures)
        card.attachment_clicked.connect(self._preview)
        return card

    def _show_current(self) -> None:
        for card in self._cards.values():
            card.is_current = self._notes and card.turn.message.id == self._rows[self._current][0]
        self.viewport().update()

    def _preview(self, attachment: Attachment) -> None:
        self._shell.do(preview(self._shell.app, self, attachment))
