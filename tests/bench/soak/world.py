"""Everything around the app: a user's home, the agents, the person and two servers."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from afterword.system import channel, options
from afterword.system.paths import Home
from afterword.system.settings import Settings
from tests.bench.soak.disk import small_disk
from tests.bench.soak.processes import Processes
from tests.bench.soak.talk import Talk, model_reply
from tests.support import keyrings
from tests.support.accounts import address_printed_by, fetch
from tests.support.context_use.server import StandIn
from tests.support.model_server import HANG_UP, model_server

AFTERWORD = (sys.executable, "-m", "afterword")

_TURN_SECONDS = 0.7
_REVIEW_SECONDS = 8
_PROPOSAL_SECONDS = 10
_KEPT_VARIABLES = ("PATH", "LANG", "PYTHONPATH", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR")


class World:
    def __init__(self, folder, seed, disk, account, model, processes):
        self.disk, self.account, self.model, self.processes = disk, account, model, processes
        self.folder = folder
        self.home = Home(disk.folder / "afterword")
        self.temporary = disk.folder / "tmp"
        self.mirror = disk.folder / "notes"
        self.notices = folder / "notices.jsonl"
        self.errors = folder / "stderr.txt"
        self.projects = [folder / "user" / name for name in ("garden", "shop", "trusted")]
        for path in (*self.projects, self.home.root, self.temporary, folder / "keyring" / "entries"):
            path.mkdir(mode=0o700, parents=True)
        self.notices.touch()
        self.environment = _environment(folder, self.home, self.temporary)
        self.settings = Settings(self.home.settings)
        self.talk = Talk(seed, folder / "user", self.projects)
        self.counts = Counter()
        self.bad_hooks = []
        self.model_is_away = False
        self.on_model_asked = lambda: None
        self.reviewing = None
        self._hook = None
        self._unheard_food = None
        self._due = Counter()
        model.usual = self._model_reply

    def set_up(self):
        self.model.choose(self)
        for option, value in (
            (options.SCAN_SECONDS, 2),
            (options.QUIET_SECONDS, 1),
            (options.DAILY_TOKENS, 0),
            (options.MIRROR_FOLDER, str(self.mirror)),
        ):
            self.settings.set(option, value)
        self.run("learn")  # fetches the embedding model
        self.environment["HF_HUB_OFFLINE"] = "1"
        for agent in ("claude-code", "codex"):
            self.run("sources", "on", agent)
            self.run("agents", "add", agent, "--archive")
        self.run("rules", "add", "approve", "--project", self.projects[-1])
        self.run("schedules", "add", "backup", "--every", "1m")
        connecting = (*AFTERWORD, "connect", self.account.url, "--no-browser", "--share", "all")
        with self.start(*connecting, stderr=subprocess.PIPE, text=True) as signing_in:
            fetch(address_printed_by(signing_in))
            signing_in.stderr.read()
        if signing_in.returncode:
            raise SystemExit("afterword connect failed")

    def start(self, *command, **given):
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return self.processes.start(*command, env=self.environment, cwd=self.folder, **quiet | given)

    def run(self, *arguments, check=True):
        process = self.start(*AFTERWORD, *arguments, "--json", stdout=subprocess.PIPE)
        answer = json.loads(process.communicate()[0])
        if check and process.returncode:
            raise SystemExit(f"afterword {arguments[0]} failed: {answer}")
        return answer

    def ask(self, verb, arguments=None):
        """The running app's answer, or None."""
        with suppress(OSError):
            return channel.request(self.home, verb, arguments, timeout=2).get("result")
        return None

    def told(self):
        return [json.loads(line) for line in self.notices.read_text().split("\n")[:-1]]

    def go_on(self):
        """Do what is due, of all that happens whether or not the app runs."""
        if self._is_due("turn", _TURN_SECONDS):
            self._fire_hook(*self.talk.turn())
            self.processes.reap()
        if (not self.reviewing or self.reviewing.poll() is not None) and self._is_due("review", _REVIEW_SECONDS):
            self.reviewing = self.start(*AFTERWORD, "approve", "--all", "--attachments")
            self.counts["reviews"] += 1
        if self._is_due("proposal", _PROPOSAL_SECONDS):
            self._unheard_food = self._unheard_food or self.talk.new_food()
        if self._unheard_food and self._is_due("repeat", 1):
            self._propose()

    def fall_silent(self):
        """Returns whether all has been said."""
        self.talk.finish()
        if self._unheard_food:
            self._propose()
        return not self._unheard_food

    def _propose(self):
        """As an agent's `remember`, which it calls again until it has a reply."""
        caller = {"agent": "codex", "client": 0, "started_at": 0, "conversation": "tools", "token": ""}
        call = {"tool": "remember", "arguments": {"text": f"Is allergic to {self._unheard_food}"}}
        if self.ask("tool", caller | call | {"folder": str(self.projects[0])}):
            self.talk.record.facts[self._unheard_food] += 1
            self._unheard_food = None
            self.counts["proposals by agents"] += 1

    def _fire_hook(self, agent, event):
        if self._hook:
            if self._hook.poll() is None:
                return
            output = self._hook.communicate()[0]
            self.counts.update({"hooks": 1, "hooks that served memory": bool(output)})
            if self._hook.returncode or (output and not output.endswith(b"}}\n")):
                self.bad_hooks.append(f"exit {self._hook.returncode}, after printing {output[:60]}")
        with tempfile.TemporaryFile() as given:
            given.write(json.dumps(event).encode())
            given.seek(0)
            command = (sys.executable, "-m", "afterword.agents.hook", agent)
            self._hook = self.start(*command, stdin=given, stdout=subprocess.PIPE)

    def _model_reply(self, text):
        self.on_model_asked()
        return HANG_UP if self.model_is_away else model_reply(text)

    def _is_due(self, what, seconds):
        if due := time.monotonic() >= self._due[what]:
            self._due[what] = time.monotonic() + seconds
        return due


@contextmanager
def made_world(folder, seed):
    with ExitStack() as stack:
        disk = stack.enter_context(small_disk(folder / "disk"))
        servers = stack.enter_context(StandIn()), stack.enter_context(model_server())
        yield World(folder, seed, disk, *servers, stack.enter_context(closing(Processes())))


def _environment(folder, home, temporary):
    kept = {name: value for name, value in os.environ.items() if name in _KEPT_VARIABLES or name.startswith("HF_")}
    paths = filter(None, (kept.get("PYTHONPATH"), str(Path(__file__).parents[3])))
    return (
        {"HF_HOME": str(Path.home() / ".cache" / "huggingface")}
        | kept
        | {
            "HOME": str(folder / "user"),
            "AFTERWORD_HOME": str(home.root),
            "TMPDIR": str(temporary),
            "PYTHONPATH": os.pathsep.join(paths),
            "QT_QPA_PLATFORM": "offscreen",
            "PYTHON_KEYRING_BACKEND": f"{keyrings.__name__}.FolderKeyring",
            keyrings.VARIABLE: str(folder / "keyring"),
        }
    )
