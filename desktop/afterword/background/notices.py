"""When to interrupt the person: once for each problem, and at most daily for waiting work unless snoozed.

A notice counts as given once it was shown. Until then it is tried again, and the tray and the window carry it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from afterword.app import App
from afterword.background.snooze import Snooze
from afterword.domain.errors import SettingsError
from afterword.domain.time import DAY, SECOND, now
from afterword.learning.inbox import Waiting
from afterword.maintenance import own_agent
from afterword.store import holds, marks
from afterword.store.problems import Problem
from afterword.system.chores import Backoff
from afterword.system.notifications import Notice, Notifier
from afterword.system.options import REMINDERS
from afterword.system.signals import Signal
from afterword.text.display import counts

# Opens a page of the window, and starts the named action there unless that is empty.
Opener = Callable[[str, str], object]

# By how a problem's cause begins: the text of its notification's button, and the action on its page.
BUTTONS = {
    "learning:": ("Retry", "retry"),
    "account:signed-out": ("Reconnect", "connect"),
    "model:stopped": ("Open Settings", ""),
    "agent:": ("Grant…", "grant"),
}

_REMINDED = "reminded"
_OWN_AGENT_ASKED = "own-agent:notified"
_ARCHIVE_ASKED = "grants:notified"
_WHILE_LEARNING_SECONDS = 2
_RETRY = Backoff(15, 3600)


@dataclass(frozen=True, slots=True)
class Unread:
    """A notice that no notification has shown, and that is neither a problem nor waiting work."""

    title: str
    body: str
    page: str
    mark: str = ""  # set once the person has had it


class Notices:
    def __init__(self, app: App, notifier: Notifier, open_page: Opener, is_watching: Callable[[], bool]) -> None:
        self._app = app
        self._notifier = notifier
        self._open_page = open_page
        self._is_watching = is_watching
        self.snooze = Snooze(app.database)
        self.unread: dict[str, Unread] = {}  # by title
        self.changed = Signal()
        self._failed: dict[str, tuple[int, float]] = {}  # by key: the failures, and when to try again
        self._owed: set[str] = set()  # those of them that this step still wanted to show

    async def step(self) -> float | None:
        """The running app's chore."""
        self._owed.clear()
        await self._app.problems.take_unannounced(self._announce)
        if left := await self.snooze.left():
            due: float | None = left / SECOND
        else:
            await self._ask_about_archive()
            await self._ask_about_own_agent()
            for notice in list(self.unread.values()):
                await self._deliver(notice)
            due = await self._remind()
        self._failed = {key: failure for key, failure in self._failed.items() if key in self._owed}
        waits = [max(0, at - monotonic()) for _, at in self._failed.values()]
        return min(waits if due is None else [due, *waits], default=None)

    async def tell(self, title: str, body: str, page: str) -> bool:
        """Notify, and return whether it was shown. A click opens the page."""
        return await self._notifier.send(self._notice(title, body, page))

    async def tell_or_keep(self, title: str, body: str, page: str, mark: str = "") -> None:
        """Notify. If that fails, the window shows it until a later try succeeds or the person dismisses it."""
        if title not in self.unread:
            notice = Unread(title, body, page, mark)
            if not await self._deliver(notice):
                self.unread[title] = notice
                self.changed.emit()

    async def dismiss(self, notice: Unread) -> None:
        if notice.mark:
            await self._mark(notice.mark)
        if self.unread.pop(notice.title, None):
            self.changed.emit()

    def _notice(self, title: str, body: str, page: str) -> Notice:
        return Notice(title, body, partial(self._open_page, page, ""))

    async def _try(self, notice: Notice, key: str) -> bool:
        """Like `tell`, but after a failure the notice with this key is left alone, for longer each time."""
        failures, at = self._failed.get(key, (0, 0))
        if monotonic() >= at:
            if await self._notifier.send(notice):
                return True
            self._failed[key] = (failures + 1, monotonic() + _RETRY.after(failures + 1))
        self._owed.add(key)
        return False

    async def _deliver(self, notice: Unread) -> bool:
        if shown := await self._try(self._notice(notice.title, notice.body, notice.page), notice.title):
            await self.dismiss(notice)
        return shown

    async def _announce(self, problem: Problem) -> bool:
        """The window marks every problem, so one who is looking at it has been told."""
        buttons = tuple(
            (text, partial(self._open_page, problem.page, action))
            for start, (text, action) in BUTTONS.items()
            if problem.cause.startswith(start)
        )
        notice = replace(self._notice(*worded(problem), problem.page), buttons=buttons, is_problem=True)
        return await self._try(notice, problem.cause) or self._is_watching()

    async def _ask_about_archive(self) -> None:
        if await marks.has(self._app.database, _ARCHIVE_ASKED):
            return
        if question := await self._app.grants.archive_question():
            body = "That now needs your yes. Until then your agents get approved memories only."
            await self.tell_or_keep(question.title, body, question.page, _ARCHIVE_ASKED)
        else:
            await self._withdraw(_ARCHIVE_ASKED)

    async def _ask_about_own_agent(self) -> None:
        """The question waits in the inbox, which a person with a standing rule may never open."""
        if await marks.has(self._app.database, _OWN_AGENT_ASKED):
            return
        if not (agents := await own_agent.to_ask_about(self._app)):
            await self._withdraw(_OWN_AGENT_ASKED)
        elif self._is_watching():
            await self._mark(_OWN_AGENT_ASKED)
            await self._withdraw(_OWN_AGENT_ASKED)
        else:
            title = f"{own_agent.names_of(agents)} can propose better memories"
            body = "Nothing is sent unless you agree. Decide in the inbox."
            await self.tell_or_keep(title, body, "inbox", _OWN_AGENT_ASKED)

    async def _withdraw(self, mark: str) -> None:
        """Its question has been seen or answered."""
        for notice in [notice for notice in self.unread.values() if notice.mark == mark]:
            await self.dismiss(notice)

    async def _mark(self, mark: str) -> None:
        async with self._app.database.transaction() as tx:
            await marks.put(tx, mark)

    async def _remind(self) -> float | None:
        app = self._app
        if not self._wants_reminders() or await app.pauses.current():
            return None
        schedules = await app.inbox.waiting_schedules()
        jobs = await app.database.value("SELECT 1 FROM jobs WHERE state IN ('review', 'consent') LIMIT 1")
        if not (jobs or schedules):
            return None
        last = await marks.get(self._app.database, _REMINDED)
        if last is not None and 0 <= (since := now() - last) < DAY:  # negative if the clock was set back
            return (DAY - since) / SECOND
        if app.worker.progress:
            return _WHILE_LEARNING_SECONDS  # the count would be out of date at once
        waiting = await app.inbox.waiting()
        if not (waiting.total or waiting.sending or schedules):
            return None
        page = "inbox" if waiting.total or waiting.sending else "schedules"
        if self._is_watching() or await self._try(self._notice(*_reminder(waiting, schedules), page), _REMINDED):
            await self._mark(_REMINDED)
        return None

    def _wants_reminders(self) -> bool:
        try:
            return self._app.settings.get(REMINDERS)
        except SettingsError:  # already a problem of its own
            return False


def worded(problem: Problem) -> tuple[str, str]:
    """Its title and body. One that stops learning says that before its reason."""
    if problem.cause.startswith("learning:"):
        extent = " for some conversations"
    elif problem.cause == holds.CAPPED:
        extent = " for today"
    elif problem.cause.startswith(holds.STOPPED):
        extent = " for one agent" if holds.agent_in(problem.cause) else ""
    else:
        return problem.title, problem.action
    return f"Learning has stopped{extent}", f"{problem.title} {problem.action}".strip()


def _reminder(waiting: Waiting, schedules: int) -> tuple[str, str]:
    """The title and body. They hold only counts, since others may see the screen."""
    if waiting.sending and not waiting.total:
        return "Text waits for your consent", "Nothing goes to a model on another computer until you allow it."
    what = counts((waiting.changes, "change"), (waiting.attachments, "attachment"), (schedules, "schedule"))
    return f"{' and '.join(what)} to review", "Nothing takes effect until you approve it."
