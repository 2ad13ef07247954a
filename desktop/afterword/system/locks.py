"""Locks between Afterword's processes. The system frees one when its holder is killed."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from afterword.domain.errors import AfterwordError, StorageError
from afterword.system.files import private_folder
from afterword.system.lock_files import set_lock
from afterword.system.paths import Home

APP_LOCK = "app"  # held for as long as the tray app runs
PURGE_LOCK = "forgetting"  # backups and restores take it too
# A restore takes these too, since their holders have read rows that they will write about.
SCAN_LOCK, LEARNING_LOCK, SYNC_LOCK = "capture", "learning", "sync"


class LockBusyError(AfterwordError):
    """Another process, or another task of this one, holds the lock."""


@asynccontextmanager
async def hold(
    home: Home, name: str, *, wait: float | None = None, poll: float = 0.05, refusal: AfterwordError | None = None
) -> AsyncIterator[None]:
    """Hold the named lock, waiting for it at most `wait` seconds, or for as long as it takes."""
    descriptor = os.open(private_folder(home.locks) / f"{name}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    started = time.monotonic()
    try:
        while not set_lock(descriptor, locked=True):
            if wait is not None and time.monotonic() - started >= wait:
                raise refusal or LockBusyError(f"Afterword is busy ({name}).", "Try again when it has finished.")
            await asyncio.sleep(poll)
        yield
    finally:
        set_lock(descriptor, locked=False)
        os.close(descriptor)


def hold_for_writing(home: Home, wait: float) -> AbstractAsyncContextManager[None]:
    """Lets one connection at a time write to the database or checkpoint it.

    SQLite's own lock does not cover a checkpoint. Before 3.51.3, a commit that starts the log afresh while another
    connection begins a checkpoint can be lost, which corrupts the file: https://sqlite.org/wal.html#walresetbug
    """
    return hold(home, "writing", wait=wait, poll=0.005, refusal=locked_error(home.database))


def locked_error(path: os.PathLike[str]) -> StorageError:
    return StorageError(f"Another program has locked {path}.", "Close that program, then try again. Nothing was lost.")
