"""Finds and removes what only one import holds. It leaves no tombstone, so the file can be imported again."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.progress import Progress
from afterword.privacy.erasing.cascade import remove_records
from afterword.store import imports, job_outcomes
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.attachments import leave_projects, remove_attachments
from afterword.store.conversations import remove_conversations
from afterword.store.database import EACH, Database, Queries, Transaction, batches, each
from afterword.store.jobs import UNLEARNED_STATES, remove_jobs
from afterword.store.messages import remove_messages
from afterword.store.projects import drop_unused_projects
from afterword.store.suppressions import keep_hides
from afterword.text.display import counts

UNLEARNED = f"""(m.job_id IS NULL OR EXISTS (
                   SELECT 1 FROM jobs WHERE id = m.job_id AND state IN {UNLEARNED_STATES}))"""

_PER_TRANSACTION = 500
# Such a message is only a fingerprint, which keeps it from coming back.
_DISCARDED = "EXISTS (SELECT 1 FROM decisions WHERE job_id = m.job_id AND verb = 'discarded' AND m.text = '')"


def _held_alone(column: str) -> str:
    return f"""SELECT {column} FROM imported i WHERE import_id = :import AND {column} IS NOT NULL
               AND NOT EXISTS (SELECT 1 FROM imported WHERE {column} = i.{column} AND import_id != :import)"""


@dataclass(frozen=True, slots=True)
class Loss:
    """What goes with an import."""

    messages: int = 0
    memories: tuple[str, ...] = ()  # their texts
    changes: int = 0
    attachments: int = 0
    restored: tuple[str, ...] = ()  # the texts of memories that are current again

    def lines(self) -> list[str]:
        return counts(
            (self.messages, "message"),
            (len(self.memories), "memory", "memories"),
            (self.changes, "waiting proposal"),
            (self.attachments, "attachment"),
        )


async def loss_of(db: Queries, import_id: int) -> Loss:
    named = {"import": import_id}
    going = f"""WITH messages_going AS ({_held_alone("message_id")}), quotes_going AS (
                    SELECT id FROM evidence e WHERE message_id IN messages_going
                    AND NOT EXISTS (SELECT 1 FROM imported WHERE evidence_id = e.id)
                    UNION {_held_alone("evidence_id")})"""
    memories = await db.all(
        f"""{going} SELECT id, text FROM memories m
            WHERE id IN (SELECT memory_id FROM evidence WHERE id IN quotes_going UNION {_held_alone("memory_id")})
            AND NOT EXISTS (SELECT 1 FROM evidence WHERE memory_id = m.id AND +id NOT IN quotes_going)""",
        named,
    )
    (counts,) = await db.all(
        f"""{going} SELECT (SELECT count(*) FROM messages_going),
            (SELECT count(*) FROM changes c WHERE state = 'waiting' AND (
                SELECT min(+id IN quotes_going) FROM evidence WHERE change_id = c.id)),
            (SELECT count(*) FROM attachments a WHERE state != 'rejected' AND (
                SELECT min(+message_id IN messages_going) FROM message_attachments WHERE attachment_id = a.id))""",
        named,
    )
    restored = await db.column(
        """WITH RECURSIVE going AS (SELECT value FROM json_each(?)), freed (id) AS (
               SELECT id FROM memories WHERE id IN going AND replaced_by IS NULL
               UNION SELECT m.id FROM freed JOIN memories m ON m.replaced_by = freed.id WHERE freed.id IN going
           ) SELECT text FROM memories WHERE id IN freed AND id NOT IN going""",
        (each(row["id"] for row in memories),),
    )
    return Loss(counts[0], tuple(row["text"] for row in memories), counts[1], counts[2], tuple(restored))


@dataclass(frozen=True)
class TakingBack:
    database: Database
    files: AttachmentFiles
    import_id: int
    keep_text: bool

    async def everything(self, progress: Progress) -> None:
        await self.messages(progress)
        named = {"import": self.import_id, "limit": _PER_TRANSACTION}
        projects = await self.database.column(
            f"SELECT DISTINCT project_id FROM memories WHERE id IN ({_held_alone('memory_id')})", named
        )
        while quotes := await self.database.column(f"{_held_alone('evidence_id')} LIMIT :limit", named):
            async with self.database.transaction() as tx:
                await self._close_jobs(tx, await remove_records(tx, quotes))
        async with self.database.transaction() as tx:
            unquoted = f"""{_held_alone("memory_id")}
                           AND NOT EXISTS (SELECT 1 FROM evidence WHERE memory_id = i.memory_id)"""
            await self._close_jobs(tx, await remove_records(tx, (), memory_ids=await tx.column(unquoted, named)))
            await drop_unused_projects(tx, projects)
            await imports.remove(tx, self.import_id)

    async def messages(self, progress: Progress, *, only_unlearned: bool = False) -> int:
        """Returns how many went."""
        ids = await self.database.column(_held_alone("message_id"), {"import": self.import_id})
        gone = 0
        for done, some in enumerate(batches(ids, _PER_TRANSACTION)):
            progress("Taking back", done * _PER_TRANSACTION, len(ids))
            async with self.database.transaction() as tx:
                # Asked again, since a source may have read some of them meanwhile, or the worker learned them.
                going = await tx.column(
                    f"""SELECT m.id FROM messages m WHERE m.id IN {EACH} AND (NOT ? OR {UNLEARNED})
                        AND (SELECT min(import_id = ?) FROM imported WHERE message_id = m.id) AND NOT {_DISCARDED}""",
                    (each(some), only_unlearned, self.import_id),
                )
                await self._remove(tx, going)
            gone += len(going)
        return gone

    async def _remove(self, tx: Transaction, message_ids: Sequence[int]) -> None:
        messages = (each(message_ids),)
        quotes = await tx.column(
            f"""SELECT id FROM evidence e WHERE message_id IN {EACH}
                AND NOT EXISTS (SELECT 1 FROM imported WHERE evidence_id = e.id)""",
            messages,
        )
        jobs = await remove_records(tx, quotes)
        # An attachment that another message has stays, and a rejected one stays rejected.
        alone = await tx.column(
            f"""SELECT id FROM attachments WHERE state != 'rejected' AND id IN (
                    SELECT attachment_id FROM message_attachments GROUP BY 1 HAVING min(message_id IN {EACH}))""",
            messages,
        )
        for sha256 in await remove_attachments(tx, alone):
            self.files.remove(sha256)
        await leave_projects(tx, message_ids)
        rows = await tx.all(f"SELECT job_id, conversation_id FROM messages WHERE id IN {EACH}", messages)
        await keep_hides(tx, message_ids)
        await remove_messages(tx, message_ids)
        await self._close_jobs(tx, [*jobs, *(row["job_id"] for row in rows)], [row["conversation_id"] for row in rows])

    async def _close_jobs(self, tx: Transaction, job_ids: Sequence[int], conversations: Sequence[int] = ()) -> None:
        """Jobs, conversations and projects of which nothing is left go too."""
        jobs = set(job_ids) - {None}
        empty = await tx.all(
            f"""SELECT id, conversation_id FROM jobs j WHERE id IN {EACH}
                AND NOT EXISTS (SELECT 1 FROM messages WHERE job_id = j.id)
                AND NOT EXISTS (SELECT 1 FROM evidence WHERE job_id = j.id)""",
            (each(jobs),),
        )
        await remove_jobs(tx, (job["id"] for job in empty))
        await job_outcomes.advance(tx, jobs, keep_text=self.keep_text)
        bare = await tx.column(
            f"""SELECT id FROM conversations WHERE id IN {EACH}
                AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation_id = conversations.id)
                AND NOT EXISTS (SELECT 1 FROM jobs WHERE conversation_id = conversations.id)""",
            (each({*conversations, *(job["conversation_id"] for job in empty)}),),
        )
        await drop_unused_projects(tx, await remove_conversations(tx, bare))
