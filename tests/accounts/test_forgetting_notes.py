from afterword.domain.scope import PRIVATE
from afterword.privacy.erasing.targets import Target
from tests.support.accounts import connect, keep, synced
from tests.support.forgetting import id_of


async def test_the_preview_says_what_happens_on_the_server(app, server):
    async def notes(text):
        return (await app.purge.preview(Target(memories=(await id_of(app, text),)))).on_servers

    await keep(app, "Keeps bees")
    await keep(app, "Has asthma", scope=PRIVATE)
    assert await notes("Keeps bees") == ()
    await connect(app, server)
    await synced(app)
    (note,) = await notes("Keeps bees")
    assert "at the next sync" in note
    assert "keeps their history" in note
    assert await notes("Has asthma") == ()
