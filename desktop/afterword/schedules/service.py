"""What the person does with schedules."""

from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.errors import AfterwordError, UsageError
from afterword.domain.review import Origin
from afterword.schedules import records
from afterword.schedules.records import Schedule, ScheduleState, ScheduleTask, checked_text
from afterword.schedules.timing import Timing
from afterword.store import schedules
from afterword.store.database import Database, Transaction
from afterword.store.decisions import record_decision
from afterword.store.problems import clear_problem


class Schedules:
    def __init__(self, database: Database, known_secrets: KnownSecrets) -> None:
        self._database = database
        self._secrets = known_secrets

    async def all(self) -> list[Schedule]:
        return await records.read(self._database)

    async def get(self, ref: str) -> Schedule:
        return await records.find(self._database, ref)

    async def add(self, task: ScheduleTask, timing: Timing, text: str, origin: Origin) -> Schedule:
        text = checked_text(task, text, await self._secrets.masker())
        async with self._database.transaction() as tx:
            number = await schedules.add(tx, task, text, timing.kind, timing.value)
            return await _decided(tx, f"s{number}", "added", origin)

    async def change(
        self, ref: str, origin: Origin, *, timing: Timing | None = None, text: str | None = None
    ) -> Schedule:
        """Changing one that waits does not approve it. A new time revives one that is done."""
        masker = await self._secrets.masker()
        async with self._database.transaction() as tx:
            schedule = await records.find(tx, ref)
            if text is not None:
                text = checked_text(schedule.task, text, masker)
                await schedules.reword(tx, schedule.id, text, schedule.context_mode)
            if timing is not None:
                await _retime(tx, schedule, timing)
            return await _decided(tx, ref, "changed", origin)

    async def pause(self, ref: str, origin: Origin) -> Schedule:
        async with self._database.transaction() as tx:
            schedule = require_running(await records.find(tx, ref))
            await schedules.pause(tx, schedule.id, by_agent=False)
            return await _decided(tx, ref, "paused", origin)

    async def resume(self, ref: str, origin: Origin) -> Schedule:
        async with self._database.transaction() as tx:
            if (schedule := require_running(await records.find(tx, ref))).state is ScheduleState.PAUSED:
                await schedules.activate(tx, schedule.id)
            return await _decided(tx, ref, "resumed", origin)

    async def mark_seen(self, ref: str | None = None) -> None:
        """One reminder, or all."""
        async with self._database.transaction() as tx:
            await schedules.mark_seen(tx, (await records.find(tx, ref)).id if ref else None)
            await _clear_if_all_seen(tx)

    async def approve(self, seen: Schedule, origin: Origin) -> Schedule:
        """Refuses one that has changed since it was `seen`. A request to change a schedule is applied to that one."""
        async with self._database.transaction() as tx:
            asked = _require_waiting(await records.find(tx, seen.ref))
            if (asked.timing, asked.text) != (seen.timing, seen.text):
                raise AfterwordError(f"{asked.agent} has just changed that schedule.", "Read it again first.")
            if asked.changes is None:
                await schedules.activate(tx, asked.id)
                return await _decided(tx, asked.ref, "approved", origin)
            schedule = await records.find(tx, f"s{asked.changes}")
            await schedules.reword(tx, schedule.id, asked.text, asked.context_mode)
            await _retime(tx, schedule, asked.timing)
            await schedules.remove(tx, asked.id)
            return await _decided(tx, schedule.ref, "approved a change of", origin)

    async def reject(self, ref: str, origin: Origin) -> None:
        async with self._database.transaction() as tx:
            schedule = _require_waiting(await records.find(tx, ref))
            await _decided(tx, ref, "rejected", origin)
            await schedules.remove(tx, schedule.id)

    async def cancel(self, ref: str, origin: Origin) -> None:
        async with self._database.transaction() as tx:
            schedule = await _decided(tx, ref, "cancelled", origin)
            await schedules.remove(tx, schedule.id)
            await _clear_if_all_seen(tx)


def require_running(schedule: Schedule) -> Schedule:
    if schedule.state is ScheduleState.WAITING:
        raise UsageError(f"{schedule.ref} is still waiting for approval.", "It can be changed or cancelled meanwhile.")
    if schedule.state is ScheduleState.DONE:
        raise UsageError(f"{schedule.ref} is done.", "Give it a new time to run it again.")
    return schedule


def _require_waiting(schedule: Schedule) -> Schedule:
    if schedule.state is not ScheduleState.WAITING:
        raise UsageError(f"{schedule.ref} is not waiting for approval.", "Run `afterword schedules` to see what is.")
    return schedule


async def _retime(tx: Transaction, schedule: Schedule, timing: Timing) -> None:
    if timing != schedule.timing:
        await schedules.retime(tx, schedule.id, timing.kind, timing.value)


async def _decided(tx: Transaction, ref: str, verb: str, origin: Origin) -> Schedule:
    schedule = await records.find(tx, ref)
    await record_decision(tx, f"{verb} a schedule", origin, detail=f"{ref}: {schedule.task}")
    return schedule


async def _clear_if_all_seen(tx: Transaction) -> None:
    if not await records.read(tx, "unseen IS NOT NULL"):
        await clear_problem(tx, records.UNSEEN.cause)
