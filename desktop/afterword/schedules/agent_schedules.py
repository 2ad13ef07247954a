"""What an agent does with its own reminders. Whatever is new or changed waits for the person."""

from dataclasses import dataclass

from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.errors import AfterwordError
from afterword.schedules import records, service
from afterword.schedules.records import Schedule, ScheduleState, ScheduleTask, checked_text
from afterword.schedules.timing import Timing
from afterword.store import schedules
from afterword.store.database import Database, Transaction

MAX_PER_AGENT = 50


@dataclass(frozen=True, slots=True)
class AgentSchedules:
    """Each request may be made twice, as after a crash, to the same effect as once."""

    database: Database
    secrets: KnownSecrets
    agent: str

    async def all(self) -> list[Schedule]:
        return await records.read(self.database, "agent = ?", self.agent)

    async def get(self, ref: str) -> Schedule:
        return await records.find(self.database, ref, self.agent)

    async def propose(self, timing: Timing, text: str, context_mode: str | None) -> Schedule:
        text = checked_text(ScheduleTask.REMINDER, text, await self.secrets.masker())
        async with self.database.transaction() as tx:
            own = await records.read(tx, "agent = ? AND state != 'done' AND changes IS NULL", self.agent)
            if equal := next((one for one in own if (one.timing, one.text) == (timing, text)), None):
                return equal
            if len(own) >= MAX_PER_AGENT:
                raise AfterwordError(f"Refused: an agent may have {MAX_PER_AGENT} schedules.", "Cancel one first.")
            number = await self._add(tx, timing, text, context_mode=context_mode)
            return await records.find(tx, f"s{number}")

    async def propose_change(self, ref: str, timing: Timing, text: str, context_mode: str | None) -> bool:
        """Whether anything waits now. An approved schedule runs as it is meanwhile."""
        text = checked_text(ScheduleTask.REMINDER, text, await self.secrets.masker())
        async with self.database.transaction() as tx:
            schedule = await records.find(tx, ref, self.agent)
            if schedule.state is ScheduleState.WAITING:
                await schedules.reword(tx, schedule.id, text, context_mode)
                await schedules.retime(tx, schedule.id, timing.kind, timing.value)
                return True
            for earlier in await records.read(tx, "changes = ?", schedule.id):
                await schedules.remove(tx, earlier.id)
            if differs := (timing, text, context_mode) != (schedule.timing, schedule.text, schedule.context_mode):
                await self._add(tx, timing, text, context_mode=context_mode, changes=schedule.id)
            return differs

    async def pause(self, ref: str) -> None:
        async with self.database.transaction() as tx:
            schedule = service.require_running(await records.find(tx, ref, self.agent))
            if schedule.state is ScheduleState.ACTIVE:
                await schedules.pause(tx, schedule.id, by_agent=True)

    async def resume(self, ref: str) -> None:
        async with self.database.transaction() as tx:
            schedule = service.require_running(await records.find(tx, ref, self.agent))
            if schedule.state is ScheduleState.PAUSED and not schedule.agent_paused:
                raise AfterwordError(f"Refused: the person paused {ref}.", "Only they can resume it.")
            if schedule.state is ScheduleState.PAUSED:
                await schedules.activate(tx, schedule.id)

    async def cancel(self, ref: str) -> None:
        async with self.database.transaction() as tx:
            await schedules.remove(tx, (await records.find(tx, ref, self.agent)).id)

    async def delivered(self, schedule: Schedule) -> None:
        async with self.database.transaction() as tx:
            await schedules.mark_delivered(tx, schedule.id, schedule.undelivered)

    async def _add(self, tx: Transaction, timing: Timing, text: str, **asked: str | int | None) -> int:
        task = ScheduleTask.REMINDER
        return await schedules.add(tx, task, text, timing.kind, timing.value, agent=self.agent, **asked)
