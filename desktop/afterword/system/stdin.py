"""Lines from stdin, read while the loop does other things."""

import io
import os
from collections.abc import AsyncIterator
from contextlib import suppress

from afterword.system.threads import in_daemon_thread


async def stdin_lines() -> AsyncIterator[str]:
    """Ends when stdin does, or cannot be read. Each line is stripped."""
    with suppress(OSError):
        # A reader of our own, never closed: a thread left waiting in `sys.stdin` would abort the interpreter's exit.
        stdin = io.BufferedReader(io.FileIO(_take_stdin(), closefd=False))
        while line := await in_daemon_thread(stdin.readline):
            yield line.strip().decode("utf-8-sig", "replace")


def _take_stdin() -> int:
    """A descriptor for a thread to wait on. On Windows, loading a library hangs while stdin itself is being read."""
    taken, nowhere = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nowhere, 0)
    os.close(nowhere)
    return taken
