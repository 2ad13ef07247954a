"""Reading the queue: what waits for the person, and what is still being learned."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.memories import Evidence
from afterword.domain.review import Attachment, Change, ChangeKind, Job, JobState, Selection
from afterword.learning import tidy_changes
from afterword.learning.queue import conversation_from
from afterword.store.attachment_listing import Attachments
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.memories import would_replace
from afterword.store.rows import PROJECT_COLUMNS, evidence_from, scope_from, statement_from
from afterword.text.display import shorten

OPEN_STATES = (JobState.LEARNING, JobState.FAILED, JobState.CONSENT, JobState.QUEUED, JobState.REVIEW)

_MOST_COVERED = 5

# Something that several jobs share is listed once, under the first of them.
_OWNER = "(SELECT job_id FROM evidence WHERE change_id = c.id AND job_id IS NOT NULL ORDER BY id LIMIT 1)"
_TIMES = """(SELECT max(1, count(DISTINCT message_id)) FROM evidence
             WHERE change_id = c.id AND kind != 'accepted' AND copy_of IS NULL)"""
_ATTACHMENT_OWNERS = """SELECT a.id, min(m.job_id) AS job_id FROM attachments a
                        CROSS JOIN message_attachments ma ON ma.attachment_id = a.id
                        CROSS JOIN messages m ON m.id = ma.message_id
                        WHERE a.state = 'waiting' AND m.job_id IS NOT NULL GROUP BY a.id"""


@dataclass(frozen=True, slots=True)
class Waiting:
    changes: int
    attachments: int
    sending: int = 0  # jobs that wait for consent. They are no items to review, so not in the total

    @property
    def total(self) -> int:
        return self.changes + self.attachments

    @property
    def questions(self) -> int:
        """Consent to send is one question, however many jobs wait for it."""
        return self.total + bool(self.sending)


class Inbox:
    def __init__(self, db: Queries) -> None:
        self._db = db

    async def waiting_schedules(self) -> int:
        return int(await self._db.value("SELECT count(*) FROM schedules WHERE state = 'waiting'"))

    async def waiting(self) -> Waiting:
        (row,) = await self._db.all(
            f"""SELECT (SELECT count(*) FROM changes WHERE state = 'waiting'),
                       (SELECT count(*) FROM ({_ATTACHMENT_OWNERS})),
                       (SELECT count(*) FROM jobs WHERE state = 'consent')"""
        )
        return Waiting(*row)

    async def counts(self) -> dict[JobState, int]:
        found = {row[0]: row[1] for row in await self._db.all("SELECT state, count(*) FROM jobs GROUP BY state")}
        return {state: found.get(state, 0) for state in JobState}

    async def all_changes(self) -> tuple[int, ...]:
        """What "all" stands for. It never includes a request to forget."""
        return tuple(
            await self._db.column("SELECT id FROM changes WHERE state = 'waiting' AND kind = 'keep' ORDER BY id")
        )

    async def all_attachments(self) -> tuple[int, ...]:
        return tuple(await self._db.column(_ATTACHMENT_OWNERS))

    async def with_attachments(self, selection: Selection) -> Selection:
        """Add the waiting attachments of the selection's jobs."""
        found = await self._db.column(
            f"""SELECT DISTINCT ma.attachment_id FROM messages m JOIN message_attachments ma ON ma.message_id = m.id
                WHERE m.job_id IN {EACH}""",
            (each(selection.jobs),),
        )
        return Selection(selection.jobs, selection.changes, (*selection.attachments, *found))

    async def to_decide(self, *, limit: int = -1, offset: int = 0) -> list[Job]:
        """The jobs that have something listed under them: those with what was said most often, then the newest."""
        ids = await self._db.column(
            f"""SELECT j.id FROM (SELECT {_OWNER} AS job_id, {_TIMES} AS times FROM changes c WHERE state = 'waiting'
                                  UNION ALL SELECT job_id, 1 FROM ({_ATTACHMENT_OWNERS})) owner
                CROSS JOIN jobs j ON j.id = owner.job_id
                GROUP BY j.id ORDER BY max(times) DESC, j.said_at DESC, j.id LIMIT ? OFFSET ?""",
            (limit, offset),
        )
        return sorted(await self._jobs(f"j.id IN {EACH}", (each(ids),), -1, 0), key=lambda job: ids.index(job.id))

    async def jobs(self, states: Sequence[JobState] = OPEN_STATES, *, limit: int = -1, offset: int = 0) -> list[Job]:
        """Newest first."""
        return await self._jobs(f"j.state IN {EACH}", (each(states),), limit, offset)

    async def requests_to_forget(self) -> list[int]:
        return await self._db.column("SELECT id FROM changes WHERE state = 'waiting' AND kind = 'forget' ORDER BY id")

    async def _jobs(self, condition: str, parameters: tuple[object, ...], limit: int, offset: int) -> list[Job]:
        rows = await self._db.all(
            f"""SELECT j.*, c.source, c.external_id, c.title, c.project_id, {PROJECT_COLUMNS},
                       (SELECT count(*) FROM messages WHERE job_id = j.id) AS message_count,
                       (SELECT destination FROM consents WHERE job_id = j.id AND j.state = 'consent') AS destination,
                       (SELECT total(input_tokens + output_tokens) FROM model_calls WHERE job_id = j.id) AS tokens
                FROM (SELECT * FROM jobs j WHERE {condition} ORDER BY said_at DESC, id LIMIT ? OFFSET ?) j
                JOIN conversations c ON c.id = j.conversation_id LEFT JOIN projects p ON p.id = c.project_id
                ORDER BY j.said_at DESC, j.id""",
            (*parameters, limit, offset),
        )
        job_ids = each(row["id"] for row in rows)
        changes = await self._changes_of(job_ids)
        attachments = await self._attachments(job_ids)
        return [
            Job(
                id=row["id"],
                state=JobState(row["state"]),
                conversation=conversation_from(row),
                said_at=row["said_at"],
                message_count=row["message_count"],
                attempts=row["attempts"],
                retry_at=row["retry_at"],
                error=row["error_title"] and f"{row['error_title']} {row['error_action']}".strip(),
                changes=tuple(changes[row["id"], True]),
                attachments=tuple(attachments[row["id"]]),
                shared_changes=tuple(changes[row["id"], False]),
                destination=row["destination"],
                tokens=int(row["tokens"]),
                builtin_reason=row["builtin_reason"],
            )
            for row in rows
        ]

    async def changes(self, ids: Sequence[int], *, quotes_by: str = "id") -> list[Change]:
        """Those that wait, in the order asked for. Each has all its quotes, in the order of these columns."""
        quotes: dict[int, list[Evidence]] = defaultdict(list)
        query = f"SELECT * FROM evidence WHERE change_id IN {EACH} ORDER BY {quotes_by}"
        for quote in await self._db.all(query, (each(ids),)):
            quotes[quote["change_id"]].append(evidence_from(quote))
        rows = await self._db.all(
            f"""SELECT c.*, {PROJECT_COLUMNS} FROM json_each(?) asked CROSS JOIN changes c ON c.id = asked.value
                LEFT JOIN projects p ON p.id = c.project_id WHERE +c.state = 'waiting' ORDER BY asked.key""",
            (each(ids),),
        )
        return [await self._change(row, tuple(quotes[row["id"]])) for row in rows]

    async def _changes_of(self, job_ids: str) -> dict[tuple[int, bool], list[Change]]:
        """By job, and whether they are listed under that job."""
        links = await self._db.all(
            f"""SELECT DISTINCT c.id, e.job_id, e.job_id = {_OWNER} FROM evidence e JOIN changes c ON c.id = e.change_id
                WHERE e.job_id IN {EACH} AND +c.state = 'waiting' ORDER BY c.id""",
            (job_ids,),
        )
        changes = {change.id: change for change in await self.changes(list({link[0] for link in links}))}
        found = defaultdict(list)
        for change_id, job_id, is_own in links:
            if change_id in changes:  # unless it was decided meanwhile
                found[job_id, bool(is_own)].append(changes[change_id])
        return found

    async def _change(self, row: Row, evidence: tuple[Evidence, ...]) -> Change:
        statement, scope = statement_from(row), scope_from(row)
        if row["kind"] == "forget":
            covered = await self._covered(row["id"])
            return Change(row["id"], ChangeKind.FORGET, statement, scope, evidence, erases=covered)
        if row["key"].startswith("tidy ") and (tidying := await tidy_changes.of_change(self._db, row["id"])):
            retired = (tidying["retired_text"],)
            return Change(row["id"], ChangeKind(tidying["action"]), statement, scope, evidence, retired, tidying=True)
        said_at = max((quote.said_at for quote in evidence if quote.said_at is not None), default=None)
        replaces = tuple(await would_replace(self._db, statement, scope, said_at))
        kind = ChangeKind.REPLACE if replaces else ChangeKind.ADD
        return Change(row["id"], kind, statement, scope, evidence, replaces)

    async def _covered(self, change_id: int) -> tuple[str, ...]:
        """The first of the memories, and of the person's own words, that a request in a conversation covers."""
        texts = await self._db.column(
            """SELECT k.text FROM suppressions s JOIN memories k ON k.id = s.memory_id WHERE s.change_id = :change
               UNION ALL SELECT DISTINCT iif(s.sentence = '', m.text, s.sentence) AS said FROM suppressions s
               CROSS JOIN messages m ON m.id = s.message_id OR m.conversation_id = s.conversation_id
               WHERE s.change_id = :change AND m.role = 'user'
                 AND said NOT IN (SELECT quote FROM evidence WHERE change_id = :change UNION SELECT '')""",
            {"change": change_id},
        )
        more = [f"{len(texts) - _MOST_COVERED:,} more"] if len(texts) > _MOST_COVERED else []
        return (*(shorten(text, 200) for text in texts[:_MOST_COVERED]), *more)

    async def _attachments(self, job_ids: str) -> dict[int, list[Attachment]]:
        found: dict[int, list[Attachment]] = defaultdict(list)
        rows = await self._db.all(f"SELECT id, job_id FROM ({_ATTACHMENT_OWNERS}) WHERE job_id IN {EACH}", (job_ids,))
        owners = {row["id"]: row["job_id"] for row in rows}
        for attachment in await Attachments(self._db).get_many(owners):
            found[owners[attachment.id]].append(attachment)
        return found
