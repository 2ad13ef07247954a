"""Errors that nothing caught: in a slot, a callback, a forgotten task or a thread. The app goes on."""

import asyncio
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from afterword.domain.errors import AfterwordError
from afterword.system.chores import explained
from afterword.ui.shell import Shell

_REST_SECONDS = 2  # stops a loop, where showing an error raises it again


@contextmanager
def showing_uncaught_errors(shell: Shell) -> Iterator[None]:
    """Python's own hooks would print the error's message, which may quote a conversation."""
    loop = asyncio.get_running_loop()
    seen: dict[object, tuple[AfterwordError, float]] = {}

    def report(error: BaseException | None) -> None:
        """From any thread."""
        if isinstance(error, Exception):
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(show, error)

    def show(error: Exception) -> None:
        """Each is logged and notified once. In the window it shows again, or a button would seem to do nothing."""
        places = tuple((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
        fault = error.title if isinstance(error, AfterwordError) else (type(error), places[-1:])
        failure, shown_at = seen.get(fault) or (explained("Something", error), None)
        if shown_at is None or (shell.is_watched() and loop.time() - shown_at >= _REST_SECONDS):
            seen[fault] = (failure, loop.time())
            shell.show_error(failure)

    hooks = sys.excepthook, threading.excepthook, sys.unraisablehook
    handler = loop.get_exception_handler()
    sys.excepthook = lambda _type, error, _traceback: report(error)
    threading.excepthook = lambda failure: report(failure.exc_value)
    sys.unraisablehook = lambda failure: report(failure.exc_value)
    loop.set_exception_handler(lambda _, context: report(context.get("exception")))
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook, sys.unraisablehook = hooks
        loop.set_exception_handler(handler)
