"""Keeps summaries up with the archive: by extraction, and by a model for conversations that are going on."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.errors import AfterwordError, LearningError, SettingsError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.scope import Project, Reach
from afterword.domain.time import DAY, local_day, now, start_of
from afterword.learning.models.consent import CallContext, may_go_unasked
from afterword.learning.models.errors import WithdrawnError
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.models.service import Models, report_model
from afterword.learning.summarising.extracting import roll
from afterword.memory.rules import read_rules
from afterword.recall.final_state import Passage
from afterword.recall.items import passage_items
from afterword.recall.records import Records
from afterword.recall.summaries import LONG, is_outdated
from afterword.store import summaries
from afterword.store.database import EACH, Database, Queries, Row, batches, each
from afterword.store.pauses import Pauses
from afterword.store.problems import has_problem
from afterword.store.summaries import IS_BEHIND, IS_DUE, OF_CONVERSATION, Extension, Line
from afterword.system.chores import AlreadyReportedError

GOING_ON = 2 * DAY  # an older conversation, such as one of an import, gets no model
CALLS_PER_DAY = 30

_PURPOSE = "summary"
_MODEL_FAILED = "summary:model"
_PASSAGES_PER_ROUND = 400
_CONVERSATIONS_PER_ROUND = 50
_REST_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class _Round:
    """The next passages of one conversation, and its summary as it was when they were read."""

    conversation_id: int
    summary_id: int | None
    through: int | None
    held: dict[str, list[Line]]
    new: list[Passage]


class Summarising:
    def __init__(self, database: Database, models: Models, known_secrets: KnownSecrets) -> None:
        self._database = database
        self._models = models
        self._secrets = known_secrets

    async def step(self) -> float | None:
        """The running app's chore. It needs no model, and so waits for none."""
        await self.catch_up(rest=_REST_SECONDS)
        return None

    async def model_step(self) -> None:
        """The running app's other chore."""
        _, error = await self.write()
        if error:
            raise AlreadyReportedError

    async def catch_up(self, progress: Progress = no_progress, *, rest: float = 0) -> None:
        """Those that a briefing or a model may read unasked. Most older ones are never wanted."""
        database = self._database
        total, done = await database.value("SELECT count(*) FROM unsummarised"), 0
        while rows := await database.all(
            f"""SELECT conversation_id, {IS_DUE} FROM unsummarised LEFT JOIN conversations k ON k.id = conversation_id
                ORDER BY conversation_id DESC LIMIT {_CONVERSATIONS_PER_ROUND}""",
            {"before": now() - GOING_ON},
        ):
            progress("Summarising", done, max(done, total))
            if others := [conversation_id for conversation_id, is_due in rows if not is_due]:
                async with database.transaction() as tx:
                    await summaries.note_caught_up(tx, others, now() - GOING_ON)
            await self.summarise([conversation_id for conversation_id, is_due in rows if is_due], rest=rest)
            done += len(rows)

    async def summarise_since(self, first: date, project: Project | None, progress: Progress) -> None:
        """All that the daily logs of this project, or of every project, need from this day on."""
        since = """SELECT id FROM conversations k WHERE project_id = ifnull(?, project_id) AND EXISTS (
                       SELECT 1 FROM messages WHERE conversation_id = k.id AND text != '' AND said_at >= ?)"""
        await self.summarise(await self._database.column(since, (project and project.id, start_of(first))), progress)

    async def summarise(self, conversation_ids: list[int], progress: Progress = no_progress, rest: float = 0) -> None:
        """By extraction, in short transactions."""
        for number, some in enumerate(batches(conversation_ids, _CONVERSATIONS_PER_ROUND)):
            while rounds := await _next_rounds(self._database, some):
                progress("Summarising", number * _CONVERSATIONS_PER_ROUND, len(conversation_ids))
                extensions = await asyncio.to_thread(list, (_extension(one) for one in rounds if one.new))
                async with self._database.transaction() as tx:
                    sound = {one.conversation_id for one in rounds if await _is_unchanged(tx, one)}
                    await summaries.extend(tx, [one for one in extensions if one.conversation_id in sound])
                    await summaries.note_caught_up(tx, sound, now() - GOING_ON)
                await asyncio.sleep(rest)

    async def write(self) -> tuple[int, AfterwordError | None]:
        """Have the model bring up to date what it may. Returns how many it wrote, and the failure that ended that."""
        written, error = 0, None
        passed_over: set[int] = set()
        try:
            while (model := self._models.chosen()) and (summary := await self._next_for(model, passed_over)):
                if await self._write(model, summary):
                    written += 1
                else:
                    passed_over.add(summary["id"])
        except WithdrawnError:
            pass
        except (LearningError, SettingsError) as failure:
            error = failure
        if error or await has_problem(self._database, _MODEL_FAILED):
            async with self._database.transaction() as tx:
                await report_model(tx, _MODEL_FAILED, error, "Summaries are made of extracted sentences meanwhile.")
        return written, error

    async def _next_for(self, model: LanguageModel, passed_over: set[int]) -> Row | None:
        database = self._database
        behind = await database.all(
            """SELECT u.*, c.source, c.project_id FROM summaries u
               CROSS JOIN conversations c ON c.id = u.conversation_id
               WHERE u.said_at >= ? AND u.unwritten >= ? AND c.project_id IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM jobs WHERE conversation_id = c.id
                                 AND (builtin OR id IN (SELECT job_id FROM unscreened)))
               ORDER BY u.said_at DESC""",
            (now() - GOING_ON, LONG),
        )
        if not behind or await Pauses(database).current():
            return None
        calls = "SELECT count(*) FROM model_calls WHERE day = ? AND purpose = ?"
        if await database.value(calls, (local_day(now()).isoformat(), _PURPOSE)) >= CALLS_PER_DAY:
            return None
        rules = await read_rules(database)
        for row in behind:
            if row["id"] not in passed_over and may_go_unasked(rules, model, (row["source"], row["project_id"])):
                return row
        return None

    async def _write(self, model: LanguageModel, summary: Row) -> bool:
        from afterword.learning.summarising.writing import draft

        database, reach = self._database, Reach(project_ids=frozenset({summary["project_id"]}))
        anew = await is_outdated(database, summary["id"], reach)
        lines = [] if anew else await _lines(database, summary["id"], "written")
        under = {item.passage_id: item for item in await passage_items(database, [x.passage_id for x in lines], reach)}
        held = [replace(under[line.passage_id], text=line.text) for line in lines if line.passage_id in under]
        ids = await database.column(
            "SELECT passage_id FROM summarised WHERE summary_id = ? AND passage_id > ? ORDER BY 1 LIMIT ?",
            (summary["id"], 0 if anew else summary["written_through"], _PASSAGES_PER_ROUND),
        )
        turns = sorted(await Records(database, reach).get(ids), key=lambda turn: turn.item)
        asked = draft(model, held, [turn.as_item(turn.text) for turn in turns])
        if not asked.turns:
            return False
        call = CallContext(_PURPOSE, [(summary["source"], summary["project_id"])])
        lines = await self._models.ask(model, asked.request, partial(asked.read, await self._secrets.masker()), call)
        # A passage that it was not given at all was hidden whole.
        hidden = dict.fromkeys(ids) | {turn.item: each(start for start, _ in turn.hidden) for turn in turns}
        async with database.transaction() as tx:
            return await summaries.store_written(tx, summary, asked.shown[-1].passage_id, lines, hidden)


