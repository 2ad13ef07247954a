"""Rewording a proposal in its own row, above the words that it came from."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPalette
from PySide6.QtWidgets import QWidget

from afterword.domain.review import Change
from afterword.domain.scope import Project
from afterword.text.display import one_line, shorten
from afterword.ui.parts.commands import button
from afterword.ui.parts.layout import GAP, PADDING, STRETCH, column, row
from afterword.ui.parts.scopes import ScopeBox
from afterword.ui.parts.statements import SentenceEdit, in_lines
from afterword.ui.parts.text import Advice, Label

_QUOTE_LENGTH = 400


class ChangeEditor(QWidget):
    def __init__(
        self, change: Change, projects: Sequence[Project], save: Callable[[], object], cancel: Callable[[], object]
    ) -> None:
        super().__init__(autoFillBackground=True)
        self.change, self._cancel = change, cancel
        self.words = SentenceEdit(in_lines(change.statement), save)
        self.scopes, self.error = ScopeBox(projects), Advice(danger=True, visible=False)
        self.scopes.choose(change.scope)
        quotes = [Label(f"“{shorten(one.quote, _QUOTE_LENGTH)}”", scale=0.92) for one in change.main_evidence]
        bar = column(self.scopes, row(STRETCH, button("Save", save), button("Cancel", cancel)))
        self.setLayout(column(self.words, *quotes, self.error, bar, margins=(PADDING, GAP + 2, PADDING, GAP + 2)))
        self.setBackgroundRole(QPalette.ColorRole.Window)
        self.setFocusProxy(self.words)

    @property
    def text(self) -> str | None:
        """None while it says what it did."""
        typed = one_line(self.words.toPlainText())
        return None if typed == one_line(self.change.statement.text) else typed

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """No key goes on to the list."""
        if event.key() == Qt.Key.Key_Escape:
            self._cancel()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.words.setFocus()
