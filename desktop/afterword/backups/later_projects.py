"""Which project of a backup stands for one of today's. Ids differ between computers, and change with a merge."""

from dataclasses import dataclass, field

from afterword.domain.scope import Project, Scope
from afterword.memory.project_keys import keys_of
from afterword.store.database import EACH, Queries, Transaction, each
from afterword.store.projects import add_keys, add_project


@dataclass
class LaterProjects:
    live: Queries
    staged: Transaction
    _known: dict[int, list[int]] = field(default_factory=dict)

    async def ensure(self, live_id: int | None) -> int | None:
        """It is added if the backup lacks it, so that a scan finds it with what was decided there."""
        if live_id is None:
            return None
        if not await self.known(live_id):
            (row,) = await self.live.all("SELECT name, folder FROM projects WHERE id = ?", (live_id,))
            added = await add_project(self.staged, row["name"], row["folder"], live_id)
            await add_keys(self.staged, added.id, await keys_of(self.live, live_id))
            self._known[live_id] = [added.id]
        return self._known[live_id][0]

    async def known(self, live_id: int) -> list[int]:
        """Several, if they have been merged since."""
        if live_id not in self._known:
            folder = await self.live.value("SELECT folder FROM projects WHERE id = ?", (live_id,))
            self._known[live_id] = await self.staged.column(
                f"""SELECT id FROM projects WHERE id = ?1 AND folder = ifnull(?2, folder)
                    OR id IN (SELECT project_id FROM project_keys WHERE key IN {EACH}) ORDER BY id != ?1, id""",
                (live_id, folder, each(await keys_of(self.live, live_id))),
            )
        return self._known[live_id]

    async def scope(self, live: Scope) -> Scope:
        if (project_id := await self.ensure(live.project_id)) is None:
            return live
        (row,) = await self.staged.all("SELECT id, name, folder FROM projects WHERE id = ?", (project_id,))
        return Scope.of(Project(*row))

    async def keys(self, key: str, *, ensure: bool = False) -> list[str]:
        """What a change's key may be in the backup, since it ends with the id of its project."""
        start, found, live_id = key.rpartition(" project ")
        if not (found and live_id.isdigit()):
            return [key]
        if ensure and await self.live.value("SELECT 1 FROM projects WHERE id = ?", (int(live_id),)):
            await self.ensure(int(live_id))
        return [f"{start}{found}{known}" for known in await self.known(int(live_id))]
