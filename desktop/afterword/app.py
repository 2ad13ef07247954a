"""Builds the services, each on first use, for the window, the commands and the agents alike."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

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


def _service(where: str) -> Any:
    """Builds that class on first use. Its constructor asks for other services by their names in `App`."""

    def build(app: App) -> object:
        service = resolve_name(f"afterword.{where}")
        return service(**{name: getattr(app, name) for name in signature(service).parameters if name in dir(app)})

    return cached_property(build)


class App:
    """Services are imported late, so that a command pays only for those that it uses."""

    attachment_reader: AttachmentReader = _service("attachments.reading:AttachmentReader")
    automatic_backups: AutomaticBackups = _service("backups.automatic:AutomaticBackups")
    backups: LocalBackups = _service("backups.create:LocalBackups")
    known_secrets: KnownSecrets = _service("capture.known_secrets:KnownSecrets")
    remasking: Remasking = _service("capture.remasking:Remasking")
    capture: Capture = _service("capture.service:Capture")
    search: Search = _service("conversations.search:Search")
    selections: Selections = _service("conversations.selections:Selections")
    conversations: Conversations = _service("conversations.service:Conversations")
    agent_proposals: AgentProposals = _service("learning.agent_proposals:AgentProposals")
    curator: Curator = _service("learning.curators.builtin.curator:BuiltinCurator")
    imports: Imports = _service("learning.imports:Imports")
    manual_edits: ManualEdits = _service("learning.manual_edits:ManualEdits")
    models: Models = _service("learning.models.service:Models")
    recheck: Recheck = _service("learning.recheck:Recheck")
    review: Review = _service("learning.review:Review")
    routing: Routing = _service("learning.routing:Routing")
    screening: Screening = _service("learning.screening:Screening")
    sending: Sending = _service("learning.sending:Sending")
    summarising: Summarising = _service("learning.summarising.service:Summarising")
    tidying: Tidying = _service("learning.tidying.service:Tidying")
    worker: Worker = _service("learning.worker:Worker")
    encoder: Encoder = _service("memory.encoder:Encoder")
    projects: Projects = _service("memory.projects:Projects")
    purge: Purge = _service("privacy.erasing.purge:Purge")
    indexer: Indexer = _service("recall.indexing:Indexer")
    paraphrases: Paraphrases = _service("recall.paraphrases:Paraphrases")
    project_overview: ProjectOverview = _service("recall.project_overview:ProjectOverview")
    recall: Recall = _service("recall.service:Recall")
    scheduler: Scheduler = _service("schedules.scheduler:Scheduler")
    schedules: Schedules = _service("schedules.service:Schedules")
    tombstones: Tombstones = _service("store.tombstones:Tombstones")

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

    @property
    def child(self) -> Child:
        """A new one for each service. Background work gives way to the window, and to the person's own programs."""
        child = Child(low_priority=True)
        self.cleanup.push_async_callback(child.close)
        return child

    @cached_property
    def embedder(self) -> Embedder:
        from afterword.recall.embedding import Embedder

        child = Child()  # at the usual priority, since prompts wait for it
        self.cleanup.push_async_callback(child.close)
        embedder = Embedder(self.home, self.settings, child)
        self.cleanup.push_async_callback(embedder.close)
        return embedder

    @cached_property
    def accounts(self) -> Accounts:
        from afterword.accounts.service import Accounts

        return Accounts(self.home, self.database, self.tombstones, self.child if self._has_chores else None)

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
