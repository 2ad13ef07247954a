"""The backups that nobody has to ask for."""

import time

from afterword.backups.making import back_up_locally
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.time import DAY, SECOND, now
from afterword.privacy.erasing.purge import Purge
from afterword.storage import backup_folder
from afterword.storage.backup_folder import Kind
from afterword.storage.database import DamagedError, Database, Queries
from afterword.system.chores import as_failure
from afterword.system.locks import PURGE_LOCK, hold
from afterword.system.options import BACKUP_DAYS, BACKUPS_KEPT
from afterword.system.paths import Home
from afterword.system.settings import Settings

SETTLING_SECONDS = 600  # a login and a first run have better things to do
RETRY_SECONDS = 3600


async def holds_something(db: Queries) -> bool:
    return bool(await db.value("SELECT EXISTS (SELECT 1 FROM messages) OR EXISTS (SELECT 1 FROM memories)"))


async def rescue(home: Home, database: Database) -> None:
    """The database's file was deleted or replaced under the app, whose connection still has all of it."""
    if home.locks.exists():
        async with hold(home, PURGE_LOCK):
            await database.copy_to(backup_folder.new_path(home, Kind.AUTOMATIC))


class AutomaticBackups:
    def __init__(self, home: Home, database: Database, settings: Settings, purge: Purge) -> None:
        self._home = home
        self._database = database
        self._settings = settings
        self._purge = purge
        self._not_before = time.monotonic() + SETTLING_SECONDS
        self._failure: AfterwordError | None = None

    async def step(self) -> float | None:
        """The running app's chore. A failure stays a problem until the next try."""
        if not (days := self._settings.get(BACKUP_DAYS)):
            return None
        for newest in backup_folder.listed(self._home, *backup_folder.BACKUPS)[:1]:
            if abs(age := now() - newest.made_at) < days * DAY:
                self._failure = None
                return (days * DAY - age) / SECOND
        if (wait := self._not_before - time.monotonic()) > 0:
            if self._failure:
                raise self._failure.with_traceback(None)
            return wait
        if not await holds_something(self._database):
            return None
        try:
            await back_up_locally(self._home, self._purge, Kind.AUTOMATIC, self._settings.get(BACKUPS_KEPT))
        except (AfterwordError, OSError) as error:
            self._not_before, self._failure = time.monotonic() + RETRY_SECONDS, _explained(error)
            raise self._failure from error
        return 0


def _explained(error: Exception) -> AfterwordError:
    if isinstance(error, DamagedError):
        return error
    reason = as_failure("Copying", error)
    return StorageError("The automatic backup failed.", f"{reason} It is tried again every hour.")
