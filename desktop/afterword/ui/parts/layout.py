"""Spacing, and the boxes that pages are made of."""

from typing import Any

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QFrame,
    QLayout,
    QScrollArea,
    QWidget,
)

from afterword.ui.parts import colours

TIGHT, GAP, PADDING, MARGIN = 4, 8, 16, 24
RADIUS = 6

STRETCH = None  # in a row or column: the room that is left

Part = QWidget | QLayout | None
Grow = Part | tuple[int, ...]  # the part that takes the spare room, or each part's share of it
Margins = int | tuple[int, int, int, int]  # all round, or left, top, right and bottom


def row(*parts: Part, spacing: int = GAP, grow: Grow = None, margins: Margins = 0) -> QBoxLayout:
    box = column(spacing=spacing, margins=margins)
    box.setDirection(QBoxLayout.Direction.LeftToRight)
    return add(box, *parts, grow=grow)


def column(*parts: Part, spacing: int = GAP, grow: Grow = None, margins: Margins = 0) -> QBoxLayout:
    box = QBoxLayout(QBoxLayout.Direction.TopToBottom)
    box.setContentsMargins(*(margins if isinstance(margins, tuple) else (margins,) * 4))
    box.setSpacing(spacing)
    return add(box, *parts, grow=grow)


def add(box: QBoxLayout, *parts: Part, grow: Grow = None) -> QBoxLayout:
    shares = grow if isinstance(grow, tuple) else [int(part is grow) for part in parts]
    for part, share in zip(parts, shares, strict=True):
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, share)
        else:
            box.addWidget(part, share)
    return box


def holding(layout: QLayout, **qt: Any) -> QWidget:
    widget = QWidget(**qt)
    widget.setLayout(layout)
    return widget


def see_through(area: QAbstractScrollArea) -> None:
    """It has no frame or ground of its own, and scrolls only up and down."""
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.viewport().setAutoFillBackground(False)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def scrolling(layout: QLayout, **qt: Any) -> QScrollArea:
    """End the layout with STRETCH to keep it at the top."""
    qt.setdefault("focusPolicy", Qt.FocusPolicy.NoFocus)
    area = QScrollArea(widgetResizable=True, **qt)
    see_through(area)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
    area.setWidget(content := holding(layout))
    content.setAutoFillBackground(False)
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


def draw_box(painter: QPainter, box: QRect | QRectF, fill: QColor, edge: QColor | None, radius: float = RADIUS) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(fill)
    painter.setPen(edge or Qt.GlobalColor.transparent)
    inset = 0.5 if edge else 0  # so that the line falls on whole pixels
    painter.drawRoundedRect(QRectF(box).adjusted(inset, inset, -inset, -inset), radius, radius)
    painter.restore()


class Card(QFrame):
    """A rounded panel around a column."""

    def __init__(self, *parts: Part, spacing: int = 12, grow: Grow = None, padding: int = PADDING) -> None:
        super().__init__()
        self.setLayout(column(*parts, spacing=spacing, grow=grow, margins=padding))

    def fill_and_edge(self) -> tuple[QColor, QColor]:
        return self.palette().base().color(), colours.hairline(self.palette())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_box(painter, self.rect(), *self.fill_and_edge())


class Divider(QWidget):
    def __init__(self, *, upright: bool = False) -> None:
        super().__init__()
        (self.setFixedWidth if upright else self.setFixedHeight)(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.hairline(self.palette()))
