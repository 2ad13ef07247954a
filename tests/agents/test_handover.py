"""Handing over a conversation that has not been learned yet."""

import time

from afterword.system.options import QUIET_SECONDS
from tests.support.agents import hours_ago
from tests.support.talk import learn, say, teach, turn

NEW = "My HIV test came back positive yesterday so I can't focus. Fix the footer."


async def test_an_older_one_is_not_given_in_its_place_unannounced(app, tools, caller, shop):
    await teach(app, turn("Why is the invoice blank?", hours_ago(9), conversation="older", cwd=shop))
    await say(app, turn(NEW, hours_ago(0), conversation="newest", cwd=shop))

    reply = await tools.continue_conversation(caller)

    assert "The newest conversation, newest" in reply.text
    assert "Older ones, by id: older" in reply.text
    assert not reply.items
    assert "invoice" in (await tools.continue_conversation(caller, "older")).text
    await learn(app)
    assert [item.text for item in (await tools.continue_conversation(caller)).items] == ["Fix the footer."]


async def test_one_that_is_partly_learned_says_what_it_lacks(app, tools, caller, shop):
    await teach(app, turn("Why is the invoice blank?", hours_ago(1), cwd=shop))
    await say(app, turn(NEW, hours_ago(0), cwd=shop))

    reply = await tools.continue_conversation(caller)

    assert "It lacks 1 message " in reply.text
    assert [item.text for item in reply.items] == ["Why is the invoice blank?"]


async def test_an_older_one_that_waits_holds_up_nothing(app, tools, caller, shop):
    await teach(app, turn("Why is the invoice blank?", hours_ago(1), cwd=shop))
    await say(app, turn(NEW, hours_ago(9), conversation="older", cwd=shop))
    assert "invoice" in (await tools.continue_conversation(caller)).text


async def test_the_running_app_learns_it_without_waiting_for_quiet(app, caller, shop, background):
    app.settings.set(QUIET_SECONDS, 600)
    await say(app, turn(NEW, hours_ago(0), cwd=shop))
    request = {"agent": caller.agent, "conversation": "one", "folder": str(shop), "token": "", "client": 1}
    request |= {"started_at": 0, "deadline": time.time() + 60, "tool": "continue_conversation", "arguments": {}}

    text = await background.agents.handlers(lambda: None)["tool"](request)

    assert "Fix the footer." in text
    assert "HIV" not in text
