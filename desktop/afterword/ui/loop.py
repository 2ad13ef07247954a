"""asyncio on Qt's event loop."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtWidgets import QApplication  # isort: skip - qasync takes the binding that is already imported
import qasync

_LONGEST_SECONDS = 2_000_000


class Loop(qasync.QEventLoop):  # type: ignore[misc]
    def __init__(self, qt: QApplication) -> None:
        super().__init__(qt)
        self.set_default_executor(ThreadPoolExecutor())  # qasync's own starts ten threads at once

    def run_forever(self) -> Any:
        # qasync leaves out these hooks, and then a dropped async generator is closed in the wrong task.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(self._asyncgen_firstiter_hook, self._asyncgen_finalizer_hook)
        try:
            return super().run_forever()
        finally:
            sys.set_asyncgen_hooks(*hooks)

    def call_later(self, delay: float, callback: Callable[..., object], *arguments: Any, context: Any = None) -> Any:
        """Every callback comes through here. Qt's timers hold 24 days at most, and also fire between two runs."""
        return super().call_later(min(delay, _LONGEST_SECONDS), self._run_inside, callback, arguments, context=context)

    def _run_inside(self, callback: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        # A task that takes a step while no loop counts as running dies, and whoever awaits it hangs.
        outer = asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            callback(*arguments)
        finally:
            asyncio._set_running_loop(outer)
