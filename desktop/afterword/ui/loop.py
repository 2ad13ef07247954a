"""asyncio on Qt's event loop."""

import asyncio
import builtins
import gc
import math
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimerEvent
from PySide6.QtWidgets import QApplication
from qasync import QEventLoop

_SWITCH_SECONDS = 0.0001
_COLLECT_AFTER = (2000, 10, 30)  # new objects, then collections of the generation before
_LONGEST_SECONDS = 2_000_000  # Qt's timers count milliseconds in 32 bits


class Loop(QEventLoop):  # type: ignore[misc]
    def __init__(self, qt: QApplication) -> None:
        self._due: deque[asyncio.Handle] = deque()
        self._busy = False
        self._timers = _Timers(self.run_handle)
        _unhook_imports()
        super().__init__(qt)
        self.set_default_executor(ThreadPoolExecutor())  # qasync's own starts ten threads at once
        # Drawing gives up the interpreter's lock at each call into Qt, and waits this long for it behind a busy thread.
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.disable()  # it runs in whichever thread allocates, and a Qt object that is freed there crashes the app

    def close(self) -> None:
        super().close()
        self._timers.stop_all()
        gc.enable()

    def run_forever(self) -> Any:
        # qasync leaves out these hooks, and then a dropped async generator is closed in the wrong task.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(self._asyncgen_firstiter_hook, self._asyncgen_finalizer_hook)
        try:
            return super().run_forever()
        finally:
            sys.set_asyncgen_hooks(*hooks)

    def call_later(self, delay: float, callback: Callable[..., object], *arguments: Any, context: Any = None) -> Any:
        """Every callback comes through here."""
        return self._timers.start(_Timed(callback, arguments, self, context), delay)

    def run_handle(self, handle: asyncio.Handle) -> None:
        """Qt also fires timers between two runs of the loop, and from inside calls that a task makes.

        A task that takes a step at either time dies, and whoever awaits it hangs.
        """
        self._due.append(handle)
        if self._busy:
            return
        outer, self._busy = asyncio._get_running_loop(), True
        asyncio._set_running_loop(self)
        try:
            while self._due:
                if not (due := self._due.popleft()).cancelled():
                    due._run()
            _Collector.run()
        finally:
            self._busy = False
            asyncio._set_running_loop(outer)


def _unhook_imports() -> None:
    """For its `__feature__`, PySide reads the source of every module that is imported, and pokes at half-made ones.

    That is slow, and now and then breaks a library that a thread is importing.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


class _Collector:
    """What Python would have done by now, but on this thread."""

    _modules = 0

    @classmethod
    def run(cls) -> None:
        counts = gc.get_count()
        if counts[0] <= _COLLECT_AFTER[0]:
            return
        if QApplication.applicationState() == Qt.ApplicationState.ApplicationActive:
            # Going through the old objects can take 90 ms, so that waits until the person has turned elsewhere.
            gc.collect(int(counts[1] > _COLLECT_AFTER[1]))
        elif len(sys.modules) > cls._modules:
            # Most objects belong to modules and live for good. Going through them each time would stall the window.
            cls._modules = len(sys.modules)
            gc.collect()
            gc.freeze()
        else:
            gc.collect(max(age for age, most in enumerate(_COLLECT_AFTER) if counts[age] > most))


class _Timed(asyncio.Handle):
    on_cancel: Callable[[], None] | None = None

    def cancel(self) -> None:
        super().cancel()
        if self.on_cancel:
            self.on_cancel()


class _Timers(QObject):
    """qasync's own go on after they are cancelled, so a busy hour would leave thousands to wake the idle app."""

    def __init__(self, run: Callable[[asyncio.Handle], None]) -> None:
        super().__init__()
        self._run = run
        self._waiting: dict[int, _Timed] = {}

    def start(self, handle: _Timed, delay: float) -> _Timed:
        timer = self.startTimer(math.ceil(1000 * min(max(0, delay), _LONGEST_SECONDS)), Qt.TimerType.PreciseTimer)
        self._waiting[timer] = handle
        handle.on_cancel = partial(self._stop, timer)
        return handle

    def stop_all(self) -> None:
        for timer in list(self._waiting):
            self._stop(timer)

    def timerEvent(self, event: QTimerEvent) -> None:
        if handle := self._waiting.get(event.timerId()):
            self._stop(event.timerId())
            self._run(handle)

    def _stop(self, timer: int) -> None:
        self.killTimer(timer)
        self._waiting.pop(timer).on_cancel = None
