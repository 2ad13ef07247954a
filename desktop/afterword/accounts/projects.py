"""The project of a page. One that this computer has not seen is made with its mark as its only key."""

import json

from afterword.domain.scope import Project, Scope
from afterword.memory.places import folder_key, values_of
from afterword.memory.project_folders import ProjectFolders, read_folders
from afterword.memory.project_keys import MARK
from afterword.memory.project_merging import move_contents
from afterword.store import memories
from afterword.store.account_copies import HELD, WAS_MOVED
from afterword.store.database import Queries, Transaction
from afterword.store.memory_reader import Memories
from afterword.store.projects import add_keys, add_project, drop_unused_projects
from afterword.text.digests import digest


def marks_of(known: ProjectFolders) -> list[str]:
    """By which other computers know a project: hashes of its remotes, the marks that they gave it, its folder's."""
    if not known.keys:  # split off, and left with the other project's folder
        return [digest(f"folder:{known.project.folder}", known.project.name)]
    remotes = [digest(key) for key in known.keys if key.startswith("remote:")]
    return [*remotes, *values_of("mark", known.keys), digest(f"folder:{known.project.folder}")]


async def projects_by_mark(db: Queries) -> dict[str, Project]:
    """One that has been seen here comes before one that has not."""
    projects = sorted((await read_folders(db)).values(), key=lambda known: (not _is_unseen(known), known.project.id))
    marks = {mark: known.project for known in projects for mark in marks_of(known)}
    # After a merge a project has several folders, and after a split two projects may name the same.
    for known in projects:
        for folder in (*values_of("folder", known.keys), *values_of("root", known.keys)):
            spelled = known.project.folder if folder == folder_key(known.project.folder) else folder
            marks[digest(f"folder:{spelled}")] = known.project
    return marks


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


async def follow_marks(tx: Transaction) -> None:
    """After a split, copies go with their project's remote, unless the person has moved them."""
    projects, held = await projects_by_mark(tx), Memories(tx)
    for mark, project_id, ids in await tx.all(
        f"""SELECT p.project, k.project_id, json_group_array(k.id) FROM {HELD}
            CROSS JOIN account_pages p ON p.account_id = c.account_id AND p.address = c.page
            WHERE k.scope = 'project' AND k.id IN (SELECT id FROM received_memories) AND NOT {WAS_MOVED}
            GROUP BY p.project, k.project_id"""
    ):
        if (project := projects.get(mark)) and project.id != project_id:
            await memories.move(tx, await held.get_many(json.loads(ids)), Scope.of(project))


def _is_unseen(known: ProjectFolders) -> bool:
    return bool(known.keys) and all(key.startswith(MARK) for key in known.keys)
