"""What one project knows, sorted as its briefing sorts it. Only the person sees this."""

import json
from collections import Counter
from enum import StrEnum

from afterword.domain.memories import Memory
from afterword.domain.scope import EVERYTHING, Project
from afterword.domain.time import now
from afterword.memory.links import all_names
from afterword.recall.briefing import IS_THEIR_RULE
from afterword.recall.last_work import WorkLine, work_lines
from afterword.store.database import Queries
from afterword.store.memory_reader import Memories
from afterword.system.threads import in_daemon_thread
from afterword.text.display import one_line


class Kind(StrEnum):
    RULES = "rules"
    FACTS = "facts"
    LESSONS = "lessons"


_READ_FOR_NAMES = 1000  # memories, the newest
_CURRENT = "k.project_id = :project AND k.replaced_by IS NULL"
_KIND = f"""CASE WHEN {IS_THEIR_RULE} THEN '{Kind.RULES}' WHEN k.category = 'lesson' THEN '{Kind.LESSONS}'
                 ELSE '{Kind.FACTS}' END"""
_OF_KIND = f"FROM memories k WHERE {_CURRENT} AND {_KIND} = :kind"


class ProjectOverview:
    def __init__(self, database: Queries) -> None:
        self._db = database

    async def counts(self, project: Project) -> dict[Kind, int]:
        rows = await self._db.all(
            f"SELECT {_KIND}, count(*) FROM memories k WHERE {_CURRENT} GROUP BY 1", {"project": project.id}
        )
        return dict.fromkeys(Kind, 0) | {Kind(kind): count for kind, count in rows}

    async def memories(self, project: Project, kind: Kind, limit: int) -> list[Memory]:
        """Pinned ones first, then the newest."""
        ids = await self._db.column(
            f"SELECT k.id {_OF_KIND} ORDER BY k.pinned DESC, k.said_at DESC, k.number DESC LIMIT :limit",
            {"project": project.id, "kind": kind, "limit": limit},
        )
        return await Memories(self._db).get_many(ids)

    async def last_work(self, project: Project) -> list[WorkLine]:
        """However long ago it was, which is where this differs from a briefing."""
        return await work_lines(self._db, EVERYTHING, project, "", within=now())

    async def names(self, project: Project, limit: int) -> list[tuple[str, int]]:
        """The people, places, services and tools that its memories name, each with how many do."""
        rows = await self._db.all(
            f"""SELECT k.subject, k.text, (SELECT json_group_array(name) FROM mentions WHERE memory_id = k.id)
                FROM memories k WHERE {_CURRENT} ORDER BY k.number DESC LIMIT {_READ_FOR_NAMES}""",
            {"project": project.id},
        )
        named = (name for subject, text, shared in rows for name in all_names(subject, text, json.loads(shared)))
        counts = await in_daemon_thread(lambda: Counter(named))
        for name in [name for name in counts if name.islower() and name.capitalize() in counts]:
            counts[name.capitalize()] += counts.pop(name)
        return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0].casefold()))[:limit]

    async def rules_as_markdown(self, project: Project) -> str:
        """For an AGENTS.md, oldest first. Personal rules are left out, since others read that file."""
        rules = await self._db.column(
            f"SELECT k.text {_OF_KIND} ORDER BY k.number", {"project": project.id, "kind": Kind.RULES}
        )
        return "## Rules\n\n" + "".join(f"- {one_line(rule)}\n" for rule in rules) if rules else ""
