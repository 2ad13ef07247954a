"""Projects, and the keys by which each is known."""

from collections.abc import Collection, Iterable

from afterword.domain.scope import Project
from afterword.store.database import EACH, Queries, Transaction, each

_NAMING_A_PROJECT = ("conversations", "memories", "changes", "attachments", "passages", "rules", "account_projects")


async def all_projects(db: Queries) -> dict[int, Project]:
    """By id, in the order of their names."""
    rows = await db.all("SELECT id, name, folder FROM projects ORDER BY name COLLATE NOCASE, id")
    return {row["id"]: Project(*row) for row in rows}


async def add_project(tx: Transaction, name: str, folder: str, preferred_id: int | None = None) -> Project:
    is_taken = preferred_id and await tx.value("SELECT 1 FROM projects WHERE id = ?", (preferred_id,))
    values = {"id": None if is_taken else preferred_id, "name": name, "folder": folder}
    return Project(await tx.insert("projects", values), name, folder)


async def rename_project(tx: Transaction, project_id: int, name: str) -> None:
    await tx.update("projects", project_id, {"name": name})


async def relocate_project(tx: Transaction, project_id: int, folder: str) -> None:
    await tx.update("projects", project_id, {"folder": folder})


async def add_keys(tx: Transaction, project_id: int, keys: Iterable[str], taken_over: Collection[str] = ()) -> None:
    """A key that another project has stays there, unless it is `taken_over`."""
    await tx.run_many(
        """INSERT INTO project_keys (key, project_id) VALUES (?, ?)
           ON CONFLICT DO UPDATE SET project_id = excluded.project_id WHERE ? AND project_id != excluded.project_id""",
        [(key, project_id, key in taken_over) for key in keys],
    )


async def absorb_project(tx: Transaction, old: int, new: int) -> None:
    """Its keys are added afresh, since an account knows a project by its oldest key."""
    await add_keys(tx, new, await tx.column("DELETE FROM project_keys WHERE project_id = ? RETURNING key", (old,)))
    await tx.run("DELETE FROM projects WHERE id = ?", (old,))


async def drop_unused_projects(tx: Transaction, project_ids: Iterable[int]) -> None:
    """One that once had a rule stays, since a scan must know when its folders were ignored."""
    had_rule = "SELECT 1 FROM decisions WHERE verb = 'set a rule' AND detail GLOB '* (p' || projects.id || ')'"
    unused = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE project_id = projects.id)" for table in _NAMING_A_PROJECT
    )
    await tx.run(
        f"DELETE FROM projects WHERE id IN {EACH} AND {unused} AND NOT EXISTS ({had_rule})", (each(project_ids),)
    )
