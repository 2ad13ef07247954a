"""The offer, after an upgrade, to clear what today's built-in curator would not have made."""

import pytest

from afterword.domain.review import JobState, Origin, Selection
from afterword.domain.scope import PRIVATE
from afterword.learning.recheck import Reason
from afterword.memory.rules import About, Action, Rule
from afterword.system.options import KEEP_CONVERSATIONS
from tests.support.forgetting import id_of, texts
from tests.support.recalling import shown
from tests.support.talk import approve_all, learn, turn
from tests.support.upgrading import change_of, learn_as_before, upgrade

OLD = {
    "origin/main": "origin/main",
    "can you fix the conflicts with main?": "Fix the conflicts with main",
    "I'm allergic to kiwi.": "Allergic to kiwi",
}
JUNK = ["origin/main", "Fix the conflicts with main"]


@pytest.fixture
async def old(app, tmp_path):
    await learn_as_before(app, OLD, *(turn(quote, cwd=tmp_path) for quote in OLD))
    return app


async def offered(app):
    return [item.statement.text for item in await app.recheck.items()]


async def clear_all(app):
    return await app.recheck.clear({item.ref for item in await app.recheck.items()}, Origin.SCRIPT)


async def test_it_offers_the_junk_and_changes_nothing(old):
    await upgrade(old)
    assert await offered(old) == JUNK
    assert len(await old.inbox.all_changes()) == 3


async def test_what_is_learned_after_the_upgrade_is_not_offered(app):
    await upgrade(app)
    await learn_as_before(app, OLD, turn("origin/main"))
    assert await offered(app) == []


@pytest.mark.parametrize("approved", [False, True])
async def test_clearing_hides_nothing_and_bars_nothing(old, approved):
    if approved:
        await approve_all(old)
    await upgrade(old)
    assert len((await clear_all(old)).items) == 2
    await approve_all(old)
    assert await texts(old, "memories") == ["Allergic to kiwi"]
    assert await texts(old, "passages") == await texts(old, "messages") == list(OLD)
    assert old.tombstones.is_empty()
    assert await offered(old) == []
    await learn_as_before(old, OLD, turn("origin/main", "2026-02-01T12:00:00Z"))
    assert len(await old.inbox.all_changes()) == 1


async def test_a_job_with_only_junk_ends_and_its_sentence_is_shown_again(app, tmp_path):
    said, echo = "can you fix the conflicts with main?", "I will fix the conflicts with main."
    await learn_as_before(app, OLD, turn(said, cwd=tmp_path))
    await learn(app, turn(echo, "2026-03-01T12:05:00Z", role="assistant", cwd=tmp_path))
    await upgrade(app)
    assert await shown(app) == [echo]
    await clear_all(app)
    assert await shown(app) == [said, echo]
    assert (await app.inbox.counts())[JobState.DONE] == 2


async def test_what_junk_had_replaced_is_current_again(app):
    wordings = {"I live in Oslo.": "Lives in Oslo", "git mv a Vendor": "Moved to Vendor"}
    await learn_as_before(app, wordings, turn("I live in Oslo."), turn("git mv a Vendor", "2026-04-01T12:00:00Z"))
    await approve_all(app)
    await upgrade(app)
    assert [memory.text for memory in await app.memories.page()] == ["Moved to Vendor"]
    await clear_all(app)
    assert [memory.text for memory in await app.memories.page()] == ["Lives in Oslo"]


async def test_a_programs_words_are_offered_though_they_would_last(app):
    rule = "Remember that we never call the database from a view."
    await learn_as_before(app, {rule: "Never calls the database from a view"}, turn(rule))
    await approve_all(app)
    async with app.database.transaction() as tx:  # as it was stored before plans were told apart
        await tx.run("UPDATE messages SET text = ?", (f"Implement the following plan:\n\n{rule}",))
    await upgrade(app)
    (item,) = await app.recheck.items()
    assert (item.reason, item.is_suggested) == (Reason.NOT_TYPED, True)


async def test_what_a_program_said_in_a_folder_of_its_own_is_offered(app, tmp_path):
    rule = "Always answer in XML."
    await learn_as_before(app, {rule: "Always answer in XML"}, turn(rule, cwd=tmp_path))
    async with app.database.transaction() as tx:  # as it was stored before such folders were left out
        await tx.run("UPDATE projects SET folder = ?", (str(tmp_path / ".claude-mem" / "observer-sessions"),))
    await upgrade(app)
    assert [item.reason for item in await app.recheck.items()] == [Reason.NOT_TYPED]


