"""The app's lives: many that end in a kill, some in a spell of trouble, and a long last one."""

import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from afterword.system.files import PARTIAL_SUFFIX
from afterword.system.options import CURATOR_KIND
from tests.bench.soak.processes import usage

# By the life's place in each round. Trouble begins in the first of three lives, and ends in the last.
_ROUND = 25
_SPELLS = {1: "full disk", 4: "absent model", 7: "absent account"}
_CURATORS = {0: "openai", 13: "builtin", 21: "openai"}
_SERVER_MOMENTS = {
    "in an upload": ("before", "second half"),
    "after an upload": ("after", "upload"),
    "before a page is written": ("before", "update_knowledge_page"),
    "after a page is written": ("after", "update_knowledge_page"),
}
_MOMENTS = (
    *("in the start-up",) * 2,
    *("at any time",) * 6,
    *("in storing a file",) * 2,
    "in a backup",
    "in a review",
    "when the model is asked",
    *_SERVER_MOMENTS,
)
_AIM_SECONDS = 12
_PATIENCE_SECONDS = 90


class Lives:
    def __init__(self, world, seed, *, planted):
        self.world = world
        self.kills = Counter()  # by moment
        self.spells = Counter()
        self.untold = []
        self.uncleared = []
        self.exits = []
        self.samples = []
        self.unsettled = []
        self._random = random.Random(seed)
        self._planted = planted
        self._patience = _PATIENCE_SECONDS / (4 if planted else 1)
        self._app = None
        self._spell = None

    def live_and_die(self, number):
        place = number % _ROUND
        moment, share = self._random.choice(_MOMENTS), self._random.random()
        if place in _CURATORS:
            self.world.settings.set(CURATOR_KIND, _CURATORS[place])
        self._start()
        if place in _SPELLS:
            self._begin_spell(_SPELLS[place])
        elif place - 2 in _SPELLS:
            self._end_spell()
        # Trouble keeps most moments from coming, and a life that has waited is past its start-up.
        if place in _SPELLS or place - 2 in _SPELLS or (self._spell and moment != "in the start-up"):
            moment = "at any time"
        self._kill_at(moment, share)

    def live_long(self, seconds):
        """Then everything that was said must arrive, and the app is asked to quit."""
        world = self.world
        self._start()
        if self._spell:
            self._end_spell()
        self._await_start()
        end = time.monotonic() + seconds
        while time.monotonic() < end and self._app.poll() is None:
            self.samples.append(usage(self._app.pid))
            self._pass(1)
        self._settle()
        self.uncleared += [f"at the end: {problem['title']}" for problem in world.ask("problems") or ()]
        self._app.terminate()
        self._until(lambda: False, self._patience, busy=False)
        self._end(0)

    def _start(self):
        world = self.world
        command = (sys.executable, "-m", "tests.bench.soak.tray", world.notices, *["--plant"] * self._planted)
        with world.errors.open("a") as errors:
            self._app = world.start(*command, stderr=errors)

    def _await_start(self):
        self._until(lambda: self.world.ask("ping"), self._patience)

    def _kill_at(self, moment, share):
        if moment == "in the start-up":
            self._until(lambda: self.world.ask("ping"), share * 2.5)
        else:
            self._await_start()
            if moment == "at any time":
                self._pass(share * 5)
            elif not self._aim(moment, share):
                moment = "at any time"
        # With no room for SQLite's own files it cannot start, and says so.
        refused = self.world.disk.is_full and self._app.poll() == 1 and "disk" in self.world.errors.read_text()[-200:]
        if self._end(1 if refused else -signal.SIGKILL) == -signal.SIGKILL:
            self.kills[moment] += 1

    def _aim(self, moment, share):
        """Returns whether the moment came."""
        world, app, hits = self.world, self._app, []

        def hit():
            hits.append(moment)
            app.kill()

        world.talk.turn(eventful=True)
        if moment == "when the model is asked":
            world.on_model_asked = hit
        elif moment in _SERVER_MOMENTS:
            when, event = _SERVER_MOMENTS[moment]
            getattr(world.account, when)(event, hit)
        before = set(self._partial_files())
        signs = {
            "in storing a file": lambda: set(self._partial_files()) - before,
            "in a backup": world.home.unfinished.exists,
            "in a review": lambda: world.reviewing.poll() is None and _holds_open(world.reviewing, world.home.database),
        }
        if self._until(signs.get(moment, list), _AIM_SECONDS, pause=0.0005 if moment in signs else 0.05):
            if moment == "in a review":
                time.sleep(share / 10)
                world.reviewing.kill()
            hit()
        world.account.behave()
        world.on_model_asked = lambda: None
        return bool(hits)

    def _partial_files(self):
        home = self.world.home
        with suppress(FileNotFoundError):
            yield from home.attachments.glob(f".*{PARTIAL_SUFFIX}")

    def _end(self, expected):
        self._app.kill()
        if (code := self._app.wait()) != expected:
            self.exits.append(f"after {self.kills.total()} kills the app ended with {code}")
        return code

    def _begin_spell(self, spell):
        world = self.world
        self._await_start()
        heard = len(world.told())
        self._spell = spell
        self.spells[spell] += 1
        if spell == "full disk":
            world.disk.fill(leaving=self._random.choice((0, 8192, 65_536)))
        world.model_is_away, world.account.down = spell == "absent model", spell == "absent account"
        world.talk.turn(eventful=True)
        if not self._until(lambda: any(map(self._is_about_spell, world.told()[heard:])), self._patience):
            self.untold.append(f"{spell}, after {self.kills.total()} kills")

    def _end_spell(self):
        """The running app must recover. Only jobs that have used up their attempts get the person's help."""
        world = self.world
        self._pass(3)
        world.disk.free()
        world.model_is_away = world.account.down = False
        if self._app.poll() == 1:
            self._start()
        if self._spell == "absent model":
            world.run("retry", "--all")

        def has_cleared():
            return (problems := world.ask("problems")) is not None and not any(map(self._is_about_spell, problems))

        self._await_start()
        if not self._until(has_cleared, self._patience, pause=0.5):
            self.uncleared.append(f"{self._spell}, after {self.kills.total()} kills")
        self._spell = None

    def _is_about_spell(self, problem):
        world, text = self.world, " ".join(map(str, problem.values()))
        names = {
            "full disk": ("is full", "No space left"),
            "absent model": (world.model.origin.removeprefix("http://"),),
            "absent account": (world.account.url.removeprefix("http://"),),
        }
        return any(name in text for name in names[self._spell])

    def _settle(self):
        """The person only approves. Reading, learning, indexing and syncing are left to the app."""
        world, deadline, calm = self.world, time.monotonic() + 2 * self._patience, 0
        while calm < 3 and time.monotonic() < deadline:
            said_all = world.fall_silent()
            time.sleep(3)
            approved = world.run("approve", "--all", "--attachments")
            left = {
                "unheard proposals": not said_all,
                "approvals": sum(approved.values()),
                "jobs": len(world.run("jobs")["jobs"]),
                "messages": world.run("status", check=False)["new_messages"],
                "uploads": world.run("account", check=False)["waiting"],
            }
            self.unsettled = [f"{count:d} {name}" for name, count in left.items() if count]
            calm = 0 if self.unsettled else calm + 1

    def _pass(self, seconds):
        self._until(lambda: False, seconds)

    def _until(self, condition, seconds, *, pause=0.05, busy=True):
        """Let the world go on. Returns whether the condition came true, in time and while the app lived."""
        end = time.monotonic() + seconds
        while time.monotonic() < end and self._app.poll() is None:
            if condition():
                return True
            if busy:
                self.world.go_on()
            time.sleep(pause)
        return False


def _holds_open(process, path):
    with suppress(psutil.Error):
        return any(file.path == str(path) for file in psutil.Process(process.pid).open_files())
    return False
