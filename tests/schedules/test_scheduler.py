import errno
import os

import pytest

from afterword.app import open_app
from afterword.background.runner import Background
from afterword.backups import create
from afterword.backups.files import unpack
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL
from afterword.domain.time import DAY, HOUR, MINUTE
from afterword.schedules.records import ScheduleState, ScheduleTask
from afterword.schedules.timing import Timing, TimingKind
from afterword.system.chores import AlreadyReportedError
from afterword.system.options import BACKUPS_KEPT, SCAN_SECONDS
from tests.support.clock import NEW_YORK, ONE_HOUR_EAST, Clock, at, time_zone
from tests.support.forgetting import files_with, forget
from tests.support.talk import eventually


@pytest.fixture
def clock(monkeypatch):
    with time_zone(ONE_HOUR_EAST):
        made = Clock(monkeypatch)
        made.set("2027-01-04T08:00+01:00")
        yield made


@pytest.fixture
def told(app):
    notices = []

    async def notify(title, body):
        notices.append(body)
        return True

    app.scheduler.notify = notify
    return notices


async def add(app, kind, value, task=ScheduleTask.REMINDER):
    text = "Stretch" if task is ScheduleTask.REMINDER else ""
    return await app.schedules.add(task, Timing.parse(kind, value), text, Origin.SCRIPT)


async def runs(app, clock, told, count):
    """Sleep exactly as long as the scheduler asks, and note when it reminds."""
    found = []
    delay = await app.scheduler.step()
    while delay is not None and len(found) < count:
        clock.moment += round(delay * 1000)
        delay = await app.scheduler.step()
        found += [clock.moment] * len(told)
        told.clear()
    return found


@pytest.mark.parametrize(
    ("start", "kind", "value", "expected"),
    [
        ("03-13T12:00+01:00", "cron", "30 2 * * *", ["03-14T03:00+02:00", "03-15T02:30+02:00"]),
        ("03-13T12:00+01:00", "cron", "0,30 2,3 * * *", ["03-14T03:00+02:00", "03-14T03:30+02:00"]),
        ("03-14T01:00+01:00", "cron", "30 * * * *", ["03-14T01:30+01:00", "03-14T03:30+02:00"]),
        ("03-13T12:00+01:00", "once", "2027-03-14 02:30", ["03-14T03:00+02:00"]),
        ("03-13T09:00+01:00", "interval", "1d", ["03-14T10:00+02:00"]),
        ("11-06T12:00+02:00", "cron", "30 1 * * *", ["11-07T01:30+02:00", "11-08T01:30+01:00"]),
        ("11-07T01:10+01:00", "cron", "30 1 * * *", ["11-07T01:30+01:00", "11-08T01:30+01:00"]),
        ("11-07T01:10+02:00", "cron", "*/30 * * * *", ["11-07T01:30+02:00", "11-07T01:00+01:00", "11-07T01:30+01:00"]),
        ("11-06T12:00+02:00", "once", "2027-11-07 01:30", ["11-07T01:30+02:00"]),
        ("01-08T10:00+01:00", "cron", "0 9 * * mon-fri", ["01-11T09:00+01:00", "01-12T09:00+01:00"]),
        ("01-08T10:00+01:00", "once", "2027-01-09T10:00Z", ["01-09T11:00+01:00"]),
    ],
)
async def test_it_runs_at_the_right_moments_when_the_clock_shifts(app, clock, told, start, kind, value, expected):
    clock.set(f"2027-{start}")
    await add(app, TimingKind(kind), value)
    count = len(expected) + (kind == "once")
    assert await runs(app, clock, told, count) == [at(f"2027-{moment}") for moment in expected]


async def test_a_time_of_day_follows_the_time_zone_and_comes_once_a_day(app, clock, told):
    await add(app, TimingKind.CRON, "0 9 * * *")
    assert await runs(app, clock, told, 1) == [at("2027-01-04T09:00+01:00")]
    os.environ["TZ"] = NEW_YORK
    assert await runs(app, clock, told, 1) == [at("2027-01-05T09:00-05:00")]


