"""The job queue: what makes a job, which is due next, and when one that failed is tried again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from afterword.domain.errors import LearningError, NotFoundError
from afterword.domain.messages import Conversation, Message
from afterword.domain.review import Origin
from afterword.domain.time import MINUTE, SECOND, Moment, now
from afterword.learning.models.errors import BusyError
from afterword.privacy.causes import REQUESTED
from afterword.store import holds, jobs
from afterword.store.database import EACH, Database, Queries, Row, Transaction, batches, each
from afterword.store.decisions import record_decision
from afterword.store.imports import learning_held_until
from afterword.store.jobs import open_job
from afterword.store.messages import assign_messages
from afterword.store.rows import PROJECT_COLUMNS, message_from, project_from
from afterword.text.display import counted
from afterword.text.sentences import sentence_spans, without_spans

MAX_MESSAGES = 100
MAX_CHARACTERS = 48_000
BACKOFF = (30 * SECOND, 120 * SECOND, 480 * SECOND, 1920 * SECOND)  # then the job has failed
# A condition on messages: those that a model may still be asked about.
FOR_A_MODEL = """(job_id IS NULL OR job_id IN (
    SELECT id FROM jobs WHERE state IN ('queued', 'consent', 'learning') AND NOT builtin))"""
STALLED_AFTER = 5 * MINUTE  # beyond the time that one attempt may take

_CONVERSATIONS_PER_TRANSACTION = 200
_COSTLY_QUIET = 5  # times the usual. People often take over two minutes between turns, and seldom ten


@dataclass(frozen=True, slots=True)
class LoadedJob:
    """A job, with all that it takes to learn it."""

    job_id: int
    conversation: Conversation
    messages: tuple[Message, ...]
    builtin: bool = False  # the person keeps it from models
    builtin_reason: str = ""  # why its own agent could not learn it, when that was last tried

    @property
    def origin(self) -> tuple[str, int | None]:
        """Its source and project, as rules know them."""
        project = self.conversation.project
        return self.conversation.source, project.id if project else None


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def batch(self, quiet: int, costly: Collection[str] = ()) -> Moment | None:
        """Make jobs of conversations that have been quiet for `quiet` ms, and of full batches.

        A conversation of a `costly` source must be quiet for longer, so that more of its turns share a call.
        Returns when the next conversation will have been quiet for long enough.
        """
        if quiet and (held_until := await learning_held_until(self._database)):
            return held_until  # an import is being read, or its estimate is on the screen
        pending = await self._database.all(
            f"""SELECT conversation_id, max(min(captured_at, ifnull(said_at, captured_at))) + ? * iif(
                    (SELECT source FROM conversations WHERE id = conversation_id) IN {EACH}, ?, 1) AS due_at
                FROM messages WHERE job_id IS NULL GROUP BY conversation_id""",
            (quiet, each(costly), _COSTLY_QUIET),
        )
        moment = now()
        for some in batches(pending, _CONVERSATIONS_PER_TRANSACTION):
            async with self._database.transaction() as tx:
                for conversation_id, due_at in some:
                    await _batch(tx, conversation_id, with_remainder=not quiet or due_at <= moment)
        return min((due_at for _, due_at in pending if quiet and due_at > moment), default=None)

    async def batch_conversation(self, source: str, external_id: str) -> None:
        """For a conversation that has ended or is about to be compacted: do not wait for quiet."""
        async with self._database.transaction() as tx:
            for conversation_id in await tx.column(
                "SELECT id FROM conversations WHERE external_id = ? AND source = ?", (external_id, source)
            ):
                await _batch(tx, conversation_id, with_remainder=True)

    async def recover(self) -> None:
        """Call it with the learning lock held: then any job in `learning` is a killed worker's."""
        if await self._database.value("SELECT 1 FROM jobs WHERE state = 'learning'"):
            async with self._database.transaction() as tx:
                await jobs.restart(tx)

    async def count_unbatched(self) -> int:
        return int(await self._database.value("SELECT count(*) FROM messages WHERE job_id IS NULL"))

    async def count_due(self) -> int:
        return int(
            await self._database.value(
                "SELECT count(*) FROM jobs WHERE state = 'queued' AND ifnull(retry_at, 0) <= ?", (now(),)
            )
        )

    async def stalled_for(self) -> int:
        """For how many ms a job has been due without any job moving on."""
        moment = now()
        due_since = await self._database.value(
            """SELECT min(max(ifnull(retry_at, 0), (SELECT max(at) FROM job_events WHERE job_id = jobs.id))) FROM jobs
               WHERE state IN ('queued', 'learning') AND ifnull(retry_at, 0) <= ?""",
            (moment,),
        )
        moved_at = await self._database.value("SELECT max(at) FROM job_events WHERE state IN ('learning', 'consent')")
        return 0 if due_since is None else int(moment - max(due_since, moved_at or 0))

    async def next_retry(self, after: Moment = 0) -> Moment | None:
        moment: Moment | None = await self._database.value(
            "SELECT min(retry_at) FROM jobs WHERE state = 'queued' AND retry_at > ?", (after,)
        )
        return moment

    async def next_due(self, *, held: Collection[str] = (), in_order: bool = False) -> LoadedJob | None:
        """The newest job that is due, or `in_order` the oldest of its conversation. It writes nothing.

        Of the `held` sources, where "" stands for all, only the jobs that the built-in curator learns.
        """
        due = f"""SELECT j.id, j.conversation_id FROM jobs j CROSS JOIN conversations c ON c.id = j.conversation_id
                  WHERE state = 'queued' AND ifnull(retry_at, 0) <= ?
                    AND (builtin OR NOT ? AND (builtin_reason NOT NULL OR c.source NOT IN {EACH}))"""
        values = (now(), "" in held, each(held))
        job = await self._database.one(f"{due} ORDER BY said_at DESC, j.id LIMIT 1", values)
        if job and in_order:
            job = await self._database.one(f"{due} AND c.id = ? ORDER BY j.id LIMIT 1", (*values, job[1]))
        return await read(self._database, job[0]) if job else None

    async def claim(self, job_id: int) -> bool:
        """Whether it was still there to be learned."""
        async with self._database.transaction() as tx:
            return await jobs.claim(tx, job_id)

    async def put_back(self, job_id: int, reason: LearningError | None = None) -> None:
        """The attempt ended through no fault of the job, so it does not count."""
        async with self._database.transaction() as tx:
            await jobs.put_back(tx, job_id, reason)

    async def fail(self, job_id: int, error: LearningError, *, in_order: bool = False) -> None:
        """The job keeps its messages, and is tried again later unless that is of no use.

        With `in_order`, the later jobs of its conversation wait as long.
        """
        async with self._database.transaction() as tx:
            await jobs.claim(tx, job_id)  # it may have failed before that
            attempts = await tx.value("SELECT attempts FROM jobs WHERE id = ? AND state = 'learning'", (job_id,))
            if attempts is None:
                return
            asked_wait = int(error.seconds * SECOND) if isinstance(error, BusyError) else 0
            again = asked_wait or (error.temporary and attempts < len(BACKOFF))
            retry_at = now() + max(asked_wait, BACKOFF[min(attempts, len(BACKOFF) - 1)]) if again else None
            await jobs.fail(tx, job_id, error, retry_at, in_order=in_order)

    async def retry(self, job_ids: Sequence[int] | None = None) -> int:
        """Make these jobs, or all that failed or wait for a retry, due now, and let a stopped model be tried.

        The error stays until an attempt succeeds, so failing the same way again is not announced again.
        """
        async with self._database.transaction() as tx:
            if job_ids is not None:
                await require(tx, "jobs", job_ids)
            return len(await jobs.retry(tx, job_ids, was_held=await holds.loosen(tx)))

    async def held_up(self, error_title: str | None, source: str = "") -> list[int]:
        """The jobs that failed with this error. With none, all that wait their turn. Of one source, if it is given."""
        return await self._database.column(
            """SELECT j.id FROM jobs j JOIN conversations c ON c.id = j.conversation_id
               WHERE iif(:title IS NULL, state = 'queued', error_title = :title) AND :source IN ('', c.source)""",
            {"title": error_title, "source": source},
        )

    async def use_builtin(self, job_ids: Sequence[int] | None, origin: Origin) -> int:
        """Have the built-in curator learn these jobs, or all that are not learned yet. No model will see them."""
        async with self._database.transaction() as tx:
            await require(tx, "jobs", job_ids or ())
            moved = await jobs.use_builtin(tx, job_ids)
            if moved:
                await record_decision(tx, "chose the built-in curator", origin, detail=counted(len(moved), "job"))
        return len(moved)


