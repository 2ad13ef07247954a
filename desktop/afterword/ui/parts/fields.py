"""Boxes to choose one value in, to type in, and to search with."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit

from afterword.text.display import printable
from afterword.ui.parts.layout import GAP

Value = TypeVar("Value")

_QUERY_LENGTH = 1000


class Choice(QComboBox, Generic[Value]):
    """Each choice is a value and its text. With `letters` it asks for that width, however long they are."""

    def __init__(self, name: str, choices: Iterable[tuple[Value, str]] = (), letters: int = 0, **qt: Any) -> None:
        super().__init__(minimumContentsLength=letters, **qt)
        self.choices: list[tuple[Value, str]] = []
        self.setAccessibleName(name)
        if letters:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(choices)

    @property
    def value(self) -> Value:
        return self.choices[self.currentIndex()][0]

    def choose(self, value: Value) -> None:
        """Or the first, if it is not offered."""
        self.setCurrentIndex(next((row for row, (one, _) in enumerate(self.choices) if one == value), 0))

    def offer(self, choices: Iterable[tuple[Value, str]]) -> None:
        """What is chosen stays so, and a list that is open stays as it is."""
        if (fresh := list(choices)) == self.choices or self.view().isVisible():
            return
        chosen = [self.value] if self.choices else []
        with QSignalBlocker(self):
            self.clear()
            self.choices = fresh
            self.addItems([text for _, text in fresh])
            for value in chosen:
                self.choose(value)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change it


def line_edit(name: str, hint: str = "", **qt: Any) -> QLineEdit:
    field = QLineEdit(placeholderText=hint, **qt)
    field.setAccessibleName(name)
    return field


class SearchBox(QLineEdit):
    """Escape clears it."""

    to_results = Signal()  # Down or Enter was pressed

    def __init__(self, name: str, **qt: Any) -> None:
        super().__init__(clearButtonEnabled=True, maxLength=_QUERY_LENGTH, placeholderText=name, **qt)
        self.setAccessibleName(name)
        self.setTextMargins(GAP, 0, 0, 0)

    @property
    def query(self) -> str:
        return printable(self.text()).strip()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.to_results.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
        else:
            super().keyPressEvent(event)
