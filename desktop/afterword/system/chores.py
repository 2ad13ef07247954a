"""Background work on the app's loop. Each chore sleeps until it is due or woken, so idling costs nothing."""

import asyncio
import errno
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from afterword.domain.errors import AfterwordError, DiskFullError
from afterword.system.locks import LockBusyError
from afterword.system.logs import log_bug

log = logging.getLogger(__name__)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)

# Does all that can be done now, and returns the seconds until more is due, or None to wait for a wake-up.
# When it fails it raises, and its chore decides when to try again.
Step = Callable[[], Awaitable[float | None]]
# Called after each step with its chore's name, and its error or None.
Reporter = Callable[[str, AfterwordError | None], None]


@dataclass(frozen=True, slots=True)
class Backoff:
    """The wait after a failure, in seconds. It doubles with each failure in a row."""

    first: float
    longest: float

    def after(self, failures: int) -> float:
        return min(self.first * 2.0 ** min(failures - 1, 30), self.longest)


USUAL = Backoff(2, 60)
COSTLY = Backoff(60, 3600)  # for an attempt that copies the database, or calls a model


class AlreadyReportedError(Exception):
    """A step failed, and has stored a problem of its own."""


class Chore:
    def __init__(self, name: str, step: Step, backoff: Backoff = USUAL) -> None:
        self.name = name
        self._step = step
        self._backoff = backoff
        self._woken = asyncio.Event()
        self._failures = 0
        self._attempted_at = 0.0

    def wake(self) -> None:
        """It does not shorten the wait after a failure: a failed step's own writes wake every chore."""
        self._woken.set()

    def reset(self) -> None:
        """The person may have removed the cause of a failure, so the waits start again from the first."""
        self._failures = min(self._failures, 1)
        self.wake()

    async def run(self, report: Reporter) -> None:
        """Run until cancelled. No error ends a chore."""
        while True:
            self._woken.clear()
            if self._failures and (wait := self._attempted_at + self._backoff.after(self._failures) - monotonic()) > 0:
                delay: float | None = wait
            else:
                delay = await self._attempt(report)
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError  # a library swallowed it, and quitting would wait for ever
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._woken.wait()

    async def _attempt(self, report: Reporter) -> float | None:
        failure, delay = None, None
        try:
            delay, self._failures = await self._step(), 0
        except LockBusyError:
            self._failures = 1  # a command is doing the same work, which is no problem and no reason to back off
        except AlreadyReportedError:
            self._failures += 1
        except Exception as error:
            self._failures += 1
            if (failure := explained(self.name, error)) is error:
                log.warning("%s: %s", self.name, failure.title)
        self._attempted_at = monotonic()
        report(self.name, failure)
        return 0 if self._failures else delay


def as_failure(doing: str, error: Exception) -> AfterwordError:
    return error if isinstance(error, AfterwordError) else unexpected(doing, error)


def explained(doing: str, error: BaseException) -> AfterwordError:
    """The same, and the cause is logged unless it was one of ours. A full disk is no bug."""
    if isinstance(error, AfterwordError):
        return error
    if isinstance(failure := unexpected(doing, error), DiskFullError):
        log.warning("%s", failure.title)
    else:
        log_bug(log, doing, error)
    return failure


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