async def read(db: Queries, job_id: int) -> LoadedJob | None:
    row = await db.one(
        f"""SELECT j.conversation_id, j.builtin, j.builtin_reason, c.*, {PROJECT_COLUMNS} FROM jobs j
            JOIN conversations c ON c.id = j.conversation_id LEFT JOIN projects p ON p.id = c.project_id
            WHERE j.id = ?""",
        (job_id,),
    )
    if row is None:
        return None
    messages = await messages_of(db, job_id)
    return LoadedJob(job_id, conversation_from(row), messages, bool(row["builtin"]), row["builtin_reason"] or "")


async def messages_of(db: Queries, job_id: int) -> tuple[Message, ...]:
    """The job's messages that have text, without what the person has asked to leave out."""
    left_out: dict[int, set[str]] = defaultdict(set)
    for message_id, sentence in await db.all(f"SELECT m.id, s.sentence FROM {REQUESTED} AND m.job_id = ?", (job_id,)):
        left_out[message_id].add(sentence)
    messages = []
    for message in map(message_from, await db.all("SELECT * FROM messages WHERE job_id = ? ORDER BY id", (job_id,))):
        if going := left_out.get(message.id):
            spans = [(a, b) for a, b in sentence_spans(message.text) if "" in going or message.text[a:b] in going]
            message = replace(message, text=without_spans(message.text, spans))
        if message.text:
            messages.append(message)
    return tuple(messages)


