"""What the person can do by a key, a menu or a button."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QPushButton, QWidget


def command(owner: QObject, text: str, keys: Sequence[str], run: Callable[[], object]) -> QAction:
    """If the owner is a widget, the keys work in its window while it shows."""
    action = QAction(text, owner)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.setAutoRepeat(False)
    action.setShortcutVisibleInContextMenu(isinstance(owner, QWidget))
    action.triggered.connect(lambda: run())
    if isinstance(owner, QWidget):
        owner.addAction(action)
    return action


def button_for(action: QAction) -> QPushButton:
    """A button that follows an action, and names its key."""
    made = QPushButton()

    def follow() -> None:
        made.setText(action.text().replace("&", ""))
        made.setEnabled(action.isEnabled())
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        made.setToolTip(f"{action.iconText()} ({key})" if key else "")

    follow()
    action.changed.connect(follow)
    action.visibleChanged.connect(lambda: made.setVisible(action.isVisible()))
    made.clicked.connect(lambda: action.trigger())
    return made
