"""The one purge. Whatever is erased goes through the same steps, and each may be killed and repeated.

1. Write the task to the journal.  2. Set tombstones, and hide what is doubtful.  3. Erase the rows.
4. Erase them in our backups.  5. Drop the words from the journal.  6. Rewrite the mirror and the database's files.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.domain.time import SECOND, now
from afterword.privacy.erasing import cascade, copies
from afterword.privacy.erasing.journal import Journal, PurgeTask, Step
from afterword.privacy.erasing.plan import Plan, make_plan
from afterword.privacy.erasing.preview import Preview
from afterword.privacy.erasing.taking_back import TakingBack
from afterword.privacy.erasing.targets import (
    Target,
    add_excerpts,
    chosen_by_target,
    chosen_by_tombstones,
    chosen_only_in,
    mark_erased,
    plain_requests_are_due,
    require,
    target_of_requests,
)
from afterword.privacy.erasing.wording import Wording
from afterword.store import open_requests
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.compaction import compact_if_due, compaction_due_at, owe_compaction
from afterword.store.database import EACH, Database, each
from afterword.store.decisions import record_decision
from afterword.store.home_key import home_key
from afterword.store.memory_reader import Memories
from afterword.store.problems import Problem, drop_problem, has_problem, raise_problem
from afterword.store.tombstones import NewTombstones, Tombstones
from afterword.system.chores import AlreadyReportedError, as_failure
from afterword.system.locks import PURGE_LOCK, LockBusyError, hold
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.paths import Home
from afterword.system.settings import Settings

log = logging.getLogger(__name__)

Decision = tuple[str, Origin, str]  # the verb, where it was made, and about what

READER_TIMEOUT = 10.0  # seconds
_UNATTENDED_READER_TIMEOUT = 0.5

_MOST_PARAPHRASED = 50  # statements at once, each of which may take a second

_UNFINISHED = "forgetting:unfinished"


class Pages(Protocol):
    """Files outside the home that are written from the database."""

    async def clean(self) -> None: ...


class Paraphrases(Protocol):
    async def of(self, statement: str) -> list[tuple[int, str]]: ...


class Purge:
    def __init__(
        self,
        home: Home,
        database: Database,
        settings: Settings,
        tombstones: Tombstones,
        attachment_files: AttachmentFiles,
        mirror: Pages,
        paraphrases: Paraphrases | None = None,
    ) -> None:
        self._home = home
        self._database = database
        self._settings = settings
        self._tombstones = tombstones
        self._files = attachment_files
        self._journal = Journal(home)
        self._mirror = mirror
        self._paraphrases = paraphrases

    async def preview(self, target: Target, progress: Progress = no_progress) -> Preview:
        await require(self._database, target)
        chosen = await chosen_by_target(self._database, target)
        plan = await make_plan(self._database, chosen, Wording(as_of=target.as_of), progress=progress)
        await self._add_paraphrases(plan)
        return await Preview.of(self._database, plan)

    async def forget(self, target: Target, origin: Origin, progress: Progress = no_progress) -> Preview:
        """Returns what went. There is no undo."""
        await require(self._database, target)
        return await self._start(PurgeTask(Step.FORGET, target), progress, ("forgot", origin, target.label))

    async def forget_in_backups(self, memory_ids: Sequence[str]) -> None:
        """For memories that have left the database already. It skips those that were forgotten before."""
        if not (ids := tuple(one for one in memory_ids if not self._tombstones.covers_memory(one))):
            return
        async with hold(self._home, PURGE_LOCK):
            await self._begin(PurgeTask(Step.FORGET, Target(ids)), None)
            new = NewTombstones()
            for memory_id in ids:
                new.memory(memory_id)
            await asyncio.to_thread(self._tombstones.add, new)
            await self._carry_out(READER_TIMEOUT, no_progress)

    async def approve_requests(self, change_ids: Sequence[int], origin: Origin) -> None:
        """Erase what these waiting requests to forget cover."""
        async with self._database.transaction() as tx:
            await open_requests.confirm(tx, change_ids)
        target = await target_of_requests(self._database, change_ids)
        await self._start(PurgeTask(Step.FORGET, target), no_progress, ("forgot", origin, target.label))

    async def take_back(self, import_id: int, progress: Progress, *, only_unlearned: bool = False) -> int:
        """Returns how many messages went. Backups keep them."""
        step = Step.CANCEL_IMPORT if only_unlearned else Step.TAKE_BACK
        return (await self._start(PurgeTask(step, Target(import_id=import_id)), progress)).messages

    async def count_archived(self) -> int:
        query = "SELECT count(*) FROM jobs j JOIN messages m ON m.job_id = j.id WHERE j.text_decided AND m.text != ''"
        return int(await self._database.value(query))

    async def switch_off_archive(self, origin: Origin, progress: Progress = no_progress) -> None:
        await self._start(PurgeTask(Step.ERASE_ARCHIVE), progress, ("switched off", origin, "the archive"))

    async def resume(self) -> bool:
        """Finish what was interrupted, and erase what plain requests have asked for. False if something is left.

        A failure becomes a problem, and is not raised.
        """
        try:
            if await self._has_work():
                async with hold(self._home, PURGE_LOCK, wait=0):
                    if await plain_requests_are_due(self._database):
                        await self._begin_plain_requests()
                    await self._carry_out(_UNATTENDED_READER_TIMEOUT, no_progress)
        except LockBusyError:
            return False
        except AfterwordError as error:
            log.warning("forgetting is unfinished: %s", error.title)
            return False
        return True

    async def step(self) -> float | None:
        """`resume` as the running app's chore."""
        if not await self.resume():
            raise AlreadyReportedError
        due_at = await compaction_due_at(self._database)
        return None if due_at is None else max(0, due_at - now()) / SECOND

    async def finish_erasing(self, progress: Progress = no_progress) -> Preview:
        """Steps 2 to 5 of any unfinished task. Call it with PURGE_LOCK held."""
        task, gone = self._journal.read(), Preview()
        if task is None or task.step is Step.CLEAN_UP:
            return gone
        if task.step is Step.FORGET:
            gone = await self._forget(task, progress)
        elif task.step is Step.ERASE_ARCHIVE:
            self._settings.set(KEEP_CONVERSATIONS, False)
            await cascade.erase_archive(self._database, progress)
            await copies.clean_copies(self._home, self._tombstones, self._erase_archive_of)
        else:
            keep_text = self._settings.get(KEEP_CONVERSATIONS)
            taking_back = TakingBack(self._database, self._files, task.target.import_id, keep_text)
            if task.step is Step.TAKE_BACK:
                await taking_back.everything(progress)
            else:
                gone = Preview(messages=await taking_back.messages(progress, only_unlearned=True))
        await self.owe_clean_up()
        return gone

    async def before_copying(self) -> None:
        """A copy takes every page of the database, so all that is owed comes first. Call it with PURGE_LOCK held."""
        await self._begin_plain_requests()
        await self.finish_erasing()
        await compact_if_due(self._database, 0, early=True)

    async def owe_clean_up(self) -> None:
        """Leave step 6 to `resume`. Call it with PURGE_LOCK held, and no task unfinished."""
        async with self._database.transaction() as tx:
            await owe_compaction(tx)
        await asyncio.to_thread(self._journal.write, PurgeTask(Step.CLEAN_UP))

    async def _has_work(self) -> bool:
        database = self._database
        due_at = await compaction_due_at(database)
        return (
            self._journal.workspace.exists()
            or not self._tombstones.matches_spare()
            or (due_at is not None and due_at <= now())
            or await has_problem(database, _UNFINISHED)
            or await plain_requests_are_due(database)
        )

    async def _start(self, task: PurgeTask, progress: Progress, decision: Decision | None = None) -> Preview:
        async with hold(self._home, PURGE_LOCK):
            await self._begin(task, decision)
            return await self._carry_out(READER_TIMEOUT, progress)

    async def _begin(self, task: PurgeTask, decision: Decision | None) -> None:
        if task.step is not Step.ERASE_ARCHIVE:
            # Either raises if its file is damaged, and must do so before anything has changed.
            self._tombstones.is_empty()
            self._settings.get(KEEP_CONVERSATIONS)
        async with self._failure_shown():
            await self.finish_erasing()
        if decision:
            async with self._database.transaction() as tx:
                await record_decision(tx, *decision[:2], detail=decision[2])
        await asyncio.to_thread(self._journal.write, task)

    async def _begin_plain_requests(self) -> None:
        if (target := await target_of_requests(self._database, None)).excerpts:
            await self._begin(PurgeTask(Step.FORGET, target), ("forgot", Origin.RULE, target.label))

    async def _carry_out(self, timeout: float, progress: Progress) -> Preview:
        async with self._failure_shown():
            self._journal.tidy()
            if not self._tombstones.matches_spare():
                await asyncio.to_thread(self._tombstones.add, NewTombstones())
            gone = await self.finish_erasing(progress)
            progress("Rewriting the database", 0, None)
            compacted = await compact_if_due(self._database, timeout)
            if self._journal.read():
                await self._mirror.clean()
            if not compacted:
                raise StorageError(
                    f"Another program is reading {self._home.database}, so the old text is still in its files.",
                    "Close that program. Afterword then finishes by itself.",
                )
        await drop_problem(self._database, _UNFINISHED)
        self._journal.finish()
        return gone

    @asynccontextmanager
    async def _failure_shown(self) -> AsyncIterator[None]:
        try:
            yield
        except (AfterwordError, OSError) as error:
            cause = as_failure("Writing", error)
            failure = StorageError(f"Forgetting is not finished. {cause.title}", cause.action)
            with suppress(StorageError):
                async with self._database.transaction() as tx:
                    await raise_problem(tx, Problem(_UNFINISHED, failure.title, failure.action))
            raise failure from error

    async def _forget(self, task: PurgeTask, progress: Progress) -> Preview:
        plan = await self._erase_once(task, 0, progress)
        # Until the tombstones were set, capture and learning could still bring more of it.
        await self._erase_once(task, plan.found.last_message, no_progress)
        await copies.remove_forgotten_files(self._database, self._files.folder, self._tombstones)
        progress("Cleaning backups", 0, None)
        await copies.clean_copies(self._home, self._tombstones, lambda copy: self._forget_in(copy, task))
        if task.target.excerpts:
            async with self._database.transaction() as tx:
                await mark_erased(tx, task.target)
        return await Preview.of(self._database, plan)

    async def _erase_once(self, task: PurgeTask, after_message: int, progress: Progress) -> Plan:
        database = self._database
        chosen = await chosen_by_target(database, task.target)
        plan = await make_plan(
            database,
            chosen,
            task.wording(),
            keys=frozenset(task.keys),
            after_message=after_message,
            progress=progress,
        )
        if plan:
            await self._add_paraphrases(plan)
            task.note(plan)
            await asyncio.to_thread(self._journal.write, task)
            new = await cascade.tombstones_for(database, plan, task.target.as_of)
            await asyncio.to_thread(self._tombstones.add, new)
            await cascade.hide_doubtful(database, home_key(self._home), plan)
            await cascade.erase(database, plan, keep_text=self._settings.get(KEEP_CONVERSATIONS), progress=progress)
        return plan

    async def _add_paraphrases(self, plan: Plan) -> None:
        """Of the memories that the person named. One that is another memory's quote stays, and that is listed."""
        if not (self._paraphrases and plan.chosen.by_name):
            return
        statements = [*dict.fromkeys(text for texts in plan.echoes.values() for text in texts)][:_MOST_PARAPHRASED]
        for message_id, sentence in [one for text in statements for one in await self._paraphrases.of(text)]:
            if behind := await self._database.column(
                f"""SELECT DISTINCT memory_id FROM evidence WHERE message_id = ? AND memory_id NOT IN {EACH}
                    AND memory_id IS NOT NULL AND (instr(quote, ?3) OR instr(?3, quote))""",
                (message_id, each(memory.id for memory in plan.memories), sentence),
            ):
                plan.staying += [
                    one for one in await Memories(self._database).get_many(behind) if one not in plan.staying
                ]
            else:
                plan.found.doubtful["messages"].append((message_id, sentence))

    async def _forget_in(self, copy: Database, task: PurgeTask) -> None:
        only_memories = task.target.as_of or (task.target.memories and task.target == Target(task.target.memories))
        chosen = await chosen_by_tombstones(copy, self._tombstones, messages=not only_memories)
        await add_excerpts(copy, chosen, task.target)
        plan = await make_plan(copy, chosen, task.wording(), keys=frozenset(task.keys))
        if await copy.value("PRAGMA user_version") == await self._database.value("PRAGMA user_version"):
            # A restore cannot carry it over from a damaged database.
            await cascade.hide_doubtful(copy, home_key(self._home), plan)
        await copies.erase_in(copy, plan)
        if task.target.project or task.target.source:
            plan = await make_plan(copy, await chosen_only_in(copy, self._database, task.target), Wording())
            await copies.erase_in(copy, plan)

    async def _erase_archive_of(self, copy: Database) -> None:
        await copies.erase_what_is_erased(copy, self._database)
        await cascade.erase_archive(copy)
