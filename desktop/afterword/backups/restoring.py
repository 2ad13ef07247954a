"""Restoring a backup: check it, prepare a copy in the workspace, then put that in place in one step.

Until that step the present data is untouched, so it may be killed anywhere. It needs no working database.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from afterword.backups import files
from afterword.backups.create import Contents
from afterword.backups.later_reviews import keep_reviews
from afterword.capture.known_secrets import load_masker
from afterword.capture.remasking import Remasking, mask_stored
from afterword.domain.errors import AfterwordError, StorageError, UsageError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.memory.mirror import Mirror
from afterword.privacy.causes import unstored
from afterword.privacy.erasing import cascade
from afterword.privacy.erasing.journal import Journal
from afterword.privacy.erasing.plan import make_plan
from afterword.privacy.erasing.purge import Purge
from afterword.privacy.erasing.targets import chosen_by_tombstones
from afterword.privacy.erasing.wording import Wording
from afterword.privacy.hashed_claims import key_name
from afterword.store import account_copies, backup_folder, job_outcomes, later_settings, upgrades
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.backup_folder import Kind
from afterword.store.compaction import compact, empty_log
from afterword.store.damage import check_tables
from afterword.store.database import (
    DamagedError,
    DamagedIndexError,
    Database,
    Queries,
    check_sqlite,
    connected,
    reading,
)
from afterword.store.decisions import record_decision
from afterword.store.home_key import home_key
from afterword.store.pauses import noted_periods
from afterword.store.schema import is_lost, migrate, open_database
from afterword.store.tombstones import Tombstones
from afterword.system.files import private_folder, sync_folder
from afterword.system.locks import APP_LOCK, LEARNING_LOCK, PURGE_LOCK, SCAN_LOCK, SYNC_LOCK, LockBusyError, hold
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.paths import Home
from afterword.system.settings import Settings
from afterword.system.threads import in_stoppable_thread

_READER_TIMEOUT = 2


@dataclass(frozen=True, slots=True)
class Restored:
    contents: Contents
    kept: Path | None  # what it replaced, if there was anything
    closed: bool  # the old database was unreadable, so sources, agents and the account were switched off
    missing: list[str]  # the names of attachments whose files the backup lacks
    lacks_key: bool  # it has hashes of forgotten words under another home's key

    @property
    def remarks(self) -> list[str]:
        closed = (
            "The old database could not be read, so your latest choices are unknown. Sources, agents and the account "
            "are switched off. Before you turn them on again, check your rules, how far back to read, and which "
            "memories are private. What you have hidden, rejected or edited since the backup must be done again."
        )
        lacks_key = (
            "It comes from another data folder. What you forgot or kept out there stays out, but new copies and "
            "repeats of its words are known only with that folder's file masking-key. To have that, quit Afterword "
            "and copy the file into this data folder."
        )
        return [
            *([f"What it replaced is kept in {self.kept}."] if self.kept else ()),
            *([closed] if self.closed else ()),
            *([lacks_key] if self.lacks_key else ()),
            *(f"The backup lacks the file of the attachment {name}." for name in self.missing),
        ]


# Hears when the backup was made, if that is known, and what it holds. It raises to stop the restore.
Ask = Callable[[str | None, Contents], None]


async def restore(
    home: Home, path: Path, origin: Origin, ask: Ask | None = None, progress: Progress = no_progress
) -> Restored:
    check_sqlite()
    private_folder(home.root)
    async with hold(home, PURGE_LOCK):
        with Journal(home).scratch() as folder:
            progress("Checking the backup", 0, None)
            unpacked = await asyncio.to_thread(files.unpack, path, folder)
            async with connected(unpacked.database) as staged:
                await migrate(staged, None)
            if ask:
                ask(unpacked.made_at, await asyncio.to_thread(Contents.of, unpacked.database))
            return await _Restore(home, unpacked, origin, progress).run()


async def is_damaged(home: Home) -> bool:
    return is_lost(home) or (home.database.exists() and await _has_damaged_tables(home.database))


async def _has_damaged_tables(path: Path) -> bool:
    """Reads every page. An index that can be made again does not count."""
    try:
        await in_stoppable_thread(partial(check_tables, path))
    except DamagedError as error:
        return not isinstance(error, DamagedIndexError)
    return False


async def last_good_backup(home: Home) -> backup_folder.Copy | None:
    """What a restore replaced comes last, since the person did not want it."""
    for copy in sorted(backup_folder.listed(home), key=lambda copy: copy.kind is Kind.BEFORE_RESTORE):
        if not copy.is_set_aside:
            with suppress(AfterwordError):
                await in_stoppable_thread(partial(files.check_database, copy.path, copy.path))
                return copy
    return None


async def begin_anew(home: Home, origin: Origin) -> Restored:
    """Set a damaged database aside, and put an empty one in its place."""
    if not await is_damaged(home):
        raise UsageError("The database is not damaged, so it stays.", "To erase all, run `afterword uninstall --data`.")
    async with hold(home, PURGE_LOCK):
        with Journal(home).scratch() as folder:
            async with connected(path := folder / home.database.name) as staged:
                await migrate(staged, None)
            return await _Restore(home, files.Unpacked(path, folder), origin, no_progress).replace_file(damaged=True)


class _Restore:
    def __init__(self, home: Home, unpacked: files.Unpacked, origin: Origin, progress: Progress) -> None:
        self._home = home
        self._unpacked = unpacked
        self._staged = unpacked.database
        self._origin = origin
        self._progress = progress
        self._settings = Settings(home.settings)
        self._tombstones = Tombstones(home)
        self._lacks_key = False

    async def run(self) -> Restored:
        if not self._home.database.exists() and not is_lost(self._home):
            return await self.replace_file(damaged=False)
        with suppress(DamagedError):
            async with open_database(self._home) as live:
                return await self._overwrite(live)
        return await self.replace_file(damaged=True)

    async def _overwrite(self, live: Database) -> Restored:
        home = self._home
        mirror = Mirror(home, live, self._settings)
        purge = Purge(home, live, self._settings, self._tombstones, AttachmentFiles(home.attachments), mirror)
        await Remasking(home, live, self._tombstones, purge).mask(backups=True)
        await purge.before_copying()
        await self._prepare()
        kept = backup_folder.new_path(home, Kind.BEFORE_RESTORE)
        async with AsyncExitStack() as locks:
            self._progress("Waiting for learning to stop", 0, None)
            for name in (SCAN_LOCK, LEARNING_LOCK, SYNC_LOCK):
                await locks.enter_async_context(hold(home, name))
            self._progress("Restoring", 0, None)
            await self._keep_reviews(live)
            contents, missing = await asyncio.to_thread(self._add_attachments)
            await self._carry_over()
            async with live.exclusively():
                await asyncio.to_thread(files.overwrite, home.database, self._staged, lambda: self._keep_copy(kept))
            await asyncio.to_thread(self._remove_other_attachments, contents)
        await empty_log(live, _READER_TIMEOUT)
        if await _has_damaged_tables(kept):
            kept = kept.rename(kept.with_suffix(backup_folder.DAMAGED_SUFFIX))
        return Restored(contents, kept, closed=False, missing=missing, lacks_key=self._lacks_key)

    async def replace_file(self, *, damaged: bool) -> Restored:
        home = self._home
        async with AsyncExitStack() as locks:
            try:
                await locks.enter_async_context(hold(home, APP_LOCK, wait=0))
            except LockBusyError:
                raise StorageError(
                    f"Afterword is running, and {home.database} is damaged or gone.", "Quit it, then restore again."
                ) from None
            await self._prepare()
            closed = damaged and not await self._carry_over_choices()
            contents, missing = await asyncio.to_thread(self._add_attachments)
            kept = None
            if damaged and home.database.exists():
                kept = backup_folder.new_path(home, Kind.BEFORE_RESTORE, backup_folder.DAMAGED_SUFFIX)
            await asyncio.to_thread(self._swap_files, kept)
            if kept:
                await asyncio.to_thread(self._remove_other_attachments, contents)
        return Restored(contents, kept, closed, missing, self._lacks_key)

    async def _prepare(self) -> None:
        """Apply to the staged copy what was forgotten, here or there, and the setting of the archive."""
        keep_text = self._settings.get(KEEP_CONVERSATIONS)
        if self._unpacked.tombstones:
            await asyncio.to_thread(self._tombstones.merge, self._unpacked.tombstones)
        async with connected(self._staged) as staged:
            # A backup has had its own tombstones applied, so it is searched only if more was forgotten than that.
            if forgotten := not await asyncio.to_thread(self._tombstones.are_within, self._unpacked.tombstones):
                await self._forget(staged, keep_text)
            if unmasked := await upgrades.is_unmasked(staged) or await upgrades.predates_masking_rules(staged):
                self._progress("Masking secrets", 0, None)
                await mask_stored(self._home, staged, await load_masker(self._home, staged))
                if forgotten:  # what was forgotten since the upgrade is known by its masked words
                    await self._forget(staged, keep_text)
            ours = key_name(home_key(self._home))
            foreign = any(not claim.hashes.startswith(ours) for claim in await unstored(staged))
            self._lacks_key = foreign or self._tombstones.lack_their_key()
            async with staged.transaction() as tx:
                await job_outcomes.advance_all(tx, keep_text=keep_text)
                await later_settings.drop_stale(tx)
                if unmasked:
                    await upgrades.end_masking(tx)
                await record_decision(tx, "restored", self._origin, detail="a backup")
            if not keep_text:
                await cascade.erase_archive(staged, self._progress)
            if forgotten or unmasked or not keep_text:
                await compact(staged)

    async def _forget(self, staged: Database, keep_text: bool) -> None:
        chosen = await chosen_by_tombstones(staged, self._tombstones)
        plan = await make_plan(staged, chosen, Wording(self._tombstones), progress=self._progress)
        await cascade.erase(staged, plan, keep_text=keep_text, progress=self._progress)

    async def _keep_reviews(self, live: Queries) -> None:
        async with connected(self._staged) as staged, staged.transaction() as tx:
            await keep_reviews(live, tx, keep_text=self._settings.get(KEEP_CONVERSATIONS))

    async def _carry_over(self) -> None:
        await asyncio.to_thread(later_settings.carry_over, self._home.database, self._staged)
        async with connected(self._staged) as staged, staged.transaction() as tx:
            await account_copies.drop_vanished(tx)  # another computer may have made one private since

    async def _carry_over_choices(self) -> bool:
        home = self._home
        with suppress(StorageError, sqlite3.Error):
            if not is_lost(home):  # opening an empty file would delete its log
                async with reading(home.database) as live:
                    await self._keep_reviews(live)
                await self._carry_over()
                return True
        await asyncio.to_thread(later_settings.close_everything, self._staged, noted_periods(home.database))
        return False

    def _add_attachments(self) -> tuple[Contents, list[str]]:
        """Before the rows that point to them."""
        contents, missing = Contents.of(self._staged), []
        for sha256, name in contents.attachments.items():
            target = self._home.attachments / sha256
            if files.is_intact(target):
                continue
            if files.is_intact(source := self._unpacked.attachments / sha256):
                target.unlink(missing_ok=True)
                files.link_or_copy(source, private_folder(target.parent) / sha256)
            else:
                missing.append(name)
        if self._home.attachments.exists():
            sync_folder(self._home.attachments)
        return contents, missing

    def _keep_copy(self, kept: Path) -> None:
        whole = self._staged.with_name("replaced.db")
        files.copy_database(self._home.database, whole)
        self._keep_attachments(kept)
        whole.replace(kept)
        sync_folder(kept.parent)

    def _swap_files(self, kept: Path | None) -> None:
        """The old log must be gone before the new file is there, or SQLite would apply it to that."""
        live = self._home.database
        if kept:
            self._keep_attachments(kept)
            for suffix in ("", "-wal"):
                if (part := Path(f"{live}{suffix}")).exists():
                    files.link_or_copy(part, Path(f"{kept}{suffix}"))
        for suffix in ("-wal", "-shm", "-journal"):
            Path(f"{live}{suffix}").unlink(missing_ok=True)
        self._staged.replace(live)
        sync_folder(live.parent)

    def _keep_attachments(self, kept: Path) -> None:
        for file in self._attachment_files():
            files.link_or_copy(file, private_folder(backup_folder.attachments_beside(kept)) / file.name)

    def _remove_other_attachments(self, contents: Contents) -> None:
        for file in self._attachment_files():
            if file.name not in contents.attachments:
                file.unlink(missing_ok=True)

    def _attachment_files(self) -> list[Path]:
        return [file for file in self._home.attachments.glob("*") if files.SHA256.fullmatch(file.name)]
