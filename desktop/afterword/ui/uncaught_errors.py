"""Errors that nothing caught: in a slot, a callback, a forgotten task or a thread. The app goes on."""

import asyncio
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from afterword.domain.errors import AfterwordError
from afterword.ui.parts.tasks import explained
from afterword.ui.shell import Shell

_REST_SECONDS = 2  # stops a loop, where showing an error raises it again


class _UncaughtErrors:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._loop = asyncio.get_running_loop()
        self._seen: dict[object, tuple[AfterwordError, float]] = {}

    def report(self, error: BaseException | None) -> None:
        """From any thread."""
        if isinstance(error, Exception):
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._show, error)

    def _show(self, error: Exception) -> None:
        """Each is logged and notified once. In the window it shows again, or a button would seem to do nothing."""
        places = tuple((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
        fault = error.title if isinstance(error, AfterwordError) else (type(error), places[-1:])
        if fault in self._seen:
            failure, shown_at = self._seen[fault]
            if not self._shell.is_watched() or self._loop.time() - shown_at < _REST_SECONDS:
                return
        else:
            failure = explained(error, "Something")
        self._seen[fault] = (failure, self._loop.time())
        self._shell.show_error(failure)


@contextmanager
def showing_uncaught_errors(shell: Shell) -> Iterator[None]:
    """Python's own hooks would print the error's message, which may quote a conversation."""
    loop, report = asyncio.get_running_loop(), _UncaughtErrors(shell).report

    def on_loop_error(_: object, context: dict[str, Any]) -> None:
        report(context.get("exception"))

    hooks = sys.excepthook, threading.excepthook, sys.unraisablehook
    handler = loop.get_exception_handler()
    sys.excepthook = lambda _type, error, _traceback: report(error)
    threading.excepthook = lambda failure: report(failure.exc_value)
    sys.unraisablehook = lambda failure: report(failure.exc_value)
    loop.set_exception_handler(on_loop_error)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook, sys.unraisablehook = hooks
        loop.set_exception_handler(handler)
