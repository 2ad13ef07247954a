"""Applies a purge to the copies of the database in `backups/`."""

import logging
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path

from afterword.domain.errors import StorageError
from afterword.privacy.erasing import cascade
from afterword.privacy.erasing.plan import Plan
from afterword.store import backup_folder
from afterword.store.compaction import compact, empty_log
from afterword.store.database import DamagedError, Database, Queries, connected
from afterword.store.messages import erase_messages
from afterword.store.schema import format_of, migrations
from afterword.store.tombstones import Tombstones
from afterword.system.paths import Home

log = logging.getLogger(__name__)

_READER_TIMEOUT = 5


async def clean_copies(
    home: Home, tombstones: Tombstones, clean: Callable[[Database], Awaitable[None]], *, keep_damaged: bool = False
) -> None:
    """Each keeps its format, so that it still serves the version that wrote it. One that cannot be cleaned goes."""
    for path in () if keep_damaged else sorted(home.backups.glob(f"*{backup_folder.DAMAGED_SUFFIX}")):
        _delete(path)
    for path in sorted(home.backups.glob("*.db")):
        try:
            if not 0 < format_of(path) <= max(migrations()):
                raise DamagedError(path)
            async with connected(path) as copy:
                await clean(copy)
                await remove_forgotten_files(copy, backup_folder.attachments_beside(path), tombstones)
                await compact(copy)
                if not await empty_log(copy, _READER_TIMEOUT):
                    raise StorageError(f"Another program is reading {path}.", "Close that program.")
        except (DamagedError, sqlite3.Error, IndexError):  # or tables that are not as we know them
            _delete(path)


async def erase_in(copy: Database, plan: Plan) -> None:
    """Files first: no tombstone names one that only this copy has, so they are found by its rows alone."""
    for attachment in plan.attachments:
        (backup_folder.attachments_beside(copy.path) / attachment["sha256"]).unlink(missing_ok=True)
    await cascade.erase(copy, plan, keep_text=None)


async def remove_forgotten_files(db: Queries, folder: Path, tombstones: Tombstones) -> None:
    held = set(await db.column("SELECT sha256 FROM attachments"))
    for path in folder.glob("*"):
        if path.name not in held and tombstones.covers_attachment(path.name, None):
            path.unlink(missing_ok=True)


async def erase_what_is_erased(copy: Database, live: Queries) -> None:
    """A message that was still undecided when the copy was made may have been decided, and erased, since."""
    async for rows in copy.pages("SELECT id, fingerprint FROM messages WHERE text != '' AND id > ? ORDER BY id", 500):
        erased = f"SELECT fingerprint FROM messages WHERE fingerprint IN ({', '.join('?' * len(rows))}) AND text = ''"
        ids = {fingerprint: row_id for row_id, fingerprint in rows}
        async with copy.transaction() as tx:
            await erase_messages(tx, map(ids.__getitem__, await live.column(erased, list(ids))))


def _delete(path: Path) -> None:
    if backup_folder.is_ours(path):  # any other file is the person's
        log.warning("deleted the backup %s, since it could not be cleaned", path.name)
        backup_folder.remove(path)
