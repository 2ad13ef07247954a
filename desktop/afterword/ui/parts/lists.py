"""Lists that load as they are scrolled, and keep the person's place when their rows change."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QContextMenuEvent, QKeyEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QMenu, QStackedLayout, QWidget

from afterword.store.database import batches
from afterword.ui.parts.entries import EntryDelegate, Index, ListEntry
from afterword.ui.parts.layout import Card, see_through
from afterword.ui.parts.notes import EmptyState

Item = TypeVar("Item")

_Role = Qt.ItemDataRole
_Select = QItemSelectionModel.SelectionFlag
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, Qt.Key.Key_Home, Qt.Key.Key_End)
_MEASURED_AT_ONCE = 15


class _Model(QAbstractListModel):
    def __init__(self, view: "EntryList") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._view.entries)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        tickable = index.isValid() and self._view.entries[index.row()].tickable
        return flags | Qt.ItemFlag.ItemIsUserCheckable if tickable else flags

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        entry = self._view.entries[index.row()]
        if role == _Role.CheckStateRole and entry.tickable:
            return Qt.CheckState.Checked if entry.key in self._view.ticks else Qt.CheckState.Unchecked
        if role == _Role.AccessibleTextRole:
            return entry.spoken
        return entry.title if role == _Role.DisplayRole else None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        """Only a tick can be changed, and any value turns it over."""
        if role != _Role.CheckStateRole:
            return False
        self._view.set_ticks(self._view.ticks ^ {self._view.entries[index.row()].key})
        self.dataChanged.emit(index, index)
        return True


class EntryList(QListView):
    chosen_changed = Signal()  # the selection, what it stands for, or the ticks
    wants_more = Signal()  # it has been scrolled near its end, and `wanted` has grown

    def __init__(self, name: str, *, several: bool = False, page_size: int = 100) -> None:
        super().__init__(resizeMode=QListView.ResizeMode.Adjust)
        self.entries: list[ListEntry] = []
        self.ticks: set[str] = set()  # keys, also of rows that are not listed now
        self.pictures: dict[str, QPixmap] = {}
        self._model = _Model(self)
        self._delegate = EntryDelegate(self)
        self._page_size = self.wanted = page_size
        self._has_more = False
        self._menu = QMenu(self)
        self.setModel(self._model)
        self.setItemDelegate(self._delegate)
        self.setAccessibleName(name)
        see_through(self)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        if several:
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.verticalScrollBar().setSingleStep(24)
        self.verticalScrollBar().valueChanged.connect(self._look_ahead)
        self.selectionModel().selectionChanged.connect(self.chosen_changed)

    @property
    def chosen(self) -> list[ListEntry]:
        return [self.entries[row] for row in sorted(index.row() for index in self.selectionModel().selectedIndexes())]

    @property
    def ticked(self) -> list[ListEntry]:
        return [entry for entry in self.entries if entry.key in self.ticks]

    async def load(self, fetch: Callable[..., Awaitable[Sequence[Item]]], *, also: bool = False) -> list[Item]:
        """As many items as have been scrolled to, by `fetch(limit=…, offset=…)`, in pieces that stall nothing.

        `also` is for the later sections of one list.
        """
        items: list[Item] = []
        while len(items) < self.wanted:
            items += (piece := await fetch(limit=self._page_size, offset=len(items)))
            if len(piece) < self._page_size:
                break
        self._has_more = len(items) >= self.wanted or (also and self._has_more)
        return items

    def first_of(self, items: Sequence[Item]) -> Sequence[Item]:
        """In place of `load`, for ranked results, which have no offset. Ask for `wanted` of them, or more."""
        self._has_more = len(items) >= self.wanted
        return items[: self.wanted]

    def start_over(self) -> None:
        """For another search or filter."""
        self.wanted = self._page_size
        self.scrollToTop()

    async def measure(self, entries: Sequence[ListEntry]) -> None:
        """Before they are shown, a few at a time: laying out many long rows at once stalls the window."""
        for some in batches(entries, _MEASURED_AT_ONCE):
            for entry in some:
                self._delegate.size_of(entry, self.font())
            await asyncio.sleep(0)

    def show_entries(self, entries: Iterable[ListEntry]) -> None:
        """The selection stays on its rows, and is dropped, never moved, where they have gone."""
        fresh = list({entry.key: entry for entry in entries}.values())  # a write between two pieces may repeat one
        if fresh == self.entries:
            return
        chosen, place = self.chosen, self._place()
        current = self.entries[self.currentIndex().row()].key if self.currentIndex().isValid() else ""
        rows = {entry.key: row for row, entry in enumerate(fresh)}
        with QSignalBlocker(self):
            self._model.beginResetModel()
            self.entries = fresh
            self._model.endResetModel()
            self._delegate.forget_all_but(fresh)
            self._reselect([rows[entry.key] for entry in chosen if entry.key in rows], rows.get(current))
            self.doItemsLayout()
            self._return_to(place, rows)
        self.chosen_changed.emit()
        self._look_ahead()

    def correct_entries(self, entries: Iterable[ListEntry]) -> None:
        """Update or remove the listed rows, and add or move none. One that is covered stays, with its widget."""
        fresh = {entry.key: entry for entry in entries}
        for row, entry in reversed(list(enumerate(self.entries))):
            if self.indexWidget(self._model.index(row)):
                continue
            if entry.key in fresh:
                self.entries[row] = fresh[entry.key]
            else:
                self._model.beginRemoveRows(QModelIndex(), row, row)
                del self.entries[row]
                self._model.endRemoveRows()
        self.doItemsLayout()

    def choose(self, *keys: str) -> None:
        """The first of them that is listed, if any is."""
        rows = {entry.key: row for row, entry in enumerate(self.entries)}
        if (row := next((rows[key] for key in keys if key in rows), None)) is not None:
            self.selectionModel().setCurrentIndex(self._model.index(row), _Select.ClearAndSelect)
            self.scrollTo(self._model.index(row))

    def cover(self, key: str, editor: QWidget | None) -> None:
        """Put a widget in a row's place, or take it away. It goes when the rows change."""
        index = self._model.index([entry.key for entry in self.entries].index(key))
        self.setIndexWidget(index, editor)  # type: ignore[arg-type]
        self.doItemsLayout()
        self.scrollTo(index)

    def set_ticks(self, keys: Iterable[str]) -> None:
        self.ticks = set(keys)
        self.viewport().update()
        self.chosen_changed.emit()

    def offer(self, *actions: QAction) -> None:
        """As the rows' context menu."""
        self._menu.addActions(actions)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here: one that is switched off must not move the selection."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        # Qt selects only when the cursor moves, and it may stand unselected on the row that the key asks for.
        if event.key() in _MOVES and not event.modifiers() & Qt.KeyboardModifier.ControlModifier and not self.chosen:
            self.selectionModel().select(self.currentIndex(), _Select.ClearAndSelect)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chosen and self._menu.actions():
            self._menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.scheduleDelayedItemsLayout()

    def _reselect(self, rows: list[int], current: int | None) -> None:
        selection = QItemSelection()
        for row in rows:
            selection.select(self._model.index(row), self._model.index(row))
        if current is not None:
            self.selectionModel().setCurrentIndex(self._model.index(current), _Select.NoUpdate)
        self.selectionModel().select(selection, _Select.ClearAndSelect)

    def _place(self) -> list[tuple[str, int]]:
        """The rows in view, each with its distance from the top. None at the very top, where new rows should show."""
        first = self.indexAt(QPoint(1, 1)).row() if self.verticalScrollBar().value() else len(self.entries)
        rows = range(max(0, first), min(first + 30, len(self.entries)))
        return [(self.entries[row].key, self.visualRect(self._model.index(row)).top()) for row in rows]

    def _return_to(self, place: list[tuple[str, int]], rows: dict[str, int]) -> None:
        bar = self.verticalScrollBar()
        if anchor := next(((rows[key], top) for key, top in place if key in rows), None):
            bar.setValue(bar.value() + self.visualRect(self._model.index(anchor[0])).top() - anchor[1])
        elif not place:
            bar.setValue(0)

    def _look_ahead(self) -> None:
        bar = self.verticalScrollBar()
        if self._has_more and not self.signalsBlocked() and bar.maximum() - bar.value() < bar.pageStep():
            self._has_more = False
            self.wanted += self._page_size
            self.wants_more.emit()


class ListPanel(Card):
    """A list, or in its place the reason why it is empty. It is blank until its first rows are known."""

    def __init__(self, entries: EntryList, empty: EmptyState) -> None:
        self._stack = QStackedLayout()
        self._list, self.empty = entries, empty
        super().__init__(self._stack, padding=1)
        self._stack.addWidget(entries)
        self._stack.addWidget(empty)

    def show_entries(self, entries: Iterable[ListEntry]) -> None:
        self._list.show_entries(entries)
        self._stack.setCurrentWidget(self._list if self._list.entries else self.empty)


class TickList(QListWidget):
    """A short list for a dialog. Each row is a text and whether it starts ticked."""

    def __init__(self, rows: Sequence[tuple[str, bool]], most_shown: int) -> None:
        super().__init__()
        for text, ticked in rows:
            QListWidgetItem(text, self).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        shown = min(max(len(rows), 2), most_shown)
        self.setFixedHeight(shown * max(self.sizeHintForRow(0), 0) + 4 * self.frameWidth())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def ticked(self, values: Sequence[Item]) -> tuple[Item, ...]:
        """`values` has one for each row."""
        return tuple(value for row, value in enumerate(values) if self.item(row).checkState() == Qt.CheckState.Checked)
