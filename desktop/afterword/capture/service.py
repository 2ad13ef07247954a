"""Sources, scans and imports."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from contextlib import aclosing, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from afterword.capture import cursors
from afterword.capture.batches import Batch, Task
from afterword.capture.discovery import FileStats, changed_files, file_stats_of, files_to_reread, files_under
from afterword.capture.existing_memory import FoundMemory, find_memory
from afterword.capture.formats import SOURCES
from afterword.capture.known_secrets import KnownSecrets
from afterword.capture.profiles import Profiles
from afterword.capture.readers.protocol import LiveSource
from afterword.capture.reading import NO_CONVERSATIONS, read_tasks
from afterword.capture.report import CaptureProgress, CaptureReport, Skipped
from afterword.capture.since import since_label
from afterword.capture.storing import Store
from afterword.capture.streams import COMPRESSED_SUFFIXES
from afterword.domain.errors import UsageError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.domain.time import HOUR, Moment, now
from afterword.memory.project_folders import known_folders
from afterword.memory.rules import About, read_rules
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.database import Database
from afterword.store.decisions import record_decision
from afterword.store.pauses import Pauses
from afterword.store.sources import drop_cursors, limit_source, switch_source
from afterword.store.tombstones import Tombstones
from afterword.store.upgrades import release_late_secrets, was_upgraded
from afterword.system.child import Child
from afterword.system.locks import SCAN_LOCK, hold
from afterword.system.paths import Home
from afterword.system.settings import Settings
from afterword.system.signals import Signal

# Less than this is read in a thread, in about the time that a child would take to start.
SMALL_WORK = 2**20
_USUAL_COMPRESSION = 10


@dataclass(frozen=True, slots=True)
class SourceState:
    name: str
    title: str
    enabled: bool
    since: Moment | None  # what was said earlier is not read
    found: bool
    folder: Path
    conversations: int
    messages: int
    last_said_at: Moment | None


class Capture:
    def __init__(
        self,
        home: Home,
        database: Database,
        settings: Settings,
        tombstones: Tombstones,
        attachment_files: AttachmentFiles,
        child: Child,
    ) -> None:
        self.running_changed = Signal()
        self.profiles = Profiles(settings)
        self._home = home
        self._database = database
        self._secrets = KnownSecrets(home, database, settings)
        self._store = partial(Store, database, tombstones, attachment_files)
        self._child = child
        self._pauses = Pauses(database)
        self._running: dict[Store, CaptureProgress] = {}

    @property
    def running(self) -> CaptureProgress | None:
        """How far this process is with a scan or an import. A scan that finds nothing new never shows here."""
        return next(iter(self._running.values()), None)

    async def sources(self) -> list[SourceState]:
        enabled, states = await self.enabled(), []
        for name, source in self._sources().items():
            (counts,) = await self._database.all(
                """SELECT count(DISTINCT external_id),
                          ifnull(sum((SELECT count(*) FROM messages WHERE conversation_id = c.id)), 0),
                          max((SELECT said_at FROM messages WHERE conversation_id = c.id ORDER BY id DESC LIMIT 1))
                   FROM conversations c WHERE source = ?""",
                (name,),
            )
            folder = source.folder()
            found = os.path.isdir(folder)  # noqa: PTH112 - never raises
            since = await self._since(name)
            states.append(SourceState(name, source.title, name in enabled, since, found, folder, *counts))
        return states

    async def existing_memory(self) -> list[FoundMemory]:
        """It opens none of what it finds."""
        agents = {name: (agent.title, self.profiles.places_of(name)) for name, agent in self.profiles.agents().items()}
        return await asyncio.to_thread(find_memory, agents, await known_folders(self._database))

    async def file_stats(self, name: str) -> FileStats:
        """It opens no file, so the source need not be on."""
        return await asyncio.to_thread(file_stats_of, self._source(name))

    async def switch(self, name: str, enabled: bool, origin: Origin) -> None:
        title = self._source(name).title
        async with self._database.transaction() as tx:
            if bool(await tx.value("SELECT enabled FROM sources WHERE name = ?", (name,))) != enabled:
                await switch_source(tx, name, enabled)
                await cursors.dismiss_problems(tx, name)
                await record_decision(tx, "turned on" if enabled else "turned off", origin, detail=title)

    async def limit(self, name: str, since: Moment | None, origin: Origin) -> None:
        """Read only what was said from then on, or everything. Call it before switching on. It erases nothing."""
        title = self._source(name).title
        async with self._database.transaction() as tx:
            if await tx.value("SELECT since FROM sources WHERE name = ?", (name,)) != since:
                await limit_source(tx, name, since)
                reach = "everything" if since is None else f"since {since_label(since)}"
                await record_decision(tx, "chose how far back to read", origin, detail=f"{title}: {reach}")

    async def scan(self, progress: Progress = no_progress, *, catch_up: bool = True) -> CaptureReport:
        """Capture what is new in the sources that are on. With `catch_up`, also what an earlier version lost there."""
        store = self._store()
        await self._scan_sources(store, progress)
        for name in self._sources() if catch_up else ():
            await self._reread(name, store, progress)
        await release_late_secrets(self._database)
        return store.report(paused=await self._pauses.current() is not None)

    async def scan_recent(self, name: str) -> None:
        """Only the files of this source that are in use. It reads beside a scan of this process, as an import does."""
        if name not in self._sources() or not await self._may_scan(name):
            return
        source, since = self._source(name), await self._since(name)
        stamps = await cursors.stamps_of(self._database, name, since)
        found = await asyncio.to_thread(changed_files, name, source, stamps, max(since or 0, now() - HOUR))
        if recent := [task._replace(since=since) for task in found.tasks]:
            async with nullcontext() if self._running else hold(self._home, SCAN_LOCK):
                tasks = await cursors.resumed(self._database, name, since, recent)
                await self._capture(tasks, self._store(), f"Reading {source.title}", no_progress)

    async def import_paths(
        self,
        paths: Iterable[Path],
        progress: Progress = no_progress,
        origin: Origin = Origin.SCRIPT,
        import_id: int | None = None,
    ) -> CaptureReport:
        """Capture files and folders of any known format. It may be cancelled, and repeated later."""
        given = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - resolves `..`, but not links
        found = await asyncio.to_thread(files_under, given)
        store = self._store(import_id)
        store.skipped += found.unreadable
        await self._capture(found.tasks, store, "Importing", progress, origin)
        await release_late_secrets(self._database)
        if store.report().read_nothing and not store.skipped:
            store.skipped += [Skipped(str(path), NO_CONVERSATIONS) for path in given]
        return store.report()

    async def _scan_sources(self, store: Store, progress: Progress) -> None:
        for name in self._sources():
            if await self._may_scan(name):
                self.profiles.require_readable()
                await self._scan_source(name, store, progress)

    async def _reread(self, name: str, store: Store, progress: Progress) -> None:
        """New messages are read between the runs of files, so they do not wait for a long history."""
        if not await self._may_scan(name) or not (stamps := await cursors.to_reread(self._database, name)):
            return
        label, since = f"Reading {self._source(name).title} again", await self._since(name)
        for run in await asyncio.to_thread(files_to_reread, name, stamps, since):
            if not await self._may_scan(name):
                return
            async with hold(self._home, SCAN_LOCK):
                left = await cursors.to_reread(self._database, name)  # another process may have been at it
                await self._capture([task for task in run if task.path in left], store, label, progress, again=True)
            await self._scan_sources(store, progress)

    async def _scan_source(self, name: str, store: Store, progress: Progress) -> None:
        source, since = self._source(name), await self._since(name)
        stamps = await cursors.stamps_of(self._database, name, since)
        found = await asyncio.to_thread(changed_files, name, source, stamps, since)
        store.skipped += found.unreadable
        if found.tasks:
            async with hold(self._home, SCAN_LOCK):
                tasks = await cursors.resumed(self._database, name, since, found.tasks)
                found.unreadable += await self._capture(tasks, store, f"Reading {source.title}", progress)
        if found.vanished:
            async with self._database.transaction() as tx:
                await drop_cursors(tx, name, found.vanished)
        if await self._may_scan(name):
            await cursors.update_problems(self._database, name, source.title, found.unreadable)

    async def _capture(
        self,
        tasks: Sequence[Task],
        store: Store,
        label: str,
        progress: Progress,
        origin: Origin = Origin.RULE,
        *,
        again: bool = False,
    ) -> list[Skipped]:
        """Returns the files that could not be read."""
        unreadable: list[Skipped] = []
        if not tasks:
            return unreadable
        total, source, since = sum(task.size for task in tasks), tasks[0].source, tasks[0].since
        ignored, before = await self._ignored_folders(), store.report()

        def show(done: int) -> None:
            self._running[store] = CaptureProgress(label, done, total)
            self.running_changed.emit()
            progress(label, done, total)

        try:
            show(0)
            async with aclosing(store), aclosing(self._batches(tasks, ignored)) as batches:
                async for batch in batches:
                    if source and not (await self._may_scan(source) and await self._since(source) == since):
                        break
                    if not ignored and await self._ignored_folders():  # the reader has not been following paths
                        await batches.aclose()
                        store.count_again_from(before, again=again)
                        return await self._capture(tasks, store, label, progress, origin, again=again)
                    await store.store(batch, again=again)
                    if batch.memories:  # with the secrets that the messages before them gave away
                        await store.store_memories(batch, (await self._secrets.masker()).mask, origin)
                    unreadable += batch.unreadable
                    show(batch.done)
        finally:
            self._running.pop(store, None)
            self.running_changed.emit()
        return unreadable

    async def _ignored_folders(self) -> list[str]:
        return (await read_rules(self._database)).ignored_folders.get(About.CHANGES, [])

    async def _batches(self, tasks: Sequence[Task], ignored: list[str]) -> AsyncGenerator[Batch, None]:
        """The next is read while this one is stored."""
        masker, upgraded = await self._secrets.masker(), await was_upgraded(self._database)
        given = (tasks, masker, upgraded, await known_folders(self._database), ignored)
        work = sum(task.size * (_USUAL_COMPRESSION if task.path.endswith(COMPRESSED_SUFFIXES) else 1) for task in tasks)
        batches = self._child.stream(read_tasks, *given) if work > SMALL_WORK else _in_thread(read_tasks(*given))
        async with aclosing(batches):
            upcoming = asyncio.ensure_future(anext(batches, None))
            try:
                while batch := await upcoming:
                    upcoming = asyncio.ensure_future(anext(batches, None))
                    yield batch
            finally:
                upcoming.cancel()
                await asyncio.gather(upcoming, return_exceptions=True)

    def _sources(self) -> dict[str, LiveSource]:
        readers = {name: agent.reader for name, agent in self.profiles.agents().items()}
        return SOURCES | {name: reader.live for name, reader in readers.items() if reader and reader.live}

    def _source(self, name: str) -> LiveSource:
        if name not in (sources := self._sources()):
            raise UsageError(f"There is no source {name!r}.", f"Choose from {', '.join(sources)}.")
        return sources[name]

    async def enabled(self) -> list[str]:
        return await self._database.column("SELECT name FROM sources WHERE enabled")

    async def _since(self, name: str) -> Moment | None:
        since: Moment | None = await self._database.value("SELECT since FROM sources WHERE name = ?", (name,))
        return since

    async def _may_scan(self, name: str) -> bool:
        return name in await self.enabled() and await self._pauses.current() is None


async def _in_thread(batches: Iterator[Batch]) -> AsyncGenerator[Batch, None]:
    while batch := await asyncio.to_thread(next, batches, None):
        yield batch
