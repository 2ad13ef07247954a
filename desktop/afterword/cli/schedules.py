"""schedules."""

import click

from afterword.app import App
from afterword.cli.commands import Group, options, origin
from afterword.cli.reports import Report, Table
from afterword.domain.errors import UsageError
from afterword.domain.time import minute_label, to_iso
from afterword.schedules.records import Schedule, ScheduleState, ScheduleTask
from afterword.schedules.timing import Timing, TimingKind
from afterword.system import channel

_WHEN = "Give one of --cron, --every and --at."

_id_argument = click.argument("ref", metavar="ID")
_time_options = options(
    click.option("--cron", metavar="FIELDS", help="By a cron expression, in local time: '0 9 * * mon-fri'."),
    click.option("--every", "interval", metavar="LENGTH", help="At an interval: 30m, 6h, 2d."),
    click.option("--at", "once", metavar="TIME", help="Once, in local time: '2031-05-17 09:30'."),
)


@click.group(cls=Group, invoke_without_command=True)
async def schedules(app: App) -> Report:
    """List or change reminders, tidy-ups and backups at set times.

    The tray app runs them. One that was missed runs once, when the app is next awake.
    """
    found = await app.schedules.all()
    if not found:
        return Report({"schedules": []}, "No schedules. See `afterword schedules add --help`.")
    rows = [(s.ref, _status(s), str(s.timing), minute_label(s.next_run), s.agent or "you", s.title) for s in found]
    waiting = any(schedule.state is ScheduleState.WAITING for schedule in found)
    return Report(
        {"schedules": [_schedule_json(schedule) for schedule in found]},
        Table(("Id", "State", "When", "Next", "From", "What"), rows, wrap=("When", "What")),
        "Decide with `afterword schedules approve ID` or `afterword schedules reject ID`." if waiting else "",
        "When you have read the reminders, run `afterword schedules seen`." if any(s.unseen for s in found) else "",
    )


@schedules.command()
@click.argument("task", type=click.Choice([task.value for task in ScheduleTask]))
@click.argument("text", default="")
@_time_options
async def add(app: App, task: str, text: str, **times: str | None) -> Report:
    """Add a reminder with its TEXT, a tidy-up or a backup."""
    if (timing := _timing(times)) is None:
        raise UsageError(_WHEN)
    return _report(app, "Added", await app.schedules.add(ScheduleTask(task), timing, text, origin()))


@schedules.command()
@_id_argument
@click.option("--text", help="A reminder's new text.")
@_time_options
async def change(app: App, ref: str, text: str | None, **times: str | None) -> Report:
    """Give a schedule another time or text."""
    if (timing := _timing(times)) is None and text is None:
        raise UsageError("Give --text, or one of --cron, --every and --at.")
    return _report(app, "Changed", await app.schedules.change(ref, origin(), timing=timing, text=text))


@schedules.command()
@_id_argument
async def pause(app: App, ref: str) -> Report:
    """Stop a schedule until it is resumed."""
    return _report(app, "Paused", await app.schedules.pause(ref, origin()))


@schedules.command()
@_id_argument
async def resume(app: App, ref: str) -> Report:
    """Let a paused schedule run again."""
    return _report(app, "Resumed", await app.schedules.resume(ref, origin()))


@schedules.command()
@_id_argument
async def cancel(app: App, ref: str) -> Report:
    """Remove a schedule."""
    await app.schedules.cancel(ref, origin())
    return Report({"id": ref}, f"Cancelled {ref}.")


@schedules.command()
@_id_argument
async def approve(app: App, ref: str) -> Report:
    """Approve an agent's new or changed schedule."""
    return _report(app, "Approved", await app.schedules.approve(await app.schedules.get(ref), origin()))


@schedules.command()
@_id_argument
async def reject(app: App, ref: str) -> Report:
    """Reject an agent's new schedule, or its change to one."""
    await app.schedules.reject(ref, origin())
    return Report({"id": ref}, f"Rejected {ref}.")


@schedules.command()
@click.argument("ref", metavar="[ID]", required=False)
async def seen(app: App, ref: str | None) -> Report:
    """Mark a reminder that no notification could show as seen. With no ID, all of them."""
    await app.schedules.mark_seen(ref)
    return Report({"id": ref}, "Marked as seen.")


def _timing(times: dict[str, str | None]) -> Timing | None:
    given = [(TimingKind(kind), value) for kind, value in times.items() if value is not None]
    if len(given) > 1:
        raise UsageError(_WHEN)
    return Timing.parse(*given[0]) if given else None


def _report(app: App, verb: str, schedule: Schedule) -> Report:
    runs = schedule.next_run is not None
    return Report(
        _schedule_json(schedule),
        f"{verb} {schedule.ref}: {schedule.title}",
        f"{schedule.timing}." + (f" Next: {minute_label(schedule.next_run)}." if runs else ""),
        "It runs only while the app does. Start that with `afterword`."
        if runs and not channel.tell(app.home, "ping")
        else "",
    )


def _status(schedule: Schedule) -> str:
    if schedule.unseen:
        return f"due {minute_label(schedule.unseen)}, not seen"
    return f"waiting to change s{schedule.changes}" if schedule.changes else schedule.state


def _schedule_json(schedule: Schedule) -> dict[str, object]:
    return {
        "id": schedule.ref,
        "task": schedule.task,
        "text": schedule.text or None,
        "kind": schedule.timing.kind,
        "value": schedule.timing.value,
        "state": schedule.state,
        "agent": schedule.agent,
        "changes": f"s{schedule.changes}" if schedule.changes else None,
        "next_run": to_iso(schedule.next_run),
        "last_run": to_iso(schedule.ran_at),
        "unseen": to_iso(schedule.unseen),
    }
