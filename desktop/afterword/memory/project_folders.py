"""Which projects lie below a folder. Ignoring and forgetting reach equally far."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from afterword.domain.scope import Project
from afterword.memory.places import canonical_key, folder_key, is_home_folder, values_of
from afterword.store.database import Queries
from afterword.store.projects import all_projects

_GIT = f"{os.sep}.git"
_MODULES = f"{_GIT}{os.sep}modules{os.sep}"


@dataclass(frozen=True, slots=True)
class ProjectFolders:
    project: Project
    keys: tuple[str, ...]

    @property
    def all(self) -> tuple[str, ...]:
        """Its own, then those of its clones, worktrees and merged projects."""
        known = [key.partition(":")[2] for key in self.keys if key.startswith(("root:", "folder:"))]
        return tuple(dict.fromkeys([folder_key(self.project.folder), *known]))

    @property
    def clones(self) -> set[str]:
        """Without worktrees, which belong where their repository is."""
        roots = [root for root in values_of("root", self.keys) if f"git:{root}{_GIT}" in self.keys]
        as_submodule = [git for git in values_of("git", self.keys) if _MODULES in git]
        return {folder_key(self.project.folder), *values_of("folder", self.keys), *roots, *as_submodule}

    def remotes(self) -> tuple[str, ...]:
        """Blocks. Their canonical names, the oldest first."""
        return tuple(dict.fromkeys(values_of("remote", map(canonical_key, self.keys))))

    def is_within(self, folders: Iterable[str]) -> bool:
        return all(covers(folders, [clone]) for clone in self.clones)

    def is_partly_within(self, folders: Iterable[str]) -> bool:
        return covers(folders, self.all)


async def read_folders(db: Queries) -> dict[int, ProjectFolders]:
    """By project id, in the order of their names."""
    keys = defaultdict(list)
    for project_id, key in await db.all("SELECT project_id, key FROM project_keys ORDER BY rowid"):
        keys[project_id].append(key)
    return {one.id: ProjectFolders(one, tuple(keys[one.id])) for one in (await all_projects(db)).values()}


def covers(folders: Iterable[str], paths: Iterable[str]) -> bool:
    """Whether a path is one of these folders or lies below one. The home folder stands for itself alone."""
    return any(
        path == folder or (path.startswith((f"{folder}/", f"{folder}\\")) and not is_home_folder(folder))
        for folder in folders
        for path in paths
    )


async def known_folders(db: Queries) -> list[str]:
    """The folders of every project, with its clones and worktrees."""
    return [folder for one in (await read_folders(db)).values() for folder in (one.project.folder, *one.all)]
