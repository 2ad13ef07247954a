"""Beside the inbox: the turns round what is selected."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedLayout

from afterword.domain.attachments import Attachment
from afterword.domain.memories import Evidence, EvidenceKind
from afterword.domain.review import Change
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import text_box
from afterword.ui.parts.layout import PADDING, STRETCH, Card, Divider, column, holding, row, see_through
from afterword.ui.parts.links import Link
from afterword.ui.parts.statements import provenance, source_title
from afterword.ui.parts.text import Label, day, dotted
from afterword.ui.parts.threads import in_thread_with_qt

if TYPE_CHECKING:
    from afterword.ui.reader.transcript import Transcript


class Context(Card):
    def __init__(self, page: Page) -> None:
        self._shell = page.shell
        self._occasions: tuple[Evidence, ...] = ()
        self._place = 0
        self._refresher = page.refresher(self._read)
        self.turns: Transcript | None = None
        self.title = Link(on_click=self.open_reader, toolTip="Read the whole conversation (O)")
        self._next = Link(on_click=lambda: self.step(1), scale=0.92, toolTip="The next time that it came up (Right)")
        self._about = Label(muted=True, scale=0.92)
        self._quote = text_box("", "Quote")  # where there is no message to show
        see_through(self._quote)
        self._quote.document().setDocumentMargin(PADDING)
        self._stack = QStackedLayout()
        heading = column(row(self.title, STRETCH), row(self._about, self._next, grow=self._about), spacing=2)
        heading.setContentsMargins(PADDING, 10, PADDING, 10)
        super().__init__(holding(heading), Divider(), self._stack, spacing=0, grow=self._stack, padding=1)
        self._stack.addWidget(self._quote)  # before the layout has a parent, it would open as a window
        self._refresher.now()

    def follow(self, item: Change | Attachment | None) -> None:
        occasions = item.occasions if isinstance(item, Change) else _of_attachment(item) if item else ()
        if occasions != self._occasions:
            self._occasions, self._place = occasions, 0
            self._refresher.now()

    def step(self, by: int) -> None:
        if len(self._occasions) > 1:
            self._place = (self._place + by) % len(self._occasions)
            self._refresher.now()

    def open_reader(self) -> None:
        if self._occasions and self.turns and self.turns.conversation:
            self._shell.show("conversations", self._occasions[self._place])

    async def retitle(self) -> None:
        """The title may be words that have been forgotten since."""
        if self.turns and (shown := self.turns.conversation):
            for one in await self._shell.app.conversations.named([shown.external_id]):
                if one.key == shown.key and shown is self.turns.conversation:
                    self.title.setText(one.title)

    async def _build_turns(self) -> Transcript:
        """Importing the reader here would stall the window as it opens."""
        reader = await in_thread_with_qt(importlib.import_module, "afterword.ui.reader.transcript")
        turns: Transcript = reader.Transcript(self._shell, notes=False)
        turns.setAccessibleName("The turns round it")
        self._stack.addWidget(turns)
        self.setTabOrder(self._next, turns)
        return turns

    async def _read(self) -> None:
        if self._occasions and not self.turns:
            self.turns = await self._build_turns()
        count, place = len(self._occasions), self._place
        evidence = self._occasions[place] if count else None
        talk = self.turns.conversation if self.turns and await self.turns.show_evidence(evidence) else None
        self._stack.setCurrentWidget(self.turns if self.turns and talk else self._quote)
        self._quote.setPlainText(evidence.quote if evidence and not talk else "")
        self.title.setText(talk.title if talk else "")
        self.title.setVisible(talk is not None)
        self._next.setText(f"{place + 1:,} of {count:,} ›")
        self._next.setVisible(count > 1)
        if evidence and talk:
            project = talk.project.name if talk.project else ""
            self._about.setText(dotted(source_title(talk.source), project, day(evidence.said_at)))
        else:
            self._about.setText(provenance(evidence) if evidence else "Select one proposal to see what led to it.")


def _of_attachment(attachment: Attachment) -> tuple[Evidence, ...]:
    return (Evidence(EvidenceKind.SAID, "", attachment.said_at, attachment.source, None, attachment.message_id),)
