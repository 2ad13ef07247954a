"""Projects: a git repository across its worktrees, subfolders and clones, or else a folder."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project, Reach
from afterword.domain.time import Moment
from afterword.memory.places import Place, locate
from afterword.memory.project_folders import read_folders
from afterword.memory.project_keys import ensure_project, find_project, keys_of, place_at
from afterword.memory.project_suggestions import MergeSuggestion, suggested_merges
from afterword.memory.rules import About, Action, Rule, Rules, read_rules
from afterword.store.database import Database
from afterword.store.decisions import record_decision
from afterword.store.pauses import Pauses
from afterword.store.projects import all_projects, rename_project
from afterword.text.display import one_line

_NAME_LENGTH = 100


@dataclass(frozen=True, slots=True)
class ProjectState:
    project: Project
    folders: tuple[str, ...]  # its own, then those of its clones, worktrees and merged projects
    remotes: tuple[str, ...]
    ignored_with: Project | None  # itself, or the one whose folder it lies in
    suggestion: MergeSuggestion | None
    memories: int
    conversations: int
    last_said_at: Moment | None

    @property
    def ignored(self) -> bool:
        return self.ignored_with is not None


@dataclass(frozen=True, slots=True)
class FolderProjects:
    """The projects of a folder and of all below it."""

    projects: tuple[Project, ...]
    shared: tuple[Project, ...]  # these have a clone elsewhere too, whose conversations cannot be told apart


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def ensure(self, folder: Path) -> Project:
        """The folder's project, which is created if it is new."""
        place = await asyncio.to_thread(locate, str(folder))
        async with self._database.transaction() as tx:
            return await ensure_project(tx, await place_at(tx, place, None))

    async def find(self, folder: Path) -> Project | None:
        return await self.at(locate(str(folder)))

    async def at(self, place: Place) -> Project | None:
        return await find_project(self._database, await place_at(self._database, place, None))

    async def reach_in(self, folder: Path) -> Reach:
        """What an agent that works there may read, with conversations."""
        place = locate(str(folder))
        if (project := await self.at(place)) is None and not folder.is_dir():
            raise NotFoundError(f"There is no folder {folder}.", "Give the folder of a project.")
        return Reach.working_in(project, *await self.superprojects(place))

    async def ignores(self, place: Place, source: str) -> bool:
        """Whether nothing is kept of what this source says there."""
        if not (rules := await read_rules(self._database)).rules:
            return False
        place = await place_at(self._database, place, None)
        return rules.ignores(About.CHANGES, source, await self.at(place), place)

    async def superprojects(self, place: Place) -> list[Project]:
        """An agent in a submodule works in these too."""
        if not (outer := place.superproject):
            return []
        project = await find_project(self._database, outer)
        return [*([project] if project else []), *await self.superprojects(outer)]

    async def note(self, place: Place, project: Project | None, source: str) -> None:
        """Keeps what a hook sees of a repository, since its folder may be gone before the conversation is read."""
        db = self._database
        if not place.local or place.is_home or not (project or place.is_worktree):
            return
        if project and set(place.local) <= set(await keys_of(db, project.id)):
            return
        # An ignored project must be known by its worktrees too, or a removed one would escape the rule.
        is_wanted = (project and place.is_worktree) or not await self.ignores(place, source)
        if is_wanted and not await Pauses(db).current():
            async with db.transaction() as tx:
                await ensure_project(tx, place)

    async def all(self) -> list[Project]:
        return list((await all_projects(self._database)).values())

    async def contents(self, of: Project | Path) -> FolderProjects:
        """The projects in and below a folder. Given a project, other repositories of its very folder are left out."""
        known = await read_folders(self._database)
        project = of if isinstance(of, Project) else await self.find(of)
        own = known.pop(project.id, None) if project else None
        folders = [*(own.all if own else ()), *(locate(str(of)).paths[:1] if isinstance(of, Path) else ())]
        others = [
            other
            for other in known.values()
            if other.is_partly_within(folders) and (isinstance(of, Path) or other.all[0] not in folders)
        ]
        within = [other.project for other in others if other.is_within(folders)]
        shared = [other.project for other in others if other.project not in within]
        return FolderProjects((*([project] if project else []), *within), tuple(shared))

    async def states(self) -> list[ProjectState]:
        db = self._database
        known, rules = await read_folders(db), await read_rules(db)
        suggestions = await asyncio.to_thread(suggested_merges, list(known.values()))
        rows = await db.all("SELECT project_id, count(*) FROM memories WHERE replaced_by IS NULL GROUP BY 1")
        memories = {row[0]: row[1] for row in rows}
        rows = await db.all(
            """SELECT project_id, count(*),
                      max((SELECT said_at FROM messages WHERE conversation_id = c.id ORDER BY id DESC LIMIT 1))
               FROM conversations c WHERE EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id) GROUP BY 1"""
        )
        activity = {row[0]: (row[1], row[2]) for row in rows}
        return [
            ProjectState(
                folders.project,
                (folders.project.folder, *folders.all[1:]),
                folders.remotes(),
                rules.ignored_with.get((About.CHANGES, project_id)),
                suggestions.get(project_id),
                memories.get(project_id, 0),
                *activity.get(project_id, (0, None)),
            )
            for project_id, folders in known.items()
        ]

    async def rename(self, project: Project, name: str, origin: Origin) -> Project:
        name = checked_name(name)
        async with self._database.transaction() as tx:
            await rename_project(tx, project.id, name)
            await record_decision(tx, "renamed a project", origin, detail=f"{project.name} to {name}")
        return replace(project, name=name)

    async def ignore(self, project: Project, origin: Origin, *, ignored: bool) -> None:
        """Set or remove the standing rule that ignores it."""
        rules = Rules(self._database)
        if ignored:
            await rules.set(Rule(About.CHANGES, Action.IGNORE, project=project), origin)
            return
        book = await read_rules(self._database)
        if (outer := book.ignored_with.get((About.CHANGES, project.id), project)).id != project.id:
            raise UsageError(
                f"{project.name} is ignored because it lies in {outer.folder}.",
                f"Stop ignoring {outer.name} ({project_ref(outer)}), and ignore the other folders in it one by one.",
            )
        for rule in book.rules:
            is_own = rule.project is not None and rule.project.id == project.id
            if is_own and rule.about is About.CHANGES and rule.action is Action.IGNORE:
                await rules.remove(rule.ref, origin)


def project_ref(project: Project) -> str:
    return f"p{project.id}"


def checked_name(typed: str) -> str:
    if not 0 < len(name := one_line(typed)) <= _NAME_LENGTH:
        raise UsageError(f"A project's name has 1 to {_NAME_LENGTH} characters.", "Give another.")
    return name
