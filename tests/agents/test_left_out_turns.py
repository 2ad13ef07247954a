"""`remember` is refused in a turn of which capture keeps nothing."""

import asyncio
import os
from contextlib import nullcontext

import pytest

from afterword.agents.gateway import Caller
from afterword.capture.storing import Store
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.memory.rules import About, Action, Rule
from tests.support.agents import AGENT, event, hear, repository
from tests.support.transcripts import ClaudeCodeSession


@pytest.mark.parametrize("how", ["moved before the prompt", "moved since the prompt", "private tags", "late tags"])
async def test_remember_is_refused_until_the_next_prompt(app, tools, caller, tmp_path, how):
    shop, client = repository(tmp_path / "shop"), repository(tmp_path / "client")
    await app.rules.set(Rule(About.CHANGES, Action.IGNORE, None, await app.projects.ensure(client)), Origin.SCRIPT)
    session = ClaudeCodeSession(app.home.root.parent, shop).user("Go on.")
    await app.capture.switch(AGENT, True, Origin.SCRIPT)
    caller = Caller(AGENT, session.id, str(shop))

    paste = "A line of the log.\n" * 1000 if how == "late tags" else ""
    prompt = f"{paste}Go on. <private>I keep bees.</private>" if "tags" in how else "Go on."
    folder = client if how == "moved before the prompt" else shop
    await hear(app, event("UserPromptSubmit", folder, session.id, prompt=prompt))
    if how == "moved since the prompt":
        session.assistant("Reading the contract.", cwd=str(client))
    with pytest.raises(AfterwordError, match="Not saved: this turn"):
        await tools.remember(caller, "I keep bees.")

    await hear(app, event("UserPromptSubmit", shop, session.id, prompt="Back to the cart."))
    assert "waiting for approval" in await tools.remember(caller, "I play the oboe.")
    assert await app.database.column("SELECT text FROM changes") == ["I play the oboe."]


async def test_remember_reads_its_conversation_while_a_long_scan_goes_on(app, tools, caller, tmp_path, monkeypatch):
    shop, storing, may_go_on = repository(tmp_path / "shop"), asyncio.Event(), asyncio.Event()
    session = ClaudeCodeSession(app.home.root.parent, shop).user("Go on.")
    await app.capture.switch(AGENT, True, Origin.SCRIPT)
    store = Store.store

    async def slowly(*arguments, **options):
        monkeypatch.setattr(Store, "store", store)
        storing.set()
        await may_go_on.wait()
        await store(*arguments, **options)

    monkeypatch.setattr(Store, "store", slowly)
    scan = asyncio.create_task(app.capture.scan())
    await storing.wait()
    session.assistant("Done.").user("Don't remember this: I keep bees.")
    try:
        with pytest.raises(AfterwordError, match="off the record"):
            await tools.remember(Caller(AGENT, session.id, str(shop)), "I keep bees.")
    finally:
        may_go_on.set()
        await scan
    await app.capture.scan()
    assert await app.database.column("SELECT role FROM messages ORDER BY id") == ["user", "assistant", "user"]


async def test_remember_does_not_read_old_conversations(app, tools, caller, tmp_path):
    os.utime(ClaudeCodeSession(app.home.root.parent, repository(tmp_path / "shop")).user("Go on.").path, (1e9, 1e9))
    await app.capture.switch(AGENT, True, Origin.SCRIPT)
    await tools.remember(caller, "I play the oboe.")
    assert (await app.capture.scan()).new_messages == 1


@pytest.mark.parametrize(
    ("asked", "goes_on"), [("Don't remember this: I keep bees.", False), ("Off the record.", True)]
)
async def test_a_pause_does_not_make_a_request_cover_later_turns(app, tools, caller, tmp_path, asked, goes_on):
    shop = repository(tmp_path / "shop")
    session = ClaudeCodeSession(app.home.root.parent, shop).user(asked)
    caller = Caller(AGENT, session.id, str(shop))
    await hear(app, event("UserPromptSubmit", shop, session.id, prompt=asked))
    await app.capture.switch(AGENT, True, Origin.SCRIPT)
    await app.capture.scan()
    await app.pauses.pause(Origin.SCRIPT)
    with pytest.raises(AfterwordError, match="off the record"):
        await tools.remember(caller, "I keep bees.")

    await hear(app, event("UserPromptSubmit", shop, session.id, prompt="Back to the cart."))
    with pytest.raises(AfterwordError, match="off the record") if goes_on else nullcontext():
        assert "waiting for approval" in await tools.remember(caller, "I play the oboe.")
