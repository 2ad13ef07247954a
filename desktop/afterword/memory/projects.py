"""Projects: a git repository across its worktrees, subfolders and clones, or else a folder."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.domain.text import one_line, printable
from afterword.domain.time import Moment
from afterword.memory.repositories import Repository, real, remote_name, repository_of
from afterword.memory.rules import About, Action, Rule, Rules
from afterword.storage.database import EACH, Database, Queries, Transaction, each
from afterword.storage.decisions import record_decision
from afterword.system.habits import PATHS_HAVE_DRIVES

_NAME_LENGTH = 100
_NAMING_A_PROJECT = ("conversations", "memories", "changes", "attachments", "passages", "rules", "account_projects")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")


@dataclass(frozen=True, slots=True)
class Place:
    """What the disk says about a working folder."""

    folder: str
    keys: tuple[str, ...]  # its own, which a project is known by from now on
    clues: tuple[str, ...]  # the keys to look for, the best first

    @property
    def name(self) -> str:
        return PureWindowsPath(self.folder).name or self.folder  # takes either kind of slash


@dataclass(frozen=True, slots=True)
class ProjectState:
    project: Project
    folders: tuple[str, ...]  # its own, then those of its clones, worktrees and merged projects
    ignored: bool
    memories: int
    conversations: int
    last_said_at: Moment | None


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def settle(self, folder: Path) -> Project:
        """The folder's project, which is created if it is new."""
        place = await asyncio.to_thread(locate, str(folder))
        async with self._database.transaction() as tx:
            return await settle_project(tx, place)

    async def find(self, folder: Path) -> Project | None:
        return await find_project(self._database, locate(str(folder)))

    async def all(self) -> list[Project]:
        rows = await self._database.all("SELECT id, name, folder FROM projects ORDER BY name COLLATE NOCASE, id")
        return [Project(*row) for row in rows]

    async def states(self) -> list[ProjectState]:
        db = self._database
        folders: dict[int, list[str]] = defaultdict(list)
        for project_id, key in await db.all("SELECT project_id, key FROM project_keys ORDER BY rowid"):
            kind, _, folder = key.partition(":")
            folders[project_id] += [folder] if kind in ("root", "folder") else []
        ignored = {rule.project.id for rule in await self._ignoring() if rule.project}
        rows = await db.all("SELECT project_id, count(*) FROM memories WHERE replaced_by IS NULL GROUP BY 1")
        memories = {row[0]: row[1] for row in rows}
        rows = await db.all(
            """SELECT project_id, count(*),
                      max((SELECT said_at FROM messages WHERE conversation_id = c.id ORDER BY id DESC LIMIT 1))
               FROM conversations c WHERE EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id) GROUP BY 1"""
        )
        talks = {row[0]: (row[1], row[2]) for row in rows}
        return [
            ProjectState(
                p,
                (p.folder, *dict.fromkeys(f for f in folders[p.id] if f != os.path.normcase(p.folder))),
                p.id in ignored,
                memories.get(p.id, 0),
                *talks.get(p.id, (0, None)),
            )
            for p in await self.all()
        ]

    async def rename(self, project: Project, name: str, origin: Origin) -> Project:
        name = one_line(name)
        if not 0 < len(name) <= _NAME_LENGTH:
            raise UsageError(f"A project's name has 1 to {_NAME_LENGTH} characters.", "Give another.")
        async with self._database.transaction() as tx:
            await tx.update("projects", project.id, {"name": name})
            await record_decision(tx, "renamed a project", origin, detail=f"{project.name} to {name}")
        return replace(project, name=name)

    async def ignore(self, project: Project, origin: Origin, *, ignored: bool) -> None:
        """It is a standing rule, and shows among them."""
        rules = Rules(self._database)
        if ignored:
            await rules.set(Rule(About.CHANGES, Action.IGNORE, project=project), origin)
            return
        for rule in await self._ignoring():
            if rule.project and rule.project.id == project.id:
                await rules.remove(rule.ref, origin)

    async def _ignoring(self) -> list[Rule]:
        rules = await Rules(self._database).all()
        return [rule for rule in rules if (rule.about, rule.action) == (About.CHANGES, Action.IGNORE)]


def project_ref(project: Project) -> str:
    return f"p{project.id}"


def locate(folder: str, remote_url: str = "") -> Place:
    """Blocks. `remote_url` is what an agent noted at the time, and stands in for a repository that has vanished."""
    folder = printable(folder)
    if is_foreign(folder):
        return _plain(folder.rstrip("\\/"), (), remote_url)
    path = real(Path(os.path.expanduser(folder)))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    vanished = [part for part in (path, *path.parents) if not os.path.isdir(part)]  # noqa: PTH112 - never raises
    former = tuple(_key("root", part) for part in vanished)
    repository = repository_of(path)
    if repository is None:
        return _plain(printable(str(path)), former, remote_url if vanished else "")
    keys = (*_repository_keys(repository), _key("root", repository.root))
    before_git = (_key("folder", repository.root), _key("folder", repository.main_root))
    return Place(printable(str(repository.main_root)), keys, (*former, *keys, *before_git))


def is_foreign(folder: str) -> bool:
    """A full path from another kind of system, which this one would take for a relative one."""
    return folder.startswith("/") if PATHS_HAVE_DRIVES else bool(_WINDOWS_PATH.match(folder))


async def find_project(db: Queries, place: Place) -> Project | None:
    row = await db.one(
        """SELECT p.id, p.name, p.folder FROM json_each(?) clue
           CROSS JOIN project_keys k ON k.key = clue.value JOIN projects p ON p.id = k.project_id
           ORDER BY clue.key LIMIT 1""",
        (each(place.clues),),
    )
    return Project(*row) if row else None


async def settle_project(tx: Transaction, place: Place) -> Project:
    project = await find_project(tx, place)
    if project is None:
        project_id = await tx.insert("projects", {"name": place.name, "folder": place.folder})
        project = Project(project_id, place.name, place.folder)
    await tx.run(
        "INSERT OR IGNORE INTO project_keys (key, project_id) SELECT value, ? FROM json_each(?)",
        (project.id, each(place.keys)),
    )
    return project


async def drop_unused_projects(tx: Transaction, project_ids: Iterable[int]) -> None:
    unused = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE project_id = projects.id)" for table in _NAMING_A_PROJECT
    )
    await tx.run(f"DELETE FROM projects WHERE id IN {EACH} AND {unused}", (each(project_ids),))


def _plain(folder: str, former: tuple[str, ...], remote_url: str) -> Place:
    remote = remote_name(remote_url)
    keys = (_key("folder", folder), *([_key("remote", remote)] if remote else []))
    return Place(folder, keys, (*keys, _key("root", folder), *former))


def _repository_keys(repository: Repository) -> list[str]:
    keys = [_key("git", repository.git_folder)]
    if repository.remote:
        keys.append(_key("remote", repository.remote))
    return keys + (_repository_keys(repository.cloned_from) if repository.cloned_from else [])


def _key(kind: str, value: Path | str) -> str:
    return f"{kind}:{printable(os.path.normcase(value))}"
