"""DotClaw's task files. Each task is a reminder, which goes to the person and back into the mailbox."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterword.agents.gateway import Caller, Gateway
from afterword.agents.mailbox_requests import not_supported, text_in
from afterword.app import App
from afterword.domain.errors import AfterwordError, UsageError
from afterword.domain.time import to_iso
from afterword.privacy.private_tags import split_private
from afterword.schedules.agent_schedules import AgentSchedules
from afterword.schedules.records import Schedule, ScheduleState
from afterword.schedules.timing import Timing, TimingKind
from afterword.system.shared_folder import opened

LISTING = "current_tasks.json"
REMINDERS = "reminders"

_STATUSES = {ScheduleState.WAITING: "pending_approval", ScheduleState.DONE: "completed"}
_CONTEXT_MODES = (None, "group", "isolated")
_GROUP_FIELDS = ("target_group", "targetGroup")


class Tasks:
    def __init__(self, app: App, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway
        self._listed: dict[Path, bytes] = {}

    async def answer(self, caller: Caller, task: dict[str, Any]) -> dict[str, object]:
        """The response's result. Raises an AfterwordError to refuse."""
        own, ref = AgentSchedules(self._app.database, self._app.known_secrets, caller.agent), str(task.get("taskId"))
        proposes = (kind := str(task.get("type"))) in ("schedule_task", "update_task")
        await self._gateway.admit(caller, to_propose=proposes)
        if proposes and split_private(str(task.get("prompt")))[1]:
            raise AfterwordError("Not saved: it has a private part.")
        match kind:
            case "schedule_task":
                if any(task.get(field) not in (None, "", caller.agent) for field in _GROUP_FIELDS):
                    raise UsageError("Naming another group is not supported.", "A mailbox has its own schedules.")
                added = await own.propose(_timing(task), text_in(task, "prompt"), _context_mode(task))
                return _result(added.ref, _status(added))
            case "update_task":
                return await _update(own, await own.get(ref), task)
            case "pause_task":
                await own.pause(ref)
            case "resume_task":
                await own.resume(ref)
            case "cancel_task":
                await own.cancel(ref)
                return _result(ref, "cancelled")
            case _:
                raise not_supported(kind)
        return _result(ref, _status(await own.get(ref)))

    async def publish(self, agent: str, mailbox: Path) -> None:
        """Write its due reminders, and its list if that has changed."""
        own = AgentSchedules(self._app.database, self._app.known_secrets, agent)
        schedules = await own.all()
        for schedule in schedules:
            if schedule.undelivered is not None:
                # One file a schedule, so an agent that never looks fills no disk.
                with opened(mailbox, REMINDERS) as reminders:
                    reminders.write(f"{schedule.ref}.json", json.dumps(_reminder(schedule)).encode())
                await own.delivered(schedule)
        asked = {schedule.changes: schedule for schedule in schedules}
        listing = json.dumps([_entry(one, asked.get(one.id)) for one in schedules if one.changes is None]).encode()
        with opened(mailbox.parent, mailbox.name) as folder, suppress(IsADirectoryError):
            if listing != self._listed.get(mailbox) or LISTING not in folder.names():
                folder.write(LISTING, listing)
                self._listed[mailbox] = listing


async def _update(own: AgentSchedules, schedule: Schedule, task: dict[str, Any]) -> dict[str, object]:
    if (status := task.get("status")) not in (None, "active", "paused"):
        raise UsageError("status must be active or paused.")
    given = {name: value for name, value in task.items() if value is not None}
    held, fields = _asked(schedule), _asked(schedule) | given
    same_time = all(str(fields[name]) == held[name] for name in ("schedule_type", "schedule_value"))
    wanted = (schedule.timing if same_time else _timing(fields), text_in(fields, "prompt"), _context_mode(fields))
    if status:
        await (own.pause if status == "paused" else own.resume)(schedule.ref)
    waits = bool(held.keys() & given.keys()) and await own.propose_change(schedule.ref, *wanted)
    return _result(schedule.ref, _STATUSES[ScheduleState.WAITING] if waits else _status(await own.get(schedule.ref)))


def _timing(task: dict[str, Any]) -> Timing:
    kind, value = task.get("schedule_type"), task.get("schedule_value")
    if kind not in list(TimingKind):
        raise UsageError("schedule_type must be cron, interval or once.")
    if kind == TimingKind.INTERVAL:
        digits = str(value).strip()
        if not (digits.isascii() and digits.isdecimal() and len(digits) < 20):
            raise UsageError("The schedule_value of an interval is a whole number of milliseconds.")
        return Timing.every(int(digits))
    return Timing.parse(TimingKind(str(kind)), text_in(task, "schedule_value"))


def _context_mode(task: dict[str, Any]) -> str | None:
    mode: str | None = task.get("context_mode")
    if mode not in _CONTEXT_MODES:
        raise UsageError("context_mode must be group or isolated.")
    return mode


def _status(schedule: Schedule) -> str:
    return _STATUSES.get(schedule.state, schedule.state)


def _result(ref: str, status: str) -> dict[str, object]:
    return {"taskId": ref, "status": status}


def _asked(schedule: Schedule) -> dict[str, object]:
    return {
        "prompt": schedule.text,
        "schedule_type": schedule.timing.kind,
        "schedule_value": schedule.timing.value,
        "context_mode": schedule.context_mode,
    }


def _entry(schedule: Schedule, change: Schedule | None) -> dict[str, object]:
    return {
        "id": schedule.ref,
        "groupFolder": schedule.agent,
        **_asked(schedule),
        "status": _status(schedule),
        "next_run": to_iso(schedule.next_run),
        "last_run": to_iso(schedule.ran_at),
        "pending_change": _asked(change) if change else None,
    }


def _reminder(schedule: Schedule) -> dict[str, object]:
    return {"type": "reminder", "taskId": schedule.ref, **_asked(schedule), "due_at": to_iso(schedule.undelivered)}
