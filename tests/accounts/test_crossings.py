"""Where the account meets forgetting, restoring, requests and projects."""

import asyncio

import pytest

from afterword.accounts import marks
from afterword.app import open_app
from afterword.backups.create import back_up
from afterword.domain.memories import Evidence, EvidenceKind
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PERSONAL, PRIVATE
from afterword.domain.time import now, to_iso
from afterword.learning import changes
from afterword.memory.project_merging import merge_projects
from afterword.memory.project_splitting import Split, split_options, split_project
from afterword.schedules.records import ScheduleTask
from afterword.schedules.timing import Timing, TimingKind
from afterword.store.accounts import Choices
from afterword.store.backup_folder import Kind
from afterword.store.conversations import conversation_row
from afterword.store.jobs import open_job, to_review
from afterword.store.memory_reader import Memories
from tests.accounts.test_second_computer import REMOTE, briefed, remember, write_mark
from tests.support import forgetting
from tests.support.accounts import (
    choose,
    connect,
    files_holding,
    final_address,
    forget,
    keep,
    project_scope,
    synced,
    texts,
    without_line,
)
from tests.support.context_use.server import StandIn
from tests.support.forgetting import bring_back, id_of
from tests.support.recalling import archived, project, shown, use_model
from tests.support.talk import say, teach, turn


async def ask_to_forget(app, memory_id):
    memory = await app.memories.get(memory_id)
    async with app.database.transaction() as tx:
        job_id = await open_job(tx, await conversation_row(tx, "codex", "asking", None), now())
        await changes.submit_forget(tx, job_id, memory, Evidence(EvidenceKind.AGENT, "Asked to.", now(), "codex"))
        await to_review(tx, job_id)
    return Selection(changes=(await app.database.value("SELECT max(id) FROM changes"),))


async def test_what_is_current_again_after_a_conversation_is_forgotten_stays_on_both(app, other, both):
    await teach(app, turn("I live in Porto.", conversation="first"))
    await teach(app, turn("I live in Lisbon.", "2026-04-01T12:00:00Z", conversation="second"))
    await both()
    await forgetting.forget(app, conversation="second")
    await both()
    await both()
    assert await texts(app) == await texts(other) == ["I live in Porto"]


async def test_a_mark_leaves_what_was_said_in_a_conversation_after_it(app, other, both):
    bees = await remember(app, "I am allergic to peanuts.")
    await both()
    await forget(app, bees)
    await synced(app)
    await say(other, turn("I am allergic to peanuts.", to_iso(now() + 900)))
    await synced(other)
    assert await forgetting.texts(other) == ["I am allergic to peanuts."]


async def test_a_mark_leaves_an_equal_memory_that_was_said_after_it(app, other, both, tmp_path):
    bees = await remember(app, "I use tabs for indentation.")
    await both()
    await forget(app, bees)
    await synced(app)
    await remember(other, "I use tabs for indentation.", await project_scope(other, tmp_path / "shop"))
    await both()
    assert await texts(other) == ["I use tabs for indentation."]


@pytest.mark.parametrize(("how", "away"), [("private", "disconnected"), ("request", "unshared"), ("moved", "unshared")])
async def test_a_copy_that_was_kept_from_agents_stays_so_when_its_line_comes_back(
    app, other, server, both, away, how, tmp_path
):
    asthma = await remember(app, "I have asthma.")
    await both()
    if how == "request":
        await ask_to_forget(other, asthma)
    else:
        await other.manual_edits.edit(
            asthma, Origin.SCRIPT, scope=PRIVATE if how == "private" else await project_scope(other, tmp_path / "shop")
        )
    if away == "unshared":
        await choose(app, "none")
        await both()
        await choose(app)
    else:
        await other.accounts.disconnect(Origin.SCRIPT)
        await connect(other, server, agents="matching")
    await both()
    assert await briefed(other) == ""


async def test_a_request_to_forget_a_copy_goes_with_it(app, other, both):
    asthma = await remember(app, "I have asthma.")
    await both()
    await ask_to_forget(other, asthma)
    await app.manual_edits.edit(asthma, Origin.SCRIPT, scope=PRIVATE)
    await both()
    assert not files_holding(other.home.root, "asthma")


async def test_a_copy_that_was_made_private_stays_so_after_a_restore_that_lacks_it(home, other, server, tmp_path):
    await connect(other, server)
    asthma = await keep(other, "Has asthma.")
    await synced(other)
    async with open_app(home) as app:
        await connect(app, server, agents="matching")
        await back_up(home, app.purge, tmp_path / "backup")
        await synced(app)
        await app.manual_edits.edit(asthma, Origin.SCRIPT, scope=PRIVATE)
    await bring_back(home, tmp_path / "backup")
    async with open_app(home) as app:
        await synced(app)
        assert await briefed(app) == ""


