"""Spacing, and the boxes that pages are made of."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QStyle,
    QVBoxLayout,
    QWidget,
)

from afterword.ui.parts import colours

TIGHT, GAP, PADDING, MARGIN = 4, 8, 16, 24
RADIUS = 6

STRETCH = None  # in a row or column: the room that is left

Part = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)


def row(*parts: Part, spacing: int = GAP, grow: Part = None) -> QHBoxLayout:
    """`grow` is the part that takes the spare room."""
    return _filled(QHBoxLayout(), parts, spacing, grow)


def column(*parts: Part, spacing: int = GAP, grow: Part = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, grow)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def button(text: str, on_click: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    return made


def indent_of(box: QAbstractButton) -> int:
    """Where its text begins, for a note under it."""
    metrics = (QStyle.PixelMetric.PM_IndicatorWidth, QStyle.PixelMetric.PM_CheckBoxLabelSpacing)
    return sum(box.style().pixelMetric(metric) for metric in metrics)


def scrolling(layout: QLayout) -> QScrollArea:
    """End the layout with STRETCH to keep it at the top."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content = holding(layout)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    area.verticalScrollBar().rangeChanged.connect(
        lambda _, overflow: area.setViewportMargins(0, 0, GAP if overflow else 0, 0)
    )
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


class Card(QFrame):
    """A rounded panel around a layout."""

    def __init__(self, layout: QLayout, *, padding: int = PADDING) -> None:
        super().__init__()
        layout.setContentsMargins(padding, padding, padding, padding)
        self.setLayout(layout)

    def fill_and_edge(self) -> tuple[QColor, QColor]:
        return self.palette().base().color(), colours.hairline(self.palette())

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, edge = self.fill_and_edge()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(fill)
            painter.setPen(edge)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)


class Divider(QWidget):
    def __init__(self, *, upright: bool = False) -> None:
        super().__init__()
        (self.setFixedWidth if upright else self.setFixedHeight)(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.hairline(self.palette()))


def _filled(box: Box, parts: tuple[Part, ...], spacing: int, grow: Part) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, int(part is grow))
        else:
            box.addWidget(part, int(part is grow))
    return box
