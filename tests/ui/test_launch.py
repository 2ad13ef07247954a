"""Bare `afterword`, in a process of its own."""

import signal
import subprocess
import sys

import pytest

from afterword.system import channel
from tests.support.desktop import wait_for
from tests.support.systems import WINDOWS


@pytest.mark.skipif(sys.platform != "linux", reason="the other systems always have a display")
@pytest.mark.parametrize("display", ["", "not a display"])
def test_with_no_display_it_says_so(cli, display):
    result = cli.run(code=1, env={"QT_QPA_PLATFORM": "", "DISPLAY": display})
    assert result.stderr.startswith("afterword: There is no display")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("stop", [None] if WINDOWS else [signal.SIGTERM, signal.SIGINT])
def test_a_second_launch_leaves_the_first_running_and_a_signal_ends_it_cleanly(cli, home, stop):
    """Windows cannot send a signal to another process, so there it is told to quit."""
    with cli.start() as first:
        try:
            wait_for(lambda: channel.tell(home, "ping"))
            second = cli.run(env={"PYTHONPROFILEIMPORTTIME": "1"})
            assert "PySide6" not in second.stderr
            assert first.poll() is None
        finally:
            first.send_signal(stop) if stop else channel.tell(home, "quit")
            _, stderr = first.communicate()
    assert first.returncode == 0
    assert "Traceback" not in stderr
    assert not channel.address(home).exists()


def test_a_damaged_database_is_reported_and_left_alone(cli, home):
    home.database.write_bytes(damaged := b"not a database" * 100)
    assert "is damaged" in cli.run(code=1).stderr
    assert home.database.read_bytes() == damaged


_ENDED_BY_THE_DESKTOP = """
from PySide6.QtCore import QCoreApplication, QTimer
from afterword.ui import main, tray
tray.Tray.start = lambda _: QTimer.singleShot(0, QCoreApplication.exit)
raise SystemExit(main.run())
"""


def test_it_closes_in_order_when_the_desktop_ends_qts_loop(home):
    result = subprocess.run([sys.executable, "-c", _ENDED_BY_THE_DESKTOP], capture_output=True, text=True, timeout=60)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    assert not channel.address(home).exists()
