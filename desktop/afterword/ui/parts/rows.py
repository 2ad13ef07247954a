"""A column of widgets, one for each of a few things that come and go."""

from collections.abc import Callable, Hashable, Mapping
from itertools import pairwise
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QWidget

from afterword.ui.parts.layout import column

Row = TypeVar("Row", bound=QWidget)


class Rows(QWidget, Generic[Row]):
    """A row is kept as long as its key is, so that the focus stays where it is. With none, it takes no room."""

    def __init__(self, make: Callable[[Any], Row], spacing: int = 12) -> None:
        super().__init__(visible=False)
        self.by_key: dict[Hashable, Row] = {}
        self._make, self._box = make, column(spacing=spacing)
        self.setLayout(self._box)

    def arrange(self, items: Mapping[Any, Any]) -> list[Row]:
        """Returns the row of each item."""
        if list(items) != list(self.by_key):
            for gone in (row for key, row in self.by_key.items() if key not in items):
                gone.hide()
                gone.deleteLater()
            self.by_key = {key: self.by_key.get(key) or self._make(item) for key, item in items.items()}
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or Qt would not order its buttons after it
            buttons: list[QWidget] = [self]
            for place, row in enumerate(self.by_key.values()):
                self._box.insertWidget(place, row)
                buttons += row.findChildren(QAbstractButton)
            for pair in pairwise(buttons):
                self.setTabOrder(*pair)
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVisible(bool(items))
        return list(self.by_key.values())
