import pytest

from afterword.domain.errors import LearningError
from afterword.domain.review import JobState
from afterword.domain.time import DAY
from tests.support.agents import briefing, grant, keep
from tests.support.clock import Clock
from tests.support.talk import eventually, learn, teach, turn
from tests.support.window import (
    click,
    click_row,
    close_dialog,
    open_dialog,
    open_page,
    press,
    settled,
    shown_text,
    titles,
)

BAD_KEY = LearningError("The key was refused.", "Run `afterword key`.", temporary=False)
SAID = "The key was refused. Run “afterword key”."


@pytest.fixture
async def failed(app, curator, shell, notifier):
    curator.error = BAD_KEY
    await learn(app, turn("Personal: Likes tea."), turn("Personal: Keeps bees.", conversation="other"))
    await eventually(lambda: notifier.notices)
    await settled(shell)


def about_failure(notifier):
    return [notice for notice in notifier.notices if notice.title.startswith("Learning has stopped")]


async def test_from_failing_jobs_to_one_notification_and_a_successful_retry(app, curator, shell, notifier, failed):
    assert shell.status.state == "problem"
    assert shell.window is None
    (notice,) = about_failure(notifier)
    assert notice.body == SAID
    notice.on_click()
    page = shell.window.page
    await settled(shell)
    assert [(entry.corner, entry.warning) for entry in page.list.entries] == [("Failed", SAID)] * 2
    assert f"Learning has stopped for some conversations\n{SAID}" in shown_text(page)

    click(page, "Retry all")
    await eventually(lambda: len(curator.batches) == 4 and not app.worker.progress)
    await settled(shell)
    curator.error = None
    page.list.selectAll()
    click(page, "Retry")
    await eventually(lambda: shell.status.line == "2 to review")
    await settled(shell)
    assert page.list.entries == []
    assert BAD_KEY.title not in shown_text(page)
    assert len(about_failure(notifier)) == 1


async def test_the_inbox_says_that_learning_has_stopped(shell, failed):
    assert f"Learning has stopped for some conversations\n{SAID}" in shown_text(await open_page(shell, "inbox"))


async def test_the_notifications_button_retries(curator, shell, notifier, failed):
    curator.error = None
    dict(about_failure(notifier)[0].buttons)["Retry"]()
    await eventually(lambda: shell.status.line == "2 to review")


async def test_discarding_a_job_asks_first(app, shell, failed):
    page = await open_page(shell, "activity")
    click_row(page.list, "Personal: Likes tea.")
    for answer, left in (("Cancel", 2), ("Discard", 1)):
        click(page, "Discard…")
        await close_dialog(shell, await open_dialog(), answer)
        assert (await app.inbox.counts())[JobState.FAILED] == len(page.list.entries) == left


async def test_decisions_say_where_they_were_made(app, curator, shell):
    await teach(app, turn("Personal: Likes tea."))
    page = await open_page(shell, "decisions")
    click(shell.window, "Pause")
    await settled(shell)
    assert titles(page.list) == ["Afterword", "Likes tea"]
    assert [entry.detail or entry.warning for entry in page.list.entries] == [
        "Paused in this window",
        "Approved by a script",
    ]


async def test_the_chart_counts_what_was_kept_and_given_and_reads_each_bar_aloud(app, shell, tmp_path, monkeypatch):
    clock = Clock(monkeypatch)
    clock.moment -= 2 * DAY
    await keep(app, "Keeps bees")
    clock.moment += 2 * DAY
    await keep(app, "Sails")
    await grant(app)
    await briefing(app, tmp_path)
    page = await open_page(shell, "trends")
    assert [bar.value for bar in page.learned.chart.bars[-3:]] == [1, 0, 1]
    assert [bar.value for bar in page.used.chart.bars[-3:]] == [0, 0, 2]
    page.used.chart.setFocus()
    press("Left")
    assert page.used.chart.bars[-2].reading in shown_text(page)
    assert not page.grab().isNull()
