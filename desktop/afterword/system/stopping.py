"""Handles the signals that ask a program to end."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_stop_signals(stop: Callable[[int], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        if sys.platform == "win32":
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda sent, _: loop.call_soon_threadsafe(stop, sent))
                stack.callback(signal.signal, number, before)
        else:
            # A plain handler would never run while Qt's loop is idle.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                loop.add_signal_handler(number, stop, number)
                stack.callback(loop.remove_signal_handler, number)
        yield
