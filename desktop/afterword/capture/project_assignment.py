"""Which project each message of a batch belongs to, and whether its folder is ignored. For one transaction."""

from afterword.capture.batches import Batch, Captured, Thread
from afterword.domain.scope import Project, Scope
from afterword.domain.sources import agent_of
from afterword.domain.time import Moment
from afterword.memory.places import Place, git_keys_in
from afterword.memory.project_keys import ensure_project, find_project, place_at
from afterword.memory.rules import About, RuleBook
from afterword.store.archive import rescope_passages
from afterword.store.conversations import chosen_project, give_project, row_without_project
from afterword.store.database import Transaction


class ProjectAssigner:
    def __init__(self, tx: Transaction, rules: RuleBook, batch: Batch) -> None:
        self._tx = tx
        self._rules = rules
        self._keys = {key for thread, _ in batch.messages if thread.place for key in thread.place.local}
        if any(thread.place and thread.place.is_gone for thread, _ in batch.messages):
            self._keys |= git_keys_in(rules.ignored_folders.get(About.CHANGES, ()))  # these have no project
        self._found: dict[tuple[Place, Moment | None], tuple[Place, Project | None]] = {}
        self._ensured: dict[Place, Project] = {}
        self._chosen: dict[Thread, int | None] = {}

    async def at(self, place: Place | None, said_at: Moment | None = None) -> tuple[Place | None, Project | None]:
        """The place as it was then, and its project if it has one yet."""
        if place is None:
            return None, None
        key = (place, said_at if place.created else None)
        if key not in self._found:
            then = await place_at(self._tx, *key, self._keys)
            self._found[key] = then, await find_project(self._tx, then)
        return self._found[key]

    async def ensure(self, place: Place | None) -> Project | None:
        if place is None or place.is_home:
            return None
        if place not in self._ensured:
            self._ensured[place] = await ensure_project(self._tx, place)
        return self._ensured[place]

    async def place_earlier_messages(self, thread: Thread, message: Captured) -> None:
        """A chat of Gemini CLI has one folder, which may not have been known when it was first read."""
        if thread.place is None or agent_of(thread.source) != "gemini-cli":
            return
        row_id = await row_without_project(self._tx, thread.source, thread.conversation)
        if row_id is None or await self.ignores(About.CHANGES, thread, message):
            return
        place, _ = await self.at(thread.place, message.said_at)
        if (project := await self.ensure(place)) and await give_project(self._tx, row_id, project.id):
            await rescope_passages(self._tx, [row_id], Scope.of(project))

    async def ignores(self, about: About, thread: Thread, message: Captured) -> bool:
        """Where the conversation began, or anywhere that this turn has been."""
        if not self._rules.rules:
            return False
        place, project = await self.at(thread.place)
        if self._rules.ignores(about, thread.source, project, place):
            return True
        if project is None and thread not in self._chosen:
            self._chosen[thread] = await chosen_project(self._tx, *thread[:2])
        if (about, self._chosen.get(thread)) in self._rules.ignored_with:
            return True
        return await self._visits_ignored(about, message)

    async def reaches_ignored(self, thread: Thread, action: Captured) -> bool:
        """Whether it touches an ignored folder from a conversation that is kept."""
        visits = await self._visits_ignored(About.CHANGES, action)
        return visits and not await self.ignores(About.CHANGES, thread, action._replace(visited=()))

    async def _visits_ignored(self, about: About, message: Captured) -> bool:
        for visited in message.visited if about in self._rules.ignored_folders else ():
            place, project = await self.at(visited)
            if self._rules.ignores_place(about, project, place):
                return True
        return False
