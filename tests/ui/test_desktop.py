"""The real app on a real desktop, used with the mouse and the keyboard."""

import subprocess
import sys
import time

import pytest

from afterword.system import channel
from tests.support.desktop import TRAY_ICON_AT, desktop, missing_programs, wait_for
from tests.support.transcripts import ClaudeCodeSession

pytestmark = pytest.mark.skipif(bool(missing_programs()), reason=f"not installed: {missing_programs()}")


def start_app(screen, home, *arguments):
    screen.env["AFTERWORD_HOME"] = str(home.root)
    return screen.start(sys.executable, "-m", "afterword", *arguments, stderr=subprocess.PIPE)


def repeat_until(act, condition):
    """Nothing outside the app tells when it has drawn something, so do as a person would: try again."""

    def attempt():
        act()
        time.sleep(0.5)
        return condition()

    wait_for(attempt)


def ends_cleanly(app):
    _, stderr = app.communicate(timeout=60)
    assert (app.returncode, "Traceback" in stderr) == (0, False), stderr


def test_from_the_tray_and_a_notification_to_an_approved_memory(cli, home, user_home):
    ClaudeCodeSession(user_home).user("I'm allergic to hazelnuts.", "2026-03-01T12:00:00Z")
    cli.run("sources", "on", "claude-code")
    with desktop(user_home) as screen:
        app = start_app(screen, home)
        wait_for(screen.has_tray_icon)
        wait_for(lambda: screen.notifications() == 1)
        assert screen.windows() == []
        screen.run("dunstctl", "action")
        wait_for(screen.windows)
        repeat_until(lambda: screen.press("a"), lambda: cli.json("memories")["memories"])
        repeat_until(lambda: screen.press("ctrl+w"), lambda: not screen.windows())
        repeat_until(lambda: screen.click(*TRAY_ICON_AT), screen.windows)
        repeat_until(lambda: screen.press("ctrl+q"), lambda: app.poll() is not None)
        ends_cleanly(app)


def test_with_no_tray_the_window_opens_and_a_late_tray_gets_the_icon(cli, home, user_home):
    cli.run("sources", "on", "claude-code")
    with desktop(user_home, tray=False) as screen:
        app = start_app(screen, home)
        wait_for(screen.windows)
        screen.start_tray()
        wait_for(screen.has_tray_icon)
        repeat_until(lambda: screen.press("ctrl+w"), lambda: not screen.windows())
        assert channel.tell(home, "ping", timeout=30)
        ends_cleanly(start_app(screen, home))
        wait_for(screen.windows)
        app.terminate()
        ends_cleanly(app)


def test_a_failure_to_start_is_shown_and_closing_the_demo_removes_it(home, user_home, tmp_path):
    home.database.write_bytes(b"not a database" * 100)
    with desktop(user_home, tray=False) as screen:
        app = start_app(screen, home)
        wait_for(screen.windows)
        repeat_until(lambda: screen.press("Return"), lambda: app.poll() is not None)
        assert app.returncode == 1

        screen.env["TMPDIR"] = str(tmp_path)
        demo = start_app(screen, home, "demo")
        wait_for(lambda: screen.windows("Afterword demo"))
        repeat_until(lambda: screen.press("ctrl+w"), lambda: demo.poll() is not None)
        ends_cleanly(demo)
    assert list(tmp_path.iterdir()) == []
