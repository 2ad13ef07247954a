"""The real app from its first start to uninstalling, on the desktop that AFTERWORD_TEST_DESKTOP names.

Screenshots go to the folder AFTERWORD_TEST_SCREENSHOTS, if that is set.
"""

import importlib
import json
import os
import subprocess
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from afterword.system import channel
from afterword.system.paths import Home
from tests.support.accounts import address_printed_by, fetch
from tests.support.context_use.server import StandIn
from tests.support.desktop import wait_for
from tests.support.model_server import Said, model_server
from tests.support.transcripts import ClaudeCodeSession

DESKTOP = os.environ.get("AFTERWORD_TEST_DESKTOP")
WINDOW, WIZARD, QUICK_SEARCH = "Afterword", "Set up Afterword", "Afterword: quick search"

pytestmark = [pytest.mark.skipif(not DESKTOP, reason="AFTERWORD_TEST_DESKTOP is not set"), pytest.mark.timeout(1800)]


def test_from_the_first_start_to_uninstalling(user_home):
    person = user_home / "José Díaz"
    person.mkdir()
    with ExitStack() as stack:
        walk = Walk(importlib.import_module(f"tests.walk.{DESKTOP}").Desktop(stack, person))
        stack.callback(channel.tell, walk.home, "quit")
        for number, step in enumerate(STEPS, 1):
            print(f"{number}. {step.__name__}", flush=True)
            try:
                step(walk)
            finally:
                if folder := os.environ.get("AFTERWORD_TEST_SCREENSHOTS"):
                    time.sleep(1)  # a window has the focus before it is drawn
                    walk.screen.screenshot(Path(folder, f"{number:02}-{step.__name__}.png"))


class Walk:
    def __init__(self, screen):
        self.screen = screen
        self.home = Home(Path(screen.env["AFTERWORD_HOME"]))
        self.claude_settings = screen.user_home / ".claude" / "settings.json"
        self.project = screen.user_home / "garden"
        self.project.mkdir()

    def ask(self, *arguments):
        done = self.screen.run(*self.screen.afterword, *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start_app(self):
        return self.screen.start(*self.screen.afterword, stderr=subprocess.PIPE)

    def say(self, text):
        ClaudeCodeSession(self.screen.user_home, self.project).user(
            text, (datetime.now(UTC) - timedelta(days=1)).isoformat()
        )

    def memories(self):
        return {memory["text"].rstrip("."): memory["id"] for memory in self.ask("memories")["memories"]}

    def briefing(self):
        hook = json.loads(self.claude_settings.read_bytes())["hooks"]["SessionStart"][0]["hooks"][0]
        event = {"hook_event_name": "SessionStart", "session_id": os.urandom(4).hex(), "cwd": str(self.project)}
        return self.screen.run_hook(hook["command"], json.dumps(event))

    def has_focus(self, title):
        wait_for(lambda: self.screen.focused() == title)

    def press_until(self, keys, condition):
        """Nothing outside the app tells when it has drawn something, so do as a person would: try again."""
        wait_for(lambda: (self.screen.press(*keys), time.sleep(1), condition())[-1])


def first_start(walk):
    walk.say("From now on, always build releases with zigbuild.")
    walk.ask("config", "set", "recall.model", "off")
    walk.app = walk.start_app()
    walk.has_focus(WIZARD)
    wait_for(walk.screen.has_tray_icon)
    wait_for(walk.screen.menu_entry().exists)


def wizard(walk):
    """Welcome, a source, an agent, the last choices as they are, Finish."""
    walk.screen.press("Return", "space", "Return", "space", "Return", "Return", "Return")
    walk.has_focus(WINDOW)
    wait_for(lambda: walk.ask("autostart")["enabled"])
    assert [agent["name"] for agent in walk.ask("agents")["agents"] if agent["wired"]] == ["claude-code"]


def learning(walk):
    wait_for(lambda: any(job["changes"] for job in walk.ask("jobs")["jobs"]), 90)
    assert not walk.memories()


def approving(walk):
    walk.press_until(["ctrl+1", "End", "a"], walk.memories)


def hook(walk):
    assert "zigbuild" in walk.briefing()


def mcp(walk):
    entry = json.loads((walk.screen.user_home / ".claude.json").read_bytes())["mcpServers"]["afterword"]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": walk.project}
    server = walk.screen.start(entry["command"], *entry["args"], env=walk.screen.env | entry.get("env", {}), **streams)

    def send(method, **message):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=server.stdin, flush=True)
        return server.stdout.readline() if "id" in message else None

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "walk", "version": "1"}}
    send("initialize", id=1, params=hello)
    send("notifications/initialized")
    assert "zigbuild" in send("tools/call", id=2, params={"name": "recall", "arguments": {"query": "build releases"}})
    server.stdin.close()
    assert server.wait(60) == 0


