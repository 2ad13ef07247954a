"""The running app's tray, window and notifications. Windows are imported when they are first shown."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from afterword.app import App
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.time import DAY, Moment, now
from afterword.store.database import DamagedError, DamagedIndexError
from afterword.system import platform_traits
from afterword.system.display import ACTIVATION_TOKEN
from afterword.system.notifications import DesktopNotifications, Notice, Notifier
from afterword.ui.actions import Actions
from afterword.ui.parts.text import without_backticks
from afterword.ui.shell import Shell
from afterword.ui.status import State, Status
from afterword.ui.tray import Tray

if TYPE_CHECKING:
    from afterword.ui.quick_search import QuickSearch
    from afterword.ui.window import Window

_REPLY_SECONDS = 0.1


class TrayApp(Shell):
    def __init__(self, app: App, notifier: Notifier | None = None, *, demo: bool = False) -> None:
        super().__init__(app, demo=demo)
        self.actions = Actions(self)
        self.tray = Tray(self, self.actions)
        self.window: Window | None = None
        self.quick_search: QuickSearch | None = None
        self._wizard: asyncio.Task[object] | None = None
        self._notifier = notifier or DesktopNotifications()
        self._unshown: dict[str, Moment] = {}  # when each notice that failed was last shown another way

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises LockBusyError when this home's app is already running."""
        app = self.app
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.background.running({"show": self._on_show, "quit": self._on_quit}))
            stack.push_async_callback(self._close)
            signals = (app.database.changed, app.settings.changed, app.problems.changed, app.capture.running_changed)
            for signal in (*signals, self.notices.changed):
                stack.callback(signal.connect(self._refresher.soon))
            for signal in (app.problems.changed, self.notices.changed):
                stack.callback(signal.connect(self._announcer.wake))
            stack.callback(self.background.database_lost.connect(self._on_database_lost))
            await self._delete_rejected_files()
            await self._refresh()
            self.tray.start()
            if platform_traits.REOPENING_ACTIVATES and isinstance(qt := QGuiApplication.instance(), QGuiApplication):
                qt.applicationStateChanged.connect(self._on_state_changed)
            yield

    def show(self, page: str = "", action: object = "") -> None:
        if self.stopping.is_set():
            return
        if self.window is None:
            from afterword.ui.window import Window

            self.window = Window(self, self.actions, self.tray)
        self.window.present(page, action)

    def show_quick_search(self) -> None:
        if self.stopping.is_set():
            return
        if self.quick_search is None:
            from afterword.ui.quick_search import QuickSearch

            self.quick_search = QuickSearch(self)
        self.quick_search.present()

    def show_wizard(self) -> None:
        from afterword.ui.first_run.wizard import run_wizard

        self.show()
        if self.window and (self._wizard is None or self._wizard.done()):
            self._wizard = self.do(run_wizard(self, self.window))

    def show_error(self, error: AfterwordError) -> None:
        self.app.problems.note_damage(error)
        if self.window and self.window.isVisible() and self.window.page.isVisible():
            self.window.page.show_error(error)
        elif not self.stopping.is_set():
            self.tasks.spawn(self.notices.tell_or_keep(error.title, error.action, ""), lambda _: None)

    async def send(self, notice: Notice) -> bool:
        """Whether it was shown. Nothing tells that of a balloon, so it is tried once a day, and never counts."""
        notice = replace(notice, title=without_backticks(notice.title), body=without_backticks(notice.body))
        if await self._notifier.send(notice):
            return True
        self._unshown = {words: at for words, at in self._unshown.items() if abs(now() - at) < DAY}
        words = notice.title + notice.body if notice.is_problem else notice.body  # a reminder's title holds a count
        if words not in self._unshown:
            self._unshown[words] = now()
            self.tray.show_balloon(notice)
            if notice.is_problem and not self.tray.available and not self._has_window:
                notice.on_click()  # only the window is left to show it
        return False

    def is_watched(self) -> bool:
        return self.window is not None and self.window.isActiveWindow()

    @property
    def _has_window(self) -> bool:
        return any(shown and shown.isVisible() for shown in (self.window, self.quick_search))

    def _on_state_changed(self, state: Qt.ApplicationState) -> None:
        """Qt reports it as this when the person opens the app again."""
        if state == Qt.ApplicationState.ApplicationActive and not self._has_window:
            self.show()

    def _on_database_lost(self) -> None:
        """If the whole folder went, the person wanted it gone."""
        if self.app.home.locks.exists():
            self.recover()
        else:
            self.quit()

    async def _on_show(self, asked: dict[str, Any]) -> None:
        if token := asked.get("token"):
            os.environ[ACTIVATION_TOKEN] = token
        self.show()

    async def _on_quit(self, _: dict[str, Any]) -> None:
        asyncio.get_running_loop().call_later(_REPLY_SECONDS, self.quit)

    async def _delete_rejected_files(self) -> None:
        with suppress(StorageError, OSError):  # tried again at the next start
            await self.app.review.delete_rejected_files()

    async def _close(self) -> None:
        self.stopping.set()
        self.tray.stop()
        for shown in filter(None, (self.window, self.quick_search)):
            shown.hide()
        await self.tasks.close()
        await self._delete_rejected_files()

    def _on_unreadable(self, error: AfterwordError) -> None:
        self.status = Status(State.PROBLEM, "The data cannot be read")
        if isinstance(error, DamagedError) and not isinstance(error, DamagedIndexError):
            self.recover()  # no page could show the offer
        self.changed.emit()
        if self.window and self.window.isVisible():
            self.show_error(error)
