"""A line of plain text that leads somewhere."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from afterword.text.display import one_line
from afterword.ui.parts import colours
from afterword.ui.parts.text import literal, styled

_NARROWEST = 40


class Link(QAbstractButton):
    """It is shortened to the room that it gets."""

    def __init__(self, text: str = "", *, on_click: Callable[[], object], scale: float = 1, **qt: Any) -> None:
        super().__init__(**qt)
        self.setText(text)
        if scale != 1:
            self.setFont(styled(self.font(), scale=scale))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: on_click())

    def setText(self, text: str) -> None:
        self._words = one_line(text)
        super().setText(literal(self._words))

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self._words) + 2, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(_NARROWEST, self.sizeHint().height()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        font, palette = self.font(), self.palette()
        font.setUnderline(self.underMouse() or self.hasFocus())
        words = self.fontMetrics().elidedText(self._words, Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.setPen(colours.link(palette))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, words)
