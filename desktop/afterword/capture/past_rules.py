"""When rules that have gone had a source or a project ignored. What was said then may be read only now."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from afterword.domain.scope import Project
from afterword.domain.time import Moment
from afterword.memory.project_folders import ProjectFolders, covers, read_folders
from afterword.memory.rules import About, Action
from afterword.store.database import EACH, Queries, Row, each

_SET, _REMOVED = "set a rule", "removed a rule"
_NEW_NAME_AFTER = {"renamed a project": " to ", "merged projects": " into "}
_RULE = re.compile(rf"(?P<action>\w+) {About.CHANGES} of (?P<target>.+?)(?: \(p(?P<project>\d+)\))?")

Period = tuple[Moment, Moment | None]


@dataclass(frozen=True)
class PastRules:
    decisions: Sequence[Row] = ()
    projects: Mapping[int, ProjectFolders] = field(default_factory=dict)

    @classmethod
    async def read(cls, db: Queries) -> "PastRules":
        query = f"SELECT at, verb, detail FROM decisions WHERE verb IN {EACH} ORDER BY at, id"
        decisions = await db.all(query, (each([_SET, _REMOVED, *_NEW_NAME_AFTER]),))
        has_ignored = any(row["detail"].startswith(f"{Action.IGNORE} {About.CHANGES}") for row in decisions)
        return cls(decisions, await read_folders(db)) if has_ignored else cls()

    def ignored_periods(self, source: str, project: Project | None, paths: Sequence[str] = ()) -> list[Period]:
        """One has no end if its rule still holds, or went with its project. `paths` are where it was said."""
        below = [period for folders, periods in self._of_folders if covers(folders, paths) for period in periods]
        return [*self._periods(project, [source, "everything"]), *below]

    @cached_property
    def _of_folders(self) -> list[tuple[tuple[str, ...], list[Period]]]:
        return [(one.all, periods) for one in self.projects.values() if (periods := self._periods(one.project, ()))]

    def _periods(self, project: Project | None, wider: Iterable[str]) -> list[Period]:
        """The project's rule beats those for the `wider` targets, each of which beats the next."""
        ranks = {f"project {name}": 0 for name in self._names_of(project)} | {t: n for n, t in enumerate(wider, 1)}
        actions: dict[int, str] = {}
        periods: list[Period] = []
        for at, verb, detail in self.decisions:
            if verb not in (_SET, _REMOVED) or not (rule := _RULE.fullmatch(detail)) or rule["target"] not in ranks:
                continue
            # Earlier versions recorded no id, and that of a merged project has gone.
            if (named := self.projects.get(int(rule["project"] or 0))) and project and named.project.id != project.id:
                continue
            actions[ranks[rule["target"]]] = rule["action"]
            if verb == _REMOVED:
                del actions[ranks[rule["target"]]]
            is_ignored = bool(actions) and actions[min(actions)] == Action.IGNORE
            if periods and periods[-1][1] is None:
                periods[-1] = (periods[-1][0], None if is_ignored else at)
            elif is_ignored:
                periods.append((at, None))
        return periods

    def _names_of(self, project: Project | None) -> set[str]:
        """The record has a project under the name that it had then."""
        names = {project.name} if project else set()
        for _, verb, detail in reversed(self.decisions):
            if joint := _NEW_NAME_AFTER.get(verb):
                names |= {detail.removesuffix(joint + name) for name in names if detail.endswith(joint + name)}
        return names
