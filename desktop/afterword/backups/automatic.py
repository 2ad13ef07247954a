"""Automatic backups."""

import time

from afterword.backups.create import LocalBackups
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.time import DAY, SECOND, now
from afterword.store import backup_folder
from afterword.store.backup_folder import Kind
from afterword.store.database import DamagedError, Database, Queries
from afterword.system.chores import as_failure
from afterword.system.locks import PURGE_LOCK, hold
from afterword.system.options import BACKUP_DAYS
from afterword.system.paths import Home

START_DELAY_SECONDS = 600  # so that a backup does not slow a login or a first run


async def holds_something(db: Queries) -> bool:
    return bool(await db.value("SELECT EXISTS (SELECT 1 FROM messages) OR EXISTS (SELECT 1 FROM memories)"))


async def rescue(home: Home, database: Database) -> None:
    """The database's file was deleted or replaced under the app, whose connection still has all of it."""
    if home.locks.exists():
        async with hold(home, PURGE_LOCK):
            await database.copy_to(backup_folder.new_path(home, Kind.AUTOMATIC))


class AutomaticBackups:
    def __init__(self, database: Database, backups: LocalBackups) -> None:
        self._database = database
        self._backups = backups
        self._not_before = time.monotonic() + START_DELAY_SECONDS

    async def step(self) -> float | None:
        """The running app's chore."""
        if not (days := self._backups.settings.get(BACKUP_DAYS)):
            return None
        for newest in backup_folder.listed(self._backups.home, *backup_folder.BACKUPS)[:1]:
            if abs(age := now() - newest.made_at) < days * DAY:
                return (days * DAY - age) / SECOND
        if (wait := self._not_before - time.monotonic()) > 0:
            return wait
        if not await holds_something(self._database):
            return None
        try:
            await self._backups.make(Kind.AUTOMATIC)
        except DamagedError:
            raise
        except (AfterwordError, OSError) as error:
            action = f"{as_failure('Copying', error)} It is tried again within an hour."
            raise StorageError("The automatic backup failed.", action) from error
        return 0