@pytest.mark.parametrize("unshare", [True, False])
async def test_a_restore_keeps_an_edit_from_the_other_computer(home, other, server, tmp_path, unshare):
    await connect(other, server)
    async with open_app(home) as app:
        await connect(app, server, agents="matching")
        memory_id = await remember(app, "I live in York, at 9 Mill Road.")
        await synced(app)
        await back_up(home, app.purge, tmp_path / "backup")
        await synced(other)
        await other.manual_edits.edit(memory_id, Origin.SCRIPT, text="I live in York.")
        await synced(other)
        await synced(app)
        if unshare:
            await choose(other, "none")
            await synced(other)
            await synced(app)
    await bring_back(home, tmp_path / "backup")
    async with open_app(home) as app:
        before = await briefed(app)
        await synced(app)
        assert ["Mill" in x for x in (before, await briefed(app), server.text)] == [False] * 3


async def test_an_edit_of_what_was_learned_here_too_outlasts_its_line(app, other, server, both):
    await remember(other, "I live in York, at 9 Mill Road.")
    memory_id = await remember(app, "I live in York, at 9 Mill Road.")
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, text="I live in York.")
    await both()
    assert "Mill" not in await briefed(other)
    await choose(app, "none")
    await both()
    assert "Mill" not in await briefed(other) + server.text


async def test_a_request_to_forget_counts_in_the_middle_of_a_sync(app, server):
    await connect(app, server)
    memory_id = await keep(app, "Has asthma.")
    loop = asyncio.get_running_loop()
    server.before(
        "search_hypermedia", lambda: asyncio.run_coroutine_threadsafe(ask_to_forget(app, memory_id), loop).result()
    )
    await app.accounts.sync()
    assert "search_hypermedia" in server.events
    assert "asthma" not in str(server.received)


@pytest.mark.parametrize("private", [False, True])
async def test_a_mark_counts_though_an_earlier_request_was_rejected(app, server, private):
    await connect(app, server)
    memory_id = await keep(app, "Keeps bees.")
    await synced(app)
    if private:
        await app.manual_edits.edit(memory_id, Origin.SCRIPT, scope=PRIVATE)
    async with app.database.transaction() as tx:
        job_id = await open_job(tx, await conversation_row(tx, "codex", "asking", None), now())
        earlier = Evidence(EvidenceKind.IMPORTED, "Marked.", 1, server.url.removeprefix("http://"))
        await changes.submit_forget(tx, job_id, await Memories(tx).get(memory_id), earlier)
    await app.review.reject(
        Selection(changes=tuple(await app.database.column("SELECT id FROM changes"))), Origin.TERMINAL
    )
    write_mark(server, memory_id)
    await synced(app)
    assert await app.database.column("SELECT state FROM changes") == ["waiting"] * private
    assert len(await texts(app)) == private


@pytest.mark.parametrize("how", ["rename", "request"])
async def test_a_line_that_the_owner_deleted_is_not_put_back(app, server, tmp_path, how):
    await connect(app, server)
    shop = await project_scope(app, tmp_path / "shop")
    memory_id = await keep(app, "Has asthma.", scope=shop)
    await synced(app)
    (page,) = server.pages.values()
    server.owner_edits(page, without_line(page.markdown, "asthma"))
    await synced(app)
    if how == "rename":
        await app.projects.rename(shop.project, "store", Origin.SCRIPT)
    else:
        asked = await ask_to_forget(app, memory_id)
        await synced(app)
        await app.review.reject(asked, Origin.TERMINAL)
    await synced(app)
    assert "asthma" not in server.text


async def test_a_project_that_was_split_off_is_not_taken_for_the_one_in_its_folder(app, other, both, tmp_path):
    shop = await project_scope(app, tmp_path / "shop")
    there = await project_scope(other, tmp_path / "shop")
    await teach(app, turn("We use pnpm in this project.", cwd=tmp_path / "shop"))
    options = await split_options(app.database, shop.project)
    await split_project(app.database, shop.project, Split(options.conversations, ()), Origin.SCRIPT)
    await keep(other, "Deploys with Kamal.", topic="Ops", scope=there)
    await both()
    assert ("Kamal" in await briefed(app, shop.project), "pnpm" in await briefed(other, there.project)) == (True, False)


async def test_copies_go_with_the_remote_that_is_split_off(app, other, both, tmp_path):
    shop = await project_scope(app, tmp_path / "shop", "git@example.org:me/blog.git")
    second = await project_scope(app, tmp_path / "b", REMOTE)
    await merge_projects(app.database, second.project, shop.project, Origin.SCRIPT)
    await keep(other, "Deploys with Kamal.", topic="Ops", scope=await project_scope(other, tmp_path / "c", REMOTE))
    await both()
    options = await split_options(app.database, shop.project)
    new = await split_project(app.database, shop.project, Split((), options.remotes[1:]), Origin.SCRIPT)
    await both()
    assert ("Kamal" in await briefed(app, shop.project), "Kamal" in await briefed(app, new)) == (False, True)


async def test_a_merged_project_gets_the_lines_of_both_its_folders(app, other, both, tmp_path):
    old, shop = [await project_scope(app, tmp_path / name) for name in ("old", "shop")]
    await keep(other, "Deploys with Kamal.", topic="Ops", scope=await project_scope(other, tmp_path / "old"))
    await merge_projects(app.database, old.project, shop.project, Origin.SCRIPT)
    await both()
    assert "Kamal" in await briefed(app, shop.project)