async def require(tx: Transaction, table: str, ids: Sequence[int]) -> None:
    """Refuse the whole request if one of its ids is wrong."""
    for missing in await tx.column(
        f"SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM {table})", (each(ids),)
    ):
        raise NotFoundError(
            f"No {table[:-1]} has the id {table[0]}{missing}.", "Run `afterword jobs` to see what waits."
        )


def conversation_from(row: Row) -> Conversation:
    return Conversation(row["conversation_id"], row["source"], row["external_id"], row["title"], project_from(row))


async def _batch(tx: Transaction, conversation_id: int, *, with_remainder: bool) -> None:
    rows = await tx.all(
        """SELECT id, said_at, length(text) AS length FROM messages
           WHERE job_id IS NULL AND conversation_id = ? ORDER BY id""",
        (conversation_id,),
    )
    for group, full in _groups(rows):
        if full or with_remainder:
            said_at = max((row["said_at"] for row in group if row["said_at"] is not None), default=None)
            builtin = await tx.value(  # such a job stands for messages that a restore took away
                """SELECT 1 FROM jobs WHERE conversation_id = ? AND builtin AND ifnull(said_at >= ?, 1)
                   AND NOT EXISTS (SELECT 1 FROM messages WHERE job_id = jobs.id)""",
                (conversation_id, group[0]["said_at"]),
            )
            job_id = await open_job(tx, conversation_id, said_at, builtin=bool(builtin))
            await assign_messages(tx, (row["id"] for row in group), job_id)


def _groups(rows: list[Row]) -> Iterator[tuple[list[Row], bool]]:
    """Runs of messages within the limits, each with whether it is full. A longer message is a run of its own."""
    group: list[Row] = []
    size = 0
    for row in rows:
        if group and (len(group) == MAX_MESSAGES or size + row["length"] > MAX_CHARACTERS):
            yield group, True
            group, size = [], 0
        group.append(row)
        size += row["length"]
    if group:
        yield group, len(group) == MAX_MESSAGES or size >= MAX_CHARACTERS
