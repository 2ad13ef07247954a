"""Locks between Afterword's processes. The system frees one when its holder is killed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from afterword.domain.errors import AfterwordError
from afterword.system.files import private_folder
from afterword.system.paths import Home

APP_LOCK = "app"  # held for as long as the tray app runs
PURGE_LOCK = "forgetting"  # backups and restores take it too
# A restore takes these too, since their holders have read rows that they will write about.
SCAN_LOCK, LEARNING_LOCK, SYNC_LOCK = "capture", "learning", "sync"

_POLL_SECONDS = 0.05


class LockBusyError(AfterwordError):
    """Another process, or another task of this one, holds the lock."""


@asynccontextmanager
async def hold(home: Home, name: str, *, wait: float | None = None) -> AsyncIterator[None]:
    """Hold the named lock, waiting for it at most `wait` seconds, or for as long as it takes."""
    from filelock import FileLock, Timeout

    lock = FileLock(private_folder(home.locks) / f"{name}.lock", mode=0o600, thread_local=False)
    clock = asyncio.get_running_loop().time
    started = clock()
    while True:
        try:
            lock.acquire(blocking=False)
            break
        except Timeout:
            if wait is not None and clock() - started >= wait:
                raise LockBusyError(f"Afterword is busy ({name}).", "Try again when it has finished.") from None
            await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
