"""A column of thousands of cards, of which only those in view exist. The heights of the others are guesses."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from afterword.ui.parts.layout import see_through
from afterword.ui.parts.notes import announce
from afterword.ui.reader.cards import TurnCard

_BUILDING_SECONDS = 0.02  # after which the other cards wait for the loop's next turn
_LEAD = 72  # pixels above what was asked for
_FAR = 30_000  # window systems take no larger coordinate
_Key = Qt.Key


class Scroller(QAbstractScrollArea):
    """One row is the current one. A subclass makes the cards."""

    current_changed = Signal()  # the row, what is selected in it, or what is known of it

    def __init__(self) -> None:
        super().__init__()
        self._heights: list[int] = []
        self._cards: dict[int, TurnCard] = {}
        self._in_view = range(0)
        self._current = 0
        self._goal: tuple[int, int] | None = None  # a row and a place in its message, kept in view until a scroll
        self._is_at_end = False
        self._deadline = 0.0
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._arrange)
        see_through(self)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # or each would change the other's need
        self.verticalScrollBar().setSingleStep(24)

    @property
    def cards(self) -> list[TurnCard]:
        return [self._cards[index] for index in sorted(self._cards)]

    @property
    def current_card(self) -> TurnCard | None:
        return self._cards.get(self._current)

    @property
    def is_busy(self) -> bool:
        """Cards in view are still to be built."""
        return self._later.isActive()

    def _is_outdated(self, index: int, card: TurnCard | None) -> bool:
        """Whether a new card can and should be made for this row."""
        raise NotImplementedError

    def _make(self, index: int) -> TurnCard:
        raise NotImplementedError

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        bar = self.verticalScrollBar()
        self._goal, self._is_at_end = None, 0 < bar.maximum() == bar.value()
        self._arrange()
        card = self.current_card
        if self._in_view and self._current not in self._in_view and not (card and card.selection):
            # A key or a button must not act on a message that is out of sight.
            self._choose(self._in_view[0] if self._current < self._in_view[0] else self._in_view[-1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, card, bar = event.key(), self.current_card, self.verticalScrollBar()
        if key in (_Key.Key_Up, _Key.Key_Down) and self._heights:
            self._step(1 if key == _Key.Key_Down else -1)
        elif key in (_Key.Key_Home, _Key.Key_End) and self._heights:
            self._choose(0 if key == _Key.Key_Home else len(self._heights) - 1)
            bar.setValue(0 if key == _Key.Key_Home else bar.maximum())
        elif key in (_Key.Key_Return, _Key.Key_Enter) and card:
            card.body.begin_selecting()
        elif key == _Key.Key_Escape and card and (card.selection or card.body.hasFocus()):
            self._unselect()
        else:
            super().keyPressEvent(event)

    def _replace_rows(self, heights: list[int], moves: Sequence[int | None] = ()) -> None:
        """`moves` has each old row's new index, or None. The view stays on its row, or goes to the next one left."""

        def moved(index: int) -> int:
            return next((new for new in moves[index:] if new is not None), len(heights) - 1) if moves else 0

        first = self._row_at(value := self.verticalScrollBar().value())
        offset = value - sum(self._heights[:first]) if moves and moves[first] is not None else 0
        self._drop(*(index for index in self._cards if not moves or moves[index] is None))
        self._cards = {moved(index): card for index, card in self._cards.items()}
        self._current = moved(self._current)
        self._goal = (moved(self._goal[0]), self._goal[1]) if self._goal and moves else None
        self._heights, self._is_at_end, self._in_view = heights, False, range(0)
        self._scroll_quietly(sum(heights[: moved(first)]) + offset)

    def _go_to(self, index: int, position: int) -> None:
        self._current, self._goal = index, (index, position)

    def _step(self, by: int) -> None:
        """Through the current row if it does not all show, then to the next."""
        bar, height = self.verticalScrollBar(), self.viewport().height()

        def beyond_the_view() -> int:
            top = sum(self._heights[: self._current]) - bar.value()
            return max(0, top + self._heights[self._current] - height if by > 0 else -top)

        if not beyond_the_view() and 0 <= self._current + by < len(self._heights):
            self._choose(self._current + by)
        bar.setValue(bar.value() + by * min(beyond_the_view(), height // 2))

    def _choose(self, index: int) -> None:
        if index != self._current:
            self._unselect()
            self._current = index
            if card := self._cards.get(index):
                announce(self, f"{card.body.accessibleName()}: {card.body.toPlainText()}")
            self.current_changed.emit()

    def _unselect(self) -> None:
        if card := self.current_card:
            card.body.end_selecting()
            if card.body.hasFocus():
                self.setFocus()

    def _arrange(self) -> None:
        """One row keeps its place, while the guesses round it are corrected."""
        if not self._heights or not self.isVisible():
            return
        self._deadline = time.monotonic() + _BUILDING_SECONDS
        height, count = self.viewport().height(), len(self._heights)
        anchor, top = self._anchor()
        above, gap = self._fill_above(anchor, top)
        top -= max(0, gap)  # nothing is left to fill the top
        below, y = anchor, top + self._heights[anchor]
        while below + 1 < count and y < height:
            below += 1
            y += self._measure(below)
        top += max(0, height - y)  # nor the bottom
        above, _ = self._fill_above(above, top - sum(self._heights[above:anchor]))
        self._scroll_quietly(sum(self._heights[:anchor]) - top)
        value, tops = self.verticalScrollBar().value(), [0, *accumulate(self._heights)]
        self._in_view = range(max(above, bisect_right(tops, value) - 1), below + 1)
        self._drop(*(index for index in self._cards if index not in self._in_view and index != self._current))
        for index, card in self._cards.items():
            card.move(0, max(-_FAR, min(_FAR, tops[index] - value)))
            card.show()

    def _fill_above(self, index: int, top: int) -> tuple[int, int]:
        """Measure the rows above this one until the view is full. Returns the last of them, and its top."""
        while index > 0 and top > 0:
            index -= 1
            top -= self._measure(index)
        return index, top

    def _anchor(self) -> tuple[int, int]:
        """A row, and how far its top is from that of the view."""
        height, value = self.viewport().height(), self.verticalScrollBar().value()
        if self._is_at_end:
            return len(self._heights) - 1, height - self._measure(len(self._heights) - 1)
        if self._goal:
            index, position = self._goal
            self._measure(index)
            line = card.top_of(position) if (card := self._cards.get(index)) else 0
            lead = min(_LEAD, height // 5)
            return index, lead if line < height // 2 else lead - line
        tops = [0, *accumulate(self._heights)]
        drawn = [index for index in sorted(self._cards) if tops[index + 1] > value and tops[index] < value + height]
        index = drawn[0] if drawn and value else self._row_at(value)
        self._measure(index)
        return index, tops[index] - value

    def _measure(self, index: int) -> int:
        if self._is_outdated(index, self._cards.get(index)):
            if time.monotonic() < self._deadline:
                self._drop(index)
                self._cards[index] = made = self._make(index)
                made.pressed.connect(self._on_pressed)
                made.body.selectionChanged.connect(self.current_changed)
            else:
                self._later.start()
        if card := self._cards.get(index):
            self._heights[index] = card.fit(self.viewport().width())
        return self._heights[index]

    def _on_pressed(self) -> None:
        for index in [index for index, card in self._cards.items() if card is self.sender()]:
            self._choose(index)
        if not self.isAncestorOf(QApplication.focusWidget() or self.window()):
            self.setFocus()

    def _drop(self, *indexes: int) -> None:
        for card in filter(None, [self._cards.pop(index, None) for index in indexes]):
            if card.isAncestorOf(self.window().focusWidget() or self):
                self.setFocus()
            card.hide()
            card.deleteLater()

    def _row_at(self, y: int) -> int:
        return min(bisect_right(list(accumulate(self._heights)), y), max(0, len(self._heights) - 1))

    def _scroll_quietly(self, value: int) -> None:
        bar = self.verticalScrollBar()
        bar.blockSignals(True)
        bar.setRange(0, max(0, sum(self._heights) - self.viewport().height()))
        bar.setPageStep(max(1, self.viewport().height() - 40))
        bar.setValue(value)
        bar.blockSignals(False)
