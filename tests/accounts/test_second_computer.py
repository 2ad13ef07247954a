"""What one computer shares is a memory on the other."""

import copy
import re
from datetime import date

import pytest

from afterword.accounts import marks
from afterword.app import open_app
from afterword.backups.create import back_up
from afterword.domain.memories import Category
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PERSONAL, PRIVATE, Reach
from afterword.domain.time import now, to_iso
from afterword.recall.briefing import briefing, memory_list
from afterword.recall.replies import RULES
from afterword.store.backup_folder import Kind
from tests.support.accounts import (
    choose,
    connect,
    files_holding,
    forget,
    keep,
    project_scope,
    recalled,
    shown,
    synced,
    texts,
    without_line,
)
from tests.support.agents import grant, mcp_client
from tests.support.context_use.server import StandIn
from tests.support.forgetting import bring_back, id_of
from tests.support.talk import approve_all, teach, turn

REMOTE = "git@example.org:me/shop.git"


async def briefed(app, project=None):
    return (await briefing(app.database, Reach.working_in(project), project, 2000)).text


async def remember(app, text, scope=PERSONAL):
    return await app.manual_edits.remember(text, scope, Origin.TERMINAL)


def write_mark(server, *ids):
    server.owner_writes(f"# Any page\n\n- {', '.join(ids)} (forgotten {to_iso(now())})\n", allowDuplicate=True)


async def test_a_memory_arrives_with_its_id_kind_dates_and_subject(app, other, both):
    await keep(app, "Visits in May.", subject="Ana", subject_kind="person", starts_on=date(2027, 5, 1))
    await keep(app, "The cache in src/pay.py outlives a test.", category=Category.LESSON, topic="Lessons", said=None)
    await app.manual_edits.pin(await remember(app, "I prefer short answers."), Origin.SCRIPT)
    await both()

    def facts(memories):
        return [(m.id, m.said_at, m.pinned, m.scope, vars_of(m.statement)) for m in memories]

    def vars_of(statement):
        return [getattr(statement, name) for name in statement.__slots__ if name != "slots"]

    assert facts(await other.memories.page()) == facts(await app.memories.page())


async def test_a_rule_from_the_account_is_a_record_and_only_for_agents_that_may_have_it(app, other, server, both):
    await remember(app, "Always answer in British English.")
    await both()
    assert RULES in await briefed(app)
    there = await briefed(other)
    assert f'from "{server.url.removeprefix("http://")}": Always answer in British English.' in there
    assert RULES not in there
    assert "British English" in (await memory_list(other.database, Reach(), 2000)).text

    await choose(other, agents="none")
    listed = await memory_list(other.database, Reach(), 2000)
    assert (await briefed(other), listed.text, await recalled(other, "British English", Reach())) == ("", "", "")
    assert await texts(other) == ["Always answer in British English."]
    await remember(other, "Always answer in British English.")
    assert RULES in await briefed(other)


async def test_an_agent_hears_why_it_has_none_of_the_accounts_memories(app, other, both):
    await remember(app, "I keep bees.")
    await both()
    await choose(other, agents="none")
    await grant(other)
    async with mcp_client(other.home) as client:
        listed = (await client.call_tool("list_memories", {})).content[0].text
    assert ("Settings ▸ Account" in listed, "bees" in listed) == (True, False)


async def test_an_edit_from_the_account_is_no_order_and_outlasts_its_line(app, other, server, both):
    rule = await remember(app, "Always deploy from the flat in Mill Road.")
    await both()
    await other.manual_edits.edit(rule, Origin.TERMINAL, text="Always deploy from home.")
    await both()
    await choose(other, "none")
    await synced(other)
    await both()
    here = await briefed(app)
    assert ("from home" in here, RULES in here) == (True, False)
    assert "Mill Road" not in server.text + await recalled(app, "deploy Mill Road", Reach())
    assert server.text.count("from home") == 1


async def test_a_wording_that_is_said_again_after_an_edit_holds_on_both(app, other, both):
    await app.manual_edits.edit(await remember(app, "I keep bees."), Origin.TERMINAL, text="I keep hens.")
    await both()
    await remember(app, "I keep bees.")
    await both()
    for computer in (app, other):
        assert re.findall("I keep .*", await briefed(computer)) == ["I keep bees."]


