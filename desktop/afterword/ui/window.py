"""The window: a sidebar, and one page at a time."""

import importlib
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtGui import QCloseEvent, QGuiApplication, QHideEvent, QShortcut
from PySide6.QtWidgets import QDialogButtonBox, QStackedWidget, QWidget

from afterword.system.files import write_atomically
from afterword.ui.actions import Actions
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.layout import Divider, row
from afterword.ui.parts.raising import bring_forward
from afterword.ui.parts.threads import in_thread_with_qt
from afterword.ui.sections import PAGES, SECTIONS
from afterword.ui.shell import Shell
from afterword.ui.sidebar import Sidebar
from afterword.ui.style import use_roomy_style
from afterword.ui.tray import Tray

_SMALLEST, _USUAL = QSize(820, 520), QSize(1060, 720)
_NO_TRAY = "This desktop has no tray. Afterword can go on learning without a window; start it again to bring it back."


class Window(QWidget):
    def __init__(self, shell: Shell, actions: Actions, tray: Tray) -> None:
        use_roomy_style()
        super().__init__(windowTitle="Afterword demo (nothing here is kept)" if shell.demo else "Afterword")
        self._shell = shell
        self._tray = tray
        self._pages: dict[str, Page] = {}
        self._current = ""
        self.sidebar = Sidebar(shell, actions)
        self._stack = QStackedWidget()
        self.setLayout(row(self.sidebar, Divider(upright=True), self._stack, spacing=0, grow=self._stack))
        room = self.screen().availableSize() * 0.92  # a title bar must fit too
        self.setMinimumSize(_SMALLEST.width(), min(_SMALLEST.height(), room.height()))
        self.resize(_USUAL.boundedTo(room))
        self._place = shell.app.home.window_geometry
        with suppress(OSError):
            self.restoreGeometry(self._place.read_bytes())  # Qt brings it back from a screen that has gone
        self.addActions(self.sidebar.menu.actions())
        for number, name in enumerate(SECTIONS, 1):
            QShortcut(f"Ctrl+{number}", self, partial(self.present, name))
        QShortcut("Ctrl+PgDown", self, lambda: self.page.step_tab(1))
        QShortcut("Ctrl+PgUp", self, lambda: self.page.step_tab(-1))
        QShortcut("Ctrl+F", self, partial(self.present, "conversations", "search"))
        QShortcut("Ctrl+W", self, self.close)
        self.sidebar.pages.setCurrentRow(0)  # else it would turn to that page as it gets the focus
        self.sidebar.pages.currentRowChanged.connect(lambda number: self._turn_to(list(SECTIONS)[number]))
        self.sidebar.pages.itemClicked.connect(lambda: self.present(PAGES[self.page.name]))
        self.sidebar.pages.itemActivated.connect(lambda: self.page.first_focus.setFocus())
        shell.changed.connect(self._note_change)

    @property
    def page(self) -> Page:
        return self._page_named(self._current or "inbox")

    def present(self, name: str = "", action: object = "") -> None:
        is_first = not (self._pages or action) and name in ("", "inbox")
        if (name or not self._current) and not is_first:
            self._turn_to(name if name in PAGES else "inbox")
        if not QGuiApplication.screenAt(self.geometry().center()):  # its screen went while it was closed
            self.restoreGeometry(self.saveGeometry())
        bring_forward(self)
        if is_first:
            self._stack.setFocus()  # in the sidebar, an early letter would turn to the page that begins with it
            self._shell.do(self._add_first_page())
            return
        self.page.first_focus.setFocus()
        if action:
            self.page.begin(action)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._shell.demo:
            self._shell.quit()
        elif not self._tray.available and not _is_logging_out():
            event.ignore()
            self._shell.do(self._ask_before_closing())

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            with suppress(OSError):  # a size is not worth an error
                write_atomically(self._place, bytes(self.saveGeometry().data()))

    async def _add_first_page(self) -> None:
        """In a step of its own: together with building the window, it would stall the app."""
        await in_thread_with_qt(importlib.import_module, "afterword.ui.pages.inbox")
        if not self._current:
            self._turn_to("inbox")
            self.page.first_focus.setFocus()
        for name in SECTIONS:  # so that a first visit has only to build its page
            await in_thread_with_qt(importlib.import_module, f"afterword.ui.pages.{name}")

    async def _ask_before_closing(self) -> None:
        dialog = Dialog(self, "Keep Afterword running?", _NO_TRAY, verb="Keep running")
        dialog.buttons.addButton("Quit", QDialogButtonBox.ButtonRole.DestructiveRole).clicked.connect(self._shell.quit)
        if await dialog.ask():
            self.hide()

    def _turn_to(self, name: str) -> None:
        self._current = name
        with QSignalBlocker(self.sidebar.pages):
            self.sidebar.pages.setCurrentRow(list(SECTIONS).index(PAGES[name]))
        self._stack.setCurrentWidget(self.page)

    def _turn_by_tab(self, name: str) -> None:
        by_keys = self.page.section_tabs.hasFocus()
        self._turn_to(name)
        (self.page.section_tabs if by_keys else self.page.first_focus).setFocus()

    def _page_named(self, name: str) -> Page:
        if name not in self._pages:
            module = importlib.import_module(f"afterword.ui.pages.{name}")
            self._pages[name] = getattr(module, f"{name.title()}Page")(self._shell, name)
            self._pages[name].tab_chosen.connect(self._turn_by_tab)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def _note_change(self) -> None:
        for page in self._pages.values():
            page.note_change()


def _is_logging_out() -> bool:
    qt = QGuiApplication.instance()
    return isinstance(qt, QGuiApplication) and qt.isSavingSession()
