"""One memory in full: its words, who gets it, its evidence and its earlier versions."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QVBoxLayout

from afterword.conversations.listing import Overview
from afterword.domain.memories import Evidence, Memory
from afterword.domain.scope import PRIVATE
from afterword.domain.time import local_day, now
from afterword.memory.links import LinkedMemory
from afterword.text.display import counted, printable
from afterword.ui.parts.layout import (
    PADDING,
    STRETCH,
    TIGHT,
    Card,
    Divider,
    Part,
    add,
    clear,
    column,
    holding,
    row,
    scrolling,
)
from afterword.ui.parts.links import Link
from afterword.ui.parts.scopes import AUDIENCES, scope_name
from afterword.ui.parts.statements import provenance
from afterword.ui.parts.text import Label, day, dotted, tooltip

_MOST_SHOWN = 20
_QUOTE_LENGTH = 1500


def status_label(memory: Memory) -> str:
    if memory.replaced_by:
        return "Replaced"
    return "Past" if memory.statement.has_passed(local_day(now())) else "Pinned" if memory.pinned else ""


class MemoryDetails(Card):
    read = Signal(Evidence)  # the person wants to see it in its conversation
    search = Signal(str)  # or all that mentions this name

    def __init__(self, *buttons: Part) -> None:
        self._content = column(spacing=PADDING)
        self._area = scrolling(self._content)
        self._area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._area.setAccessibleName("Details")
        self._buttons = holding(row(*buttons))
        self._shown: object = ()
        super().__init__(column(self._area, self._buttons, spacing=12, grow=self._area))
        self.show_memory(None, [])

    def show_memory(
        self,
        memory: Memory | None,
        earlier: Sequence[Memory],
        links: Sequence[LinkedMemory] = (),
        kept: Sequence[Overview] = (),
        names: Sequence[str] = (),
        audience: str = "",
    ) -> None:
        """`kept` are the conversations of its evidence. `audience` says who gets it, if its scope alone does not."""
        titles: dict[str | None, str] = {one.external_id: one.title for one in kept}
        if (shown := (memory, earlier, links, titles, names, audience)) == self._shown:
            return
        self._shown = shown
        clear(self._content)
        self._buttons.setVisible(memory is not None)
        if memory is None:
            hint = Label("Select a memory to see where it came from.", muted=True)
            hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._content.addWidget(hint)
            return
        about = dotted(status_label(memory), scope_name(memory.scope), memory.statement.category.capitalize())
        audience = audience if audience and memory.scope != PRIVATE else AUDIENCES[memory.scope.kind]
        audience = "A newer memory has taken its place." if memory.replaced_by else audience
        title = column(*_statement(memory), margins=(0, 0, 0, TIGHT))
        self._content.addLayout(column(title, Label(about, muted=True), Label(audience, muted=True), spacing=TIGHT))
        subject = memory.statement.subject
        quotes = [self._quote(e, subject, titles.get(e.conversation, "")) for e in memory.evidence[::-1][:_MOST_SHOWN]]
        self._add_section("Evidence", quotes, len(memory.evidence))
        named = [Link(f"All that mentions {name}", on_click=partial(self.search.emit, name)) for name in names]
        self._add_section("Names", [row(link, STRETCH) for link in named], len(names))
        self._add_section("Linked", [_noted(link.memory.text, f"Shares {link.shared}") for link in links], len(links))
        self._add_section(
            "Earlier versions", [_noted(m.text, day(m.said_at)) for m in earlier[:_MOST_SHOWN]], len(earlier)
        )
        self._content.addStretch(1)

    def _add_section(self, title: str, parts: Sequence[QLayout], total: int) -> None:
        if parts:
            more = [Label(f"And {counted(total - len(parts), 'older one')}", muted=True)] if total > len(parts) else []
            add(self._content, Divider(), column(Label(title, bold=True), *parts, *more, spacing=12))

    def _quote(self, evidence: Evidence, subject: str, title: str) -> QLayout:
        quote = printable(evidence.quote).strip()
        noted = _noted(f"“{quote[:_QUOTE_LENGTH]}{'…' * (len(quote) > _QUOTE_LENGTH)}”", provenance(evidence, subject))
        if title:
            link = Link(title, on_click=lambda: self.read.emit(evidence), scale=0.92)
            link.setAccessibleName(f"Read in “{title}”")
            link.setToolTip(tooltip(link.accessibleName()))
            noted.addLayout(row(link, STRETCH))
        return noted


def _statement(memory: Memory) -> list[Part]:
    return [
        column(Label(label, bold=True, muted=True, scale=0.92), Label(words, selectable=True), spacing=0)
        for label, words in memory.statement.parts
    ] or [Label(memory.text, bold=True, scale=1.15, selectable=True)]


def _noted(text: str, note: str) -> QVBoxLayout:
    return column(Label(text, selectable=True), Label(note, muted=True, scale=0.92, selectable=True), spacing=2)
