import pytest

from afterword.system.options import KEEP_CONVERSATIONS
from tests.support.curators import MarkedCurator
from tests.support.forgetting import files_with, texts
from tests.support.talk import learn, teach, turn

SECRET = [
    turn("Personal: Takes sertraline every morning."),
    turn("Sertraline is best taken with food.", role="assistant"),
]


@pytest.fixture
async def app(app):
    app.curator = MarkedCurator()
    return app


def later(text, minute=1, **fields):
    return turn(text, f"2026-03-01T12:{minute:02}:00Z", **fields)


async def test_it_is_gone_from_the_files_and_stays_gone(app):
    said = [turn("Hello there."), *SECRET, later("Don't remember that.")]
    for _ in range(2):
        await teach(app, *said)
        assert await texts(app, "passages") == ["Hello there."]
        assert not files_with(app.home, "sertralin")


@pytest.mark.parametrize("keeps_archive", [True, False])
@pytest.mark.parametrize("first", [learn, teach])
async def test_it_reaches_the_message_before_in_an_earlier_job(app, first, keeps_archive):
    app.settings.set(KEEP_CONVERSATIONS, keeps_archive)
    await first(app, turn("Personal: Likes tea."), *SECRET)
    await teach(app, later("Don't remember that."))
    assert await texts(app, "memories") == ["Likes tea"]
    assert not await app.inbox.jobs()
    assert not files_with(app.home, "sertralin")


async def test_a_request_about_the_next_message_waits_for_it_and_takes_no_more(app):
    await teach(app, turn("Don't remember my next message."))
    await teach(app, *SECRET)
    await teach(app, later("Personal: Likes tea."))
    assert await texts(app) == ["Personal: Likes tea."]
    assert not files_with(app.home, "sertralin")


@pytest.mark.parametrize("keeps_archive", [True, False])
async def test_going_off_the_record_lasts_until_back_on(app, keeps_archive):
    app.settings.set(KEEP_CONVERSATIONS, keeps_archive)
    await teach(app, turn("Let's go off the record."))
    await teach(app, later("Personal: Owes money to a cousin."))
    await teach(app, *SECRET, later("Personal: Has a cat.", conversation="other"))
    await teach(app, later("Back on the record.", 2))
    await teach(app, later("Personal: Likes tea.", 3))
    assert await texts(app, "memories") == ["Has a cat", "Likes tea"]
    assert not files_with(app.home, "sertralin", "cousin")
