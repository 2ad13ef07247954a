from pathlib import Path

import pytest

from afterword.backups.create import back_up
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import Reach
from afterword.memory.project_merging import consequences, merge_projects
from afterword.memory.rules import About, Action, Rule
from afterword.store.grants import Grant
from tests.support.curators import MarkedCurator
from tests.support.forgetting import bring_back, texts
from tests.support.talk import learn, teach, turn

OLD, NEW = "/nowhere/old", "/nowhere/new"


@pytest.fixture
async def app(app):
    app.curator = MarkedCurator()
    return app


def said(text, folder, day=1, conversation=None):
    return turn(text, f"2026-03-{day:02}T12:00:00Z", cwd=folder, conversation=conversation or folder)


async def both(app):
    return [await app.projects.find(Path(folder)) for folder in (OLD, NEW)]


async def merge(app):
    return await merge_projects(app.database, *await both(app), Origin.SCRIPT)


async def test_nothing_is_lost_or_doubled_and_no_row_names_the_old_project(app):
    await teach(
        app,
        said("Project (tool): Uses npm. Project: Tabs in Makefiles. The walrus build is slow.", OLD, 1, "one"),
        said("Project (tool): Uses pnpm. Project: Tabs in Makefiles.", NEW, 2, "one"),
    )
    old, new = await both(app)
    await merge(app)
    assert await both(app) == [new, new]
    assert {m.text: len(m.evidence) for m in await app.memories.page()} == {"Uses pnpm": 1, "Tabs in Makefiles": 2}
    assert "walrus" in (await app.recall.answer("walrus build", Reach.working_in(new), 500)).text
    (state,) = await app.projects.states()
    assert (state.conversations, state.folders) == (1, (NEW, OLD))
    assert not await app.database.all("PRAGMA foreign_key_check")
    assert not await app.database.all("SELECT * FROM changes WHERE key GLOB ?", (f"* {old.id}",))


async def test_merging_knows_every_table_that_names_a_project(app):
    tables = await app.database.column(
        """SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
           WHERE t.type = 'table' AND c.name = 'project_id'"""
    )
    assert set(tables) == {
        *("project_keys", "rules", "conversations", "attachments", "memories", "changes", "passages"),
        "account_projects",
    }


async def test_waiting_proposals_merge_and_rejected_ones_stay_rejected(app):
    await learn(app, said("Project: Uses Perl.", OLD))
    await app.review.reject(Selection(changes=await app.inbox.all_changes()), Origin.SCRIPT)
    await learn(app, said("Project: Uses pnpm.", OLD, 2), said("Project: Uses pnpm.", NEW, 3))
    await merge(app)
    assert len(await app.inbox.all_changes()) == 1
    await teach(app, said("Project: Uses Perl.", NEW, 4))
    assert await texts(app, "memories") == ["Uses pnpm"]
    assert not await app.inbox.jobs()


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("approve", None, None),
        (None, "approve", None),
        ("approve", "approve", "approve"),
        ("ask", "approve", "ask"),
        ("ignore", "ask", "ignore"),
    ],
)
async def test_the_stricter_rule_holds_and_a_change_is_said(app, first, second, result):
    await learn(app, said("Hello.", OLD), said("Hi.", NEW))
    for project, action in zip(await both(app), (first, second), strict=True):
        if action:
            await app.rules.set(Rule(About.CHANGES, Action(action), project=project), Origin.SCRIPT)
    notes = await merge(app)
    assert [rule.action for rule in await app.rules.all()] == ([result] if result else [])
    assert any("rule" in note for note in notes) == (first != second)


@pytest.mark.parametrize("shared", [(0,), (1,), (0, 1)])
async def test_an_account_gets_no_more_than_before_and_agents_are_named(app, shared):
    await learn(app, said("Hello.", OLD), said("Hi.", NEW))
    projects = await both(app)
    await app.grants.give(Grant("codex"), Origin.SCRIPT)
    async with app.database.transaction() as tx:
        values = {"server": "https://notes.invalid", "state": "signed_out", "share": "personal", "agents": "none"}
        account = await tx.insert("accounts", values)
        await tx.run_many("INSERT INTO account_projects VALUES (?, ?)", [(account, projects[n].id) for n in shared])
    notes = " ".join(await merge(app))
    assert "(codex)" in notes
    assert ("notes.invalid" in notes) == (len(shared) == 1)
    assert await app.database.value("SELECT count(*) FROM account_projects") == (len(shared) == 2)


async def test_a_project_cannot_merge_with_itself(app):
    await learn(app, said("Hello.", OLD))
    (project,) = await app.projects.all()
    with pytest.raises(UsageError):
        await consequences(app.database, project, project)


async def test_both_stay_ignored_when_a_backup_from_before_the_merge_is_restored(app, tmp_path):
    await learn(app, said("Hello.", OLD), said("Hi.", NEW))
    await back_up(app.home, app.purge, tmp_path / "backup")
    await merge(app)
    await app.projects.ignore((await both(app))[1], Origin.SCRIPT, ignored=True)
    await bring_back(app.home, tmp_path / "backup")
    assert [state.ignored for state in await app.projects.states()] == [True, True]


def test_the_commands(cli, tmp_path):
    for name in ("atlas", "borea"):
        (tmp_path / name).mkdir()
    cli.run("remember", "Uses pnpm", "--project", tmp_path / "atlas")
    assert cli.json("projects", "ignore", tmp_path / "borea")["ignored"]
    assert cli.json("projects", "rename", "ATLAS", "Maps [old]")["name"] == "Maps [old]"
    merged = cli.json("projects", "merge", "p1", "borea")
    assert (merged["memories"], merged["ignored"], len(merged["notes"])) == (1, True, 3)
    assert not cli.json("projects", "unignore", tmp_path / "atlas")["ignored"]
    assert "No project has" in cli.run("projects", "rename", "p1", "x", code=1).stderr
