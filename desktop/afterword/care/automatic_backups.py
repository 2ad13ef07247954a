"""The backups that nobody has to ask for."""

import time

from afterword.app import App
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.time import DAY, SECOND, now
from afterword.storage import own_copies
from afterword.storage.database import DamagedError
from afterword.storage.own_copies import Kind
from afterword.system.chores import as_failure
from afterword.system.locks import hold
from afterword.system.options import BACKUP_DAYS

SETTLING_SECONDS = 600  # a login and a first run have better things to do
RETRY_SECONDS = 3600


async def holds_something(app: App) -> bool:
    return bool(await app.database.value("SELECT EXISTS (SELECT 1 FROM messages) OR EXISTS (SELECT 1 FROM memories)"))


async def rescue(app: App) -> None:
    """The database's file was deleted or replaced under the app, whose connection still has all of it."""
    from afterword.forgetting.journal import LOCK

    if app.home.locks.exists():
        async with hold(app.home, LOCK):
            await app.database.copy_to(own_copies.new_path(app.home, Kind.AUTOMATIC))


class AutomaticBackups:
    def __init__(self, app: App) -> None:
        self._app = app
        self._not_before = time.monotonic() + SETTLING_SECONDS
        self._failure: AfterwordError | None = None

    async def step(self) -> float | None:
        """The running app's chore. A failure stays a problem until the next try."""
        app = self._app
        if not (days := app.settings.get(BACKUP_DAYS)):
            return None
        for newest in own_copies.listed(app.home, *own_copies.BACKUPS)[:1]:
            if abs(age := now() - newest.made_at) < days * DAY:
                self._failure = None
                return (days * DAY - age) / SECOND
        if (wait := self._not_before - time.monotonic()) > 0:
            if self._failure:
                raise self._failure.with_traceback(None)
            return wait
        if not await holds_something(app):
            return None
        try:
            await app.back_up(Kind.AUTOMATIC)
        except (AfterwordError, OSError) as error:
            self._not_before, self._failure = time.monotonic() + RETRY_SECONDS, _explained(error)
            raise self._failure from error
        return 0


def _explained(error: Exception) -> AfterwordError:
    if isinstance(error, DamagedError):
        return error
    reason = as_failure("Copying", error)
    return StorageError("The automatic backup failed.", f"{reason} It is tried again every hour.")
