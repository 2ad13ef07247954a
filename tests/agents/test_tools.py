from dataclasses import replace

import pytest

from afterword.domain import served
from afterword.domain.errors import AfterwordError, NotFoundError
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PRIVATE
from afterword.learning import agent_proposals
from afterword.memory.rules import About, Action, Rule
from afterword.store.grants import Granted
from afterword.system.options import SECRET_PATTERNS
from tests.support.agents import AGENT, briefing, grant, hours_ago, keep, repository
from tests.support.talk import approve_all, learn, teach, turn

WAITING = "waiting for approval"


async def rule(app, action):
    await app.rules.set(Rule(About.CHANGES, action, AGENT), Origin.SCRIPT)


async def reject_all(app):
    waiting = (*await app.inbox.all_changes(), *await app.inbox.requests_to_forget())
    await app.review.reject(Selection(changes=waiting), Origin.SCRIPT)


async def test_remember_waits_for_approval_and_keeps_its_evidence(app, tools, caller):
    assert WAITING in await tools.remember(caller, "I am allergic to peanuts.")
    assert WAITING in await tools.remember(caller, "I am allergic to peanuts")
    assert not (await tools.recall(caller, "peanuts")).items

    await approve_all(app)

    (memory,) = await app.memories.page()
    assert [(e.kind, e.source, e.conversation) for e in memory.evidence] == [("agent", AGENT, "one")]
    assert await app.database.column("SELECT state FROM jobs") == ["done"]


@pytest.mark.parametrize("secret", ["q7Vt9xLm2Pz4", "ACME-1234"])
async def test_a_value_that_capture_would_mask_is_not_remembered(app, tools, caller, secret):
    app.settings.set(SECRET_PATTERNS, "ACME-[0-9]{4}")
    await teach(app, turn("The db password is q7Vt9xLm2Pz4"))
    with pytest.raises(AfterwordError, match="holds a secret"):
        await tools.remember(caller, f"Staging opens with {secret}")


async def test_conventions_stay_in_the_project_and_scope_stays_within_the_grant(app, tools, caller):
    await tools.remember(caller, "We always use pnpm in this repo.")
    await tools.remember(caller, "I am allergic to peanuts.")
    await tools.remember(caller, "The staging host is called otter.", "project")
    await grant(app, scopes=frozenset({Granted.PROJECT}))
    await tools.remember(caller, "I keep bees.")
    with pytest.raises(AfterwordError, match="cannot propose personal"):
        await tools.remember(caller, "I play the oboe.", "personal")

    await approve_all(app)
    assert [memory.scope.label for memory in await app.memories.page()] == ["shop", "shop", "Personal", "shop"]


async def test_a_lesson_goes_to_the_project_as_the_agents_words(app, tools, caller):
    await tools.remember(caller, "My import hangs until tomorrow unless the cache is warm.", "personal", "lesson")
    await tools.remember(caller, "Problem: the build hangs. Cause: a stale lock. Fix: delete .lock.")
    with pytest.raises(AfterwordError, match="longer than 800"):
        await tools.remember(caller, "It hangs. " * 90, kind="lesson")
    with pytest.raises(AfterwordError, match="stays in its project"):
        await tools.remember(replace(caller, folder=""), "The linter skips hidden folders.", kind="lesson")

    await approve_all(app)
    kept = [
        (m.scope.label, m.statement.is_lesson, m.statement.ends_on, m.evidence[0].kind)
        for m in await app.memories.page()
    ]
    assert kept == [("shop", True, None, "agent")] * 2


async def test_a_standing_rule_approves_remembering_and_never_forgetting(app, tools, caller):
    await rule(app, Action.APPROVE)

    saved = await tools.remember(caller, "I keep bees.")
    (memory,) = await app.memories.page()
    forgotten = await tools.forget(caller, memory.id)

    assert memory.id in saved
    assert WAITING in forgotten
    assert await app.memories.page() == [memory]


async def test_pauses_and_an_ignore_rule_hold_for_agents_too(app, tools, caller):
    await rule(app, Action.APPROVE)
    await app.pauses.pause(Origin.SCRIPT)
    assert WAITING in await tools.remember(caller, "I keep bees.")
    await app.pauses.pause(Origin.SCRIPT, private=True)
    with pytest.raises(AfterwordError, match="paused"):
        await tools.remember(caller, "I play the oboe.")
    await app.pauses.resume(Origin.SCRIPT)
    await rule(app, Action.IGNORE)
    with pytest.raises(AfterwordError, match="standing rule"):
        await tools.remember(caller, "I play the oboe.")

    assert await app.database.column("SELECT text FROM changes") == ["I keep bees."]
    assert await app.memories.page() == []


@pytest.mark.parametrize("text", [" ", "x" * 3000, "My key is sk-ant-api03-" + "aB3dE6gH9" * 10], ids=range(3))
async def test_what_cannot_be_a_memory_is_refused(app, tools, caller, text):
    with pytest.raises(AfterwordError, match="cannot be a memory"):
        await tools.remember(caller, text)
    assert not await app.database.value("SELECT count(*) FROM jobs")


async def test_a_read_only_grant_proposes_nothing(app, tools, caller):
    memory_id = await keep(app, "I keep bees.")
    await grant(app, propose=False)
    for call in (tools.remember(caller, "I play the oboe."), tools.forget(caller, memory_id)):
        with pytest.raises(AfterwordError, match="read-only"):
            await call
    assert (await tools.recall(caller, "bees")).items


