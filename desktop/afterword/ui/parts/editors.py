"""A widget for each type of setting. Each saves only what the person changes, and never overwrites their typing."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFocusEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QSpinBox

from afterword.system.options import SECRET_PATTERNS, Option
from afterword.ui.parts.fields import Choice

Save = Callable[[Any], object]

_NARROW, _WIDE = 15, 28  # in letters


class _Switch(QCheckBox):
    def __init__(self, save: Save) -> None:
        super().__init__()
        self.clicked.connect(lambda: save(self.isChecked()))

    def show_value(self, value: Any) -> None:
        self.setChecked(value)


class _Number(QSpinBox):
    def __init__(self, bounds: tuple[int, int], save: Save, unit: str, nothing: str) -> None:
        super().__init__(minimum=bounds[0], maximum=bounds[1], suffix=f" {unit}" if unit else "")
        self.setKeyboardTracking(False)
        self.setSpecialValueText(nothing)
        self.valueChanged.connect(save)

    def show_value(self, value: Any) -> None:
        is_typing = self.hasFocus() and self.cleanText() not in (str(self.value()), self.specialValueText())
        if not is_typing and value != self.value():
            with QSignalBlocker(self):
                self.setValue(min(value, self.maximum()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change a setting


class _Choice(Choice[str]):
    def __init__(self, choices: Iterable[tuple[str, str]], save: Save) -> None:
        super().__init__("", choices, activated=lambda: save(self.value))

    def show_value(self, value: Any) -> None:
        self.choose(value)


class _Line(QLineEdit):
    def __init__(self, save: Save) -> None:
        super().__init__()
        self._save = save
        self.editingFinished.connect(self._finish)

    def show_value(self, value: Any) -> None:
        if not self.isModified() and value != self.text():
            self.setText(value)
            self.setCursorPosition(0)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._save(self.text().strip())


class _Lines(QPlainTextEdit):
    def __init__(self, save: Save) -> None:
        super().__init__(tabChangesFocus=True)
        self._save = save
        self.setFixedHeight(self.fontMetrics().lineSpacing() * 3 + 12)

    def show_value(self, value: Any) -> None:
        if not self.document().isModified() and value != self.toPlainText():
            self.setPlainText(value)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.document().isModified():
            self.document().setModified(False)
            self._save(self.toPlainText())


Editor = _Switch | _Number | _Choice | _Line | _Lines


def keep_typed(editor: Editor) -> None:
    """Lines that were refused stay, to be corrected."""
    if isinstance(editor, _Lines):
        editor.document().setModified(True)


def editor_for(
    option: Option[Any], save: Save, unit: str = "", nothing: str = "", choices: Sequence[str] = ()
) -> Editor:
    """The rest puts its values in words. `nothing` stands for 0, or for empty text."""
    editor: Editor
    if isinstance(option.default, bool):
        editor = _Switch(save)
    elif isinstance(option.default, int):
        editor = _Number(option.bounds, save, unit, nothing)
    elif option.choices:
        editor = _Choice(zip(option.choices, choices or option.choices, strict=True), save)
    else:
        editor = _Lines(save) if option is SECRET_PATTERNS else _Line(save)
        editor.setPlaceholderText(nothing)
    editor.setAccessibleName(option.help)
    editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    if not isinstance(editor, _Switch):
        letters = _WIDE if isinstance(editor, _Line | _Lines) else _NARROW
        editor.setFixedWidth(editor.fontMetrics().horizontalAdvance("n") * letters)
    return editor
