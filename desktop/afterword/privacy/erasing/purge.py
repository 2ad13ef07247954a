"""Forgetting: write it down, set the tombstones, erase the rows here and in our backups, then rewrite the files."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from afterword.capture.known_secrets import load_masker
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.memory.mirror import Mirror
from afterword.privacy.erasing import cascade, copies, masking
from afterword.privacy.erasing.journal import Journal, Order, Step
from afterword.privacy.erasing.plan import Plan, make_plan
from afterword.privacy.erasing.preview import Preview
from afterword.privacy.erasing.targets import Target, chosen_by_target, chosen_by_tombstones, require
from afterword.privacy.erasing.wording import Wording
from afterword.storage import upgrades
from afterword.storage.attachment_files import AttachmentFiles
from afterword.storage.compaction import compact, empty_log
from afterword.storage.database import Database
from afterword.storage.decisions import record_decision
from afterword.storage.problems import Problem, drop_problem, has_problem, raise_problem
from afterword.storage.tombstones import NewTombstones, Tombstones
from afterword.system.chores import AlreadyReportedError, as_failure
from afterword.system.locks import PURGE_LOCK, LockBusyError, hold
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.paths import Home
from afterword.system.settings import Settings

log = logging.getLogger(__name__)

READER_TIMEOUT = 10.0  # seconds

_UNFINISHED = "forgetting:unfinished"


class Purge:
    def __init__(
        self, home: Home, database: Database, settings: Settings, tombstones: Tombstones, files: AttachmentFiles
    ) -> None:
        self._home = home
        self._database = database
        self._settings = settings
        self._tombstones = tombstones
        self._files = files
        self._journal = Journal(home)
        self._mirror = Mirror(home, database, settings)

    async def preview(self, target: Target, progress: Progress = no_progress) -> Preview:
        await require(self._database, target)
        chosen = await chosen_by_target(self._database, target)
        return await Preview.of(self._database, await make_plan(self._database, chosen, Wording(), progress=progress))

    async def forget(self, target: Target, origin: Origin, progress: Progress = no_progress) -> Preview:
        """Returns what went. There is no undo."""
        await require(self._database, target)
        return await self._start(Order(Step.FORGET, target), "forgot", target.label, origin, progress)

    async def forget_memories(self, memory_ids: Sequence[str], origin: Origin) -> Preview:
        """Those that have gone already are passed over."""
        target = Target(memories=tuple(dict.fromkeys(memory_ids)))
        if not target.memories:
            return Preview()
        return await self._start(Order(Step.FORGET, target), "forgot", target.label, origin, no_progress)

    async def count_archived(self) -> int:
        return await cascade.count_archived(self._database)

    async def switch_off_archive(self, origin: Origin, progress: Progress = no_progress) -> None:
        await self._start(Order(Step.ERASE_ARCHIVE), "switched off", "the archive", origin, progress)

    async def mask_upgraded(self) -> None:
        """Mask what an earlier version stored here, and leave our backups and the rewriting to `resume`."""
        async with hold(self._home, PURGE_LOCK):
            await self.mask_if_upgraded()

    async def mask_if_upgraded(self) -> None:
        """Call it with PURGE_LOCK held."""
        repeats = await upgrades.repeats_due_since(self._database)
        if repeats or await upgrades.is_unmasked(self._database):
            await self.finish_erasing()
            await masking.mask_stored(self._database, await load_masker(self._home, self._database))
            await asyncio.to_thread(self._journal.write, Order(Step.MASK_COPIES))
            async with self._database.transaction() as tx:
                await upgrades.end_masking(tx)
                await upgrades.end_repeats(tx, repeats or 0)

    async def resume(self) -> bool:
        """Finish what a crash or a reader interrupted. A failure becomes a problem, and is not raised.

        Returns whether nothing is left to do.
        """
        try:
            interrupted = self._journal.workspace.exists() or not self._tombstones.are_twins()
            repeats = await upgrades.repeats_due_since(self._database)
            if interrupted or repeats or await has_problem(self._database, _UNFINISHED):
                async with hold(self._home, PURGE_LOCK, wait=0):
                    if repeats:
                        await self.mask_if_upgraded()
                    await self._carry_out(None, 0, no_progress)
        except LockBusyError:
            return False
        except AfterwordError as error:
            log.warning("forgetting is unfinished: %s", error.title)
            return False
        return True

    async def step(self) -> None:
        """`resume` as the running app's chore."""
        if not await self.resume():
            raise AlreadyReportedError

    async def finish_erasing(self) -> None:
        """All of an unfinished order but its checkpoint, which a reader can block. Call it with PURGE_LOCK held."""
        if order := self._journal.read():
            await self._erase(order, no_progress)
            await self._compact(order, no_progress)

    async def _start(self, order: Order, verb: str, detail: str, origin: Origin, progress: Progress) -> Preview:
        if order.step is Step.FORGET:
            # Either raises if its file is damaged, and had better do so before anything has changed.
            self._tombstones.is_empty()
            self._settings.get(KEEP_CONVERSATIONS)
        async with hold(self._home, PURGE_LOCK):
            await self.finish_erasing()
            async with self._database.transaction() as tx:
                await record_decision(tx, verb, origin, detail=detail)
            await asyncio.to_thread(self._journal.write, order)
            return await self._carry_out(order, READER_TIMEOUT, progress)

    async def _carry_out(self, order: Order | None, timeout: float, progress: Progress) -> Preview:
        gone = Preview()
        try:
            self._journal.tidy()
            if not self._tombstones.are_twins():
                await asyncio.to_thread(self._tombstones.add, NewTombstones())
            if order := order or self._journal.read():
                gone = await self._erase(order, progress)
                await self._compact(order, progress)
                try:
                    await self._mirror.clean()
                finally:
                    await self._checkpoint(timeout)
        except (AfterwordError, OSError) as error:
            cause = as_failure("Writing", error)
            failure = StorageError(f"Forgetting is not finished. {cause.title}", cause.action)
            with suppress(StorageError):
                async with self._database.transaction() as tx:
                    await raise_problem(tx, Problem(_UNFINISHED, failure.title, failure.action))
            raise failure from error
        await drop_problem(self._database, _UNFINISHED)
        self._journal.finish()
        return gone

    async def _erase(self, order: Order, progress: Progress) -> Preview:
        if order.step is Step.ERASE_ARCHIVE:
            self._settings.set(KEEP_CONVERSATIONS, False)
            await cascade.erase_archive(self._database, progress)
            await copies.clean_copies(self._home, self._tombstones, self._erase_archive_of)
        if order.step is Step.MASK_COPIES:
            masker = await load_masker(self._home, self._database)
            mask = partial(masking.mask_stored, masker=masker)
            # A database that was set aside may hold all that is left of something, and nobody asked for it to go.
            await copies.clean_copies(self._home, self._tombstones, mask, keep_damaged=True)
        if order.step is not Step.FORGET:
            return Preview()
        plan = await self._pass(order, 0, progress)
        # Until the tombstones were set, capture and learning could still bring more of it.
        await self._pass(order, plan.found.last_message, no_progress)
        await copies.remove_forgotten_files(self._database, self._files.folder, self._tombstones)
        progress("Cleaning backups", 0, None)
        await copies.clean_copies(self._home, self._tombstones, lambda copy: self._forget_in(copy, order))
        return await Preview.of(self._database, plan)

    async def _pass(self, order: Order, after_message: int, progress: Progress) -> Plan:
        database = self._database
        chosen = await chosen_by_target(database, order.target)
        plan = await make_plan(
            database,
            chosen,
            order.wording(),
            keys=frozenset(order.keys),
            after_message=after_message,
            progress=progress,
        )
        if plan:
            order.note(plan)
            await asyncio.to_thread(self._journal.write, order)
            await asyncio.to_thread(self._tombstones.add, await cascade.tombstones_for(database, plan))
            await cascade.erase(database, plan, keep_text=self._settings.get(KEEP_CONVERSATIONS), progress=progress)
        return plan

    async def _forget_in(self, copy: Database, order: Order) -> None:
        only_memories = order.target.memories and not order.target.attachments
        chosen = await chosen_by_tombstones(copy, self._tombstones, messages=not only_memories)
        plan = await make_plan(copy, chosen, order.wording(), keys=frozenset(order.keys))
        await cascade.erase(copy, plan, keep_text=None)

    async def _erase_archive_of(self, copy: Database) -> None:
        await copies.erase_what_is_erased(copy, self._database)
        await cascade.erase_archive(copy)

    async def _compact(self, order: Order, progress: Progress) -> None:
        if order.step is not Step.CHECKPOINT:
            self._journal.write(Order(Step.COMPACT))
            progress("Rewriting the database", 0, None)
            await compact(self._database)
            self._journal.write(Order(Step.CHECKPOINT))

    async def _checkpoint(self, timeout: float) -> None:
        if not await empty_log(self._database, timeout):
            raise StorageError(
                f"Another program is reading {self._home.database}, so the old text is still in its files.",
                "Close that program. Afterword then finishes by itself.",
            )
