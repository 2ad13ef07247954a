"""When the app syncs by itself."""

import time

from afterword.accounts.outcomes import BACKOFF
from afterword.domain.time import MINUTE, SECOND, Moment, now
from afterword.store.accounts import Account

READ_EVERY = 15 * MINUTE
QUIET_SECONDS = 3.0
LONGEST_BURST_SECONDS = 30.0


def seconds_until_due(account: Account) -> float:
    """Until the next retry, or else the next look at what others have written."""
    if account.retry_at is not None:
        return _seconds_until(account.retry_at, BACKOFF.longest * SECOND)
    return 0 if account.synced_at is None else _seconds_until(account.synced_at + READ_EVERY, READ_EVERY)


def _seconds_until(moment: Moment, longest: float) -> float:
    wait = moment - now()
    return wait / SECOND if 0 < wait <= longest else 0  # any longer, and the clock was put back


class Burst:
    """Someone who approves twenty memories in a row should not cause twenty revisions."""

    def __init__(self) -> None:
        self._changes: int | None = None
        self._began = self._last = 0.0

    def seconds_until_over(self, changes: int) -> float:
        moment = time.monotonic()
        if changes != self._changes:
            self._began = moment if self._changes is None else self._began
            self._changes, self._last = changes, moment
        wait = min(self._last + QUIET_SECONDS, self._began + LONGEST_BURST_SECONDS) - moment
        if wait <= 0:
            self._changes = None
        return max(wait, 0)
