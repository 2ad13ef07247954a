"""Scheduled backups: copies of the database among our own, where forgetting reaches them."""

import asyncio
import shutil
from datetime import UTC, datetime
from pathlib import Path

from afterword.forgetting.backing_up import Contents
from afterword.forgetting.journal import LOCK, Journal
from afterword.forgetting.service import Forgetting
from afterword.storage import backups
from afterword.system.files import private_folder, sync_folder
from afterword.system.locks import hold
from afterword.system.paths import Home

KEPT = 7

_PREFIX = "scheduled-"


async def back_up(home: Home, forgetting: Forgetting) -> Path:
    """The oldest goes only when the new one is whole."""
    journal = Journal(home)
    # In UTC, so that the names sort by age whatever the local clock does.
    path = private_folder(home.backups) / f"{_PREFIX}{datetime.now(UTC):%Y-%m-%d-%H%M%S}.db"
    async with hold(home, LOCK):
        await forgetting.finish_erasing()
        try:
            await asyncio.to_thread(_copy, home, journal.scratch() / home.database.name, path)
            await asyncio.to_thread(_rotate, home, path)
        finally:
            journal.tidy()
    return path


def _copy(home: Home, snapshot: Path, path: Path) -> None:
    backups.copy_database(home.database, snapshot)
    backups.check_snapshot(snapshot, home.database)
    files = [home.attachments / sha256 for sha256 in Contents.of(snapshot).attachments]
    snapshot.replace(path)  # first: forgetting finds the attachments by their database
    try:
        for file in filter(Path.exists, files):
            backups.link_or_copy(file, private_folder(backups.attachments_beside(path)) / file.name)
        sync_folder(path.parent)
    except OSError:
        _remove(path)  # or each retry would leave another, and these would push out the whole ones
        raise


def _rotate(home: Home, newest: Path) -> None:
    others = sorted(set(home.backups.glob(f"{_PREFIX}*.db")) - {newest}, reverse=True)
    for path in others[KEPT - 1 :]:
        _remove(path)


def _remove(path: Path) -> None:
    if backups.attachments_beside(path).exists():
        shutil.rmtree(backups.attachments_beside(path))
    backups.remove_database(path)
