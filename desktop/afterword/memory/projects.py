"""Projects: a git repository across its worktrees, subfolders and clones, or else a folder."""

import asyncio
import os
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from afterword.domain.scope import Project
from afterword.domain.text import printable
from afterword.memory.repositories import Repository, real, remote_name, repository_of
from afterword.storage.database import Database, Queries, Transaction, each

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
    return folder.startswith("/") if os.name == "nt" else bool(_WINDOWS_PATH.match(folder))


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
