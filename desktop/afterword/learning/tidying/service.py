"""When a tidy-up runs, and the bounded job that it makes."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from afterword.domain.errors import AfterwordError, LearningError, SettingsError
from afterword.domain.memories import Memory
from afterword.domain.sources import TIDY_SOURCE
from afterword.domain.time import HOUR, SECOND, Moment, now
from afterword.learning.models.service import Models, report_model
from afterword.learning.review import Review
from afterword.learning.tidy_changes import Finding, propose
from afterword.learning.tidying.comparing import compare, stored_findings
from afterword.learning.tidying.finding import independent, plain_findings
from afterword.learning.tidying.names import shared_names
from afterword.memory.rules import About, Action, read_rules
from afterword.privacy.visibility import SHOWN_MEMORY
from afterword.store import marks, tidyings
from afterword.store.conversations import titled_row
from afterword.store.database import Database, Row, Transaction, batches, reading
from afterword.store.jobs import open_job, to_review
from afterword.store.memory_reader import Memories
from afterword.store.pauses import Pauses
from afterword.store.problems import drop_problem
from afterword.store.rows import PROJECT_COLUMNS, scope_from, statement_from
from afterword.system.locks import hold
from afterword.system.paths import Home

PERIOD = 6 * HOUR
MOST_MEMORIES = 50_000  # the newest
MOST_WAITING = 50  # changes

_LOCK = "tidying"
_UNTIDY, _TIDIED, _ASKED = "untidy", "tidied", "tidy asked"
_MODEL_FAILED = "tidy-up:model"
_NEWEST = "SELECT max(number) FROM memories"
_MENTIONS_PER_TRANSACTION = 5000


@dataclass(frozen=True, slots=True)
class Tidied:
    memories: int  # that were looked at
    changes: tuple[int, ...]  # proposed now
    more: bool  # some have to wait for a later tidy-up
    names: int  # that link memories
    compared: int  # pairs, by a model
    model_error: AfterwordError | None


class Tidying:
    def __init__(self, home: Home, database: Database, review: Review, models: Models) -> None:
        self._home = home
        self._database = database
        self._review = review
        self._models = models

    async def step(self) -> float | None:
        """The running app's chore."""
        if not self._models.is_chosen():
            await drop_problem(self._database, _MODEL_FAILED)
        if (due_at := await self._due_at()) is None:
            return None
        if due_at > now():
            return (due_at - now()) / SECOND
        await self.run()
        return PERIOD / SECOND

    async def run(self) -> Tidied:
        if await Pauses(self._database).current():
            raise AfterwordError("Afterword is paused, so it tidies nothing.", "Run `afterword resume` first.")
        async with hold(self._home, _LOCK):
            newest = await self._database.value(_NEWEST)
            memories = await self._current_memories()
            findings = await asyncio.to_thread(plain_findings, memories)
            settled, compared, error = {finding.retired.id for finding in findings}, 0, None
            try:
                compared = await compare(self._database, self._models, [m for m in memories if m.id not in settled])
            except (LearningError, SettingsError) as failure:
                error = failure
            findings += await stored_findings(self._database, memories)
            names = await self._link(memories)
            async with self._database.transaction() as tx:
                proposed, more = await self._propose(tx, findings)
                await marks.put(tx, _TIDIED)
                await marks.clear(tx, _ASKED, _UNTIDY)
                if more or error or newest != await tx.value(_NEWEST):
                    await marks.put(tx, _UNTIDY)
                await report_model(tx, _MODEL_FAILED, error, "Tidy-up went on without the model.")
        return Tidied(len(memories), tuple(proposed), more, names, compared, error)

    async def _due_at(self) -> Moment | None:
        database = self._database
        if await Pauses(database).current():
            return None
        if await marks.has(database, _ASKED):
            return now()
        untidy_since = await marks.get(database, _UNTIDY)
        if untidy_since is None or await database.value(
            "SELECT 1 FROM jobs WHERE state IN ('queued', 'learning') LIMIT 1"
        ):
            return None
        since = await marks.get(database, _TIDIED) or untidy_since
        return since + PERIOD if since <= now() + PERIOD else now()  # the clock may have been set back

    async def _current_memories(self) -> list[Memory]:
        """Newest first, the undated last, and without their evidence."""
        async with reading(self._database.path) as db:
            rows = await db.all(
                f"""SELECT m.*, {PROJECT_COLUMNS} FROM memories m LEFT JOIN projects p ON p.id = m.project_id
                    WHERE replaced_by IS NULL AND {SHOWN_MEMORY.format("m")}
                    ORDER BY m.said_at DESC, m.number DESC LIMIT {MOST_MEMORIES}"""
            )
        memories = (Memory(row["id"], statement_from(row), scope_from(row), row["said_at"]) for row in rows)
        return await asyncio.to_thread(list, memories)

    async def _link(self, memories: list[Memory]) -> int:
        wanted = await asyncio.to_thread(shared_names, memories)
        rows = await self._database.all("SELECT memory_id, name FROM mentions")
        gone, new = await asyncio.to_thread(_differences, rows, wanted, memories)
        for write, values in ((tidyings.remove_mentions, gone), (tidyings.add_mentions, new)):
            for some in batches(values, _MENTIONS_PER_TRANSACTION):
                async with self._database.transaction() as tx:
                    await write(tx, some)
        return len({name for _, name in wanted})

    async def _propose(self, tx: Transaction, findings: list[Finding]) -> tuple[list[int], bool]:
        """One job for each project, so that its standing rules apply. Returns the changes, and if more are left."""
        rules = await read_rules(tx)
        earlier = await tx.all("SELECT c.key, c.state, t.* FROM tidyings t JOIN changes c ON c.id = t.change_id")
        waiting = [row for row in earlier if row["state"] == "waiting"]
        decided = {row["key"] for row in earlier if row["state"] != "approved"}

        def is_wanted(finding: Finding) -> bool:
            ignored = rules.action(About.CHANGES, TIDY_SOURCE, finding.kept.scope.project_id) is Action.IGNORE
            return not ignored and finding.key not in decided

        retiring, keeping = ({row[column] for row in waiting} for column in ("retired_id", "kept_id"))
        fresh = independent(filter(is_wanted, findings), retiring, keeping)
        by_project: dict[int | None, list[Finding]] = defaultdict(list)
        for finding in islice(fresh, max(0, MOST_WAITING - len(waiting))):
            if await _is_current(tx, finding):
                by_project[finding.kept.scope.project_id].append(finding)
        proposed: list[int] = []
        for project_id, some in by_project.items():
            job_id = await open_job(tx, await titled_row(tx, TIDY_SOURCE, "Tidy-up", project_id), now())
            proposed += [await propose(tx, job_id, finding) for finding in some]
            await to_review(tx, job_id)
            await self._review.follow_rules(tx, job_id)
        return proposed, next(fresh, None) is not None


async def ask_for_tidy_up(tx: Transaction) -> None:
    """The running app makes one as soon as it is not paused."""
    await marks.put(tx, _ASKED)


def _differences(
    rows: list[Row], wanted: set[tuple[str, str]], memories: list[Memory]
) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    """The mentions to delete, and those to add, each with the text in which it was found."""
    held = {(memory_id, name) for memory_id, name in rows}
    texts = {memory.id: memory.text for memory in memories}
    return list(held - wanted), [(name, memory_id, texts[memory_id]) for memory_id, name in wanted - held]


async def _is_current(tx: Transaction, finding: Finding) -> bool:
    seen = [finding.kept, finding.retired]
    held = await Memories(tx).get_many([memory.id for memory in seen])
    return [(m.statement, m.scope, m.said_at) for m in seen] == [
        (m.statement, m.scope, m.said_at) for m in held if m.evidence and not m.replaced_by
    ]
