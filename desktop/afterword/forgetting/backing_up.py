"""Making a backup. It takes its turn with forgetting, so that none holds half of something forgotten."""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from afterword.domain.progress import Progress, no_progress
from afterword.forgetting.journal import LOCK, Journal
from afterword.forgetting.service import Forgetting
from afterword.storage import backups
from afterword.storage.tombstones import Tombstones
from afterword.system.locks import hold
from afterword.system.paths import Home


@dataclass(frozen=True, slots=True)
class Contents:
    memories: int
    messages: int
    attachments: dict[str, str]  # the name of each, by its SHA-256

    @classmethod
    def of(cls, database: Path) -> "Contents":
        """Blocks."""
        with closing(backups.connect(database)) as connection:
            (memories,) = connection.execute("SELECT count(*) FROM memories WHERE replaced_by IS NULL").fetchone()
            (messages,) = connection.execute("SELECT count(*) FROM messages WHERE text != ''").fetchone()
            files = connection.execute("SELECT sha256, name FROM attachments WHERE state != 'rejected'")
            return cls(memories, messages, dict(files))


@dataclass(frozen=True, slots=True)
class BackedUp:
    contents: Contents
    left_out: list[str]  # the names of attachments whose files are missing or damaged


async def back_up(home: Home, forgetting: Forgetting, path: Path, progress: Progress = no_progress) -> BackedUp:
    journal = Journal(home)
    async with hold(home, LOCK):
        await forgetting.finish_erasing()
        try:
            snapshot = journal.scratch() / home.database.name
            progress("Copying the database", 0, 3)
            await asyncio.to_thread(backups.copy_database, home.database, snapshot)
            progress("Checking the copy", 1, 3)
            await asyncio.to_thread(backups.check_snapshot, snapshot, home.database)
            contents = await asyncio.to_thread(Contents.of, snapshot)
            progress("Writing the backup", 2, 3)
            files = [home.attachments / sha256 for sha256 in contents.attachments]
            left_out = await asyncio.to_thread(backups.pack, path, snapshot, files, Tombstones(home).to_bytes())
        finally:
            journal.tidy()
    return BackedUp(contents, [contents.attachments[sha256] for sha256 in left_out])
