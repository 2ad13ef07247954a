"""A title may sum up words that are gone, so reading its file again must not bring it back."""

from afterword.domain.review import Origin
from afterword.domain.time import now, to_iso
from tests.support.forgetting import files_with, forget, texts
from tests.support.talk import say, teach, turn

TITLE = "Epilepsy medication"
SAID = [turn("Personal: Likes tea.", title=TITLE), turn("I have seizures.", "2026-03-01T12:01:00Z")]


async def titles(app):
    return await texts(app, "conversations", "title")


async def test_going_off_the_record_takes_the_title_for_good(app):
    await teach(app, *SAID, turn("Other talk.", conversation="other", title="Stays"))
    assert await titles(app) == [TITLE, "Stays"]
    await teach(app, turn("Don't remember that.", "2026-03-01T12:02:00Z"))
    await say(app, *SAID)
    assert await titles(app) == ["Stays"]
    assert files_with(app.home, "epilepsy", "seizures") == []


async def test_a_forgotten_conversation_that_goes_on_has_no_title(app):
    await teach(app, *SAID)
    await forget(app, conversation="talk")
    await say(app, turn("Something new.", to_iso(now() + 1000), title=TITLE))
    assert (await texts(app), await titles(app)) == (["Something new."], [])


async def test_switching_off_the_archive_outlasts_a_new_import(app):
    await teach(app, *SAID)
    await app.purge.switch_off_archive(Origin.SCRIPT)
    await say(app, *SAID)
    assert await titles(app) == []


async def test_a_title_is_left_out_with_a_private_pause(app):
    await app.pauses.pause(Origin.SCRIPT, private=True)
    private = turn("I have seizures.", to_iso(now()), title=TITLE)
    await app.pauses.resume(Origin.SCRIPT)
    await say(app, private, turn("Afterwards.", to_iso(now() + 1000)))
    assert (await texts(app), await titles(app)) == (["Afterwards."], [])


async def test_without_an_archive_a_title_goes_with_the_last_message(app):
    await app.purge.switch_off_archive(Origin.SCRIPT)
    await say(app, *SAID)
    assert await titles(app) == [TITLE]
    await teach(app)
    assert await titles(app) == []
