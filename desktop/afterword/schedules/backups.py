"""Backups among our own copies of the database, where forgetting reaches them."""

import shutil
from functools import partial
from pathlib import Path
from threading import Event

from afterword.domain.errors import StorageError
from afterword.domain.text import file_size
from afterword.domain.time import DAY, now
from afterword.forgetting.backing_up import Contents
from afterword.forgetting.journal import LOCK, Journal
from afterword.forgetting.service import Forgetting
from afterword.storage import backups, own_copies
from afterword.storage.own_copies import Kind
from afterword.system.files import private_folder, sync_folder
from afterword.system.locks import hold
from afterword.system.paths import Home
from afterword.system.threads import in_stoppable_thread

REPLACED_KEPT_FOR = 30 * DAY


async def back_up(home: Home, forgetting: Forgetting, kind: Kind, keep: int) -> Path:
    """The oldest of its kind goes only when the new one is whole."""
    journal = Journal(home)
    async with hold(home, LOCK):
        await forgetting.finish_erasing()
        _require_room(home)
        path = own_copies.new_path(home, kind)
        try:
            await in_stoppable_thread(partial(_copy, home, journal.scratch() / home.database.name, path))
        finally:
            journal.tidy()
        await in_stoppable_thread(lambda _: _rotate(home, kind, path, keep))
    return path


def _require_room(home: Home) -> None:
    """A backup must not fill the disk under the database, which needs room to be rewritten too."""
    if shutil.disk_usage(home.root).free < (needed := 2 * home.database.stat().st_size):
        raise StorageError(f"The disk that holds {home.root} has no room for it.", f"Free {file_size(needed)}.")


def _copy(home: Home, snapshot: Path, path: Path, stop: Event) -> None:
    backups.copy_database(home.database, snapshot)
    backups.check_snapshot(snapshot, home.database, stop)
    files = [home.attachments / sha256 for sha256 in Contents.of(snapshot).attachments]
    snapshot.replace(path)  # first: forgetting finds the attachments by their database
    try:
        for file in filter(Path.exists, files):
            backups.link_or_copy(file, private_folder(own_copies.attachments_beside(path)) / file.name)
        sync_folder(path.parent)
    except OSError:
        own_copies.remove(path)  # or each retry would leave another, and these would push out the whole ones
        raise


def _rotate(home: Home, kind: Kind, newest: Path, keep: int) -> None:
    for copy in [copy for copy in own_copies.listed(home, kind) if copy.path != newest][keep - 1 :]:
        own_copies.remove(copy.path)
    # By age and not by number: trying one backup after another must not push out where the person began.
    for copy in own_copies.listed(home, Kind.BEFORE_RESTORE, Kind.BEFORE_CLEARING, Kind.BEFORE_UPGRADE):
        if now() - copy.made_at > REPLACED_KEPT_FOR and not copy.is_set_aside:
            own_copies.remove(copy.path)
