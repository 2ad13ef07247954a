"""Async tests here run on Qt's loop. Await `eventually` in them: `qtbot.waitUntil` would hang the run."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from afterword.ui.loop import Loop
from afterword.ui.shell import Shell
from tests.support.window import RecordingNotifier


def pytest_asyncio_loop_factories(config, item):
    return {"qt": lambda: Loop(QApplication.instance() or QApplication([]))}


@pytest.fixture(autouse=True, scope="session")
def _stay_open(qapp):
    qapp.setQuitOnLastWindowClosed(False)


@pytest.fixture
def notifier():
    return RecordingNotifier()


@pytest.fixture
async def shell(app, notifier, qtbot):
    """The running app: chores, socket, tray and notices. `open_page(shell, name)` shows its window."""
    running = Shell(app, notifier)
    async with running.running():
        yield running
    for made in filter(None, (running.window, running.tray.menu, running)):
        made.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
