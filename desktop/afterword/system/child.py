"""A child process for heavy work, so that the window never stalls and the memory goes back when it is done."""

import asyncio
import os
import pickle
import queue
import signal
import struct
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar, TypeVarTuple, cast

from afterword.domain.errors import AfterwordError
from afterword.system.frozen import NO_WINDOW, helper_command

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

_LENGTH = struct.Struct(">Q")
_BELOW_NORMAL = 0x4000  # BELOW_NORMAL_PRIORITY_CLASS
_NICER_BY = 5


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
            try:
                step = await self._ask(_begin, (function, arguments), then_idle=False)
                while step:
                    yield step[0]
                    step = await self._ask(_advance, (), then_idle=False)
            finally:
                self._retire_later()

    async def close(self) -> None:
        self._stay()
        await self._stop()

    async def _ask(self, function: Callable[..., Any], arguments: tuple[Any, ...], *, then_idle: bool = True) -> Any:
        self._stay()
        request = _framed((function, arguments))
        try:
            if not self.running:
                self._process = await _start(self._low_priority)
            assert self._process and self._process.stdin and self._process.stdout  # noqa: PT018
            requests, replies = self._process.stdin, self._process.stdout
            requests.write(request)
            await requests.drain()
            (length,) = _LENGTH.unpack(await replies.readexactly(_LENGTH.size))
            error, result = pickle.loads(await replies.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            await self._stop()
            raise ChildError("A helper process ended early.", "Free some memory, then try again.") from None
        except BaseException:
            await self._stop()
            raise
        if then_idle:
            self._retire_later()
        if error is not None:
            raise error
        return result

    def _stay(self) -> None:
        if self._retirement:
            self._retirement.cancel()
            self._retirement = None

    def _retire_later(self) -> None:
        async def retire() -> None:
            await asyncio.sleep(self._idle_seconds)
            async with self._turn:
                await self._stop()

        self._stay()
        if self.running:
            self._retirement = asyncio.create_task(retire())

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


def _framed(value: object) -> bytes:
    content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(content)) + content


# The rest runs in the child.

_streaming: Iterator[Any] = iter(())


def _begin(function: Callable[..., Iterator[Any]], arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    global _streaming
    _streaming = function(*arguments)
    return _advance()


def _advance() -> tuple[Any, ...]:
    return next(((item,) for item in _streaming), ())


def _listen(source: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and that ends us, even in the middle of a call."""
    while len(header := source.read(_LENGTH.size)) == _LENGTH.size:
        requests.put(source.read(_LENGTH.unpack(header)[0]))
    os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    source, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A library that prints must not corrupt the replies, and on Windows NumPy hangs in loading while stdin is read.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1):
        os.dup2(nowhere, standard)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(requests.get())
            reply = _framed((None, function(*arguments)))
        except Exception as error:
            reply = _framed((_portable(error), None))
        try:
            replies.write(reply)
            replies.flush()
        except OSError:
            os._exit(0)


def serve_at_low_priority() -> None:
    """The child lowers its own, since on Windows the parent may have started only a launcher."""
    if sys.platform == "win32":
        import ctypes

        ctypes.WinDLL("kernel32").SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL)  # -1 is this process
    else:
        with suppress(OSError):  # a sandbox may forbid it
            os.nice(_NICER_BY)
    serve()


def _portable(error: Exception) -> Exception:
    try:
        return cast(Exception, pickle.loads(pickle.dumps(error)))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
