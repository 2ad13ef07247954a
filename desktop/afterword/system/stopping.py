"""Handles the signals that ask the app to end."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_stop_signals(stop: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        if sys.platform == "win32":
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
                stack.callback(signal.signal, number, before)
        else:
            # A plain handler would never run while Qt's loop is idle.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                loop.add_signal_handler(number, stop)
                stack.callback(loop.remove_signal_handler, number)
        yield