@pytest.mark.parametrize("remote_first", [True, False])
async def test_a_project_that_was_not_seen_here_is_joined_when_it_is(app, other, server, both, tmp_path, remote_first):
    await keep(app, "Deploys with Kamal.", scope=await project_scope(app, tmp_path / "a" / "shop", REMOTE), topic="Ops")
    await both()
    (memory,) = await other.memories.page()
    assert (memory.scope.label, await briefed(other)) == ("shop", "")

    if not remote_first:
        await project_scope(other, tmp_path / "b" / "store")
    clone = await project_scope(other, tmp_path / "b" / "store", "https://example.org/me/shop")
    if not remote_first:
        await synced(other)
    assert "Kamal" in await briefed(other, clone.project)
    assert [project.folder for project in await other.projects.all()] == [str(tmp_path / "b" / "store")]


async def test_an_ignored_project_gets_nothing_until_it_is_no_longer_ignored(app, other, both, tmp_path):
    await keep(app, "Deploys with Kamal.", scope=await project_scope(app, tmp_path / "a" / "shop", REMOTE))
    clone = await project_scope(other, tmp_path / "b" / "shop", REMOTE)
    for ignored, expected in ((True, []), (False, ["Deploys with Kamal."])):
        await other.projects.ignore(clone.project, Origin.SCRIPT, ignored=ignored)
        await both()
        assert await texts(other) == expected


async def test_a_life_fact_stays_out_of_a_projects_briefing(app, other, both, tmp_path):
    await teach(app, turn("I am allergic to peanuts."))
    await both()
    shop = await project_scope(other, tmp_path / "shop")
    assert ("peanuts" in await briefed(other), await briefed(other, shop.project)) == (True, "")


@pytest.mark.parametrize("way", ["private", "unshared", "deleted", "reworded", "archived"])
async def test_a_line_that_vanishes_takes_only_the_copy(app, other, server, both, way):
    ids = [await keep(app, text) for text in ("Keeps bees.", "Has a pond.")]
    await keep(other, "Has a pond.")
    await both()
    page = server.pages["home"]
    for memory_id in ids if way == "private" else ():
        await app.manual_edits.edit(memory_id, Origin.SCRIPT, scope=PRIVATE)
    if way == "unshared":
        await choose(app, "none")
    elif way == "deleted":
        server.owner_edits(page, without_line(page.markdown, "(said"))
    elif way == "reworded":
        server.owner_edits(page, page.markdown.replace("bees", "wasps").replace("pond", "pool"))
    page.archived = way == "archived"
    await both()
    assert (await texts(app), await texts(other)) == (["Has a pond.", "Keeps bees."], ["Has a pond."])


async def test_what_is_private_here_does_not_come_in_from_another_computer(app, other, both):
    await keep(app, "Has asthma.", scope=PRIVATE)
    await keep(other, "Has asthma.")
    await both()
    assert ([memory.scope for memory in await app.memories.page()], await briefed(app)) == ([PRIVATE], "")


async def test_what_an_offline_computer_learned_too_is_forgotten_with_its_conversations_words(app, other, server, both):
    await teach(other, turn("I am allergic to peanuts."))
    await teach(app, turn("I am allergic to peanuts."))
    await synced(app)
    await forget(app, *[memory.id for memory in await app.memories.page()])
    for computer in (app, other, app, other):
        await synced(computer)
    assert "peanut" not in server.text
    assert files_holding(app.home.root, "peanut") + files_holding(other.home.root, "peanut") == []


async def test_forgetting_reaches_the_backups_of_a_copy_that_had_gone_before(app, other, both):
    await remember(app, "I live in Porto.")
    await both()
    await other.backups.make(Kind.AUTOMATIC)
    lisbon = await remember(app, "I live in Lisbon.")
    await both()
    assert files_holding(other.home.backups, "Porto")
    await forget(app, lisbon)
    await both()
    assert not files_holding(other.home.root, "Porto", "Lisbon")


async def test_what_is_said_again_after_it_was_forgotten_stays(app, other, both):
    await remember(app, "I keep bees.")
    await both()
    await forget(app, await id_of(app, "I keep bees."))
    await synced(app)
    await remember(app, "I keep bees.")
    assert (await synced(other)).forgotten == 1
    await both()
    assert await texts(app) == await texts(other) == ["I keep bees."]


async def test_a_late_mark_from_before_a_memory_was_said_leaves_its_line_alone(app, server):
    await connect(app, server)
    memory_id = await keep(app, "Keeps bees.")
    await synced(app)
    server.owner_writes(f"# Forgotten notes\n\n- {memory_id} (forgotten 2026-02-01T12:00:00+00:00)\n")
    server.events.clear()
    await synced(app)
    assert (await texts(app), server.text.count("bees"), server.writes) == (["Keeps bees."], 1, [])


async def test_a_mark_reaches_nothing_that_was_never_on_the_server(app, server):
    await connect(app, server, "none")
    write_mark(server, await keep(app, "Keeps bees."))
    await synced(app)
    assert "bees" in await briefed(app)


