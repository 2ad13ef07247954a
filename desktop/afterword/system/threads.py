"""Calls that may block for long or for ever. `asyncio.to_thread` would keep the process from ending."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


async def in_daemon_thread(function: Callable[[], Result]) -> Result:
    """Cancelling abandons the call, which may still finish."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


async def in_stoppable_thread(function: Callable[[threading.Event], Result]) -> Result:
    """Cancelling sets the event that the function is given, and waits until it has let go of its files."""
    stop = threading.Event()
    call = asyncio.ensure_future(asyncio.to_thread(function, stop))
    try:
        return await asyncio.shield(call)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.gather(call, return_exceptions=True)
        raise