async def _lines(db: Queries, summary_id: int, kind: str) -> list[Line]:
    query = "SELECT passage_id, text, weight, day FROM summary_lines WHERE summary_id = ? AND kind = ? ORDER BY id"
    return [Line(*row) for row in await db.all(query, (summary_id, kind))]


async def _next_rounds(db: Queries, conversation_ids: Sequence[int]) -> list[_Round]:
    rounds: list[_Round] = []
    for conversation_id, summary_id, through in await db.all(
        f"""SELECT k.id, u.id, u.through FROM conversations k LEFT JOIN summaries u ON u.conversation_id = k.id
            WHERE k.id IN {EACH} AND {IS_BEHIND} ORDER BY k.id DESC""",
        (each(conversation_ids),),
    ):
        rows = await db.all(
            f"""SELECT id, text, said_at, by_assistant, message_id FROM passages
                WHERE id IN (SELECT s.id {OF_CONVERSATION} AND s.id > ? ORDER BY s.id LIMIT ?) ORDER BY id""",
            (conversation_id, through or 0, _PASSAGES_PER_ROUND),
        )
        held = {kind: await _lines(db, summary_id, kind) if summary_id else [] for kind in ("extracted", "logged")}
        rounds.append(_Round(conversation_id, summary_id, through, held, [Passage(*row) for row in rows]))
        if sum(len(one.new) for one in rounds) >= _PASSAGES_PER_ROUND:
            break
    return rounds


def _extension(one: _Round) -> Extension:
    summary, log = roll(one.held["extracted"], one.held["logged"], one.new)
    return Extension(
        one.conversation_id,
        [passage.id for passage in one.new],
        sum(len(passage.text) for passage in one.new),
        max(filter(None, (passage.said_at for passage in one.new)), default=None),
        {"extracted": summary, "logged": log},
    )


async def _is_unchanged(db: Queries, one: _Round) -> bool:
    """Nothing is stored if a passage went since it was read. The conversation then stays behind, and is read again."""
    (row,) = await db.all(
        f"""SELECT present, id, through FROM (SELECT count(*) AS present {OF_CONVERSATION} AND +s.id IN {EACH})
            LEFT JOIN summaries ON conversation_id = ?""",
        (one.conversation_id, each(passage.id for passage in one.new), one.conversation_id),
    )
    return tuple(row) == (len(one.new), one.summary_id, one.through)
