"""Decisions made since a backup, which is then restored, and whose missing messages a scan brings back."""

import asyncio

import pytest

from afterword.backups.create import back_up
from afterword.capture.redaction import MASK
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PERSONAL, PRIVATE, Reach
from afterword.domain.time import now, to_iso
from afterword.memory.project_merging import merge_projects
from afterword.store.jobs import use_builtin
from tests.support.agents import repository
from tests.support.attachments import read, with_file
from tests.support.forgetting import bring_back, id_of, texts
from tests.support.recalling import found, remembered, shown
from tests.support.talk import approve_all, learn, say, teach, turn


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def backup(app, tmp_path):
    async def make(name="backup"):
        await back_up(app.home, app.purge, tmp_path / name)
        return tmp_path / name

    return make


async def served(app, query):
    return " ".join([*await found(app, query, Reach(every_project=True)), *await shown(app)])


async def reject_all(app):
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)


async def current(app):
    return [(memory.text, memory.scope.kind) for memory in await app.memories.page()]


@pytest.mark.parametrize("decision", ["rejected", "private", "edited", "private proposal", "edited proposal"])
async def test_it_holds_in_a_project_that_the_backup_lacks(app, backup, shop, decision):
    said = turn("Project: Invoices go to Zanzibar monthly. Fix the build.", cwd=shop)
    path = await backup()
    await learn(app, said)
    edit = {"scope": PRIVATE} if "private" in decision else {"text": "Invoices go monthly"}
    if decision == "rejected":
        await reject_all(app)
    elif "proposal" in decision:
        await app.review.amend(*await app.inbox.all_changes(), **edit)
    else:
        await approve_all(app)
        await app.manual_edits.edit(await id_of(app, "Invoices go to Zanzibar monthly"), Origin.SCRIPT, **edit)

    for _ in range(2):
        await bring_back(app.home, path)
    await teach(app, said)

    assert "Zanzibar" not in await served(app, "invoices Zanzibar")
    assert "Fix the build." in await shown(app)
    quotes = [[one.quote for one in memory.evidence if one.message_id] for memory in await app.memories.page()]
    assert quotes == [["Project: Invoices go to Zanzibar monthly."]] * (decision != "rejected")


async def test_a_rejection_holds_in_a_project_that_was_merged_since(app, backup, shop, tmp_path):
    await learn(app, turn("Project: Invoices go to Zanzibar.", cwd=shop))
    path = await backup()
    kept = await app.projects.ensure(repository(tmp_path / "books"))
    await merge_projects(app.database, await app.projects.find(shop), kept, Origin.SCRIPT)
    await reject_all(app)
    await bring_back(app.home, path)
    assert await app.inbox.all_changes() == ()


@pytest.mark.parametrize("edit", [{"scope": PRIVATE}, {"text": "Keeps ferrets"}], ids=["private", "edited"])
@pytest.mark.parametrize("backups", [("with", "with"), ("without", "without"), ("without", "with")], ids="-".join)
async def test_an_edit_outlasts_two_restores(app, backup, shop, edit, backups):
    paths = {"without": await backup("without")}
    memory_id = await app.manual_edits.remember("Keeps ferrets from Tasmania", PERSONAL, Origin.SCRIPT)
    paths["with"] = await backup("with")
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, **edit)
    before = await current(app)

    for name in backups:
        await bring_back(app.home, paths[name])
    await learn(app, turn("You keep ferrets from Tasmania. The build is green.", role="assistant", cwd=shop))

    assert await current(app) == before
    assert await shown(app) == ["The build is green."]


async def test_a_proposal_that_was_edited_after_one_restore_stays_edited_after_the_next(app, backup):
    await learn(app, turn("Personal: Keeps ferrets from Tasmania."))
    waiting = await backup("waiting")
    await approve_all(app)
    replaced = (await bring_back(app.home, waiting)).kept
    await app.review.amend(*await app.inbox.all_changes(), text="Keeps ferrets")
    await approve_all(app)
    await bring_back(app.home, replaced)
    assert await current(app) == [("Keeps ferrets", "personal")]


async def test_an_edit_does_not_count_as_said_at_the_restore(app, backup):
    await teach(app, turn("Personal (pet): Keeps ferrets from Tasmania."))
    path = await backup()
    await app.manual_edits.edit(await id_of(app, "Keeps ferrets from Tasmania"), Origin.SCRIPT, text="Keeps ferrets")
    await asyncio.sleep(0.002)
    later = turn("Personal (pet): Keeps a parrot.", to_iso(now()))
    await bring_back(app.home, path)
    await teach(app, later)
    assert await current(app) == [("Keeps a parrot", "personal")]


