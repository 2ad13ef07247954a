"""Lines from stdin, read while the loop does other things."""

import os
from collections.abc import AsyncIterator

from afterword.system.threads import in_daemon_thread


async def typed_lines() -> AsyncIterator[str]:
    """Ends when stdin does. Blank lines are left out."""
    pending = b""
    while True:
        more = await in_daemon_thread(_read)
        *lines, pending = (pending + (more or b"\n")).split(b"\n")
        for line in filter(None, map(bytes.strip, lines)):
            yield line.decode(errors="replace")
        if not more:
            return


def _read() -> bytes:
    try:
        return os.read(0, 65536)  # a thread left waiting in `sys.stdin` would abort the interpreter's exit
    except OSError:
        return b""
