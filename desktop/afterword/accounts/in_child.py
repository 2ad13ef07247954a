"""`Online`, run in a child that ends when idle, for the tray app.

A call runs on the child's own loop, and is polled. So several can run at once, and cancelling one does not kill the
child, which may hold the only copy of a new token.
"""

from __future__ import annotations

import asyncio
import logging
import pickle
import threading
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import TYPE_CHECKING, Any

from afterword.accounts.cancellation import to_the_end
from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress, no_progress
from afterword.store.database import Database
from afterword.store.schema import open_database
from afterword.system.child import Child, ChildError
from afterword.system.logs import log_bug, logging_to
from afterword.system.paths import Home

if TYPE_CHECKING:
    from afterword.accounts.online import Online

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class _News:
    progress: tuple[str, int, int | None] | None
    session: bytes | None = None  # set once the call has ended
    result: object = None
    error: BaseException | None = None


class OnlineInChild:
    """Has the methods of `Online`, and runs each in the child."""

    def __init__(self, home: Home, database: Database, child: Child) -> None:
        self._home = home
        self._database = database
        self._child = child
        self._numbers = count()
        self._session = b""  # pickled, since reading it would import the SDK

    def __getattr__(self, name: str) -> Callable[..., Awaitable[object]]:
        return partial(self._call, name)

    async def _call(self, name: str, *arguments: object, progress: Progress = no_progress) -> object:
        number, news = next(self._numbers), _News(None)
        try:
            await to_the_end(self._child.call(_begin, number, self._home, self._session, name, arguments))
            while news.session is None:
                news = await to_the_end(self._poll(number, cancel=False))
                if news.progress:
                    progress(*news.progress)
        except asyncio.CancelledError:
            with suppress(ChildError):
                await to_the_end(self._poll(number, cancel=True))
            raise
        await self._database.notice_outside_changes()
        if news.error:
            raise news.error
        return news.result

    async def _poll(self, number: int, *, cancel: bool) -> _News:
        news = await self._child.call(_poll, number, cancel)
        self._session = news.session or self._session
        return news


# The rest runs in the child.


class _Host:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._open = AsyncExitStack()  # for as long as the process lives
        self._online: Online | None = None
        self._calls: dict[int, asyncio.Task[object]] = {}
        self._progress: dict[int, tuple[str, int, int | None]] = {}
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def begin(self, number: int, home: Home, session: bytes, name: str, arguments: tuple[Any, ...]) -> None:
        if self._online is None:
            from afterword.accounts.online import Online

            self._open.enter_context(logging_to(home))
            self._online = Online(home, await self._open.enter_async_context(open_database(home)))
            self._online.session = pickle.loads(session) if session else self._online.session

        def show(label: str, done: int, total: int | None) -> None:
            self._progress[number] = label, done, total

        method = getattr(self._online, name)
        self._calls[number] = asyncio.create_task(method(*arguments, show) if name == "sync" else method(*arguments))

    async def poll(self, number: int, cancel: bool) -> _News:
        if self._online is None or (call := self._calls.get(number)) is None:
            raise ChildError("A helper process ended early.", "Try again.")
        if cancel:
            call.cancel()
        await asyncio.wait([call], timeout=None if cancel else _POLL_SECONDS)
        progress = self._progress.pop(number, None)
        if not call.done():
            return _News(progress)
        del self._calls[number]
        error = None if call.cancelled() else call.exception()
        if error and not isinstance(error, AfterwordError):
            log_bug(log, "Reaching the account", error)  # its traceback does not reach the parent
        result = None if error or call.cancelled() else call.result()
        return _News(progress, pickle.dumps(self._online.session), result, error)


_host = cache(_Host)


def _begin(number: int, home: Home, session: bytes, name: str, arguments: tuple[object, ...]) -> None:
    asyncio.run_coroutine_threadsafe(_host().begin(number, home, session, name, arguments), _host().loop).result()


def _poll(number: int, cancel: bool) -> _News:
    return asyncio.run_coroutine_threadsafe(_host().poll(number, cancel), _host().loop).result()
