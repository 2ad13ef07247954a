"""What the tray, the window and its pages share: the services, the app's state, and ways to open the window."""

import asyncio
from abc import abstractmethod
from functools import partial

from PySide6.QtCore import QObject, Signal

from afterword.app import App, Health
from afterword.background.notices import Notices
from afterword.background.runner import Background
from afterword.domain.errors import AfterwordError
from afterword.domain.review import JobState, Origin
from afterword.domain.time import Moment
from afterword.store.decisions import has_been_used
from afterword.store.problems import Problem
from afterword.system.notifications import Notice
from afterword.ui.parts.tasks import Refresher, Tasks, Work
from afterword.ui.status import State, Status, status_of

_NOTICEABLE_BYTES = 2**20  # the icon must not flicker at every message


class Shell(QObject):
    """It knows no widget. `TrayApp` adds them, and implements the abstract methods."""

    changed = Signal()  # `health` and `status` have been read again

    def __init__(self, app: App, *, demo: bool) -> None:
        super().__init__()
        self.app = app
        self.demo = demo
        self.tasks = Tasks()
        self.health: Health | None = None
        self.status = Status(State.IDLE, "Starting")
        self.has_sources = False
        self.account_host = ""
        self.snoozed_until: Moment | None = None
        self.wants_recovery = False
        self.stopping = asyncio.Event()
        self.background = Background(app)
        self.notices = Notices(app, self, self.show, self.is_watched)
        app.scheduler.notify = partial(self.notices.tell, page="schedules")
        self.background.move_repair.notify = partial(self.notices.tell_or_keep, page="agents")
        self._announcer = self.background.follow_changes("Notifying", self.background.after_login(self.notices.step))
        self._refresher = Refresher(self.tasks, self._refresh, self._on_unreadable)

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.health.problems if self.health else ()

    @property
    def to_review(self) -> int:
        return self.health.waiting.questions if self.health else 0

    def waiting_on(self, page: str) -> int:
        """How many things wait there for a decision."""
        return {"inbox": self.to_review, "schedules": self.health.waiting_schedules if self.health else 0}.get(page, 0)

    @property
    def is_reading(self) -> bool:
        running = self.app.capture.running
        return running is not None and running.total > _NOTICEABLE_BYTES

    @property
    def is_unused(self) -> bool:
        """Whether there is no source, memory or job yet. A start then opens the window."""
        return not self.has_sources and not (self.health and (self.health.memories or any(self.health.jobs.values())))

    @abstractmethod
    def show(self, page: str = "", action: object = "") -> None:
        """Raise the window, on that page if one is named. The page's `begin` tells which actions it takes."""

    @abstractmethod
    def show_quick_search(self) -> None: ...

    @abstractmethod
    def show_wizard(self) -> None: ...

    @abstractmethod
    def show_error(self, error: AfterwordError) -> None: ...

    @abstractmethod
    async def send(self, notice: Notice) -> bool: ...

    @abstractmethod
    def is_watched(self) -> bool: ...

    async def is_first_run(self) -> bool:
        return not self.demo and not await has_been_used(self.app.database)

    def do(self, work: Work) -> asyncio.Task[object]:
        return self.tasks.spawn(work, self.show_error)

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

    @abstractmethod
    def _on_unreadable(self, error: AfterwordError) -> None: ...

    async def _refresh(self) -> None:
        app = self.app
        self.health = await app.health()
        self.has_sources = bool(await app.capture.enabled())
        self.account_host = account.host if (account := await app.accounts.current()) else ""
        learning = bool(
            self.health.jobs[JobState.LEARNING] or (app.worker.progress and self.health.jobs[JobState.QUEUED])
        )
        self.snoozed_until = until = await self.notices.snooze.until()
        # With nobody to notify, agents' messages wait in their mailboxes.
        self.background.agents.mailboxes.notify = None if until else partial(self.notices.tell, page="agents")
        self.status = status_of(
            self.health,
            has_sources=self.has_sources,
            reading=self.is_reading,
            learning=learning,
            snoozed_until=until,
            unread=len(self.notices.unread),
        )
        self.changed.emit()
