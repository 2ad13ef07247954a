"""Finding the project of a place by its keys, and noting new ones."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from afterword.domain.scope import Project
from afterword.domain.time import Moment
from afterword.memory.places import Place, canonical_key, removed_worktree, values_of
from afterword.store.database import Queries, Transaction, each
from afterword.store.projects import add_keys, add_project, relocate_project
from afterword.text.digests import digest

MARK = "mark:"  # and a hash of a remote or a folder: the key of a project that an account's pages told of


async def find_project(db: Queries, place: Place) -> Project | None:
    return (await _match(db, place))[0]


async def ensure_project(tx: Transaction, place: Place) -> Project:
    """The place's project, which is created if it is new."""
    project, key = await _match(tx, place)
    if project is None:
        project = await add_project(tx, place.name, place.folder)
    elif place.local and key.startswith("root:") and key not in place.local:
        return project  # of a repository that has gone from inside this one
    elif key.startswith(MARK) and all(held.startswith(MARK) for held in await keys_of(tx, project.id)):
        project = replace(project, folder=place.folder)
        await relocate_project(tx, project.id, place.folder)
    await add_keys(tx, project.id, place.keys, place.local)
    return project


async def place_at(db: Queries, place: Place, moment: Moment | None, new_keys: Iterable[str] = ()) -> Place:
    """The place as it was then, where a record shows that the folder held another repository or a worktree."""
    if place.is_gone and not await find_project(db, place):
        known = await db.column("SELECT key FROM project_keys WHERE key GLOB 'git:*'")
        git_folders = values_of("git", dict.fromkeys([*known, *new_keys]))
        return await asyncio.to_thread(removed_worktree, place, git_folders) or place
    if place.created and moment and moment < created_at(place.created):
        earlier = [key for key in await created_keys(db, place) if created_at(key) <= moment]
        if earlier:
            return Place(place.folder, (), (max(earlier, key=created_at),), place.paths)
    return place


async def keys_of(db: Queries, project_id: int) -> list[str]:
    """The oldest first."""
    return await db.column("SELECT key FROM project_keys WHERE project_id = ? ORDER BY rowid", (project_id,))


async def created_keys(db: Queries, place: Place) -> list[str]:
    """The `created:` key of every repository that is known to have been in the place's git folder."""
    start = place.created.rpartition("@")[0]
    return await db.column("SELECT key FROM project_keys WHERE key > ? AND key < ?", (f"{start}@", f"{start}@:"))


def created_at(key: str) -> Moment:
    return int(key.rpartition("@")[2])


async def _match(db: Queries, place: Place) -> tuple[Project | None, str]:
    """The project, and the key that found it."""
    for key, project in await _holders(db, place.clues):
        by_folder_alone = place.local and key != place.created and (key in place.local or key.startswith("folder:"))
        if not by_folder_alone or not await _is_another_repository(db, place, project.id):
            return project, key
    if wanted := {clue for clue in place.clues if clue.startswith("remote:")}:
        # A remote may be stored only as it was written, or from before its alias was defined.
        name = min(wanted).rpartition("/")[2].rpartition("\\")[2]
        for key in await db.column("SELECT key FROM project_keys WHERE key GLOB 'remote:*' AND instr(key, ?)", (name,)):
            if canonical_key(key) in wanted:
                return await _match(db, replace(place, clues=(key,)))
    marks = [MARK + digest(key) for key in (*sorted(wanted), f"folder:{place.folder}")]
    for key, project in await _holders(db, marks):
        if key != marks[-1] or not await _is_another_repository(db, place, project.id):
            return project, key
    return None, ""


async def _holders(db: Queries, keys: Iterable[str]) -> list[tuple[str, Project]]:
    """Those of the keys that a project has, in their order."""
    rows = await db.all(
        """SELECT k.key, p.id, p.name, p.folder FROM json_each(?) clue
           CROSS JOIN project_keys k ON k.key = clue.value JOIN projects p ON p.id = k.project_id ORDER BY clue.key""",
        (each(keys),),
    )
    return [(key, Project(*project)) for key, *project in rows]


async def _is_another_repository(db: Queries, place: Place, project_id: int) -> bool:
    """Whether the folder now holds something else than this project's repository."""
    held = await keys_of(db, project_id)
    if not set(place.origins).isdisjoint([*held, *map(canonical_key, held)]):
        return False
    origins_known = (bool(place.origins), bool(values_of("remote", held)))
    was_made_anew = bool(place.created) and not set(held).isdisjoint(await created_keys(db, place))
    return any(origins_known) if was_made_anew else all(origins_known)
