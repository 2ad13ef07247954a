"""Builds the services, each on first use, for the window, the commands and the agents alike."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.domain.errors import SettingsError, StorageError
from afterword.domain.review import JobState, Origin
from afterword.domain.scope import EVERYTHING, Reach
from afterword.learning.inbox import Inbox, Waiting
from afterword.learning.queue import Queue
from afterword.memory.mirror import Mirror
from afterword.memory.rules import Rule, Rules
from afterword.store import open_requests, upgrades
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.attachment_listing import Attachments
from afterword.store.conversations import stored_sources
from afterword.store.database import Database
from afterword.store.deliveries import missed_briefings_problem
from afterword.store.grants import Grants
from afterword.store.memory_reader import Memories
from afterword.store.pauses import Pause, Pauses
from afterword.store.problems import Problem, Problems
from afterword.store.schema import open_database
from afterword.system import missed_briefings
from afterword.system.child import Child
from afterword.system.locks import PURGE_LOCK, hold
from afterword.system.logs import logging_to
from afterword.system.options import CURATOR_KIND, RECALL_TOKENS
from afterword.system.paths import Home
from afterword.system.settings import Settings

if TYPE_CHECKING:
    from afterword.accounts.service import Accounts
    from afterword.attachments.reading import AttachmentReader
    from afterword.backups.automatic import AutomaticBackups
    from afterword.backups.create import LocalBackups
    from afterword.capture.known_secrets import KnownSecrets
    from afterword.capture.remasking import Remasking
    from afterword.capture.service import Capture
    from afterword.conversations.search import Search
    from afterword.conversations.selections import Selections
    from afterword.conversations.service import Conversations
    from afterword.learning.agent_proposals import AgentProposals
    from afterword.learning.curators import Curator
    from afterword.learning.imports import Import, ImportEstimate, Imports
    from afterword.learning.manual_edits import ManualEdits
    from afterword.learning.models.service import Models
    from afterword.learning.recheck import Recheck
    from afterword.learning.review import Review
    from afterword.learning.routing import Routing
    from afterword.learning.screening import Screening
    from afterword.learning.sending import Sending
    from afterword.learning.summarising.service import Summarising
    from afterword.learning.tidying.service import Tidying
    from afterword.learning.worker import Worker
    from afterword.memory.encoder import Encoder
    from afterword.memory.projects import Projects
    from afterword.privacy.erasing.purge import Purge
    from afterword.recall.embedding import Embedder
    from afterword.recall.indexing import Indexer
    from afterword.recall.paraphrases import Paraphrases
    from afterword.recall.project_overview import ProjectOverview
    from afterword.recall.service import Recall
    from afterword.schedules.scheduler import Scheduler
    from afterword.schedules.service import Schedules
    from afterword.store.tombstones import Tombstones


@dataclass(frozen=True, slots=True)
class Health:
    pause: Pause | None
    jobs: dict[JobState, int]
    waiting: Waiting
    memories: int
    problems: tuple[Problem, ...]
    waiting_schedules: int = 0  # that agents have asked for
    off_record: int = 0  # conversations in which a stretch off the record is open


class App:
    """Services are imported late, so that a command pays only for those that it uses."""

    def __init__(self, home: Home, database: Database, cleanup: AsyncExitStack, *, has_chores: bool = False) -> None:
        self._has_chores = has_chores
        self.home = home
        self.database = database
        self.cleanup = cleanup
        self.settings = Settings(home.settings)
        self.attachment_files = AttachmentFiles(home.attachments)
        self.attachments = Attachments(database)
        self.grants = Grants(home, database)
        self.inbox = Inbox(database)
        self.memories = Memories(database)
        self.mirror = Mirror(home, database, self.settings)
        self.pauses = Pauses(database)
        self.problems = Problems(database)
        self.queue = Queue(database)
        self.rules = Rules(database)

    @cached_property
    def attachment_reader(self) -> AttachmentReader:
        from afterword.attachments.reading import AttachmentReader

        return AttachmentReader(
            self.home,
            self.database,
            self.attachment_files,
            self.known_secrets,
            self.tombstones,
            self.encoder,
            self._child(),
        )

    @cached_property
    def automatic_backups(self) -> AutomaticBackups:
        from afterword.backups.automatic import AutomaticBackups

        return AutomaticBackups(self.database, self.backups)

    @cached_property
    def backups(self) -> LocalBackups:
        from afterword.backups.create import LocalBackups

        return LocalBackups(self.home, self.settings, self.purge)

    @cached_property
    def known_secrets(self) -> KnownSecrets:
        from afterword.capture.known_secrets import KnownSecrets

        return KnownSecrets(self.home, self.database, self.settings)

    @cached_property
    def remasking(self) -> Remasking:
        from afterword.capture.remasking import Remasking

        return Remasking(self.home, self.database, self.tombstones, self.purge)

    @cached_property
    def capture(self) -> Capture:
        from afterword.capture.service import Capture

        return Capture(self.home, self.database, self.settings, self.tombstones, self.attachment_files, self._child())

    @cached_property
    def search(self) -> Search:
        from afterword.conversations.search import Search

        return Search(self.database, self.recall, self.conversations)

    @cached_property
    def selections(self) -> Selections:
        from afterword.conversations.selections import Selections

        return Selections(self.database, self.known_secrets)

    @cached_property
    def conversations(self) -> Conversations:
        from afterword.conversations.service import Conversations

        return Conversations(self.database, self.grants)

    @cached_property
    def agent_proposals(self) -> AgentProposals:
        from afterword.learning.agent_proposals import AgentProposals

        return AgentProposals(self.database, self.review, self.pauses, self.tombstones)

    @cached_property
    def curator(self) -> Curator:
        from afterword.learning.curators.builtin.curator import BuiltinCurator

        return BuiltinCurator(self.encoder, self.database)

    @cached_property
    def imports(self) -> Imports:
        from afterword.learning.imports import Imports

        return Imports(self.database, self.capture, self.purge)

    @cached_property
    def manual_edits(self) -> ManualEdits:
        from afterword.learning.manual_edits import ManualEdits

        return ManualEdits(self.database, self.known_secrets)

    @cached_property
    def models(self) -> Models:
        from afterword.learning.models.service import Models

        return Models(self.home, self.database, self.settings)

    @cached_property
    def recheck(self) -> Recheck:
        from afterword.learning.recheck import Recheck

        return Recheck(self.database, self.review, self.curator, self.backups)

    @cached_property
    def review(self) -> Review:
        from afterword.learning.review import Review

        return Review(self.database, self.settings, self.attachment_files, self.purge, self.known_secrets)

    @cached_property
    def routing(self) -> Routing:
        from afterword.learning.routing import Routing

        return Routing(self.database, self.models)

    @cached_property
    def screening(self) -> Screening:
        from afterword.learning.screening import Screening

        return Screening(self.database, self.settings, self.encoder)

    @cached_property
    def sending(self) -> Sending:
        from afterword.learning.sending import Sending

        return Sending(self.database, self.settings, self.models, self.routing)

    @cached_property
    def summarising(self) -> Summarising:
        from afterword.learning.summarising.service import Summarising

        return Summarising(self.database, self.models, self.known_secrets)

    @cached_property
    def tidying(self) -> Tidying:
        from afterword.learning.tidying.service import Tidying

        return Tidying(self.home, self.database, self.review, self.models)

    @cached_property
    def worker(self) -> Worker:
        from afterword.learning.worker import Worker

        return Worker(
            self.home,
            self.database,
            self.settings,
            self.queue,
            self.review,
            self.pauses,
            self.tombstones,
            self.purge,
            self.curator,
            self.models,
            self.sending,
            self.routing,
            self.screening,
        )

    @cached_property
    def encoder(self) -> Encoder:
        from afterword.memory.encoder import Encoder

        return Encoder(self._child())

    @cached_property
    def projects(self) -> Projects:
        from afterword.memory.projects import Projects

        return Projects(self.database)

    @cached_property
    def purge(self) -> Purge:
        from afterword.privacy.erasing.purge import Purge

        return Purge(
            self.home,
            self.database,
            self.settings,
            self.tombstones,
            self.attachment_files,
            self.mirror,
            self.paraphrases,
        )

    @cached_property
    def indexer(self) -> Indexer:
        from afterword.recall.indexing import Indexer

        return Indexer(self.home, self.database, self.embedder)

    @cached_property
    def paraphrases(self) -> Paraphrases:
        from afterword.recall.paraphrases import Paraphrases

        return Paraphrases(self.database, self.embedder)

    @cached_property
    def project_overview(self) -> ProjectOverview:
        from afterword.recall.project_overview import ProjectOverview

        return ProjectOverview(self.database)

    @cached_property
    def recall(self) -> Recall:
        from afterword.recall.service import Recall

        return Recall(self.database, self.embedder)

    @cached_property
    def scheduler(self) -> Scheduler:
        from afterword.schedules.scheduler import Scheduler

        return Scheduler(self.database, self.backups)

    @cached_property
    def schedules(self) -> Schedules:
        from afterword.schedules.service import Schedules

        return Schedules(self.database, self.known_secrets)

    @cached_property
    def tombstones(self) -> Tombstones:
        from afterword.store.tombstones import Tombstones

        return Tombstones(self.home)

    @cached_property
    def embedder(self) -> Embedder:
        from afterword.recall.embedding import Embedder

        embedder = Embedder(self.home, self.settings, self._child(low_priority=False))  # prompts wait for it
        self.cleanup.push_async_callback(embedder.close)
        return embedder

    @cached_property
    def accounts(self) -> Accounts:
        from afterword.accounts.service import Accounts

        child = self._child() if self._has_chores else None
        return Accounts(self.home, self.database, self.tombstones, lambda: self.purge, child)

    async def import_estimate(self, batch: Import | None) -> ImportEstimate | None:
        from afterword.learning.imports import estimate_of

        with suppress(SettingsError):  # for learning to report: the import has succeeded
            uses_model = self.settings.get(CURATOR_KIND) not in ("builtin", "own-agent")  # no agent held an import
            return estimate_of(batch, await self.sending.estimate() if uses_model else None) if batch else None
        return None

    async def recall_limits(self, folder: Path | None, budget: int | None) -> tuple[Reach, int]:
        """The reach and the tokens of the person's own search. With a folder, it is what an agent there gets."""
        tokens = self.settings.get(RECALL_TOKENS) if budget is None else budget
        return EVERYTHING if folder is None else await self.projects.reach_in(folder), tokens

    async def set_rule(self, rule: Rule, origin: Origin) -> int:
        """One that approves sending holds only for where the curator sends now."""
        destination = self.models.destination() if rule.approves_sending else None
        return await self.rules.set(replace(rule, destination=destination), origin)

    async def health(self) -> Health:
        faults = [Problem(f"app:{e.title}", e.title, e.action, "settings") for e in self.settings.faults()]
        unbriefed = await missed_briefings_problem(self.database, missed_briefings.recent(self.home))
        found = [*await self.problems.current(), *faults, await self.grants.archive_question(), unbriefed]
        problems = {problem.cause: problem for problem in found if problem}
        return Health(
            pause=await self.pauses.current(),
            jobs=await self.inbox.counts(),
            waiting=await self.inbox.waiting(),
            memories=await self.memories.count(),
            problems=tuple(problems.values()),
            waiting_schedules=await self.inbox.waiting_schedules(),
            off_record=len(await open_requests.stretches(self.database)),
        )

    async def source_names(self) -> list[str]:
        """Everything that a standing rule can name: live sources, imported formats and agents that have proposed."""
        seen = await stored_sources(self.database)
        return sorted({*seen, *(source.name for source in await self.capture.sources())})

    def _child(self, *, low_priority: bool = True) -> Child:
        """Background work gives way to the window, and to the person's own programs."""
        child = Child(low_priority=low_priority)
        self.cleanup.push_async_callback(child.close)
        return child


@asynccontextmanager
async def open_app(home: Home | None = None, *, has_chores: bool = False) -> AsyncIterator[App]:
    """With `has_chores`, the backups of an upgraded home are left for them to mask, and the account gets a child."""
    home = home or Home.find()
    async with AsyncExitStack() as cleanup:
        database = await cleanup.enter_async_context(open_database(home))
        cleanup.enter_context(logging_to(home))
        app = App(home, database, cleanup, has_chores=has_chores)
        if home.unfinished.exists():
            await app.purge.resume()
        if await upgrades.is_unmasked(database):
            async with hold(home, PURGE_LOCK):
                await app.remasking.mask(backups=False)
        if not has_chores and await upgrades.owes_masking(database):
            with suppress(StorageError):  # the next command tries again, and the app shows why it fails
                await app.remasking.step()
        yield app
