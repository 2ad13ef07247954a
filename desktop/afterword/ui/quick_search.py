"""A small window to look something up and copy it, without the mouse."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QCursor, QGuiApplication, QHideEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from afterword.conversations.search import Hit, hit_for, marker_for, with_excerpt
from afterword.conversations.typeahead import find_memories
from afterword.domain.errors import AfterwordError
from afterword.ui.parts.attachments import show_thumbnails
from afterword.ui.parts.commands import button_for, command
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.fields import SearchBox
from afterword.ui.parts.layout import GAP, PADDING, TIGHT, column, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState, announce
from afterword.ui.parts.raising import bring_forward
from afterword.ui.parts.tasks import Refresher
from afterword.ui.parts.text import Label, styled
from afterword.ui.reader.rows import PAGE_SIZE, hit_entry
from afterword.ui.sections import Search
from afterword.ui.shell import Shell
from afterword.ui.style import use_roomy_style

_SIZE = QSize(620, 460)
_SEARCH = "Search memories, conversations and attachments"
_MEMORIES = 20
_TYPING_SECONDS = 0.25
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class QuickSearch(QWidget):
    """Memories that hold the words come at each key. Those that mean the same, and the archive, follow at a pause.

    It is an ordinary window, which opens in the middle of the screen. Wayland places it as it likes.
    """

    def __init__(self, shell: Shell) -> None:
        use_roomy_style()
        super().__init__(windowTitle="Afterword: quick search")
        self._shell = shell
        self._by_words: list[ListEntry] | None = None  # each is None until the present query has been answered
        self._recalled: list[ListEntry] | None = None
        self._asked: Callable[[ListEntry], None] | None = None  # by a key that came before the results did
        self._match = Refresher(shell.tasks, self._find_by_words, self._show_error)
        self._recall = Refresher(shell.tasks, self._find_the_rest, self._show_error)
        self.box = SearchBox(_SEARCH, textChanged=self._search)
        self.box.setClearButtonEnabled(False)
        self.box.setFont(styled(self.box.font(), scale=1.25))
        self.box.setTextMargins(GAP, TIGHT, GAP, TIGHT)
        self.list = EntryList("Results")
        show_thumbnails(shell.app, self.list, shell.tasks, self._show_error)
        self.panel = ListPanel(self.list, EmptyState("memories"))
        self._copy = command(self, "Copy", ["Return", "Enter"], lambda: self._act(self._copy_text))
        self._open = command(self, "Show in the window", ["Ctrl+Return", "Ctrl+Enter"], lambda: self._act(self._reveal))
        command(self, "Close", ["Esc", "Ctrl+W"], self.close)
        show_key = self._open.shortcuts()[1].toString(QKeySequence.SequenceFormat.NativeText)
        hint = Label(f"Enter copies, {show_key} shows", muted=True, scale=0.92)
        bar = row(hint, button_for(self._open), button_for(self._copy), grow=hint)
        self.setLayout(column(self.box, self.panel, bar, spacing=12, grow=self.panel, margins=PADDING))
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.9))
        self.box.installEventFilter(self)
        self.list.doubleClicked.connect(lambda: self._open.trigger())
        shell.changed.connect(self._note_change)

    def present(self) -> None:
        if is_new := not self.isVisible():
            screen = QGuiApplication.screenAt(QCursor.pos()) or self.screen()
            self.move(screen.availableGeometry().center() - self.rect().center())
        bring_forward(self)
        if is_new:
            self._search()
        self.box.setFocus()
        self.box.selectAll()

    def hideEvent(self, event: QHideEvent) -> None:
        """Drop the results, which may be forgotten before the next search."""
        self._by_words = self._recalled = self._asked = None
        self.box.clear()
        self.list.show_entries([])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrows move through the results while the typing goes on."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _MOVES:
            QApplication.sendEvent(self.list, event)
            announce(self.box, "".join(entry.spoken for entry in self.list.chosen))
            return True
        return False

    def _search(self) -> None:
        if self.isVisible():
            self._by_words = self._recalled = self._asked = None
            self.list.clearSelection()
            self._match.now()
            self._recall.now()

    def _note_change(self) -> None:
        if self.isVisible():
            self._match.soon()
            self._recall.soon()

    async def _find_by_words(self) -> None:
        app, query = self._shell.app, self.box.query
        found = await (
            find_memories(app.database, query, limit=_MEMORIES) if query else app.memories.page(limit=_MEMORIES)
        )
        if self._is_current(query):
            self._by_words = [hit_entry(with_excerpt(hit_for(memory), marker_for(query))) for memory in found]
            self._show_results()

    async def _find_the_rest(self) -> None:
        app, query = self._shell.app, self.box.query
        if query:
            await asyncio.sleep(_TYPING_SECONDS)
        if not self._is_current(query):
            return
        hits = (await app.search.find(query))[:PAGE_SIZE]
        if self._is_current(query):
            current = (hit for hit in hits if not (hit.memory and hit.memory.replaced_by))
            self._recalled = [hit_entry(hit, titled=True) for hit in current]
            self._show_results()

    def _is_current(self, query: str) -> bool:
        return self.isVisible() and query == self.box.query

    def _show_results(self) -> None:
        by_words, recalled = self._by_words, self._recalled
        if by_words is None:
            return
        if recalled is None:
            self.panel.empty.explain("Searching…", "")
        elif self.box.query:
            self.panel.empty.explain("Nothing matches", "Try other words.")
        else:
            self.panel.empty.explain("No memories yet", "What you approve in the inbox can be found here.")
        self.panel.show_entries([*by_words, *(recalled or ())])
        if self.list.entries and not self.list.chosen:
            self.list.choose(self.list.entries[0].key)
            announce(self.box, self.list.entries[0].spoken)
        if (asked := self._asked) and (self.list.chosen or recalled is not None):
            self._asked = None
            for entry in self.list.chosen:
                asked(entry)

    def _show_error(self, error: AfterwordError) -> None:
        self.panel.empty.explain(error.title, error.action)
        self.panel.show_entries([])
        announce(self.box, str(error))

    def _act(self, act: Callable[[ListEntry], None]) -> None:
        """Act on the chosen result, or wait for the results of the present query."""
        if self.list.chosen and self._by_words is not None:
            act(self.list.chosen[0])
        elif self._by_words is None or self._recalled is None:
            self._asked = act

    def _copy_text(self, entry: ListEntry) -> None:
        QGuiApplication.clipboard().setText(entry.value.text)
        self.close()

    def _reveal(self, entry: ListEntry) -> None:
        hit: Hit = entry.value
        query = self.box.query
        self.close()
        if hit.memory and hit.message_id:
            self._shell.show("conversations", next(e for e in reversed(hit.memory.evidence) if e.message_id))
        elif hit.memory:
            self._shell.show("memories", hit.memory)
        else:
            self._shell.show("conversations", Search(query, hit.key))
