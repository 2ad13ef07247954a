"""An ignored folder covers all below it, and forgetting it reaches as far."""

import json
import shutil

import pytest

from afterword.agents.gateway import Caller
from afterword.agents.service import Agents
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.memory.rules import About, Action, Rule, read_rules
from tests.support.agents import AGENT, briefing, grant
from tests.support.captured import scan, texts
from tests.support.repositories import git, init
from tests.support.systems import link
from tests.support.talk import say, turn
from tests.support.transcripts import ClaudeCodeSession, CodexSession


@pytest.fixture
def acme(tmp_path):
    (tmp_path / "acme" / "notes").mkdir(parents=True)
    init(tmp_path / "acme" / "api", "https://example.org/acme/api")
    return tmp_path / "acme"


@pytest.fixture
def shop(tmp_path):
    return init(tmp_path / "shop")


async def ignore(app, folder):
    await app.projects.ignore(await app.projects.ensure(folder), Origin.SCRIPT, ignored=True)


async def talk_in(app, *folders):
    await say(app, *(turn(f"in {folder.name}", cwd=str(folder), conversation=str(folder)) for folder in folders))


async def test_nothing_below_an_ignored_folder_is_stored(app, acme, tmp_path):
    git(acme / "api", "worktree", "add", tmp_path / "tree")
    git(tmp_path, "clone", acme / "api", "copy")
    link(tmp_path / "link", acme / "notes")
    (tmp_path / "acme-other").mkdir()
    await app.rules.set(
        Rule(About.CHANGES, Action.APPROVE, project=await app.projects.ensure(acme / "api")), Origin.SCRIPT
    )
    await ignore(app, acme)
    await talk_in(app, *(acme / name for name in ("notes", "api", "gone/deep")))
    await talk_in(app, *(tmp_path / name for name in ("tree", "copy", "link", "acme-other")))
    assert await texts(app) == ["in acme-other"]
    assert {s.project.name: s.ignored for s in await app.projects.states()} == {
        "acme": True,
        "api": True,
        "acme-other": False,
    }
    with pytest.raises(AfterwordError, match="because it lies in"):
        await app.projects.ignore(await app.projects.find(acme / "api"), Origin.SCRIPT, ignored=False)


async def test_the_persons_own_clone_of_a_library_is_not_ignored_with_the_clients(app, acme, tmp_path):
    await app.projects.ensure(inside := init(acme / "lib", "https://example.org/all/lib"))
    await ignore(app, acme)
    await talk_in(app, inside, init(tmp_path / "mine", "https://example.org/all/lib"))
    assert await texts(app) == ["in mine"]
    assert not next(state for state in await app.projects.states() if state.project.name == "lib").ignored


async def test_ignoring_the_home_folder_leaves_the_projects_in_it(app, user_home):
    await ignore(app, user_home)
    await talk_in(app, user_home, init(user_home / "shop"))
    assert await texts(app) == ["in shop"]


async def test_a_rule_not_to_send_covers_the_projects_below(app, acme, shop):
    api, other = await app.projects.ensure(acme / "api"), await app.projects.ensure(shop)
    await app.rules.set(Rule(About.SENDING, Action.IGNORE, project=await app.projects.ensure(acme)), Origin.SCRIPT)
    rules = await read_rules(app.database)
    assert [rules.action(About.SENDING, "codex", project.id) for project in (api, other)] == [Action.IGNORE, Action.ASK]


async def test_hooks_and_remember_store_nothing_there(app, acme, shop, tmp_path):
    git(acme / "api", "worktree", "add", acme / "tree")
    await ignore(app, acme)
    await grant(app)
    await grant(app, "tied", folder=shop)
    await briefing(app, acme / "tree")
    for agent, folder in ((AGENT, "notes"), (AGENT, "api"), ("tied", "api")):
        with pytest.raises(AfterwordError, match="nothing from here is kept"):
            await Agents(app).tools.remember(Caller(agent, "one", str(acme / folder)), "Prefers short answers")
    assert [project.name for project in await app.projects.all()] == ["acme"]


def test_it_holds_after_a_restore(cli, acme, user_home):
    cli.run("sources", "on", "claude-code")
    cli.run("backup")
    cli.run("projects", "ignore", acme)
    cli.run("restore", "--last", "--yes")
    ClaudeCodeSession(user_home, acme / "api").user("The launch is secret.")
    assert cli.json("scan")["left_out"] == 1
    assert "secret" not in cli.run("export", "messages").stdout


async def test_claude_codes_turns_in_an_ignored_repository_are_left_out(app, acme, shop, user_home):
    await ignore(app, acme / "api")
    there = {"cwd": str(acme / "api" / "src")}
    session = ClaudeCodeSession(user_home, shop).user("look at the api").assistant("Going there.")
    session.assistant("secret 1", **there)
    await scan(app, "claude-code")
    session.assistant("secret 2, summed up from the shop").assistant("secret 3", **there).user("secret 4", **there)
    await scan(app)
    session.assistant("secret 5, the reply").user("back to the shop").assistant("Yes.")
    await scan(app)
    assert await texts(app) == ["look at the api", "Going there.", "", "back to the shop", "Yes."]


async def test_codexs_and_a_plain_historys_turns_there_are_left_out(app, acme, shop, user_home):
    await ignore(app, acme)
    session = CodexSession(user_home, shop).user("one")
    session.record("response_item", {"type": "function_call", "arguments": json.dumps({"workdir": "../acme/api"})})
    session.assistant("secret 1").record("turn_context", {"cwd": str(acme / "api")}).user("secret 2").assistant(
        "secret 3"
    )
    session.record("turn_context", {"cwd": str(shop)}).user("two").assistant("three")
    await scan(app, "codex")
    await say(app, turn("secret 4", cwd=str(acme / "api")), turn("secret 5", role="assistant", cwd=str(shop)))
    assert sorted(await texts(app)) == ["", "one", "three", "two"]  # a stand-in may share a millisecond


async def test_forgetting_a_folder_that_is_no_project_takes_all_below_it(app, cli, acme, shop, tmp_path):
    git(acme / "api", "worktree", "add", tmp_path / "tree")
    clones = [init(folder, "https://example.org/all/lib") for folder in (acme / "lib", tmp_path / "mine")]
    await talk_in(app, acme / "notes", acme / "api", tmp_path / "tree", shop, *clones)
    asked = cli.run("forget", "--project", acme, code=2).stderr
    assert str(acme / "notes") in asked
    assert "lib: afterword forget --project p4" in asked
    assert cli.json("forget", "--project", acme, "--yes")["projects_left"] == ["p4"]
    assert await texts(app) == ["in shop", "in lib", "in mine"]


async def test_forgetting_the_home_folder_takes_no_project_below_it(app, cli, user_home):
    await talk_in(app, init(user_home / "shop"))
    cli.run("forget", "--project", user_home, "--yes", code=1)
    assert await texts(app) == ["in shop"]


@pytest.mark.parametrize("evidence", ["git", "hook"])
async def test_a_removed_worktree_of_a_repository_there_is_left_out(app, acme, tmp_path, evidence):
    if evidence == "hook":
        await app.projects.ensure(acme / "api")
    await ignore(app, acme)
    git(acme / "api", "worktree", "add", tree := tmp_path / "trees" / "fix")
    await grant(app)
    await briefing(app, tree)
    shutil.rmtree(tree)
    if evidence == "hook":
        git(acme / "api", "worktree", "prune")
    await talk_in(app, tree)
    assert await texts(app) == []
