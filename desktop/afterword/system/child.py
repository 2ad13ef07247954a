"""A child process for heavy work, so that the window never stalls and the memory goes back when it is done."""

import asyncio
import pickle
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple, cast

from afterword.domain.errors import AfterwordError
from afterword.system.child_server import LENGTH, advance, begin, framed, serve, serve_at_low_priority
from afterword.system.frozen import NO_WINDOW, helper_command

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class ChildError(AfterwordError):
    """The child ended in the middle of a call."""


class Child:
    """Runs module-level functions, one at a time. It starts on first use, and ends when idle or orphaned."""

    def __init__(self, idle_seconds: float = 60, *, low_priority: bool = False) -> None:
        self._low_priority = low_priority
        self._idle_seconds = idle_seconds
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._retirement: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def call(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Cancelling a call kills the child; shield it to keep what the child has loaded."""
        async with self._turn:
            return cast(Result, await self._ask(function, arguments))

    async def stream(
        self, function: Callable[[*Arguments], Iterator[Result]], *arguments: *Arguments
    ) -> AsyncGenerator[Result, None]:
        """Yield what a generator yields in the child. Other calls wait, so close it with `aclosing`."""
        async with self._turn:
            step = await self._ask(begin, (function, arguments))
            while step:
                yield step[0]
                step = await self._ask(advance, ())

    async def close(self) -> None:
        if self._retirement:
            self._retirement.cancel()
        await self._stop()

    async def _ask(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        request = framed((function, arguments))
        try:
            if not self.running:
                self._process = await _start(self._low_priority)
            assert self._process and self._process.stdin and self._process.stdout  # noqa: PT018
            requests, replies = self._process.stdin, self._process.stdout
            requests.write(request)
            await requests.drain()
            (length,) = LENGTH.unpack(await replies.readexactly(LENGTH.size))
            error, result = pickle.loads(await replies.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            await self._stop()
            raise ChildError("A helper process ended early.", "Free some memory, then try again.") from None
        except BaseException:
            await self._stop()
            raise
        if self._retirement:
            self._retirement.cancel()
        self._retirement = asyncio.create_task(self._retire())
        if error is not None:
            raise error
        return result

    async def _retire(self) -> None:
        """It takes a turn like any call, so it never cuts one short, nor a stream."""
        await asyncio.sleep(self._idle_seconds)
        async with self._turn:
            await self._stop()

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await asyncio.shield(process.communicate(b""))


async def _start(low_priority: bool) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *helper_command(serve_at_low_priority if low_priority else serve),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=2**22,
        creationflags=NO_WINDOW,
    )
