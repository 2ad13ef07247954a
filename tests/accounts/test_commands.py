"""The real commands. Those that wait for stdin, race or are killed have a process of their own."""

import asyncio
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading

import pytest

from afterword.accounts.tokens import TokenKeeper
from afterword.accounts.transfers import CHUNK_BYTES
from afterword.cli import account
from afterword.cli.main import main
from afterword.domain.review import Origin
from afterword.system.paths import Home
from tests.support.accounts import address_printed_by, attach, connect, fetch, files_holding, keep, synced
from tests.support.context_use.server import drop
from tests.support.systems import KILL, WINDOWS


@pytest.fixture
def run(home, monkeypatch, capsys):
    def command(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["afterword", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert ending.value.code == code, printed.err
        return printed.err if code else json.loads(printed.out)

    return command


def test_connect_share_sync_and_disconnect(cli, run, server, tmp_path):
    run("remember", "I live in Porto.")
    with cli.start("connect", server.url, "--no-browser", "--json") as process:
        address = address_printed_by(process)
        print("not it", file=process.stdin, flush=True)
        assert any("That is not the address" in line for line in process.stderr)
        fetch(address)
        assert process.wait(60) == 0  # though it still waits for a paste
        stdout = process.stdout.read()
    assert json.loads(stdout).items() >= {"connected": True, "share": "none", "agents": "none", "waiting": 0}.items()

    chosen = run("account", "set", "--share", "personal", "--project", tmp_path)
    assert (chosen["projects"], chosen["waiting"]) == ([str(tmp_path)], 1)
    assert run("sync") == {
        "pages_written": 1,
        "pages_read": 0,
        "uploaded": 0,
        "forgotten": 0,
        "waiting": 0,
        "problems": [],
    }
    server.authority.revoke_all()
    assert "afterword connect" in run("sync", code=1)
    status = run("status")
    assert (status["account"]["connected"], len(status["problems"])) == (False, 1)
    assert run("disconnect")["server"] == server.url
    assert "No account" in run("sync", code=1)


@pytest.mark.parametrize(("answer", "agents"), [("y", "matching"), ("", "none")])
def test_a_terminal_is_asked_whether_agents_get_the_accounts_memories(run, server, monkeypatch, answer, agents):
    answers = iter(["personal", answer])
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: next(answers))
    monkeypatch.setattr(account, "origin", lambda: Origin.TERMINAL)
    monkeypatch.setattr(account, "open_in_browser", lambda url: threading.Thread(target=fetch, args=(url,)).start())
    monkeypatch.setattr(account, "_take_pastes", lambda _: asyncio.sleep(0))
    assert run("connect", server.url).items() >= {"share": "personal", "agents": agents}.items()


def test_two_homes_end_with_the_same_memories(run, home, server, monkeypatch, empty_database):
    laptop, desktop = home, Home(home.root.with_name("desktop"))
    desktop.root.mkdir(mode=0o700)
    shutil.copy(home.settings, desktop.settings)
    shutil.copy(empty_database, desktop.database)
    monkeypatch.setattr(account, "open_in_browser", lambda url: threading.Thread(target=fetch, args=(url,)).start())

    def on(computer, *arguments, **options):
        monkeypatch.setenv("AFTERWORD_HOME", str(computer.root))
        return run(*arguments, **options)

    def held(computer):
        return {memory["text"]: memory["id"] for memory in on(computer, "memories")["memories"]}

    def agreed(first, second):
        for computer in (first, second, first):
            on(computer, "sync")
        assert held(laptop).keys() == held(desktop).keys()
        assert len(re.findall(r"\(said ", server.text)) == len(held(laptop))
        return sorted(held(laptop))

    for computer in (laptop, desktop):
        on(computer, "connect", server.url, "--share", "all", "--agents", "matching")
    for here, there, city, pet in ((laptop, desktop, "Lisbon", "ferret"), (desktop, laptop, "Braga", "tortoise")):
        on(here, "remember", "I live in Porto.")
        on(here, "remember", f"My {pet} is ill.")
        assert agreed(here, there) == ["I live in Porto.", f"My {pet} is ill."]

        on(there, "remember", f"I live in {city}.")
        on(there, "edit", held(there)[f"My {pet} is ill."], f"My {pet} is well.")
        assert agreed(there, here) == [f"I live in {city}.", f"My {pet} is well."]

        server.down = True
        on(here, "remember", f"I live in {city}.")
        on(here, "sync", code=1)
        server.down = False
        on(there, "forget", *held(there).values(), "--yes")
        on(there, "sync")
        assert agreed(here, there) == []
        words = ("Porto", city, pet)
        assert files_holding(laptop.root, *words) + files_holding(desktop.root, *words) == []
        assert not any(
            word in getattr(item, "markdown", "") for item in server.knowledge.items.values() for word in words
        )


async def test_two_processes_that_need_a_token_at_once_refresh_it_once(app, cli, server):
    server.authority.grace_seconds = 0
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    stale = next(iter(server.authority.access_tokens))
    server.authority.expire_access_tokens()
    refreshing, second_is_waiting = threading.Event(), threading.Event()
    server.after("token", lambda: (refreshing.set(), second_is_waiting.wait(30)))

    with cli.start("sync") as first:
        await asyncio.to_thread(refreshing.wait, 60)
        second = asyncio.create_task(TokenKeeper(app.home).access_token(server.url, prompt=False, rejected=stale))
        await asyncio.wait([second], timeout=0.3)
        second_is_waiting.set()
        assert server.authority.refusal(await second) is None
        _, stderr = await asyncio.to_thread(first.communicate)
    assert first.returncode == 0, stderr
    assert server.events.count("token") == 2  # the sign-in, and one refresh


async def test_a_kill_at_each_step_of_an_upload_doubles_nothing(app, server):
    await connect(app, server)
    steps = [
        (server.after, "create_asset_upload"),
        (server.before, "second half"),
        (server.after, "upload"),
        (server.after, "download"),
        (server.before, "create_knowledge_page"),
        (server.after, "create_knowledge_page"),
    ]
    await attach(app, content := bytes(range(256)) * (CHUNK_BYTES // 64))
    exit_codes = queue.Queue()

    def kill():
        os.kill(int(syncs.stdout.readline()), KILL)
        exit_codes.put(int(syncs.stdout.readline()))
        drop()

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "tests.support.forking_sync"], text=True, **pipes) as syncs:
        for when, event in steps:
            when(event, kill)
            print(file=syncs.stdin, flush=True)
            assert await asyncio.to_thread(exit_codes.get, timeout=120) == (KILL if WINDOWS else -KILL), event
        assert syncs.communicate() == ("", "")

    await synced(app)
    assert [asset.content for asset in server.knowledge.active("asset")] == [content]
    assert server.text.count("context-use://asset/") == len(server.pages) == 1
