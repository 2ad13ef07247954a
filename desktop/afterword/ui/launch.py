"""Starts Qt, runs the shell until it is told to stop, and lets no error pass unseen."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from afterword.app import App, open_app
from afterword.domain.errors import AfterwordError
from afterword.store.database import DamagedError
from afterword.system import channel
from afterword.system.chores import explained
from afterword.system.display import is_visible_platform
from afterword.system.locks import LockBusyError
from afterword.system.paths import APP_ID, Home
from afterword.system.stopping import on_stop_signals
from afterword.ui.loop import Loop
from afterword.ui.parts.icons import app_icon
from afterword.ui.parts.tasks import Work, until_one_ends
from afterword.ui.tray_app import TrayApp
from afterword.ui.uncaught_errors import showing_uncaught_errors

Preparation = Callable[[App], Awaitable[object]]
OnStart = Callable[[TrayApp], Work]

TRAY_SECONDS = 10

_RUNNING_APP_SECONDS = 10


def launch(home: Home, demo: Preparation | None = None, *, background: bool = False) -> int:
    """Raises AfterwordError, having shown it, when the app cannot start. `demo` fills the home first."""
    qt = QApplication(sys.argv[:1])
    qt.setApplicationName("Afterword")
    qt.setDesktopFileName(APP_ID)
    qt.setWindowIcon(app_icon())
    qt.setQuitOnLastWindowClosed(False)
    with asyncio.Runner(loop_factory=lambda: Loop(qt)) as runner:
        main = runner.get_loop().create_task(_main(home, demo, background))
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


async def _main(home: Home, demo: Preparation | None, background: bool) -> None:
    stopping = asyncio.Event()
    with on_stop_signals(lambda _: stopping.set()):
        try:
            on_start: OnStart = _start_at_login if background else _start_by_hand
            while await _needs_recovery(home, demo, on_start, stopping):
                from afterword.ui.recovery import offer_recovery

                if not is_visible_platform() or not await _unless_stopped(offer_recovery(home), stopping):
                    raise DamagedError(home.database)
                on_start = _start_after_recovery
        except LockBusyError:
            await _show_running_app(home, background)
        except DamagedError:
            raise  # the person has seen the offer, and declined it
        except Exception as error:
            failure = explained("Starting Afterword", error)
            await _show_failure(failure, stopping)
            raise failure from None


async def _needs_recovery(home: Home, demo: Preparation | None, on_start: OnStart, stopping: asyncio.Event) -> bool:
    """Runs the app until it is told to stop, or finds its database damaged."""
    try:
        async with open_app(home, has_chores=True) as app:
            if demo:
                await demo(app)
            shell = TrayApp(app, demo=demo is not None)
            await _run(shell, on_start, stopping)
    except DamagedError:
        return True
    return shell.wants_recovery


async def _run(shell: TrayApp, on_start: OnStart, stopping: asyncio.Event) -> None:
    if on_start is _start_at_login:
        shell.background.can_notify.clear()
    try:
        with showing_uncaught_errors(shell):
            async with shell.running():
                shell.do(on_start(shell))
                await _unless_stopped(shell.stopping.wait(), stopping)
    finally:
        for made in filter(None, (shell.window, shell.quick_search, shell.tray.icon)):
            made.deleteLater()


async def _start_after_recovery(shell: TrayApp) -> None:
    shell.show("memories")


async def _start_by_hand(shell: TrayApp) -> None:
    if await shell.is_first_run():
        shell.show_wizard()
    elif shell.demo or not shell.tray.available or shell.is_unused:
        shell.show()


async def _start_at_login(shell: TrayApp) -> None:
    """At login the panel and the notification server may come after us. With no tray, only a window shows us."""
    with suppress(TimeoutError):
        async with asyncio.timeout(TRAY_SECONDS):
            await shell.tray.appeared.wait()
    shell.background.can_notify.set()
    if not shell.tray.available:
        shell.show()


async def _unless_stopped(work: Work, stopping: asyncio.Event) -> object:
    await until_one_ends(task := asyncio.create_task(work), asyncio.create_task(stopping.wait()))
    return not task.cancelled() and task.result()


async def _show_running_app(home: Home, background: bool) -> None:
    """Another launch has the lock, and may not be listening yet."""
    for _ in range(_RUNNING_APP_SECONDS * 4):
        if channel.tell(home, "ping" if background else "show"):
            return
        await asyncio.sleep(0.25)
    raise AfterwordError("Afterword is already running, but does not answer.", "End it, then start it again.")


async def _show_failure(error: AfterwordError, stopping: asyncio.Event) -> None:
    """Started from a menu or at login, the app has no terminal to complain in."""
    from afterword.ui.parts.dialogs import tell

    if is_visible_platform() and not stopping.is_set():
        text = f"{error.title}\n\n{error.action}".strip()
        await _unless_stopped(tell(None, "Afterword cannot start", text), stopping)