async def test_a_memory_that_began_as_private_and_is_so_again_stays_private(app, backup):
    await teach(app, turn("Private: Keeps ferrets."))
    memory_id = await id_of(app, "Keeps ferrets")
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, scope=PERSONAL)
    path = await backup()
    await app.manual_edits.edit(memory_id, Origin.SCRIPT, scope=PRIVATE)
    await bring_back(app.home, path)
    assert await current(app) == [("Keeps ferrets", "private")]


async def test_rejecting_a_return_to_an_old_statement_does_not_cost_the_backup_that_memory(app, backup):
    await teach(app, turn("Personal (home): Lives in Oslo.", "2026-01-01T12:00:00Z"))
    path = await backup()
    await teach(app, turn("Personal (home): Lives in Bergen.", "2026-02-01T12:00:00Z"))
    await learn(app, turn("Personal (home): Lives in Oslo."))
    await reject_all(app)
    await bring_back(app.home, path)
    assert await current(app) == [("Lives in Oslo", "personal")]


async def test_a_rejection_takes_a_memory_of_the_backup_that_was_said_again(app, backup):
    await learn(app, turn("Personal: Keeps ferrets."))
    waiting = await backup()
    await approve_all(app)
    await learn(app, turn("Personal: Keeps ferrets.", "2026-04-01T12:00:00Z"))
    replaced = (await bring_back(app.home, waiting)).kept
    await reject_all(app)
    await bring_back(app.home, replaced)
    assert await current(app) == []


async def test_rejected_words_are_hidden_though_the_curator_misses_them_the_second_time(app, backup, shop):
    said = turn("Project: Bills go to Zanzibar. Fix the build.", cwd=shop)
    await app.projects.ensure(shop)
    path = await backup()
    await learn(app, said)
    await reject_all(app)
    await bring_back(app.home, path)

    async def finds_nothing(batch):
        return []

    app.curator.propose = finds_nothing
    await learn(app, said)
    assert await shown(app) == ["Fix the build."]


async def test_a_rejected_tidy_up_is_not_proposed_again(app, backup):
    for text in ("Prefers tabs over spaces", "I really prefer tabs to spaces"):
        await remembered(app, text)
    path = await backup()
    await app.tidying.run()
    assert await app.inbox.all_changes()
    await reject_all(app)
    await bring_back(app.home, path)
    await app.tidying.run()
    assert await app.inbox.all_changes() == ()


@pytest.mark.parametrize("decision", ["rejected", "private", "private and kept"])
async def test_an_attachment_that_the_backup_lacks_comes_back_as_it_was_decided(app, backup, shop, decision):
    said = with_file("See this.", b"The zebra crossing is closed.", cwd=shop)
    path = await backup()
    [file] = await read(app, said)
    if decision == "rejected":
        await app.review.reject(Selection(attachments=(file.id,)), Origin.SCRIPT)
    else:
        await app.review.move_attachment(file.id, PRIVATE)
    if "kept" in decision:
        await app.review.approve(Selection(attachments=(file.id,)), Origin.SCRIPT)

    for _ in range(2):
        assert (await bring_back(app.home, path)).missing == []
        assert await app.inbox.all_attachments() == ()
    waiting = await read(app, said)
    await app.review.approve(Selection(attachments=tuple(one.id for one in waiting)), Origin.SCRIPT)

    assert "zebra" not in await served(app, "zebra crossing")
    assert bool(await found(app, "zebra crossing")) == (decision != "rejected")


@pytest.mark.parametrize("names", ["earlier", "read", "queued", "earlier queued"])
async def test_a_job_that_was_kept_from_models_stays_so(app, backup, names):
    said, paths = turn("The merger is called Bluebird."), {"earlier": await backup("earlier")}
    await say(app, said)
    paths["read"] = await backup("read")
    await app.queue.batch(0)
    paths["queued"] = await backup("queued")
    await app.queue.use_builtin(None, Origin.SCRIPT)

    for name in names.split():
        await bring_back(app.home, paths[name])
    await say(app, said)
    await app.queue.batch(0)

    assert (await app.queue.next_due()).builtin


async def test_a_secret_that_was_masked_since_is_still_known(app, backup):
    path = await backup()
    await say(app, turn("The password is vK8s2Qz7Lw4Xn9."))
    await bring_back(app.home, path)
    await say(app, turn("Try vK8s2Qz7Lw4Xn9 again.", conversation="later"))
    assert await texts(app) == [f"Try {MASK} again."]


async def test_restoring_adds_no_second_job_for_what_was_left_to_the_builtin_curator(app, backup, shop):
    empty = await backup("empty")
    await say(app, turn("Fix the build.", cwd=shop))
    await app.queue.batch(0)
    async with app.database.transaction() as tx:
        await use_builtin(tx, None)
    await bring_back(app.home, empty)
    await bring_back(app.home, await backup())
    assert await app.database.column("SELECT builtin FROM jobs") == [1]