@pytest.mark.parametrize(("kind", "value"), [("cron", "0 * * * *"), ("interval", "1h"), ("once", "2027-01-05 10:00")])
async def test_missed_runs_happen_once(app, clock, told, kind, value):
    await add(app, TimingKind(kind), value)
    clock.moment += 9 * DAY + 20 * MINUTE
    await app.scheduler.step()
    assert await app.scheduler.step() == (None if kind == "once" else 40 * 60)
    assert told == ["Stretch"]


async def test_a_run_that_is_made_up_for_in_the_repeated_hour_does_not_come_again(app, clock, told):
    clock.set("2027-11-07T01:20+02:00")
    await add(app, TimingKind.CRON, "30 1 * * *")
    clock.set("2027-11-07T01:10+01:00")
    await app.scheduler.step()
    assert told == ["Stretch"]
    assert (await app.schedules.get("s1")).next_run == at("2027-11-08T01:30+01:00")


async def test_the_running_app_notices_that_the_computer_has_slept(app, clock, told):
    app.settings.set(SCAN_SECONDS, 1)
    await add(app, TimingKind.INTERVAL, "5h")
    async with Background(app).running():
        await eventually(lambda: app.capture.running is None)
        clock.moment += DAY
        await eventually(lambda: told)
    assert told == ["Stretch"]


async def test_a_clock_that_was_put_back_silences_nothing(app, clock, told):
    clock.moment += 900 * DAY
    await add(app, TimingKind.INTERVAL, "1h")
    clock.moment -= 900 * DAY
    assert await app.scheduler.step() == 3600


async def test_pausing_changing_and_cancelling(app, clock, told):
    ref = (await add(app, TimingKind.INTERVAL, "1h")).ref
    await app.schedules.pause(ref, Origin.SCRIPT)
    clock.moment += DAY
    assert await app.scheduler.step() is None
    await app.schedules.resume(ref, Origin.SCRIPT)
    assert await app.scheduler.step() == 3600
    assert not told
    await app.schedules.change(
        ref, Origin.SCRIPT, timing=Timing.parse(TimingKind.ONCE, "2027-02-01 07:00"), text="Walk"
    )
    clock.set("2027-02-01T07:00+01:00")
    await app.scheduler.step()
    assert told == ["Walk"]
    assert (await app.schedules.get(ref)).state is ScheduleState.DONE
    await app.schedules.cancel(ref, Origin.SCRIPT)
    with pytest.raises(NotFoundError):
        await app.schedules.get(ref)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *(("cron", v) for v in ("", "* * * *", "* * * * * *", "61 * * * *", "0 0 30 2 *", "*/0 * * * *", "² * * * *")),
        *(("interval", v) for v in ("", "10", "59s", "0m", "-5m", "1.5h", "400d", "9" * 99 + "d", "5 months")),
        *(("once", v) for v in ("", "soon", "2020-01-01 10:00", "2027-02-30 10:00", "9999-12-31 23:59", "0001-01-01")),
    ],
)
def test_a_time_that_cannot_run_is_refused(clock, kind, value):
    with pytest.raises(UsageError):
        Timing.parse(TimingKind(kind), value)


async def test_a_scheduled_tidy_up_is_handed_to_its_chore(app, clock):
    await app.tidying.run()
    for text in ("I am a friend of Marta", "Is a friend of Marta"):
        await app.manual_edits.remember(text, PERSONAL, Origin.SCRIPT)
    await add(app, TimingKind.INTERVAL, "1h", ScheduleTask.TIDY)
    clock.moment += HOUR
    await app.tidying.step()
    assert not await app.inbox.all_changes()
    await app.scheduler.step()
    await app.tidying.step()
    assert len(await app.inbox.all_changes()) == 1


