"""Runs the schedules that are due. However many runs were missed, one makes up for them."""

from collections.abc import Awaitable, Callable

from afterword.backups.create import LocalBackups
from afterword.domain.errors import AfterwordError
from afterword.domain.time import DAY, HOUR, SECOND, Moment, now
from afterword.learning.tidying.service import ask_for_tidy_up
from afterword.schedules import records
from afterword.schedules.records import UNSEEN, Schedule, ScheduleTask
from afterword.store import backup_folder, schedules
from afterword.store.database import Database
from afterword.store.problems import Problem, drop_problem, has_problem, raise_problem
from afterword.system.chores import AlreadyReportedError, as_failure
from afterword.system.clock import notice_time_zone
from afterword.text.display import shorten

Notify = Callable[[str, str], Awaitable[bool]]  # whether it was shown

BACKUP_FAILED = "schedule:backup"
DONE_KEPT = 30 * DAY

_NOTICE_LENGTH = 500
_MOST_NOTICES = 5  # at once, as after a holiday


class Scheduler:
    def __init__(self, database: Database, backups: LocalBackups) -> None:
        self.notify: Notify | None = None
        self._database = database
        self._tried: set[tuple[int, Moment | None]] = set()
        self._backups = backups

    async def step(self) -> float | None:
        """The running app's chore for reminders, prompts and tidy-ups."""
        for schedule in await self._due(backups=False):
            await self._start(schedule)
        await self._remind()
        if not await self._active(backups=True):
            await drop_problem(self._database, BACKUP_FAILED)
        return await self._seconds_until_due(backups=False)

    async def backup_step(self) -> float | None:
        """A chore of its own, so that a failure delays no reminder. A run that fails or is killed is still due."""
        if due := await self._due(backups=True):
            try:
                await self._backups.make(backup_folder.Kind.SCHEDULED)
            except (AfterwordError, OSError) as error:
                action = f"{as_failure('Copying', error)} It is tried again within an hour."
                async with self._database.transaction() as tx:
                    await raise_problem(tx, Problem(BACKUP_FAILED, "The scheduled backup failed.", action, "schedules"))
                raise AlreadyReportedError from error
            for schedule in due:
                await self._start(schedule)
            await drop_problem(self._database, BACKUP_FAILED)
        return await self._seconds_until_due(backups=True)

    async def _due(self, *, backups: bool) -> list[Schedule]:
        notice_time_zone()
        return [one for one in await self._active(backups=backups) if (at := one.next_run) and at <= now()]

    async def _seconds_until_due(self, *, backups: bool) -> float | None:
        runs = filter(None, (one.next_run for one in await self._active(backups=backups)))
        return min((max(0, at - now()) / SECOND for at in runs), default=None)

    async def _active(self, *, backups: bool) -> list[Schedule]:
        # A clock that was far ahead, and has been put right, must not silence a schedule until it gets there again.
        ahead = now() + HOUR
        if await self._database.value("SELECT 1 FROM schedules WHERE since > ?", (ahead,)):
            async with self._database.transaction() as tx:
                await schedules.rewind(tx, ahead)
        return await records.read(self._database, "state = 'active' AND (task = 'backup') = ?", backups)

    async def _start(self, schedule: Schedule) -> None:
        """Note the run, with what it hands on to others, unless the schedule has been changed meanwhile."""
        moment = now()
        async with self._database.transaction() as tx:
            if await records.read(tx, "id = ?", schedule.id) != [schedule]:
                return
            since = schedule.timing.caught_up(schedule.since, moment)
            await schedules.note_run(tx, schedule.id, schedule.next_run or moment, ran_at=moment, since=since)
            await schedules.remove_done(tx, moment - DONE_KEPT)
            if schedule.task is ScheduleTask.TIDY:
                await ask_for_tidy_up(tx)

    async def _remind(self) -> None:
        """Each is unseen until the desktop has taken it, so one that a crash cut off is shown at the next start."""
        unseen = await records.read(self._database, "unseen IS NOT NULL")
        untried = [one for one in unseen if (one.id, one.unseen) not in self._tried]
        self._tried = {(one.id, one.unseen) for one in unseen}
        for reminder in untried[:_MOST_NOTICES]:
            title = f"Reminder from {reminder.agent}" if reminder.agent else "Reminder"
            if self.notify and await self.notify(title, shorten(reminder.text, _NOTICE_LENGTH)):
                async with self._database.transaction() as tx:
                    await schedules.mark_seen(tx, reminder.id)
                unseen.remove(reminder)
        if not unseen:
            await drop_problem(self._database, UNSEEN.cause)
        elif not await has_problem(self._database, UNSEEN.cause):
            async with self._database.transaction() as tx:
                await raise_problem(tx, UNSEEN)
