"""Keeps the app's chores going, and answers the socket."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from afterword import __version__
from afterword.agents.service import Agents
from afterword.app import App
from afterword.backups.automatic import rescue
from afterword.maintenance.move_repair import MoveRepair
from afterword.recall.output import for_people, reply_json
from afterword.system.channel_server import Handler, serving
from afterword.system.chores import COSTLY, USUAL, Backoff, Chore, Step
from afterword.system.clock import ClockJumps
from afterword.system.heap import trim_heap
from afterword.system.locks import APP_LOCK, hold
from afterword.system.options import SCAN_SECONDS
from afterword.system.signals import Signal


class Background:
    def __init__(self, app: App) -> None:
        self._app = app
        self._recall = app.recall  # imported now, so that no prompt waits for that
        self._scan = Chore("Reading conversations", self._scan_step)
        self.agents = Agents(app)
        self._announced = Chore("Reading what agents announce", self.agents.capture_step)
        self._followers: list[Chore] = []
        self.follow_changes("Learning", app.worker.step)
        self.follow_changes("Screening for life facts", app.screening.step)
        self.follow_changes("Reading attachments", app.attachment_reader.step)
        self.follow_changes("Indexing", app.indexer.step)
        self.follow_changes("Forgetting", app.purge.step)
        self.follow_changes("Masking secrets", app.remasking.step)
        self.follow_changes("Syncing the account", app.accounts.step)
        self.follow_changes("Mailboxes", self.agents.mailboxes.step)
        self.follow_changes("Writing the Markdown folder", app.mirror.step)
        self.follow_changes("Summarising", app.summarising.step)
        self.follow_changes("Summarising with the model", app.summarising.model_step, COSTLY)
        self.follow_changes("Tidying up", app.tidying.step)
        self.follow_changes("Running schedules", self.after_login(app.scheduler.step))
        self.follow_changes("Making scheduled backups", app.scheduler.backup_step, COSTLY)
        self.can_notify = asyncio.Event()  # cleared at login, until the desktop can show notifications
        self.can_notify.set()
        self.move_repair = MoveRepair(app)
        self.database_lost = Signal()
        self._file = app.home.database.stat()
        # These look at files, whose changes raise no signal.
        self._with_each_scan = [
            Chore("Backing up", app.automatic_backups.step, COSTLY),
            Chore("Checking the agents' settings", self.after_login(self.move_repair.step)),
        ]
        self._jumps = ClockJumps()

    def after_login(self, step: Step) -> Step:
        async def waiting_step() -> float | None:
            await self.can_notify.wait()
            return await step()

        return waiting_step

    def follow_changes(self, name: str, step: Step, backoff: Backoff = USUAL) -> Chore:
        """Add a chore that is woken whenever the database or the settings change. Call it before `running`."""
        self._followers.append(chore := Chore(name, step, backoff))
        return chore

    def wake(self) -> None:
        """After the person has changed something: run every chore now, or soon if it has just failed."""
        for chore in self._chores:
            chore.reset()

    @property
    def _chores(self) -> list[Chore]:
        return [self._scan, self._announced, *self._followers, *self._with_each_scan]

    @asynccontextmanager
    async def running(self, handlers: Mapping[str, Handler] | None = None) -> AsyncIterator[None]:
        """Raises LockBusyError when this home's app is already running. `handlers` are more verbs for the socket."""
        app = self._app
        verbs: dict[str, Handler] = {"ping": _on_ping, "changed": self._on_changed, "problems": self._on_problems}
        verbs["query"] = self._on_query
        verbs |= {**app.embedder.handlers(), **self.agents.handlers(self._announced.wake), **(handlers or {})}
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(hold(app.home, APP_LOCK, wait=0))
            await stack.enter_async_context(serving(app.home, verbs))
            stack.callback(app.database.changed.connect(self._wake_followers))
            stack.callback(app.settings.changed.connect(self.wake))
            tasks = [asyncio.create_task(chore.run(app.problems.report)) for chore in self._chores]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    def _wake_followers(self) -> None:
        for chore in self._followers:
            chore.wake()

    async def _on_changed(self, _: dict[str, Any]) -> None:
        """A command has written to the database or the settings."""
        self._app.problems.forget_damage()
        self._app.settings.changed.emit()
        self._app.database.changed.emit()

    async def _on_query(self, asked: dict[str, Any]) -> dict[str, Any]:
        """All the work of `afterword recall`, which then need not open the database."""
        folder = None if asked["folder"] is None else Path(asked["folder"])
        reach, tokens = await self._app.recall_limits(folder, asked["budget"])
        reply = await self._recall.answer(asked["query"], reach, tokens)
        return {"data": reply_json(reply), "text": for_people(reply, asked["budget"])}

    async def _on_problems(self, _: dict[str, Any]) -> list[dict[str, str]]:
        """Chores' failures are kept in memory, since a full disk could not store them, so `status` asks here."""
        return [asdict(problem) for problem in await self._app.problems.current()]

    async def _scan_step(self) -> float | None:
        if not _is_same_file(self._app.home.database, self._file):
            await rescue(self._app.home, self._app.database)
            self.database_lost.emit()
            return None
        for chore in self._with_each_scan:
            chore.wake()
        if self._jumps.happened():
            self._wake_followers()
        await self._app.database.notice_outside_changes()
        await self._app.capture.scan()
        trim_heap()
        return self._app.settings.get(SCAN_SECONDS)


def _is_same_file(path: Path, opened: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.stat(), opened)
    except FileNotFoundError:
        return False


async def _on_ping(_: dict[str, Any]) -> str:
    return __version__
