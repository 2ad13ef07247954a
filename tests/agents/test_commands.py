import json
import signal
import sys

import pytest
from mcp import Client, StdioServerParameters

from afterword.agents import hook
from afterword.agents.mcp_server import Connection
from afterword.agents.setup.service import Setup
from afterword.capture.agents.protocol import Launch
from afterword.domain.review import Origin
from afterword.domain.time import now
from afterword.store.grants import Grant
from afterword.system import channel
from tests.support.agents import AGENT, briefing, context_of, event, hung_app, keep, mcp_client, run_hook
from tests.support.systems import WINDOWS, python_program

WAITS = "import os, sys; print(os.environ['AFTERWORD_GRANT'], flush=True); sys.exit(int(input()))"
ENDINGS = [(None, 7), *([(signal.SIGTERM, 1)] if WINDOWS else [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])]


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return ("error: " if result.is_error else "") + result.content[0].text


async def test_any_mcp_client_can_use_what_add_prints_until_it_is_removed(app, agents, cli, shop):
    await keep(app, "We use pnpm.", shop)
    added = cli.json("agents", "add", "My Editor")
    server = StdioServerParameters(command=added["command"][0], args=added["command"][1:], env=added["env"], cwd=shop)

    async with Client(server) as client:
        assert "We use pnpm." in await call(client, "recall", query="pnpm")
        await Setup(app).remove("my-editor", Origin.WINDOW)
        assert (await call(client, "list_memories")).startswith("error: The agent my-editor has no grant")


async def test_every_tool_answers_and_shares_the_ledger_of_its_clients_hooks(
    app, caller, shop, monkeypatch, either_way
):
    memory_id = await keep(app, "We use pnpm.", shop)
    monkeypatch.chdir(shop)
    async with mcp_client(app.home) as client:
        assert "pnpm" in await briefing(app, shop)

        assert "Nothing new" in await call(client, "recall", query="pnpm")
        assert memory_id in await call(client, "list_memories")
        assert "archive" in await call(client, "continue_conversation")
        assert "waiting for approval" in await call(client, "remember", text="I keep\0 bees.")
        assert "waiting for approval" in await call(client, "forget", id=memory_id)
        assert "Project: shop" in await call(client, "status")
        assert (await call(client, "recall", query="a" * 10_001)).startswith("error: The query has 10,001")
        assert (await call(client, "recall", query="pnpm", budget=-1)).startswith("error")


async def test_a_grant_is_shown_and_changed_by_command(app, cli, shop):
    await keep(app, "I keep bees.")
    assert cli.json("agents", "add", AGENT, "--dry-run")["files"][0]["action"] == "create"
    cli.run("agents", "grant", AGENT, code=1)
    added = cli.run("agents", "add", AGENT, "--no-archive").stdout
    assert "afterword-hook" in added
    assert f"afterword sources on {AGENT}" in added
    cli.run("agents", "grant", AGENT, "--scopes", "personal,secret", code=2)
    cli.run("agents", "grant", AGENT, "--scopes", "private, personal", "--read-only")
    text = await briefing(app, shop)

    state = cli.json("agents")["agents"][0]

    grant = {"scopes": ["personal", "private"], "archive": False, "read_only": True, "project": None, "mailbox": None}
    assert (state["name"], state["wired"], state["grant"]) == (AGENT, True, grant)
    assert cli.json("agents", "received", AGENT)["received"][0] | {"tokens": 0} == {
        "at": state["last_used"],
        "occasion": "briefing",
        "tokens": 0,
        "text": text,
    }


@pytest.mark.parametrize(("ending", "code"), ENDINGS)
async def test_a_one_off_grant_ends_with_its_command_however_that_ends(app, agents, cli, ending, code):
    with cli.start("run", "--read-only", "--", sys.executable, "-c", WAITS) as process:
        token = process.stdout.readline().strip()
        assert len(token) == 64
        assert await agents.gateway.grants.find("anyone", token) == Grant("run", propose=False)
        if ending:
            process.send_signal(ending)
            process.wait()
        process.communicate("7\n")

    assert process.returncode == code
    assert await agents.gateway.grants.find("anyone", token) is None
    assert not [path for path in app.home.root.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("usage", "given", "code"), [("--standalone", [], 2), ("--standalone", ["--standalone"], 0), ("--pure", [], 0)]
)
def test_a_client_is_not_run_through_a_service_that_lacks_the_one_off_grant(cli, tmp_path, usage, given, code):
    client = python_program(tmp_path / "opencode", f"import sys; print({usage!r} if '--help' in sys.argv else 'ran')")
    done = cli.run("run", "--", client, "run", *given, code=code)
    assert ("ran" in done.stdout, "Add --standalone" in done.stderr) == (not code, bool(code))


async def test_a_one_off_grant_reaches_the_hook_and_a_dead_one_falls_back_to_nothing(app, cli, caller, shop):
    await keep(app, "I keep bees.")
    given, patient = event("SessionStart", shop), {hook.SECONDS_VARIABLE: "30"}

    done = cli.run("run", *Launch(app.home, "script").hook, stdin=json.dumps(given), env=patient)

    assert "bees" in context_of(done.stdout)
    assert run_hook(app.home, given, env={"AFTERWORD_GRANT": "0" * 64}).stdout == b""


async def test_a_tool_answers_without_a_hung_app_and_leaves_it_no_call_to_repeat(app, caller, monkeypatch):
    monkeypatch.setattr(channel, "PING_SECONDS", 0.05)
    await keep(app, "I keep bees.")
    with hung_app(app.home) as listener:
        result = await Connection(app.home, AGENT, now()).call("list_memories")
        with listener.accept()[0] as first:
            assert json.loads(first.recv(4096))["verb"] == "ping"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "bees" in result["content"][0]["text"]


def test_status_tells_a_hung_app_from_a_closed_one(cli):
    with hung_app(cli.home):
        status = cli.json("status")
    assert status["running"]
    assert "does not answer" in status["problems"][0]["title"]
    assert [cli.json("status")[key] for key in ("running", "problems")] == [False, []]


async def test_a_rule_can_come_before_an_agents_first_proposal_or_a_formats_first_import(app, agents, cli):
    await Setup(app).add(Grant("my-editor"), Origin.SCRIPT)
    for name in ("my-editor", "chatgpt"):
        assert cli.json("rules", "add", "approve", "--source", name)["source"] == name
    cli.run("rules", "add", "approve", "--source", "my-edtor", code=2)