async def test_an_agents_repeat_does_not_outlast_a_mark(app, other, server, both):
    memory_id = await remember(app, "I keep bees.")
    await remember(other, "I keep bees.")
    await both()
    await forget(app, memory_id)
    await synced(app)
    (memory,) = await other.memories.page()
    async with other.database.transaction() as tx:
        job_id = await open_job(tx, await conversation_row(tx, "codex", "asking", None), now())
        await changes.submit(
            tx, job_id, memory.statement, PERSONAL, Evidence(EvidenceKind.AGENT, "I keep bees.", now(), "codex")
        )
    await both()
    assert await texts(app) == await texts(other) == []


async def test_forgetting_travels_for_a_memory_that_a_restore_carried_over(home, other, server, tmp_path):
    await connect(other, server)
    async with open_app(home) as app:
        await connect(app, server, agents="matching")
        await back_up(home, app.purge, tmp_path / "backup")
        memory_id = await remember(app, "I have asthma.")
        await synced(app)
        await synced(other)
        await other.backups.make(Kind.AUTOMATIC)
        await app.manual_edits.edit(memory_id, Origin.SCRIPT, scope=PRIVATE)
    await bring_back(home, tmp_path / "backup")
    async with open_app(home) as app:
        await forget(app, await id_of(app, "I have asthma."))
        await synced(app)
    await synced(other)
    assert not files_holding(other.home.root, "asthma")


@pytest.mark.parametrize("how", ["request", "moved"])
async def test_a_copy_that_was_kept_from_agents_stays_so_when_it_is_edited_there(app, other, both, tmp_path, how):
    memory_id = await remember(app, "I have asthma.")
    await both()
    if how == "request":
        await ask_to_forget(other, memory_id)
    else:
        await other.manual_edits.edit(memory_id, Origin.SCRIPT, scope=await project_scope(other, tmp_path / "shop"))
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, text="I have mild asthma.")
    await both()
    await app.manual_edits.pin(memory_id, Origin.SCRIPT)
    await both()
    assert (await texts(other), await briefed(other)) == (["I have mild asthma."], "")


async def test_a_mark_hides_paraphrases_as_forgetting_here_does(app, other, both, tmp_path):
    memory_id = await keep(app, "Drives a red Volvo")
    await archived(other, "My car is a Volvo. Fix the build.", within=await project(other, "shop"))
    await use_model(other)
    await both()
    await forget(app, memory_id)
    await both()
    assert await shown(other) == ["Fix the build."]


async def test_ending_one_sign_in_leaves_another_that_overlaps_it(app, server):
    with StandIn() as second:
        async with app.accounts.signing_in(server.url, Choices(), Origin.SCRIPT) as sign_in:
            async with app.accounts.signing_in(second.url, Choices(), Origin.SCRIPT):
                pass
            await sign_in.paste(await asyncio.to_thread(final_address, sign_in.url))
            await sign_in.finish()
    assert (await app.accounts.current()).server == server.url


async def test_a_withdrawn_copy_goes_though_an_unshared_memory_has_replaced_it(app, other, both):
    porto = await remember(app, "I live in Porto.")
    await choose(other, "none", "matching")
    await both()
    await remember(other, "I live in Lisbon.")
    await app.manual_edits.edit(porto, Origin.SCRIPT, scope=PRIVATE)
    await both()
    assert [memory.text for memory in await other.memories.page(history=True)] == ["I live in Lisbon."]


@pytest.mark.parametrize(("shared", "asks"), [("all", False), ("none", False), ("all", True)])
async def test_a_conversation_that_is_forgotten_there_leaves_what_was_said_here(
    app, other, both, monkeypatch, shared, asks
):
    await choose(other, shared)
    await teach(other, turn("I live in Porto.", conversation="first"))
    await both()
    await teach(app, turn("I live in Lisbon.", "2026-04-01T12:00:00Z", conversation="second"))
    await both()
    assert await texts(other) == ["I live in Lisbon"]
    await forgetting.forget(app, conversation="second")
    if asks:
        monkeypatch.setattr(marks, "_MOST_SENTENCES", -1)
    await both()
    waiting = tuple(await other.database.column("SELECT id FROM changes WHERE state = 'waiting'"))
    assert len(waiting) == asks
    await other.review.approve(Selection(changes=waiting), Origin.TERMINAL)
    assert await texts(other) == ["I live in Porto"]


async def test_a_mark_leaves_a_reminder_that_was_written_after_it(app, other, both):
    async def remind():
        daily = Timing(TimingKind.CRON, "0 9 * * *")
        await other.schedules.add(ScheduleTask.REMINDER, daily, "I am allergic to peanuts.", Origin.SCRIPT)

    memory_id = await remember(app, "I am allergic to peanuts.")
    await remind()
    await both()
    await forget(app, memory_id)
    await synced(app)
    await remind()
    await synced(other)
    assert await other.database.column("SELECT text LIKE '%peanuts%' FROM schedules ORDER BY id") == [0, 1]
