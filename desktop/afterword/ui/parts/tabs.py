"""Tabs above a page's content."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QTabBar

from afterword.ui.parts import colours
from afterword.ui.parts.layout import GAP, draw_box


class Tabs(QTabBar):
    """A tab bar with no pane under it, drawn like the sidebar."""

    def __init__(self, name: str, *titles: str) -> None:
        super().__init__(expanding=False, usesScrollButtons=False)
        self._marked: set[int] = set()
        self.setAccessibleName(name)
        for title in titles:
            self.addTab(title)

    def mark(self, index: int, reason: str) -> None:
        """A dot on a tab that needs the person. An empty reason takes it off."""
        self._marked = self._marked | {index} if reason else self._marked - {index}
        self.setTabToolTip(index, reason)
        self.setAccessibleTabName(index, ", ".join(filter(None, (self.tabText(index), reason))))
        self.update()

    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.tabText(index)) + 3 * GAP + 4, metrics.height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        ink = palette.windowText().color()
        with QPainter(self) as painter:
            for index in range(self.count()):
                box, current = self.tabRect(index).adjusted(1, 1, -3, -1), index == self.currentIndex()
                if current:
                    edge = colours.accent(palette) if self.hasFocus() else None
                    draw_box(painter, box, colours.mix(palette.window().color(), ink, 0.11), edge)
                painter.setPen(ink if current else colours.muted(palette))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.tabText(index))
                if index in self._marked:
                    draw_box(painter, QRect(box.right() - 9, box.top() + 4, 7, 7), colours.danger(palette), None, 3)
