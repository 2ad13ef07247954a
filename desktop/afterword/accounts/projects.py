"""The project of a page. One that this computer has not seen is made with its mark as its only key."""

from afterword.domain.scope import Project
from afterword.memory.places import values_of
from afterword.memory.project_folders import ProjectFolders, read_folders
from afterword.memory.project_keys import MARK
from afterword.memory.project_merging import move_contents
from afterword.store.database import Queries, Transaction
from afterword.store.projects import add_keys, add_project, drop_unused_projects
from afterword.text.digests import digest


def marks_of(known: ProjectFolders) -> list[str]:
    """By which other computers know a project: hashes of its remotes, the marks that they gave it, its folder's."""
    remotes = [digest(key) for key in known.keys if key.startswith("remote:")]
    return [*remotes, *values_of("mark", known.keys), digest(f"folder:{known.project.folder}")]


async def projects_by_mark(db: Queries) -> dict[str, Project]:
    """One that has been seen here comes before one that has not."""
    projects = sorted((await read_folders(db)).values(), key=lambda known: (not _is_unseen(known), known.project.id))
    return {mark: known.project for known in projects for mark in marks_of(known)}


async def add_unseen(tx: Transaction, mark: str, name: str) -> Project:
    project = await add_project(tx, name, f"{name} on another computer")
    await add_keys(tx, project.id, [MARK + mark])
    return project


async def settle_unseen(tx: Transaction) -> None:
    """Join each to a project that has gained its remote since, and drop those that hold nothing."""
    if unseen := list(filter(_is_unseen, (await read_folders(tx)).values())):
        projects = await projects_by_mark(tx)
        for known in unseen:
            if (seen := projects[marks_of(known)[0]]) != known.project:
                await move_contents(tx, known.project, seen)
        await drop_unused_projects(tx, (known.project.id for known in unseen))


def _is_unseen(known: ProjectFolders) -> bool:
    return bool(known.keys) and all(key.startswith(MARK) for key in known.keys)
