"""Asking the running app, so that its one copy of the model serves every process."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from afterword.system import channel
from afterword.system.paths import Home

Handlers = dict[str, Callable[[dict[str, Any]], Awaitable[object]]]


class AppBusyError(Exception):
    """The app is running, but did not answer in time."""


async def ask_app(home: Home, verb: str, arguments: dict[str, Any], seconds: float) -> Any:
    """The result, or None when no app runs or it could not do this."""
    if not channel.address(home).exists():
        return None
    outcome: Future[Any] = Future()

    def ask() -> None:
        try:
            outcome.set_result(channel.request(home, verb, arguments, timeout=seconds).get("result"))
        except TimeoutError:
            outcome.set_exception(AppBusyError())
        except (OSError, ValueError):
            outcome.set_result(None)

    outcome.set_running_or_notify_cancel()
    threading.Thread(target=ask, daemon=True).start()  # unlike `to_thread`, it does not hold up our exit
    return await asyncio.wrap_future(outcome)
