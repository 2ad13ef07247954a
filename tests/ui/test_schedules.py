from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL
from afterword.domain.time import DAY, HOUR
from afterword.schedules.agent_schedules import AgentSchedules
from afterword.schedules.records import ScheduleState, ScheduleTask
from afterword.schedules.timing import Timing, TimingKind
from tests.support.clock import Clock
from tests.support.model_server import Http, model_server
from tests.support.talk import eventually
from tests.support.window import click, close_dialog, open_dialog, open_page, settled, shown_text, titles


async def test_adding_changing_pausing_and_cancelling(app, shell):
    page = await open_page(shell, "schedules")
    click(page, "Add a schedule…")
    dialog = await open_dialog()
    dialog.kind.setCurrentText("Every")
    dialog.when.setText("2h")
    click(dialog, "Save")
    await eventually(lambda: "needs a text" in shown_text(dialog))
    dialog.text.setText("Water the <b>ferns</b>")
    await close_dialog(shell, dialog, "Save")
    assert titles(page.list) == ["Water the <b>ferns</b>"]

    page.list.choose("s1")
    click(page, "Change…")
    dialog = await open_dialog()
    assert dialog.when.text() == "2 hours"
    dialog.when.setText("1 day")
    await close_dialog(shell, dialog, "Save")
    click(page, "Pause")
    await settled(shell)
    schedule = await app.schedules.get("s1")
    assert (schedule.timing, schedule.state) == (Timing.every(DAY), ScheduleState.PAUSED)

    click(page, "Cancel schedule…")
    await close_dialog(shell, await open_dialog(), "Remove")
    assert await app.schedules.all() == []


async def test_a_tidy_up_whose_model_fails_says_so(app, shell):
    for text in ("Cycles to the office", "Commutes to the office by bike"):
        await app.manual_edits.remember(text, PERSONAL, Origin.SCRIPT)
    with model_server() as server:
        server.choose(app)
        server.usual = Http(429)
        page = await open_page(shell, "schedules")
        click(page, "Tidy up now")
        await eventually(lambda: "went on without the model" in shown_text(page))


async def test_an_agents_schedule_is_counted_approved_and_announced(app, shell, notifier, monkeypatch):
    clock = Clock(monkeypatch)
    await AgentSchedules(app.database, app.known_secrets, "claw").propose(Timing.every(HOUR), "Check the build", None)
    await eventually(lambda: shell.status.line == "1 schedule to approve")
    page = await open_page(shell, "schedules")
    page.list.choose("s1")
    click(page, "Approve")
    await settled(shell)
    clock.moment += HOUR
    shell.background.wake()
    await eventually(lambda: any(notice.body == "Check the build" for notice in notifier.notices))


async def test_a_reminder_with_no_way_to_notify_shows_until_it_is_seen(app, shell, notifier, monkeypatch):
    async def refuse(notice):
        return False

    notifier.send = refuse
    clock = Clock(monkeypatch)
    clock.set("2027-01-04T08:00+00:00")
    await app.schedules.add(
        ScheduleTask.REMINDER, Timing.parse(TimingKind.ONCE, "2027-01-05 09:00"), "Send the invoice", Origin.WINDOW
    )
    clock.set("2027-01-07T08:00+00:00")
    shell.background.wake()
    await eventually(lambda: shell.problems)
    page = await open_page(shell, "schedules")
    assert "A reminder is due" in shown_text(page)
    assert [(entry.title, entry.corner) for entry in page.list.entries] == [("Send the invoice", "Not seen")]
    click(page, "Mark all as seen")
    await eventually(lambda: not shell.problems and page.list.entries[0].corner == "Done")
