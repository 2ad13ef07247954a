"""Running coroutines from Qt's slots."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from afterword.domain.errors import AfterwordError
from afterword.system.chores import explained

Work = Coroutine[Any, Any, object]
OnError = Callable[[AfterwordError], object]

_SHORTEST_REST, _LONGEST_REST = 0.25, 2  # seconds


async def until_one_ends(*tasks: asyncio.Task[Any]) -> None:
    """The others are cancelled."""
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


class Tasks:
    """Keeps tasks alive, reports their errors, and ends them when the app quits."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()
        self._closed = False
        self._loop = asyncio.get_running_loop()

    @property
    def idle(self) -> bool:
        return not self._running

    def spawn(self, work: Work, on_error: OnError) -> asyncio.Task[object]:
        def finished(task: asyncio.Task[object]) -> None:
            self._running.discard(task)
            if not task.cancelled() and (error := task.exception()):
                on_error(explained("That", error))

        task = self._loop.create_task(work)
        self._running.add(task)
        task.add_done_callback(finished)
        if self._closed:
            task.cancel()
        return task

    async def close(self) -> None:
        self._closed = True
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)


class Refresher:
    """Runs one function at a time, however often it is asked to. It has no timer of its own."""

    def __init__(self, tasks: Tasks, refresh: Callable[[], Awaitable[object]], on_error: OnError) -> None:
        self._tasks = tasks
        self._refresh = refresh
        self._on_error = on_error
        self._wanted = self._running = False
        self._hurried = asyncio.Event()

    def soon(self) -> None:
        """For changes from elsewhere, which may come in thousands: there is a rest between runs."""
        self._wanted = True
        if not self._running:
            self._running = True
            self._tasks.spawn(self._run(), self._on_error)

    def now(self) -> None:
        """For what the person has just done: no rest."""
        self._hurried.set()
        self.soon()

    async def _run(self) -> None:
        clock = asyncio.get_running_loop().time
        try:
            while self._wanted:
                self._wanted = False
                self._hurried.clear()
                started = clock()
                await self._refresh()
                if self._wanted:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(min(_LONGEST_REST, max(_SHORTEST_REST, 4 * (clock() - started)))):
                            await self._hurried.wait()
        finally:
            self._running = False
