"""The Markdown folder that a setting keeps up to date."""

from __future__ import annotations

import asyncio
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.domain.errors import SettingsError
from afterword.domain.scope import Reach
from afterword.store.database import Database
from afterword.system.chores import unexpected
from afterword.system.files import write_atomically
from afterword.system.lock_files import is_locked
from afterword.system.locks import APP_LOCK, hold
from afterword.system.options import MIRROR_FOLDER, MIRROR_PRIVATE
from afterword.system.paths import Home, expanded
from afterword.system.settings import Settings

if TYPE_CHECKING:
    from afterword.memory.export_folder import PageFolder, WrittenPages

_KIND = "mirror"
_LEAST_REST = 2.0  # seconds
_REST_PER_SECOND = 20  # of work, so that a large memory costs a busy app little
_MOST_REST = 120.0


def mirror_folder(home: Home, typed: str) -> Path:
    """The folder that this value of the setting stands for, if pages can be kept there."""
    folder = expanded(typed)
    action = f"Give the setting {MIRROR_FOLDER.key} the full path of a folder for the Markdown pages."
    if not folder.is_absolute():
        raise SettingsError(f"{typed} is not a full path.", action)
    folder = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise SettingsError(f"{folder} is not a folder.", action)
    if not folder.parent.is_dir():
        raise SettingsError(f"There is no folder {folder.parent}.", f"If it is on a drive, connect that. {action}")
    ours = (home.attachments, home.backups, home.locks, home.unfinished, mirror_record(home))
    if any(folder.is_relative_to(path.resolve()) for path in ours):
        raise SettingsError(f"{folder} is in use by Afterword itself.", action)
    return folder


class Mirror:
    def __init__(self, home: Home, database: Database, settings: Settings) -> None:
        self._home = home
        self._database = database
        self._settings = settings
        self._record = mirror_record(home)
        self._pages: PageFolder | None = None
        self._due = 0.0

    async def step(self) -> float | None:
        """The running app's chore."""
        started = time.monotonic()
        if started < self._due:
            return self._due - started
        await self.update()
        if self._record.exists():
            rest = (time.monotonic() - started) * _REST_PER_SECOND
            self._due = time.monotonic() + min(max(rest, _LEAST_REST), _MOST_REST)
        return None

    async def update(self) -> None:
        if self._settings.get(MIRROR_FOLDER) or self._record.exists():
            (await self._write()).require_complete()

    async def update_unless_app_runs(self) -> None:
        if not is_locked(self._home.locks / f"{APP_LOCK}.lock"):
            await self.update()

    async def clean(self) -> None:
        """For forgetting: when it returns, our pages hold only what the database does."""
        if self._record.exists():
            await self._write(afresh=True)  # masking changes a passage in place, which its page would not notice

    async def _write(self, *, afresh: bool = False) -> WrittenPages:
        # Late, since every command asks whether there is a mirror.
        from afterword.memory.export_folder import PageFolder, WrittenPages
        from afterword.memory.export_markdown import read_pages

        async with hold(self._home, _KIND):
            typed = self._settings.get(MIRROR_FOLDER)
            folder = mirror_folder(self._home, typed) if typed else None
            try:
                await asyncio.to_thread(move_mirror, self._home, folder)
                if folder is None:
                    return WrittenPages()
                if afresh or self._pages is None or self._pages.root != folder:
                    self._pages = PageFolder(folder, _KIND)
                reach = Reach(private=self._settings.get(MIRROR_PRIVATE), every_project=True)
                return await self._pages.write(await read_pages(self._database, reach))
            except OSError as error:
                raise unexpected("Writing the Markdown folder", error) from error


def move_mirror(home: Home, folder: Path | None) -> list[Path]:
    """Blocks. Pages left in an earlier folder would outlast forgetting. Returns those that must wait for a drive."""
    from afterword.memory.export_folder import PageFolder

    record = mirror_record(home)
    recorded = [Path(os.fsdecode(one)) for one in record.read_bytes().split(b"\0")] if record.exists() else []
    earlier = [one for one in recorded if one != folder]
    away = [one for one in earlier if not os.path.isdir(one.parent)]  # noqa: PTH112 - it never raises
    for last in earlier:
        if last not in away:
            PageFolder(last, _KIND).keep_only(set())
    if not (holding := [*away, folder] if folder else away):
        record.unlink(missing_ok=True)
    elif holding != recorded:
        write_atomically(record, b"\0".join(map(os.fsencode, holding)))
    return away


def mirror_record(home: Home) -> Path:
    """Names the folders that hold pages. It is no part of the database, so restoring a backup cannot lose it."""
    return home.root / "mirrored-to"
