"""One memory in full: its words, who gets it, its evidence and its earlier versions."""

import re
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout

from afterword.domain.memories import Evidence, Memory
from afterword.domain.time import local_day, now
from afterword.memory.links import Link
from afterword.text.display import counted, shorten
from afterword.ui.parts.layout import (
    PADDING,
    STRETCH,
    TIGHT,
    Card,
    Divider,
    Part,
    clear,
    column,
    holding,
    row,
    scrolling,
)
from afterword.ui.parts.scopes import AUDIENCES, scope_name
from afterword.ui.parts.statements import provenance
from afterword.ui.parts.text import Label, day, dotted, tooltip

_UUID = re.compile(r"[\da-f]{8}-[\da-f-]{27}")
_MOST_SHOWN = 20
_QUOTE_LENGTH = 1500


def status_label(memory: Memory) -> str:
    if memory.replaced_by:
        return "Replaced"
    return "Past" if memory.statement.has_passed(local_day(now())) else "Pinned" if memory.pinned else ""


class MemoryDetails(Card):
    def __init__(self, *buttons: Part, for_passage: Part) -> None:
        self._content = column(spacing=PADDING)
        self._area = scrolling(self._content)
        self._area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._area.setAccessibleName("Details")
        self._buttons = holding(row(*buttons))
        self._passage_buttons = holding(row(STRETCH, for_passage))
        self._shown: object = ()
        super().__init__(column(self._area, self._buttons, self._passage_buttons, spacing=12, grow=self._area))
        self.show_memory(None, [])

    def show_memory(self, memory: Memory | None, earlier: Sequence[Memory], links: Sequence[Link] = ()) -> None:
        if not self._start((memory, earlier, links), buttons=memory is not None):
            return
        if memory is None:
            self._add_hint("Select a memory to see where it came from.")
            return
        about = dotted(status_label(memory), scope_name(memory.scope), memory.statement.category.capitalize())
        audience = "A newer memory has taken its place." if memory.replaced_by else AUDIENCES[memory.scope.kind]
        title = Label(memory.text, bold=True, scale=1.15, selectable=True)
        self._content.addLayout(column(title, Label(about, muted=True), Label(audience, muted=True), spacing=TIGHT))
        subject = memory.statement.subject
        self._add_section(
            "Evidence", [_quote(e, subject) for e in memory.evidence[::-1][:_MOST_SHOWN]], len(memory.evidence)
        )
        self._add_section("Linked", [_noted(link.memory.text, f"Shares {link.shared}") for link in links], len(links))
        self._add_section(
            "Earlier versions", [_noted(m.text, day(m.said_at)) for m in earlier[:_MOST_SHOWN]], len(earlier)
        )
        self._content.addStretch(1)

    def show_passage(self, text: str, about: str, *, of_conversation: bool) -> None:
        if not self._start((text, about), buttons=False):
            return
        self._passage_buttons.setVisible(of_conversation)
        if text:
            self._content.addLayout(column(Label(about, muted=True), Label(text, selectable=True), STRETCH))
        else:
            self._add_hint("Select a passage to read all of it.")

    def _start(self, shown: object, *, buttons: bool) -> bool:
        """Whether there is something else to show."""
        if shown == self._shown:
            return False
        self._shown = shown
        clear(self._content)
        self._buttons.setVisible(buttons)
        self._passage_buttons.hide()
        return True

    def _add_hint(self, text: str) -> None:
        hint = Label(text, muted=True)
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._content.addWidget(hint)

    def _add_section(self, title: str, parts: Sequence[QLayout], total: int) -> None:
        if parts:
            more = [Label(f"And {counted(total - len(parts), 'older one')}", muted=True)] if total > len(parts) else []
            self._content.addWidget(Divider())
            self._content.addLayout(column(Label(title, bold=True), *parts, *more, spacing=12))


def _quote(evidence: Evidence, subject: str) -> QLayout:
    noted = _noted(f"“{shorten(evidence.quote, _QUOTE_LENGTH)}”", provenance(evidence, subject))
    if name := evidence.conversation:
        short = name[:8] if _UUID.fullmatch(name) else shorten(name, 40)
        conversation = Label(f"Conversation {short}", muted=True, scale=0.92, selectable=True)
        conversation.setToolTip(tooltip(name))
        noted.addWidget(conversation)
    return noted


def _noted(text: str, note: str) -> QLayout:
    return column(Label(text, selectable=True), Label(note, muted=True, scale=0.92, selectable=True), spacing=2)
