"""asyncio on Qt's event loop."""

import asyncio
import gc
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtWidgets import QApplication  # isort: skip - qasync takes the binding that is already imported
import qasync

_COLLECT_AFTER = (2000, 10, 30)  # new objects, then collections of the generation before
_LONGEST_SECONDS = 2_000_000  # Qt's timers count milliseconds in 32 bits


class Loop(qasync.QEventLoop):  # type: ignore[misc]
    def __init__(self, qt: QApplication) -> None:
        self._due: deque[asyncio.Handle] = deque()
        self._busy = False
        super().__init__(qt)
        self.set_default_executor(ThreadPoolExecutor())  # qasync's own starts ten threads at once
        gc.disable()  # it runs in whichever thread allocates, and a Qt object that is freed there crashes the app

    def close(self) -> None:
        super().close()
        gc.enable()

    def run_forever(self) -> Any:
        # qasync leaves out these hooks, and then a dropped async generator is closed in the wrong task.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(self._asyncgen_firstiter_hook, self._asyncgen_finalizer_hook)
        try:
            return super().run_forever()
        finally:
            sys.set_asyncgen_hooks(*hooks)

    def _add_callback(self, handle: asyncio.Handle, delay: float = 0) -> asyncio.Handle:
        """Every callback comes through here."""
        super()._add_callback(_Guarded(self, handle), min(delay, _LONGEST_SECONDS))
        return handle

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
            _collect_garbage()
        finally:
            self._busy = False
            asyncio._set_running_loop(outer)


def _collect_garbage() -> None:
    """What Python would have done by now, but on this thread."""
    counts = gc.get_count()
    if counts[0] > _COLLECT_AFTER[0]:
        gc.collect(max(age for age, most in enumerate(_COLLECT_AFTER) if counts[age] > most))


class _Guarded:
    """As much of a handle as qasync's timer uses."""

    _cancelled = False

    def __init__(self, loop: Loop, handle: asyncio.Handle) -> None:
        self._run = partial(loop.run_handle, handle)
