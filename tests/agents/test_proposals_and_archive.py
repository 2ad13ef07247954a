"""An agent's `remember` comes from words in its conversation, which must share the proposal's fate."""

from dataclasses import replace

import pytest

from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PRIVATE
from tests.support.agents import grant, keep
from tests.support.recalling import shown
from tests.support.talk import approve_all, learn, turn

ASKED = "I have a heart murmur."


@pytest.fixture
async def caller(app, caller):
    """It has the name and the conversation of what `turn` imports."""
    await grant(app, "plain")
    return replace(caller, agent="plain", conversation="talk")


async def shared(app):
    return " ".join(await shown(app))


async def reject_all(app):
    waiting = (*await app.inbox.all_changes(), *await app.inbox.requests_to_forget())
    await app.review.reject(Selection(changes=waiting), Origin.SCRIPT)


@pytest.mark.parametrize("captured_first", [True, False])
async def test_the_words_are_shared_only_while_the_proposal_is(app, tools, caller, shop, captured_first):
    said = turn(f"{ASKED} Fix the build.", cwd=shop)
    if captured_first:
        await learn(app, said)
    await tools.remember(caller, "User has a heart murmur.")
    await learn(app, said)
    assert await shared(app) == "Fix the build."

    await approve_all(app)
    assert await shared(app) == f"{ASKED} Fix the build."

    await app.manual_edits.edit((await app.memories.page())[0].id, Origin.SCRIPT, scope=PRIVATE)
    assert await shared(app) == "Fix the build."


async def test_the_words_behind_a_rejected_proposal_stay_out(app, tools, caller, shop):
    await tools.remember(caller, "User has a heart murmur.")
    await reject_all(app)
    await learn(app, turn(f"{ASKED} Fix the build.", cwd=shop))
    assert await shown(app) == ["Fix the build."]


async def test_a_refused_request_to_forget_hides_nothing(app, tools, caller, shop):
    await learn(app, turn("Indent with tabs here?", cwd=shop))
    await tools.forget(caller, await keep(app, "Indents with tabs."))
    await reject_all(app)
    assert await shared(app) == "Indent with tabs here?"


async def test_a_proposal_between_two_jobs_does_not_let_an_echo_through(app, tools, caller, shop):
    await learn(app, turn("I am allergic to peanuts.", cwd=shop))
    await reject_all(app)
    await tools.remember(caller, "I keep bees.")
    await learn(app, turn("So you are allergic to peanuts. The build passes.", role="assistant", cwd=shop))
    assert await shared(app) == "The build passes."