async def test_backups_rotate_can_be_restored_and_are_reached_by_forgetting(app, clock, tmp_path):
    await app.manual_edits.remember("Keeps bees in Zanzibar", PERSONAL, Origin.SCRIPT)
    await add(app, TimingKind.CRON, "@daily", ScheduleTask.BACKUP)
    app.home.backups.mkdir(exist_ok=True)
    for day in range(1, 10):
        (app.home.backups / f"scheduled-2001-01-0{day}-000000.db").touch()
    clock.moment += DAY
    await app.scheduler.backup_step()
    *older, newest = sorted(app.home.backups.glob("scheduled-*"))
    assert [path.name[18:20] for path in older] == [f"0{day}" for day in range(11 - BACKUPS_KEPT.default, 10)]
    assert b"Zanzibar" in unpack(newest, tmp_path).database.read_bytes()
    await forget(app, "Keeps bees in Zanzibar")
    assert newest.exists()
    assert not files_with(app.home, "Zanzibar")


async def test_a_failed_backup_is_a_problem_until_a_retry_succeeds(app, clock, told):
    await add(app, TimingKind.INTERVAL, "1d", ScheduleTask.BACKUP)
    await add(app, TimingKind.INTERVAL, "1d")
    app.home.backups.write_text("in the way")
    clock.moment += DAY
    with pytest.raises(AlreadyReportedError):
        await app.scheduler.backup_step()
    await app.scheduler.step()
    assert [problem.title for problem in await app.problems.current()] == ["The scheduled backup failed."]
    assert told == ["Stretch"]
    app.home.backups.unlink()
    await app.scheduler.backup_step()
    assert len(list(app.home.backups.glob("*.db"))) == 1
    assert not await app.problems.current()


async def test_a_backup_that_fails_part_way_is_not_left_among_the_whole_ones(app, clock, monkeypatch):
    def disk_is_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(create, "sync_folder", disk_is_full)
    await add(app, TimingKind.INTERVAL, "1d", ScheduleTask.BACKUP)
    clock.moment += DAY
    with pytest.raises(AlreadyReportedError):
        await app.scheduler.backup_step()
    assert "No space" in (await app.problems.current())[0].action
    assert not list(app.home.backups.glob("scheduled-*"))


def test_the_command(cli):
    added = cli.json("schedules", "add", "reminder", "Water the [ferns]", "--every", "90m")
    assert (added["kind"], added["value"], added["state"]) == ("interval", "5400000", "active")
    assert cli.json("schedules", "change", added["id"], "--cron", "0 9 * * 1")["value"] == "0 9 * * 1"
    assert cli.json("schedules", "pause", added["id"])["next_run"] is None
    assert [one["text"] for one in cli.json("schedules")["schedules"]] == ["Water the [ferns]"]


async def test_a_reminder_that_a_crash_cut_off_is_shown_once_at_the_next_start(app, clock, told):
    async def die(title, body):
        raise EOFError

    await add(app, TimingKind.ONCE, "2027-01-04 09:00")
    clock.set("2027-01-04T09:01+01:00")
    notify, app.scheduler.notify = app.scheduler.notify, die
    with pytest.raises(EOFError):
        await app.scheduler.step()
    for _ in range(2):
        async with open_app(app.home) as restarted:
            restarted.scheduler.notify = notify
            await restarted.scheduler.step()
    assert (told, await app.problems.current()) == (["Stretch"], [])


async def test_a_reminder_that_nothing_could_show_waits_until_it_is_marked_as_seen(app, cli, clock):
    await add(app, TimingKind.ONCE, "2027-01-04 09:00")
    await add(app, TimingKind.ONCE, "2027-03-04 09:00", ScheduleTask.TIDY)
    for moment in ("2027-01-04T09:01+01:00", "2027-03-04T09:01+01:00"):
        clock.set(moment)
        await app.scheduler.step()
    assert cli.json("schedules")["schedules"][0]["unseen"].startswith("2027-01-04T08:00")
    assert [problem.page for problem in await app.problems.current()] == ["schedules"]
    cli.run("schedules", "seen", "s1")
    assert await app.problems.current() == []
