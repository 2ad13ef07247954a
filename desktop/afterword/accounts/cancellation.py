"""How network work meets a cancellation: some must not stop halfway, and the rest must really stop."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")

_INSISTING_SECONDS = 0.5


async def to_the_end(work: Awaitable[Result]) -> Result:
    """A cancellation takes effect once the work is done. For what lies between getting a token and storing it."""
    return await _guarded(work, stop=False)


async def stoppably(work: Awaitable[Result]) -> Result:
    """anyio swallows a cancellation that coincides with one of its own, as on connecting. So repeat it."""
    return await _guarded(work, stop=True)


async def _guarded(work: Awaitable[Result], *, stop: bool) -> Result:
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task])
    except asyncio.CancelledError:
        while not task.done():
            if stop:
                task.cancel()
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task], timeout=_INSISTING_SECONDS)
        if not task.cancelled():
            task.exception()  # nobody waits for it any more
        raise
    return task.result()
