"""When rules that have gone had a source or a project ignored. What was said then may be read only now."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.scope import Project
from afterword.domain.time import Moment
from afterword.memory.rules import About, Action
from afterword.store.database import EACH, Queries, Row, each

_SET, _REMOVED = "set a rule", "removed a rule"
_NEW_NAME_AFTER = {"renamed a project": " to ", "merged projects": " into "}


@dataclass(frozen=True, slots=True)
class PastRules:
    decisions: Sequence[Row] = ()

    @classmethod
    async def read(cls, db: Queries) -> "PastRules":
        verbs = each([_SET, _REMOVED, *_NEW_NAME_AFTER])
        return cls(await db.all(f"SELECT at, verb, detail FROM decisions WHERE verb IN {EACH} ORDER BY id", (verbs,)))

    def ignored_periods(self, source: str, project: Project | None) -> list[tuple[Moment, Moment | None]]:
        """The last has no end if its rule still holds, or went with its project."""
        # A project's rule beats a source's, which beats the rule for everything.
        ranks = {f"project {name}": 0 for name in self._names_of(project)} | {source: 1, "everything": 2}
        actions: dict[int, str] = {}
        periods: list[tuple[Moment, Moment | None]] = []
        for at, verb, detail in self.decisions:
            action, _, target = detail.partition(f" {About.CHANGES} of ")
            if verb in (_SET, _REMOVED) and target in ranks:
                actions[ranks[target]] = action
                if verb == _REMOVED:
                    del actions[ranks[target]]
                if periods and periods[-1][1] is None:
                    periods[-1] = (periods[-1][0], at)
                if actions and actions[min(actions)] == Action.IGNORE:
                    periods.append((at, None))
        return periods

    def _names_of(self, project: Project | None) -> set[str]:
        """The record has a project under the name that it had then."""
        names = {project.name} if project else set()
        for _, verb, detail in reversed(self.decisions):
            if joint := _NEW_NAME_AFTER.get(verb):
                names |= {detail.removesuffix(joint + name) for name in names if detail.endswith(joint + name)}
        return names
