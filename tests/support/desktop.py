"""A real desktop of our own: Xvfb, a session bus, a window manager, a StatusNotifier tray and dunst."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PROGRAMS = (
    "Xvfb",
    "dbus-daemon",
    "dbus-send",
    "openbox",
    "dunst",
    "dunstctl",
    "xdotool",
    "status-notifier-watcher",
    "gtk-sni-tray-standalone",
    "gnome-keyring-daemon",
    "secret-tool",
    "gio",
)
TRAY_ICON_AT = ("14", "16")

# With no service folders, the bus starts nothing by itself.
_BUS = """<busconfig><type>session</type><listen>unix:path={path}</listen><policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"""
_DUNST = "[global]\nmarkup = full\nmouse_left_click = do_action, close_current\norigin = top-right\noffset = 10x50\n"
_GRAB = (
    "import sys; from PySide6.QtGui import QGuiApplication as G; G([]).primaryScreen().grabWindow(0).save(sys.argv[1])"
)


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name)]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return result


class Desktop:
    """`env` is what a program needs to run on it."""

    def __init__(self, stack, user_home, size):
        self._stack = stack
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="desktop-")))
        self.env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(user_home),
            "XDG_RUNTIME_DIR": str(self._folder),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self._folder / 'bus'}",
            "QT_QPA_PLATFORM": "xcb",
            "NO_AT_BRIDGE": "1",
        }
        screen = self.start(
            "Xvfb",
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            f"{size}x24",
            stdout=subprocess.PIPE,
        )
        self.env["DISPLAY"] = f":{int(screen.stdout.readline())}"
        (self._folder / "bus.conf").write_text(_BUS.format(path=self._folder / "bus"))
        bus = self.start(
            "dbus-daemon", f"--config-file={self._folder / 'bus.conf'}", "--print-address", stdout=subprocess.PIPE
        )
        bus.stdout.readline()
        (self._folder / "dunstrc").write_text(_DUNST)
        self.start("openbox")
        self.start("dunst", "-config", self._folder / "dunstrc")
        wait_for(lambda: self.run("dunstctl", "count", "displayed") == "0" and self.run("xdotool", "get_num_desktops"))

    def start(self, *argv, **options):
        """It is ended with the desktop."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self._stack.enter_context(subprocess.Popen(argv, env=self.env, text=True, **streams | options))
        self._stack.callback(process.kill)
        return process

    def run(self, *argv):
        return subprocess.run(argv, env=self.env, capture_output=True, text=True, timeout=60).stdout.strip()

    def start_tray(self):
        self.start("status-notifier-watcher")
        wait_for(lambda: self._of_watcher("ProtocolVersion"))
        self.start("gtk-sni-tray-standalone", "--top", "--beginning", "--size", "32")
        wait_for(lambda: "true" in self._of_watcher("IsStatusNotifierHostRegistered"))

    def start_keyring(self):
        daemon = self.start(
            "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets", stdin=subprocess.PIPE
        )
        with daemon.stdin:
            daemon.stdin.write("a password")
        getting = ("org.freedesktop.Secret.Service.ReadAlias", "string:default")
        asking = ("dbus-send", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets", *getting)
        wait_for(lambda: "collection" in self.run(*asking))

    def secrets(self):
        return self.run("secret-tool", "search", "--all", "username", "afterword")

    def log_in(self, entry):
        """Start an autostart entry through GLib, as GNOME does. Returns a process that stands for the session."""
        session = self.start("gio", "launch", entry, start_new_session=True)
        self._stack.callback(self.log_out, session, signal.SIGKILL)
        return session

    def log_out(self, session, how=signal.SIGTERM):
        with suppress(ProcessLookupError):
            os.killpg(session.pid, how)

    def has_tray_icon(self):
        return 'string "' in self._of_watcher("RegisteredStatusNotifierItems")

    def click(self, x, y, button=1):
        self.run("xdotool", "mousemove", str(x), str(y), "click", str(button))

    def press(self, *keys):
        self.run("xdotool", "key", "--delay", "80", *keys)

    def windows(self, name="^Afterword"):
        return self.run("xdotool", "search", "--onlyvisible", "--name", name).split()

    def notifications(self):
        return int(self.run("dunstctl", "count", "displayed"))

    def screenshot(self, path):
        self.run(sys.executable, "-c", _GRAB, str(path))

    def _of_watcher(self, name):
        watcher = "org.kde.StatusNotifierWatcher"
        getting = ("org.freedesktop.DBus.Properties.Get", f"string:{watcher}", f"string:{name}")
        return self.run("dbus-send", "--print-reply", f"--dest={watcher}", "/StatusNotifierWatcher", *getting)


@contextmanager
def desktop(user_home, *, tray=True, size="1280x820"):
    with ExitStack() as stack:
        made = Desktop(stack, user_home, size)
        if tray:
            made.start_tray()
        yield made
