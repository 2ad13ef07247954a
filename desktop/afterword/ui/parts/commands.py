"""What the person can do by a key, a menu or a button."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from afterword.ui.parts.text import literal

# The text of a button or of a menu's entry, and what it does.
Offer = tuple[str, Callable[[], object]]


def command(owner: QObject, text: str, keys: Sequence[str], run: Callable[[], object]) -> QAction:
    """If the owner is a widget, the keys work in its window while it shows."""
    action = QAction(text, owner, autoRepeat=False, shortcutVisibleInContextMenu=isinstance(owner, QWidget))
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: run())
    if isinstance(owner, QWidget):
        owner.addAction(action)
    return action


def button(text: str, on_click: Callable[[], object], name: str = "") -> QPushButton:
    """`name` is for a screen reader, where the text alone says too little."""
    made = QPushButton(text, autoDefault=False)
    made.setAccessibleName(name)
    made.clicked.connect(lambda: on_click())
    return made


def menu_button(text: str, menu: QMenu, name: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setMenu(menu)
    made.setAccessibleName(name)
    return made


def menu_of(parent: QWidget, offers: Callable[[], Iterable[Offer]]) -> QMenu:
    """It asks for its entries each time that it opens."""
    menu = QMenu(parent)

    def fill() -> None:
        menu.clear()
        for text, run in offers():
            menu.addAction(literal(text)).triggered.connect(lambda *_, run=run: run())

    menu.aboutToShow.connect(fill)
    return menu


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
