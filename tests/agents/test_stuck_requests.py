from afterword.domain.review import Origin, Selection
from afterword.memory.project_merging import merge_projects
from afterword.store import changes
from tests.support.agents import keep
from tests.support.talk import approve_all, learn, turn


async def test_a_request_to_forget_follows_its_memory_into_a_merge(app, tools, caller):
    doomed, other = await keep(app, "I keep bees."), await keep(app, "I play the oboe.")
    await tools.forget(caller, doomed)
    await app.manual_edits.edit(other, Origin.SCRIPT, text="I keep bees.")
    assert not (await tools.recall(caller, "bees")).items
    await app.review.approve(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)
    assert await app.inbox.jobs() == []


async def test_a_request_to_forget_follows_its_memory_when_projects_merge(app, tmp_path):
    folders = [tmp_path / "old", tmp_path / "new"]
    moving, doomed = [await keep(app, "Deploys on Fridays.", folder) for folder in folders]
    async with app.database.transaction() as tx:
        memory = await app.memories.get(doomed)
        await changes.add(tx, f"forget {doomed}", "forget", memory.statement, memory.scope, doomed)
    await merge_projects(app.database, *[await app.projects.find(folder) for folder in folders], Origin.SCRIPT)
    assert await app.database.column("SELECT target_id FROM changes") == [moving]


async def test_undoing_a_memory_ends_the_job_that_asked_to_forget_it(app, tools, caller):
    await learn(app, turn("I am allergic to peanuts."))
    decided = await approve_all(app)
    await tools.forget(caller, (await app.memories.page())[0].id)
    await app.review.undo(decided, Origin.SCRIPT)
    await approve_all(app)
    assert await app.inbox.jobs() == []
