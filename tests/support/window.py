"""Uses the real window as a person would: by what it shows, with the mouse and the keyboard."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLabel, QLineEdit

from tests.support.talk import eventually


class RecordingNotifier:
    def __init__(self):
        self.notices = []
        self.shows = True

    async def send(self, notice):
        self.notices.append(notice)
        return self.shows


async def open_page(shell, name, action=""):
    shell.show(name, action)
    if not action:
        await settled(shell)
        await eventually(shell.window.isActiveWindow)
    return shell.window.page


async def settled(shell):
    """Wait until the window has nothing left to do. An open dialog counts as something."""
    await eventually(lambda: shell.tasks.idle)


async def open_dialog():
    def find():
        return next((w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()), None)

    return await eventually(find)


def shown_text(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def find_button(widget, text):
    """The visible button with this text or accessible name, or None."""
    buttons = (button for button in widget.findChildren(QAbstractButton) if button.isVisible())
    return next((b for b in buttons if text in (b.text().replace("&", ""), b.accessibleName())), None)


def click(widget, text):
    button = find_button(widget, text)
    assert button, f"no button {text!r}"
    assert button.isEnabled(), f"{text!r} is disabled"
    button.click()


def menu_entries(widget, button):
    """Of a button's menu, as it would open now."""
    menu = find_button(widget, button).menu()
    menu.aboutToShow.emit()
    return menu.actions()


def pick(widget, button, entry):
    (action,) = [action for action in menu_entries(widget, button) if action.text() == entry]
    action.trigger()


def press(*keys):
    """Such as "A" or "Ctrl+Z". They go to whatever has the focus."""
    for key in keys:
        combination = QKeySequence(key)[0]
        target = QApplication.activePopupWidget() or QApplication.focusWidget()
        QTest.keyClick(target, Qt.Key(combination.key()), combination.keyboardModifiers())


def titles(entries):
    """Of a list's rows, without the headings."""
    return [entry.title for entry in entries.entries if not entry.heading]


def chosen(entries):
    return [entry.title for entry in entries.chosen]


def click_row(entries, title, x=150):
    row = next(row for row, entry in enumerate(entries.entries) if entry.title == title)
    index = entries.model().index(row)
    entries.scrollTo(index)
    at = QPoint(x, entries.visualRect(index).center().y())
    QTest.mouseClick(entries.viewport(), Qt.MouseButton.LeftButton, pos=at)


async def choose_file(shell, path):
    def find():
        return next((d for d in shell.window.findChildren(QFileDialog) if d.isVisible()), None)

    dialog = await eventually(find)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    await settled(shell)


async def close_dialog(shell, dialog, button):
    click(dialog, button)
    await settled(shell)
    shell.window.activateWindow()  # with no window manager, nothing else gives the focus back
    await eventually(shell.window.isActiveWindow)