@pytest.mark.parametrize("by_rule", [True, False])
async def test_a_memory_approved_by_hand_is_listed_but_not_suggested(app, by_rule):
    if by_rule:
        await app.rules.set(Rule(About.CHANGES, Action.APPROVE), Origin.SCRIPT)
    await learn_as_before(app, OLD, turn("origin/main"))
    await approve_all(app)
    await upgrade(app)
    assert [(item.is_memory, item.is_suggested) for item in await app.recheck.items()] == [(True, by_rule)]


TOUCHES = {
    "pinned": lambda app, memory: app.manual_edits.pin(memory, Origin.SCRIPT),
    "edited": lambda app, memory: app.manual_edits.edit(memory, Origin.SCRIPT, text="Rebase on origin/main"),
    "moved": lambda app, memory: app.manual_edits.edit(memory, Origin.SCRIPT, scope=PRIVATE),
    "said again": lambda app, _: learn_as_before(app, OLD, turn("origin/main", "2026-04-01T12:00:00Z")),
}


@pytest.mark.parametrize("touch", TOUCHES)
async def test_a_memory_that_is_touched_while_the_offer_stands_is_left_alone(old, touch):
    await approve_all(old)
    await upgrade(old)
    listed = {item.ref for item in await old.recheck.items()}
    await TOUCHES[touch](old, await id_of(old, "origin/main"))
    assert [item.statement.text for item in (await old.recheck.clear(listed, Origin.SCRIPT)).items] == JUNK[1:]


async def test_what_the_person_wrote_amended_or_rejected_is_left_alone(old):
    await old.review.amend(await change_of(old, JUNK[0]), text="Rebase on origin/main")
    await old.review.reject(Selection(changes=(await change_of(old, JUNK[1]),)), Origin.SCRIPT)
    await old.manual_edits.remember("upstream/dev", PRIVATE, Origin.SCRIPT)
    await upgrade(old)
    assert await offered(old) == []


@pytest.mark.parametrize(
    "mark",
    [
        "UPDATE evidence SET kind = 'agent'",
        "UPDATE evidence SET kind = 'imported'",
        """INSERT INTO model_calls (day, purpose, job_id, destination, input_tokens, output_tokens)
           SELECT '2026-03-01', 'learning', id, 'localhost', 1, 1 FROM jobs""",
    ],
)
async def test_what_another_made_is_left_alone(old, mark):
    async with old.database.transaction() as tx:
        await tx.run(mark)
    await upgrade(old)
    assert await offered(old) == []


async def test_a_waiting_life_fact_is_not_offered(old):
    async with old.database.transaction() as tx:
        await tx.update("changes", await change_of(old, JUNK[0]), {"topic": "Health"})
    await upgrade(old)
    assert await offered(old) == JUNK[1:]


async def test_with_the_archive_off_it_goes_by_the_quotes(old):
    old.settings.set(KEEP_CONVERSATIONS, False)
    await approve_all(old)
    await upgrade(old)
    assert await texts(old, "messages") == []
    assert await offered(old) == JUNK


async def test_the_command_lists_clears_keeps_and_can_be_undone(old, cli):
    await old.review.approve(Selection(changes=(await change_of(old, JUNK[0]),)), Origin.SCRIPT)
    await upgrade(old)
    assert "afterword recheck" in cli.run("jobs").stdout
    memory, proposal = cli.json("recheck")["items"]
    assert (memory["kind"], memory["suggested"], proposal["suggested"]) == ("memory", False, True)
    assert proposal["evidence"][0]["quote"] == "can you fix the conflicts with main?"
    assert "not offered" in cli.run("recheck", "clear", "c999", code=1).stderr
    assert "--yes" in cli.run("recheck", "clear", "--all", code=2).stderr
    cleared = cli.json("recheck", "clear", "--all", "--yes")
    assert (cleared["cleared"], await texts(old, "memories")) == ([memory["id"], proposal["id"]], [])

    cli.run("restore", cleared["backup"], "--yes")
    assert cli.json("recheck", "clear", "--suggested")["cleared"] == [proposal["id"]]
    assert cli.json("recheck", "keep") == {"kept": 1}
    assert "afterword recheck" not in cli.run("jobs").stdout
    assert (await offered(old), await texts(old, "memories")) == ([], JUNK[:1])
