"""The window: a sidebar, and one page at a time."""

import importlib
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialogButtonBox, QStackedWidget, QWidget

from afterword.system.files import write_atomically
from afterword.ui.actions import Actions
from afterword.ui.page import Page
from afterword.ui.pages import PAGES
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.icons import app_icon
from afterword.ui.parts.layout import Divider, row
from afterword.ui.shell import Shell
from afterword.ui.sidebar import Sidebar
from afterword.ui.style import use_roomy_style
from afterword.ui.tray import Tray

_SMALLEST, _USUAL = QSize(820, 520), QSize(1060, 720)


class Window(QWidget):
    def __init__(self, shell: Shell, actions: Actions, tray: Tray) -> None:
        use_roomy_style()
        super().__init__()
        self._shell = shell
        self._tray = tray
        self._pages: dict[str, Page] = {}
        self.setWindowTitle("Afterword demo (nothing here is kept)" if shell.demo else "Afterword")
        self.setWindowIcon(app_icon())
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
        for number, name in enumerate(PAGES, 1):
            QShortcut(QKeySequence(f"Ctrl+{number % 10}"), self).activated.connect(partial(self.present, name))
        QShortcut(QKeySequence("Ctrl+F"), self).activated.connect(partial(self.present, "memories", "search"))
        QShortcut(QKeySequence("Ctrl+W"), self).activated.connect(self.close)
        self.sidebar.pages.currentRowChanged.connect(self._turn_to)
        self.sidebar.pages.itemClicked.connect(lambda: self.page.first_focus.setFocus())
        self.sidebar.pages.itemActivated.connect(lambda: self.page.first_focus.setFocus())
        shell.changed.connect(self._note_change)

    @property
    def page(self) -> Page:
        return self._page_at(max(0, self.sidebar.pages.currentRow()))

    def present(self, name: str = "", action: str = "") -> None:
        pages = self.sidebar.pages
        if name or pages.currentRow() < 0:
            pages.setCurrentRow(PAGES.index(name) if name in PAGES else 0)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        if not QGuiApplication.screenAt(self.geometry().center()):  # its screen went while it was closed
            self.restoreGeometry(self.saveGeometry())
        self.show()
        self.raise_()
        self.activateWindow()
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

    async def _ask_before_closing(self) -> None:
        dialog = Dialog(
            self,
            "Keep Afterword running?",
            "This desktop has no tray. Afterword can go on learning without a window; start it again to bring it back.",
            verb="Keep running",
        )
        dialog.buttons.addButton("Quit", QDialogButtonBox.ButtonRole.DestructiveRole).clicked.connect(self._shell.quit)
        if await dialog.ask():
            self.hide()

    def _turn_to(self, number: int) -> None:
        self._stack.setCurrentWidget(self._page_at(number))

    def _page_at(self, number: int) -> Page:
        name = PAGES[number]
        if name not in self._pages:
            module = importlib.import_module(f"afterword.ui.pages.{name}")
            self._pages[name] = getattr(module, f"{name.title()}Page")(self._shell, name)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def _note_change(self) -> None:
        for page in self._pages.values():
            page.note_change()


def _is_logging_out() -> bool:
    qt = QGuiApplication.instance()
    return isinstance(qt, QGuiApplication) and qt.isSavingSession()