async def test_one_agent_cannot_bury_the_inbox(app, tools, caller, monkeypatch):
    monkeypatch.setattr(agent_proposals, "MAX_WAITING", 2)
    await tools.remember(caller, "I keep bees.")
    await tools.remember(caller, "I play the oboe.")
    with pytest.raises(AfterwordError, match="already waiting"):
        await tools.remember(caller, "I collect stamps.")
    assert len(await app.inbox.all_changes()) == 2


async def test_a_rejected_proposal_never_comes_back(app, tools, caller):
    await tools.remember(caller, "I keep bees.")
    await reject_all(app)
    await tools.remember(caller, "I keep bees.")
    assert not await app.inbox.all_changes()


async def test_what_is_asked_to_be_forgotten_is_withheld_from_every_agent_at_once(app, tools, caller, shop):
    await teach(app, turn("I am allergic to peanuts.", hours_ago(1), cwd=shop))
    (memory,) = await app.memories.page()
    await grant(app, "codex")
    other = replace(caller, agent="codex")

    assert WAITING in await tools.forget(caller, memory.id)

    replies = [await tools.recall(other, "peanuts"), await tools.list_memories(other)]
    replies.append(await tools.continue_conversation(other))
    assert "peanuts" not in "".join(reply.text for reply in replies) + await briefing(app, shop, agent="codex")
    await reject_all(app)
    assert "chose to keep" in await tools.forget(caller, memory.id)
    assert (await tools.recall(other, "peanuts")).items


async def test_what_is_out_of_reach_looks_as_if_it_did_not_exist(app, tools, caller, tmp_path):
    hidden = [await keep(app, "I write a diary.", PRIVATE), await keep(app, "We use yarn.", repository(tmp_path / "b"))]

    for memory_id in [*hidden, "m000000000"]:
        with pytest.raises(NotFoundError, match="No memory has the id"):
            await tools.forget(caller, memory_id)
    assert await tools.remember(caller, "I write a diary.") == await tools.remember(caller, "I keep bees.")
    assert (await tools.status(caller))["memories"] == 0
    assert not (await tools.recall(caller, "diary yarn")).items


async def test_a_memory_that_the_person_made_private_is_neither_confirmed_nor_revealed(app, tools, caller):
    first = await tools.remember(caller, "I write a diary.")
    await approve_all(app)
    await app.manual_edits.edit((await app.memories.page())[0].id, Origin.WINDOW, scope=PRIVATE)
    before = await app.memories.page()

    assert await tools.remember(caller, "I write a diary.") == first
    assert await app.memories.page() == before


async def test_remembering_what_we_hold_or_served_is_no_confirmation(app, tools, caller, shop):
    await teach(app, turn("I live in Lisbon.", "2025-01-01T12:00:00Z", cwd=shop), turn("I moved to Porto.", cwd=shop))
    await rule(app, Action.APPROVE)
    before = await app.memories.page(history=True)
    reply = await tools.recall(caller, "Lisbon Porto")
    assert "Lisbon" in reply.text

    for text in ["I moved to Porto.", reply.text, *(item.text for item in reply.items), reply.text.split("\n")[2]]:
        assert (await tools.remember(caller, text)).startswith("Nothing to do")

    assert await app.memories.page(history=True) == before


async def test_the_list_has_no_gaps_between_its_pages(app, tools, caller):
    ids = {await keep(app, f"Warehouse {number} stocks {'many ' * (number % 7)}crates.") for number in range(20)}
    listed = []
    while (reply := await tools.list_memories(caller, 120, len(listed))).items:
        assert reply.tokens <= 120
        assert f"Memories {len(listed) + 1} to {len(listed) + len(reply.items)} of 20." in reply.text
        listed += [item.memory_id for item in reply.items]
    assert sorted(listed) == sorted(ids)


async def test_a_conversation_is_handed_over_with_its_start_and_its_last_turns(app, tools, caller, shop, tmp_path):
    steps = [
        turn(f"Step {n} of the move is done.", hours_ago(2 - n / 50), role="assistant", cwd=shop) for n in range(30)
    ]
    await teach(
        app,
        turn("Why is the invoice blank?", hours_ago(9), conversation="older", cwd=shop),
        turn("Move the basket to the new API.", hours_ago(3), cwd=shop),
        *steps,
        turn("Rename the blog.", hours_ago(1), conversation="elsewhere", cwd=repository(tmp_path / "blog")),
        turn("Carry on.", hours_ago(0), conversation="one", cwd=shop),
    )

    first = await tools.continue_conversation(caller, budget=200)
    second = await tools.continue_conversation(caller, budget=200)

    assert first.tokens <= 200
    assert served.strip(first.text) == ""
    assert first.text.index("Move the basket") < first.text.index("Step 28") < first.text.index("Step 29")
    oldest = int(first.items[1].text.split()[1])
    assert second.items[-1].text == f"Step {oldest - 1} of the move is done."
    assert "invoice" in (await tools.continue_conversation(caller, "older")).text
    assert not (await tools.continue_conversation(caller, "elsewhere")).items


async def test_a_hand_over_has_the_newest_conversation_while_a_proposal_waits_and_needs_a_grant_of_the_archive(
    app, tools, caller, shop
):
    await learn(app, turn("I am allergic to peanuts. Fix the footer.", cwd=shop))
    assert [item.text for item in (await tools.continue_conversation(caller)).items] == ["Fix the footer."]
    await approve_all(app)
    await grant(app, archive=False)
    with pytest.raises(AfterwordError, match=f"agents grant {AGENT} --archive"):
        await tools.continue_conversation(caller)
