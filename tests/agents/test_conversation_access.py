"""An agent reads conversations only if the person says so."""

import zipfile
from dataclasses import replace

import pytest

from afterword.agents.gateway import Caller
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.store.grants import ONE_OFF, Grant
from afterword.system.paths import Home
from tests.formats.make import FOLDER
from tests.support.agents import AGENT, briefing, hours_ago
from tests.support.commands import CommandLine
from tests.support.talk import teach, turn


@pytest.fixture
def released(tmp_path, forker):
    """Its agent `cursor` was granted conversations unasked."""
    with zipfile.ZipFile(FOLDER / "9.zip") as archive:
        archive.extractall(tmp_path)
    return CommandLine(Home(tmp_path / "afterword"), forker)


def has_archive(cli, name):
    return cli.json("agents", "grant", name)["grant"]["archive"]


def is_asked(cli):
    shown = ["agents answer" in cli.run(command).stdout for command in ("status", "agents")]
    assert shown[0] == shown[1]
    return shown[0]


async def test_a_new_agent_gets_none_and_is_told_how_that_is_allowed(app, cli, tools, shop):
    await teach(app, turn("Why is the invoice total wrong?", hours_ago(1), cwd=shop))
    caller = Caller(AGENT, "new", str(shop))

    assert f"afterword agents grant {AGENT} --archive" in cli.run("agents", "add", AGENT).stdout
    assert "invoice" not in await briefing(app, shop)
    assert "memories only" in (await tools.recall(caller, "invoice")).text
    with pytest.raises(AfterwordError, match=f"agents grant {AGENT} --archive"):
        await tools.continue_conversation(caller)
    assert "invoice" in cli.json("recall", "invoice", "--project", shop)["text"]

    cli.run("agents", "grant", AGENT, "--archive")
    assert "--archive" not in cli.run("agents", "add", AGENT).stdout
    assert "invoice" in (await tools.recall(caller, "invoice")).text


async def test_a_command_under_run_does_not_inherit_its_agents_conversations(app, tools, caller):
    async with app.grants.one_off(Grant(ONE_OFF), Origin.SCRIPT) as token:
        with pytest.raises(AfterwordError, match="run --archive"):
            await tools.continue_conversation(replace(caller, token=token))


@pytest.mark.parametrize("reply", ["yes", "no"])
def test_a_grant_from_before_waits_for_one_answer(released, reply):
    released.run("agents", "add", "cursor", "--read-only")
    released.run("agents", "add", "new")
    assert (has_archive(released, "cursor"), is_asked(released)) == (False, True)

    assert released.json("agents", "answer", reply) == {"agents": ["cursor"], "archive": reply == "yes"}

    assert (has_archive(released, "cursor"), has_archive(released, "new")) == (reply == "yes", False)
    assert not is_asked(released)


@pytest.mark.parametrize("command", ["grant cursor --no-archive", "remove cursor"])
def test_deciding_about_the_agent_answers_it(released, command):
    released.run("agents", *command.split())
    assert released.json("agents", "answer", "yes")["agents"] == []


def test_a_backup_from_before_asks_too_but_undoes_no_answer(released, cli, tmp_path):
    cli.run("restore", tmp_path / "home.backup", "--yes")
    assert (has_archive(cli, "cursor"), is_asked(cli)) == (False, True)
    cli.run("agents", "answer", "no")
    cli.run("restore", tmp_path / "home.backup", "--yes")
    assert (has_archive(cli, "cursor"), is_asked(cli)) == (False, False)
