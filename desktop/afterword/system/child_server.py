"""What runs in a `Child`. It leaves asyncio out, which takes longer to import than all the rest."""

import os
import pickle
import queue
import signal
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, cast

LENGTH = struct.Struct(">Q")
_BELOW_NORMAL = 0x4000  # BELOW_NORMAL_PRIORITY_CLASS
_NICER_BY = 5


def framed(value: object) -> bytes:
    content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(content)) + content


_streaming: Iterator[Any] = iter(())


def begin(function: Callable[..., Iterator[Any]], arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    global _streaming
    _streaming = function(*arguments)
    return advance()


def advance() -> tuple[Any, ...]:
    return next(((item,) for item in _streaming), ())


def _listen(source: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and that ends us, even in the middle of a call."""
    while len(header := source.read(LENGTH.size)) == LENGTH.size:
        requests.put(source.read(LENGTH.unpack(header)[0]))
    os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and numpy's threads would only spin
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
            reply = framed((None, function(*arguments)))
        except Exception as error:
            reply = framed((_portable(error), None))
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