def raising_the_window(walk):
    for open_it in (walk.screen.click_tray, walk.start_app, walk.screen.open_from_menu):
        walk.screen.cover()
        open_it()
        walk.has_focus(WINDOW)
        assert walk.screen.windows() == [WINDOW]


def quick_search(walk):
    walk.screen.click_tray(middle=True)
    walk.has_focus(QUICK_SEARCH)
    walk.screen.type("build releases")


def copying(walk):
    walk.screen.press("Return")
    wait_for(lambda: "zigbuild" in walk.screen.clipboard())


def keyring(walk):
    walk.server = walk.screen.stack.enter_context(StandIn())
    sharing = ("connect", walk.server.url, "--no-browser", "--share", "all")
    connecting = walk.screen.start(*walk.screen.afterword, *sharing, stderr=subprocess.PIPE)
    fetch(address_printed_by(connecting))
    assert connecting.wait(120) == 0
    assert walk.screen.has_secrets()


def quitting(walk):
    walk.screen.click_tray()
    walk.has_focus(WINDOW)
    walk.screen.press("ctrl+q")
    _, said = walk.app.communicate(timeout=60)
    assert (walk.app.returncode, "Traceback" in said) == (0, False), said
    assert "zigbuild" in walk.briefing()


def login(walk):
    wait_for(lambda: not walk.screen.has_tray_icon())
    walk.screen.log_in()
    wait_for(walk.screen.has_tray_icon)
    wait_for(lambda: channel.tell(walk.home, "ping"))
    assert walk.screen.windows() == []
    walk.ask("remember", "Always write short commit messages")
    wait_for(lambda: "Always write short commit messages" in walk.server.text)  # so the app has read the keyring


def failed_learning(walk):
    """With no notifications the tray's icon carries it, as the screenshot shows."""
    model = walk.screen.stack.enter_context(model_server())
    model.usual = Said("That is no JSON.")
    for key, value in (("url", f"{model.origin}/v1"), ("model", "small"), ("kind", "openai")):
        walk.ask("config", "set", f"curator.{key}", value)
    walk.say("I live in Porto.")
    walk.ask("scan")
    wait_for(lambda: walk.ask("status")["problems"], 120)
    wait_for(lambda: walk.screen.was_told("Learning has stopped") is not False)


def backup_forget_and_restore(walk):
    backup = walk.ask("backup", str(walk.screen.user_home / "my backup.zip"))["path"]
    before = walk.memories()
    walk.ask("forget", next(ref for text, ref in before.items() if "zigbuild" in text), "--yes")
    walk.ask("remember", "Plays the oboe")
    assert not any(b"zigbuild" in path.read_bytes() for path in walk.home.root.glob("afterword.db*"))
    walk.ask("restore", backup, "--yes")
    assert list(walk.memories()) == ["Always write short commit messages"]
    assert "Always write short commit messages" in walk.briefing()
    walk.screen.click_tray()
    walk.has_focus(WINDOW)


def uninstalling(walk):
    assert walk.ask("uninstall", "--data", "--yes")["data_erased"]
    wait_for(lambda: not walk.screen.has_tray_icon())
    assert not walk.screen.has_secrets()
    assert [path for path in (walk.screen.menu_entry(), walk.home.root) if path.exists()] == []
    assert not walk.claude_settings.exists() or "afterword" not in walk.claude_settings.read_text("utf-8")
    assert not walk.ask("autostart")["enabled"]


STEPS = (
    *(first_start, wizard, learning, approving, hook, mcp, raising_the_window, quick_search, copying, keyring),
    *(quitting, login, failed_learning, backup_forget_and_restore, uninstalling),
)
