import pytest

from afterword.background.snooze import Snooze, SnoozeLength
from afterword.domain.errors import AfterwordError
from afterword.domain.time import HOUR
from afterword.ui.status import State
from tests.support.clock import ONE_HOUR_EAST, Clock, at, time_zone
from tests.support.talk import eventually, learn, turn
from tests.support.window import settled


async def test_a_snooze_holds_back_the_reminder_but_no_problem(app, shell, notifier, curator, monkeypatch):
    clock = Clock(monkeypatch)
    shell.actions.snoozes[0].trigger()
    await settled(shell)
    await learn(app, turn("Personal: Keeps bees."))
    await eventually(lambda: shell.to_review)
    assert shell.status.line.startswith("Snoozed until")
    assert await Snooze(app.database).until() == clock.moment + HOUR
    app.problems.report("Juggling", AfterwordError("A ball fell."))
    await eventually(lambda: notifier.notices)
    assert [notice.title for notice in notifier.notices] == ["A ball fell."]
    app.problems.report("Juggling", None)
    clock.moment += HOUR
    shell.background.wake()
    await eventually(lambda: shell.status.state is State.WAITING and notifier.notices[-1].title == "1 change to review")


@pytest.mark.parametrize(
    ("start", "end"),
    [("2026-03-07T23:00+01:00", "2026-03-08T08:00+02:00"), ("2026-06-01T02:00+02:00", "2026-06-01T08:00+02:00")],
)
def test_the_morning_is_the_next_eight_on_the_clock(start, end):
    with time_zone(ONE_HOUR_EAST):
        assert SnoozeLength.MORNING.end(at(start)) == at(end)
