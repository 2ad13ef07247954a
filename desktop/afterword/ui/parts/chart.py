"""A small bar chart, read with the mouse, the arrow keys or a screen reader."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from afterword.ui.parts import colours
from afterword.ui.parts.layout import GAP, PADDING, TIGHT, draw_box
from afterword.ui.parts.notes import announce
from afterword.ui.parts.text import styled

_WIDEST_BAR = 36
_LOWEST_BAR = 2  # so that one among thousands still shows


class Bar(NamedTuple):
    label: str  # short, for the axis
    value: int
    reading: str  # the whole of it, in words


class BarChart(QWidget):
    pointed = Signal(str)  # the reading of the bar that is pointed at, or nothing

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus, mouseTracking=True)
        self.bars: Sequence[Bar] = ()
        self._at: int | None = None
        self.setMinimumHeight(4 * self.fontMetrics().height())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_bars(self, bars: Sequence[Bar], summary: str) -> None:
        if len(bars) != len(self.bars):
            self._at = None
        self.bars = bars
        self.setAccessibleDescription(f"Bar chart. {summary}. Left and Right read each bar.")
        self._point_at(self._at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        last = len(self.bars) - 1
        at = last if self._at is None else self._at
        keys = Qt.Key
        moves: dict[int, int] = {keys.Key_Left: at - 1, keys.Key_Right: at + 1, keys.Key_Home: 0, keys.Key_End: last}
        if self.bars and event.key() in moves:
            self._point_at(at := min(max(0, moves[event.key()]), last))
            announce(self, self.bars[at].reading)
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._point_at(len(self.bars) - 1 if self.bars else None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self._plot()
        at = math.floor((event.position().x() - plot.left()) / plot.width() * len(self.bars))
        self._point_at(at if 0 <= at < len(self.bars) else None)

    def leaveEvent(self, event: QEvent) -> None:
        if not self.hasFocus():
            self._point_at(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.bars:
            with QPainter(self) as painter:
                painter.setFont(styled(self.font(), scale=0.85))
                plot, top = self._plot(), _round_up(max(bar.value for bar in self.bars))
                self._paint_scale(painter, plot, top)
                self._paint_labels(painter, plot)
                self._paint_bars(painter, plot, top)

    def _point_at(self, at: int | None) -> None:
        self._at = at
        self.pointed.emit("" if at is None else self.bars[at].reading)
        self.update()

    def _plot(self) -> QRectF:
        """Its margins do not depend on the values, so that charts above one another line up."""
        metrics = self.fontMetrics()
        return QRectF(self.rect()).adjusted(
            metrics.horizontalAdvance("000,000"), metrics.height() // 2, 0, -metrics.height() - TIGHT
        )

    def _slot(self, plot: QRectF, number: int) -> QRectF:
        width = plot.width() / len(self.bars)
        return QRectF(plot.left() + number * width, plot.top(), width, plot.height())

    def _paint_scale(self, painter: QPainter, plot: QRectF, top: int) -> None:
        height = painter.fontMetrics().height()
        for value in (0, top // 2, top) if plot.height() > 4 * height else (0, top):
            y = round(plot.bottom() - plot.height() * value / top)
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), colours.hairline(self.palette()))
            painter.setPen(colours.muted(self.palette()))
            beside = QRectF(0, y - height / 2, plot.left() - GAP, height)
            painter.drawText(beside, Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextDontClip, f"{value:,}")

    def _paint_labels(self, painter: QPainter, plot: QRectF) -> None:
        """As many as fit, counted from the newest."""
        metrics = painter.fontMetrics()
        room = max(metrics.horizontalAdvance(bar.label) for bar in self.bars) + PADDING
        for number in range(len(self.bars) - 1, -1, -math.ceil(room / self._slot(plot, 0).width())):
            width = metrics.horizontalAdvance(label := self.bars[number].label)
            left = min(self._slot(plot, number).center().x() - width / 2, self.width() - width - 1)
            painter.drawText(round(left), round(plot.bottom()) + TIGHT + metrics.ascent(), label)

    def _paint_bars(self, painter: QPainter, plot: QRectF, top: int) -> None:
        palette = self.palette()
        base, accent, ink = palette.base().color(), colours.accent(palette), palette.text().color()
        for number, bar in enumerate(self.bars):
            slot = self._slot(plot, number)
            if number == self._at:
                draw_box(painter, slot, colours.mix(base, ink, 0.07), accent if self.hasFocus() else None, 3)
            if bar.value:
                width, height = min(_WIDEST_BAR, 0.68 * slot.width()), max(_LOWEST_BAR, plot.height() * bar.value / top)
                box = QRectF(slot.center().x() - width / 2, slot.bottom() - height, width, height)
                draw_box(painter, box, accent, None, 2)


def _round_up(value: int) -> int:
    """To a round number that has a whole half."""
    power: int = 10 ** (len(str(value)) - 1)
    return next(top for step in (1, 2, 3, 4, 6, 8, 10) if (top := step * power) >= value and top % 2 == 0)
