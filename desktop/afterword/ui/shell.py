"""The running app as the person meets it: the tray, the window and the notifications, around one set of services."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from afterword.app import App, Health
from afterword.background.notices import Notices
from afterword.background.runner import Background
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.review import JobState, Origin
from afterword.domain.time import Moment
from afterword.storage.database import DamagedError, DamagedIndexError
from afterword.storage.problems import Problem
from afterword.system.notifications import DesktopNotifications, Notice, Notifier
from afterword.ui.actions import Actions
from afterword.ui.parts.tasks import Refresher, Tasks, Work
from afterword.ui.status import State, Status, status_of
from afterword.ui.tray import Tray

if TYPE_CHECKING:
    from afterword.ui.quick_search import QuickSearch
    from afterword.ui.window import Window

_REPLY_SECONDS = 0.1
_NOTICEABLE_BYTES = 2**20  # the icon must not flicker at every message


class Shell(QObject):
    changed = Signal()  # `health` and `status` have been read again

    def __init__(self, app: App, notifier: Notifier | None = None, *, demo: bool = False) -> None:
        super().__init__()
        self.app = app
        self.demo = demo
        self.tasks = Tasks()
        self.health: Health | None = None
        self.status = Status(State.IDLE, "Starting")
        self.has_sources = False
        self.account_host = ""
        self.snoozed_until: Moment | None = None
        self.window: Window | None = None
        self.quick_search: QuickSearch | None = None
        self.setting_up: asyncio.Task[object] | None = None
        self.wants_recovery = False
        self.stopping = asyncio.Event()
        self.actions = Actions(self)
        self.tray = Tray(self)
        self.background = Background(app)
        self.notices = Notices(app, self, self.show, self.is_watched)
        self._notifier = notifier or DesktopNotifications()
        app.scheduler.notify = partial(self.notices.tell, page="schedules")
        self.background.moving.notify = partial(self.notices.tell, page="agents")
        self._announcer = self.background.follow_changes("Notifying", self.background.once_attended(self.notices.step))
        self._refresher = Refresher(self.tasks, self._refresh, self._on_unreadable)

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.health.problems if self.health else ()

    @property
    def to_review(self) -> int:
        """Consent to send is one question, however many jobs wait for it."""
        return self.health.waiting.total + bool(self.health.waiting.sending) if self.health else 0

    @property
    def is_reading(self) -> bool:
        running = self.app.capture.running
        return running is not None and running.total > _NOTICEABLE_BYTES

    @property
    def is_unused(self) -> bool:
        """Then an icon alone would leave the person wondering what to do."""
        return not self.has_sources and not (self.health and (self.health.memories or any(self.health.jobs.values())))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises LockBusyError when this home's app is already running."""
        app = self.app
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.background.running({"show": self._on_show, "quit": self._on_quit}))
            stack.push_async_callback(self._close)
            for signal in (
                app.database.changed,
                app.settings.changed,
                app.problems.changed,
                app.capture.running_changed,
            ):
                stack.callback(signal.connect(self._refresher.soon))
            stack.callback(app.problems.changed.connect(self._announcer.wake))
            stack.callback(self.background.database_lost.connect(self._on_database_lost))
            await self._delete_rejected_files()
            await self._refresh()
            self.tray.start()
            yield

    def show(self, page: str = "", action: str = "") -> None:
        """Raise the window, on that page if one is named, and start that action of the page."""
        if self.stopping.is_set():
            return
        if self.window is None:
            from afterword.ui.window import Window

            self.window = Window(self)
        self.window.present(page, action)

    def show_quick_search(self) -> None:
        if self.stopping.is_set():
            return
        if self.quick_search is None:
            from afterword.ui.quick_search import QuickSearch

            self.quick_search = QuickSearch(self)
        self.quick_search.present()

    def do(self, work: Work) -> asyncio.Task[object]:
        return self.tasks.spawn(work, self.show_error)

    def show_error(self, error: AfterwordError) -> None:
        self.app.problems.note_damage(error)
        if self.window and self.window.isVisible() and self.window.page.isVisible():
            self.window.page.show_error(error)
        elif not self.stopping.is_set():
            self.tasks.spawn(self.send(Notice(error.title, error.action, self.show)), lambda _: None)

    async def send(self, notice: Notice) -> bool:
        """By the desktop's notifications, else by the tray's balloon. The icon and the window show it either way."""
        return await self._notifier.send(notice) or self.tray.show_balloon(notice)

    async def pause(self, *, private: bool = False) -> None:
        await self.app.pauses.pause(Origin.WINDOW, private=private)
        self._refresher.now()

    async def resume(self) -> None:
        await self.app.pauses.resume(Origin.WINDOW)
        self.background.wake()
        self._refresher.now()

    def quit(self) -> None:
        self.stopping.set()

    def recover(self) -> None:
        """A damaged database can be replaced only while nothing has it open. The app starts again afterwards."""
        self.wants_recovery = True
        self.quit()

    async def _refresh(self) -> None:
        app = self.app
        self.health = await app.health()
        self.has_sources = bool(await app.database.value("SELECT 1 FROM sources WHERE enabled"))
        self.account_host = account.host if (account := await app.accounts.current()) else ""
        learning = bool(
            self.health.jobs[JobState.LEARNING] or (app.worker.progress and self.health.jobs[JobState.QUEUED])
        )
        self.snoozed_until = until = await self.notices.snooze.until()
        # With nobody to notify, agents' messages wait in their mailboxes.
        self.background.agents.mailboxes.notify = None if until else partial(self.notices.tell, page="agents")
        self.status = status_of(
            self.health, has_sources=self.has_sources, reading=self.is_reading, learning=learning, snoozed_until=until
        )
        self.changed.emit()

    def _on_unreadable(self, error: AfterwordError) -> None:
        self.status = Status(State.PROBLEM, "The data cannot be read")
        if isinstance(error, DamagedError) and not isinstance(error, DamagedIndexError):
            self.recover()  # no page could show the offer
        self.changed.emit()
        if self.window and self.window.isVisible():
            self.show_error(error)

    def _on_database_lost(self) -> None:
        """If the whole folder went, the person wanted it gone."""
        if self.app.home.locks.exists():
            self.recover()
        else:
            self.quit()

    def is_watched(self) -> bool:
        return self.window is not None and self.window.isActiveWindow()

    async def _on_show(self, _: dict[str, Any]) -> None:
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
