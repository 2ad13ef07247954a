"""One memory in full: its words, who gets it, its evidence and its earlier versions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLayout

from afterword.domain.memories import Evidence, Memory
from afterword.domain.scope import PRIVATE
from afterword.domain.time import local_day, now
from afterword.memory.links import links_of, names_of
from afterword.text.display import counted, printable
from afterword.ui.page import Page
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
from afterword.ui.sections import Search

_HINT = "Select a memory to see where it came from."
_MOST_SHOWN = 20
_QUOTE_LENGTH = 1500


def status_label(memory: Memory) -> str:
    if memory.replaced_by:
        return "Replaced"
    return "Past" if memory.statement.has_passed(local_day(now())) else "Pinned" if memory.pinned else ""


class MemoryDetails(Card):
    def __init__(self, page: Page, *buttons: Part) -> None:
        self._page = page
        self._content = column(spacing=PADDING)
        area = scrolling(self._content, accessibleName="Details", focusPolicy=Qt.FocusPolicy.TabFocus)
        self._buttons = holding(row(*buttons), visible=False)
        self._refresher = page.refresher(self._read)
        self._shown: object = ()
        super().__init__(area, self._buttons, grow=area)

    def follow(self, memory: Memory | None) -> None:
        self._memory = memory
        self._refresher.now()

    def _clear_for(self, shown: object) -> bool:
        """False if that shows already: filling it again would lose the person's place."""
        if is_new := shown != self._shown:
            self._shown = shown
            clear(self._content)
            self._buttons.setVisible(shown is not None)
        return is_new

    async def _read(self) -> None:
        app = self._page.app
        if (memory := self._memory) is None:
            if self._clear_for(None):
                add(self._content, Label(_HINT, muted=True, alignment=Qt.AlignmentFlag.AlignCenter))
            return
        earlier, links = await app.memories.history(memory.id), await links_of(app.database, memory)
        kept = await app.conversations.named(e.conversation for e in memory.evidence if e.conversation)
        titles: dict[str | None, str] = {one.external_id: one.title for one in kept}
        names = await names_of(app.database, memory)
        audience = await app.accounts.note_on(memory.id)  # who gets it, if its scope alone does not tell
        if not self._clear_for((memory, earlier, links, titles, names, audience)):
            return
        about = dotted(status_label(memory), scope_name(memory.scope), memory.statement.category.capitalize())
        audience = audience if audience and memory.scope != PRIVATE else AUDIENCES[memory.scope.kind]
        audience = "A newer memory has taken its place." if memory.replaced_by else audience
        title = column(*_statement(memory), margins=(0, 0, 0, TIGHT))
        self._content.addLayout(column(title, Label(about, muted=True), Label(audience, muted=True), spacing=TIGHT))
        subject = memory.statement.subject
        quotes = [self._quote(e, subject, titles.get(e.conversation, "")) for e in memory.evidence[::-1][:_MOST_SHOWN]]
        self._add_section("Evidence", quotes, len(memory.evidence))
        self._add_section("Names", [self._link(f"All that mentions {one}", Search(one)) for one in names])
        self._add_section("Linked", [_noted(link.memory.text, f"Shares {link.shared}") for link in links])
        versions = [_noted(one.text, day(one.said_at)) for one in earlier[:_MOST_SHOWN]]
        self._add_section("Earlier versions", versions, len(earlier))
        self._content.addStretch(1)

    def _add_section(self, title: str, parts: Sequence[QLayout], total: int = 0) -> None:
        if parts:
            more = [Label(f"And {counted(total - len(parts), 'older one')}", muted=True)] if total > len(parts) else []
            add(self._content, Divider(), column(Label(title, bold=True), *parts, *more, spacing=12))

    def _quote(self, evidence: Evidence, subject: str, title: str) -> QLayout:
        quote = printable(evidence.quote).strip()
        noted = _noted(f"“{quote[:_QUOTE_LENGTH]}{'…' * (len(quote) > _QUOTE_LENGTH)}”", provenance(evidence, subject))
        if title:
            name = f"Read in “{title}”"
            noted.addLayout(self._link(title, evidence, scale=0.92, accessibleName=name, toolTip=tooltip(name)))
        return noted

    def _link(self, text: str, to: Search | Evidence, **looks: Any) -> QLayout:
        return row(Link(text, on_click=partial(self._page.shell.show, "conversations", to), **looks), STRETCH)


def _statement(memory: Memory) -> list[Part]:
    return [
        column(Label(label, bold=True, muted=True, scale=0.92), Label(words, selectable=True), spacing=0)
        for label, words in memory.statement.parts
    ] or [Label(memory.text, bold=True, scale=1.15, selectable=True)]


def _noted(text: str, note: str) -> QBoxLayout:
    return column(Label(text, selectable=True), Label(note, muted=True, scale=0.92, selectable=True), spacing=2)
