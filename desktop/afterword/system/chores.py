"""Background work on the app's loop. Each chore sleeps until it is due or woken, so idling costs nothing."""

import asyncio
import errno
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from afterword.domain.errors import AfterwordError, DiskFullError
from afterword.system.logs import log_bug

log = logging.getLogger(__name__)

RETRY_SECONDS = 60

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)

# Does all that can be done now, and returns the seconds until more is due, or None to wait for a wake-up.
Step = Callable[[], Awaitable[float | None]]
# Hears how a step ended: its chore's name, and its error or None.
Reporter = Callable[[str, AfterwordError | None], None]


class Chore:
    def __init__(self, name: str, step: Step) -> None:
        self.name = name
        self._step = step
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self, report: Reporter) -> None:
        """Run until cancelled. No error ends a chore."""
        while True:
            self._woken.clear()
            delay: float | None = RETRY_SECONDS
            try:
                delay = await self._step()
                report(self.name, None)
            except Exception as error:
                if isinstance(failure := as_failure(self.name, error), DiskFullError) or failure is error:
                    log.warning("%s: %s", self.name, failure.title)
                else:
                    log_bug(log, self.name, error)
                report(self.name, failure)
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError  # a library swallowed it, and quitting would wait for ever
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._woken.wait()


def as_failure(doing: str, error: Exception) -> AfterwordError:
    return error if isinstance(error, AfterwordError) else unexpected(doing, error)


def unexpected(doing: str, error: BaseException) -> AfterwordError:
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if error.filename else ""
        return (DiskFullError if error.errno in _NO_ROOM else AfterwordError)(
            f"{doing} failed: {error.strerror}{where}.", "Check the free space and permissions there, then try again."
        )
    return AfterwordError(
        f"{doing} failed with an unexpected {type(error).__name__}.",
        "Try again. If it lasts, report it with logs/afterword.log from Afterword's data folder.",
    )
