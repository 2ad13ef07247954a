"""Starts Qt, runs the shell until it is told to stop, and lets no error pass unseen."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from afterword.app import App, open_app
from afterword.domain.errors import AfterwordError
from afterword.system import channel
from afterword.system.display import is_visible_platform
from afterword.system.locks import LockBusyError
from afterword.system.paths import Home
from afterword.system.stopping import on_stop_signals
from afterword.ui.loop import Loop
from afterword.ui.parts.icons import app_icon
from afterword.ui.parts.tasks import explained
from afterword.ui.shell import Shell

Preparation = Callable[[App], Awaitable[object]]

_RIVAL_SECONDS = 10


def launch(home: Home, demo: Preparation | None = None) -> int:
    """Raises AfterwordError, having shown it, when the app cannot start. `demo` fills the home first."""
    qt = QApplication(sys.argv[:1])
    qt.setApplicationName("Afterword")
    qt.setWindowIcon(app_icon())
    qt.setQuitOnLastWindowClosed(False)
    with asyncio.Runner(loop_factory=lambda: Loop(qt)) as runner:
        main = runner.get_loop().create_task(_main(home, demo))
        while not main.done():
            try:
                runner.get_loop().run_until_complete(main)
            except RuntimeError:
                if main.done():
                    raise
                main.cancel()  # the desktop has ended Qt's loop, as at logout: run it again to close in order
            except asyncio.CancelledError:
                break
    qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return 0


async def _main(home: Home, demo: Preparation | None) -> None:
    stopping = asyncio.Event()
    with on_stop_signals(stopping.set):
        try:
            await _run(home, demo, stopping)
        except LockBusyError:
            await _raise_rival(home)
        except Exception as error:
            failure = explained(error, "Starting Afterword")
            await _show_failure(failure, stopping)
            raise failure from None


async def _run(home: Home, demo: Preparation | None, stopping: asyncio.Event) -> None:
    async with open_app(home) as app:
        if demo:
            await demo(app)
        shell = Shell(app, demo=demo is not None, stopping=stopping)
        with showing_stray_errors(shell):
            async with shell.running():
                if demo or not shell.tray.available or shell.is_unused:
                    shell.show()
                await stopping.wait()


@contextmanager
def showing_stray_errors(shell: Shell) -> Iterator[None]:
    """Those of Qt's slots, and of callbacks on the loop."""
    loop = asyncio.get_running_loop()
    last: list[str] = []

    def show(error: BaseException) -> None:
        failure = explained(error)
        if last != [failure.title]:  # one that showing it causes again must not go round for ever
            last[:] = [failure.title]
            loop.call_later(2, last.clear)
            loop.call_soon(shell.show_error, failure)

    def on_loop_error(_: object, context: dict[str, Any]) -> None:
        if error := context.get("exception"):
            show(error)

    hook, handler = sys.excepthook, loop.get_exception_handler()
    sys.excepthook = lambda _type, error, _traceback: show(error)
    loop.set_exception_handler(on_loop_error)
    try:
        yield
    finally:
        sys.excepthook = hook
        loop.set_exception_handler(handler)


async def _raise_rival(home: Home) -> None:
    """Another launch has the lock, and may not be listening yet."""
    for _ in range(_RIVAL_SECONDS * 4):
        if channel.tell(home, "show"):
            return
        await asyncio.sleep(0.25)
    raise AfterwordError("Afterword is already running, but does not answer.", "End it, then start it again.")


async def _show_failure(error: AfterwordError, stopping: asyncio.Event) -> None:
    """Started from a menu or at login, the app has no terminal to complain in."""
    from afterword.ui.parts.dialogs import Dialog

    if is_visible_platform() and not stopping.is_set():
        dialog = Dialog(
            None, "Afterword cannot start", f"{error.title}\n\n{error.action}".strip(), verb="Close", cancel=""
        )
        waits = [asyncio.create_task(dialog.ask()), asyncio.create_task(stopping.wait())]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        await asyncio.wait(waits)