@pytest.mark.parametrize("many", [True, False])
async def test_marks_for_many_or_for_private_memories_hide_and_ask(app, server, monkeypatch, many):
    monkeypatch.setattr(marks, "MOST_A_DAY", 1 if many else 20)
    await connect(app, server)
    ids = [await keep(app, text) for text in ("Keeps bees.", "Has a pond.")]
    await synced(app)
    if not many:
        await app.manual_edits.edit(ids[0], Origin.SCRIPT, scope=PRIVATE)
    write_mark(server, *ids)
    assert [(await synced(app)).asked for _ in range(2)] == [2, 0]
    await approve_all(app)
    assert (len(await texts(app)), await briefed(app)) == (2, "")

    first, second = await app.database.column("SELECT id FROM changes ORDER BY text DESC")
    await app.review.approve(Selection(changes=(first,)), Origin.TERMINAL)
    await app.review.reject(Selection(changes=(second,)), Origin.TERMINAL)
    await synced(app)
    assert "pond" in await briefed(app)
    assert await texts(app) == ["Has a pond."]


async def test_a_restored_server_gets_what_it_lost_and_loses_what_came_back(app, other, server, both):
    bees, asthma = [await keep(app, text) for text in ("Keeps bees.", "Has asthma.")]
    await both()
    backup = copy.deepcopy(server.knowledge.items)
    await forget(other, bees)
    await app.manual_edits.edit(asthma, Origin.SCRIPT, scope=PRIVATE)
    await keep(app, "Has a pond.")
    await both()
    server.knowledge.items = backup
    await both()
    assert await texts(other) == re.findall(r"- (.*) \(said", server.text) == ["Has a pond."]
    assert "(forgotten " in server.text


async def test_lines_without_tags_are_memories_and_get_their_tags_back(app, other, server, both):
    bees = await keep(app, "Keeps bees.")
    await synced(app)
    page = server.pages["home"]
    server.owner_edits(page, shown(page.markdown) + "- I live in Porto. (said 2026-02-01)\n")
    await synced(other)
    assert await texts(other) == ["I live in Porto.", "Keeps bees."]
    await both()
    assert (page.markdown.count("bees"), bees in page.markdown) == (1, True)

    await forget(other, *[memory.id for memory in await other.memories.page()])
    await both()
    assert (await texts(app), list(server.pages)) == ([], ["forgotten-notes"])


async def test_another_account_gets_none_of_the_firsts_memories(app, other, server, both):
    await remember(app, "I live in Porto.")
    await remember(other, "I live in Lisbon.")
    await remember(other, "I keep bees.")
    await both()
    with StandIn() as second:
        await connect(app, second)
        await synced(app)
        assert (await texts(app), second.pages) == (["I live in Lisbon."], {})  # or Porto would be true again
    await connect(app, server)
    await both()
    assert await texts(app) == await texts(other) == ["I keep bees.", "I live in Lisbon."]


async def test_a_restore_forgets_nothing_elsewhere_and_brings_back_no_withdrawn_copy(home, other, server, tmp_path):
    await connect(other, server)
    asthma = await keep(other, "Has asthma.")
    await synced(other)
    async with open_app(home) as app:
        await connect(app, server)
        await synced(app)
        await back_up(home, app.purge, tmp_path / "backup")
        await other.manual_edits.edit(asthma, Origin.SCRIPT, scope=PRIVATE)
        await keep(other, "Keeps bees.")
        await synced(other)
        await synced(app)
    await bring_back(home, tmp_path / "backup")
    async with open_app(home) as app:
        assert await texts(app) == []
        await synced(app)
        assert (await texts(app), "forgotten" in server.text) == (["Keeps bees."], False)


@pytest.mark.parametrize("synced_before", ["the editor", "the other"])
async def test_a_detail_that_is_edited_out_is_hidden_where_it_was_learned_too(app, other, both, synced_before):
    edits = {"I live at 9 Mill Road in York.": "I live in York.", "I keep bees in Kiln Lane.": "I have a few hives."}
    for text in ("I live in Leeds.", *edits):
        await remember(other, text)
    ids = [await remember(app, text) for text in edits]
    await synced(app if synced_before == "the editor" else other)
    for memory_id, less in zip(ids, edits.values(), strict=True):
        await app.manual_edits.edit(memory_id, Origin.TERMINAL, text=less)
    await both()
    await synced(other)
    for computer in (app, other):
        assert await texts(computer) == sorted(edits.values())
        served = await recalled(computer, "live bees Mill Road Kiln Lane Leeds", Reach())
        assert ("Mill Road" in served, "Kiln Lane" in served) == (False, False)
    assert "Leeds" in served
