"""A start hook that fails."""

import asyncio
import time

import pytest

from afterword.agents import hook
from tests.support.agents import AGENT, briefing, event, hear, hung_app, keep, run_hook

pytestmark = pytest.mark.usefixtures("caller")


def prompt(shop, conversation="one", text="Fix the build."):
    return event("UserPromptSubmit", shop, conversation, prompt=text)


async def too_late(app, given, agent=AGENT):
    assert await asyncio.to_thread(hook.respond, app.home, agent, given, time.time() - 1) == ""


async def titles(app):
    return [problem.title for problem in (await app.health()).problems]


async def test_the_next_prompt_of_that_conversation_alone_brings_the_briefing_once(app, shop):
    await keep(app, "I keep bees.")
    with hung_app(app.home):
        assert run_hook(app.home, event("SessionStart", shop), seconds=0.5).stdout == b""

    assert await hear(app, prompt(shop, "never started")) == ""
    assert "bees" in await hear(app, prompt(shop))
    assert await hear(app, prompt(shop)) == ""


async def test_a_start_that_had_nothing_to_say_has_not_failed(app, shop, either_way):
    assert await briefing(app, shop) == ""
    await keep(app, "I keep bees.")
    assert await hear(app, prompt(shop)) == ""


async def test_after_a_second_failure_prompts_get_their_own_memories(app, shop):
    await keep(app, "I keep bees.")
    await keep(app, "I am allergic to peanuts.")
    await too_late(app, event("SessionStart", shop))
    await too_late(app, prompt(shop))

    text = await hear(app, prompt(shop, text="Am I allergic to peanuts?"))

    assert ("peanuts" in text, "bees" in text) == (True, False)


async def test_a_lasting_failure_shows_until_a_briefing_arrives(app, shop):
    await keep(app, "I keep bees.")
    await asyncio.sleep(0.02)  # files' times are coarser than the clock
    for conversation in "abc":
        assert await titles(app) == []
        await too_late(app, event("SessionStart", shop, conversation))

    (title,) = await titles(app)
    assert f"{AGENT} got no briefing" in title
    await briefing(app, shop, "d")
    assert await titles(app) == []
