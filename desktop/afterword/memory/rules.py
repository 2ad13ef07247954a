"""Standing rules: decisions that the person made once, for a source, a project or everything."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.memory.places import Place
from afterword.memory.project_folders import covers, read_folders
from afterword.store.database import Database, Queries
from afterword.store.decisions import record_decision
from afterword.store.rows import PROJECT_COLUMNS, project_from
from afterword.store.rules import put_rule, remove_rules


class About(StrEnum):
    """A rule about one of these never covers another."""

    CHANGES = "changes"
    ATTACHMENTS = "attachments"
    SENDING = "sending"  # text, to a model on another computer


class Action(StrEnum):
    ASK = "ask"
    APPROVE = "approve"
    # About changes: the conversations are not kept at all. About sending: the built-in curator learns them.
    IGNORE = "ignore"


@dataclass(frozen=True, slots=True)
class Rule:
    about: About
    action: Action
    source: str | None = None
    project: Project | None = None
    id: int = 0
    destination: str | None = None  # the one place that a rule approves sending to

    @property
    def approves_sending(self) -> bool:
        return (self.about, self.action) == (About.SENDING, Action.APPROVE)

    @property
    def ref(self) -> str:
        return f"r{self.id}"

    @property
    def target(self) -> str:
        return f"project {self.project.name}" if self.project else self.source or "everything"

    @property
    def recorded(self) -> str:
        """With its project's id, since two projects may have one name."""
        return f"{self} (p{self.project.id})" if self.project else str(self)

    def __str__(self) -> str:
        return f"{self.action} {self.about} of {self.target}" + (f" to {self.destination}" if self.destination else "")


@dataclass(frozen=True, slots=True)
class RuleBook:
    """A rule to ignore a project holds for all below its folders, whatever other rules say."""

    rules: tuple[Rule, ...]
    ignored_folders: Mapping[About, list[str]] = field(default_factory=dict)
    ignored_with: Mapping[tuple[About, int], Project] = field(default_factory=dict)  # whose rule covers a project

    def action(self, about: About, source: str, project_id: int | None, destination: str | None = None) -> Action:
        """What the rules say about something that is stored, of which only the project is known."""
        if (about, project_id) in self.ignored_with:
            return Action.IGNORE
        return self._stated(about, source, project_id, destination)

    def ignores(self, about: About, source: str, project: Project | None, place: Place | None) -> bool:
        """Whether the rules ignore what is being said now, for which the working folder is known too."""
        stated = self._stated(about, source, project.id if project else None, None)
        return stated is Action.IGNORE or self.ignores_place(about, project, place)

    def ignores_place(self, about: About, project: Project | None, place: Place | None) -> bool:
        """Whether a rule on a project or folder ignores this place, whatever the source."""
        covering = self.ignored_with.get((about, project.id)) if project else None
        if covering and (covering == project or (place and place.is_gone)):  # a removed worktree has only its project
            return True
        return place is not None and covers(self.ignored_folders.get(about, ()), place.paths)

    def _stated(self, about: About, source: str, project_id: int | None, destination: str | None) -> Action:
        """A project's rule beats a source's, which beats the rule for everything. With none, ask."""
        actions = {
            (rule.source, rule.project.id if rule.project else None): rule.action
            for rule in self.rules
            if rule.about is about and rule.destination in (None, destination)
        }
        of_project = actions.get((None, project_id)) if project_id else None
        return of_project or actions.get((source, None)) or actions.get((None, None)) or Action.ASK


async def read_rules(db: Queries) -> RuleBook:
    rows = await db.all(
        f"SELECT r.*, {PROJECT_COLUMNS} FROM rules r LEFT JOIN projects p ON p.id = r.project_id ORDER BY r.id"
    )
    rules = tuple(
        Rule(About(r["about"]), Action(r["action"]), r["source"], project_from(r), r["id"], r["destination"])
        for r in rows
    )
    ignoring = [(rule.about, rule.project) for rule in rules if rule.project and rule.action is Action.IGNORE]
    known = await read_folders(db) if ignoring else {}
    ignored_folders: dict[About, list[str]] = {}
    ignored_with = {(about, project.id): project for about, project in ignoring}
    for about, project in ignoring:
        folders = known[project.id].all if project.id in known else ()
        ignored_folders.setdefault(about, []).extend(folders)
        for other in known.values():
            # Not sending loses nothing, so one clone below the folder is enough for that.
            if other.is_partly_within(folders) and (about is About.SENDING or other.is_within(folders)):
                ignored_with.setdefault((about, other.project.id), project)
    return RuleBook(rules, ignored_folders, ignored_with)


class Rules:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> tuple[Rule, ...]:
        return (await read_rules(self._database)).rules

    async def set(self, rule: Rule, origin: Origin) -> int:
        """Takes the place of any rule about the same thing and target. It applies to what is learned from now on."""
        if rule.approves_sending and not rule.destination:
            raise UsageError(
                "A rule that approves sending is for one destination, and the curator sends nothing now.",
                "Choose a model on another computer first.",
            )
        async with self._database.transaction() as tx:
            project_id = rule.project.id if rule.project else None
            rule_id = await put_rule(tx, rule.about, rule.action, rule.source, project_id, rule.destination)
            await record_decision(tx, "set a rule", origin, detail=rule.recorded)
        return rule_id

    async def remove(self, ref: str, origin: Origin) -> None:
        async with self._database.transaction() as tx:
            rule = next((rule for rule in (await read_rules(tx)).rules if rule.ref == ref), None)
            if rule is None:
                raise NotFoundError(f"No rule has the id {ref!r}.", "Run `afterword rules` to see them.")
            await remove_rules(tx, [rule.id])
            await record_decision(tx, "removed a rule", origin, detail=rule.recorded)
