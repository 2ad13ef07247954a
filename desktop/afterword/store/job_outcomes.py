"""What follows a decision: a learned job is archived at once, and it ends when nothing of it waits."""

import json
from collections.abc import Iterable, Sequence

from afterword.store import archive, jobs
from afterword.store.changes import erase_words
from afterword.store.changes import remove as remove_changes
from afterword.store.conversations import clear_bare_titles
from afterword.store.database import EACH, Queries, Transaction, each
from afterword.store.evidence import erase_rejected_quotes
from afterword.store.messages import assign_messages, erase_messages
from afterword.store.suppressions import keep_hides

WAITING_CHANGES = """SELECT c.id FROM evidence e CROSS JOIN changes c ON c.id = e.change_id
                     WHERE e.job_id = {job} AND c.state = 'waiting'"""
WAITING_ATTACHMENTS = """SELECT a.id FROM messages m CROSS JOIN message_attachments ma ON ma.message_id = m.id
                         CROSS JOIN attachments a ON a.id = ma.attachment_id
                         WHERE m.job_id = {job} AND a.state = 'waiting'"""
# Tables and a condition: each message `m` of a job, with `s`, by which a request to forget covers it.
_COVERED = """suppressions s CROSS JOIN messages m ON m.id = s.message_id OR m.conversation_id = s.conversation_id
              WHERE m.job_id IS NOT NULL"""


async def advance(tx: Transaction, job_ids: Iterable[int], *, keep_text: bool, discarded: bool = False) -> None:
    """Safe to call for any job at any time. With the archive off, its text is erased once no change waits."""
    for job in await tx.all(
        f"""SELECT id, text_decided, EXISTS ({WAITING_ATTACHMENTS.format(job="j.id")}) AS attachments_wait,
                   EXISTS ({WAITING_CHANGES.format(job="j.id")}) AS changes_wait,
                   (SELECT min(ifnull(e.memory_id, c.memory_id) IS NULL) FROM evidence e
                    LEFT JOIN changes c ON c.id = e.change_id WHERE e.job_id = j.id) AS all_rejected
            FROM jobs j WHERE id IN {EACH} AND +state = 'review'""",
        (each(job_ids),),
    ):
        archived = keep_text and not discarded
        if archived and not job["text_decided"]:
            await archive.archive_job(tx, job["id"])
        if job["changes_wait"]:
            continue
        if not archived and not job["text_decided"]:
            if not discarded and await _is_asked_about(tx, job["id"]):
                continue
            await erase_text(tx, [job["id"]])
        ending = "rejected" if discarded or job["all_rejected"] else "done"
        await jobs.decide_text(tx, job["id"], "review" if job["attachments_wait"] else ending)


async def advance_all(tx: Transaction, *, keep_text: bool) -> None:
    await advance(tx, await tx.column("SELECT id FROM jobs WHERE state = 'review'"), keep_text=keep_text)


async def erase_text(tx: Transaction, job_ids: Sequence[int]) -> None:
    """Leave only the fingerprints of these jobs' messages, the approved quotes, and the keys of rejected changes."""
    these = (each(job_ids),)
    message_ids = await tx.column(f"SELECT id FROM messages WHERE job_id IN {EACH}", these)
    await archive.remove_passages(tx, message_ids)
    await keep_hides(tx, message_ids)
    await erase_messages(tx, message_ids)
    await erase_words(tx, await erase_rejected_quotes(tx, job_ids))
    await clear_bare_titles(tx, await tx.column(f"SELECT conversation_id FROM jobs WHERE id IN {EACH}", these))


async def drop_requests(tx: Transaction, memory_ids: Sequence[str]) -> None:
    """Before these memories go, since a request to forget one holds its words."""
    requests = await tx.column(f"SELECT id FROM changes WHERE target_id IN {EACH}", (each(memory_ids),))
    asking = await jobs_behind(tx, changes=requests)
    await remove_changes(tx, requests)
    await advance(tx, asking, keep_text=True)  # such jobs have no text


async def learn_again(tx: Transaction, change_id: int) -> list[int]:
    """A request to forget was rejected, so what it kept from the curator is queued. Returns the jobs it covered."""
    covered = await tx.column(f"SELECT DISTINCT m.job_id FROM {_COVERED} AND s.change_id = ?", (change_id,))
    rows = await tx.all(
        """SELECT m.job_id, m.conversation_id, max(m.said_at), json_group_array(m.id) FROM messages m
           WHERE (m.id IN (SELECT message_id FROM suppressions WHERE change_id = :change)
                  OR m.conversation_id IN (SELECT conversation_id FROM suppressions WHERE change_id = :change))
             AND m.text != ''
             AND NOT EXISTS (SELECT 1 FROM evidence WHERE message_id = m.id AND change_id IS NOT :change)
             AND EXISTS (SELECT 1 FROM job_events WHERE job_id = m.job_id AND state = 'learning' AND at >= (
                 SELECT min(at) FROM job_events JOIN evidence USING (job_id) WHERE change_id = :change))
           GROUP BY m.job_id""",
        {"change": change_id},
    )
    for old_job, conversation_id, said_at, ids in rows:
        builtin = await tx.value("SELECT builtin FROM jobs WHERE id = ?", (old_job,))
        await assign_messages(tx, json.loads(ids), await jobs.open_job(tx, conversation_id, said_at, builtin=builtin))
    return covered


async def jobs_behind(db: Queries, *, changes: Sequence[int] = (), attachments: Sequence[int] = ()) -> list[int]:
    return await db.column(
        f"""SELECT job_id FROM evidence WHERE change_id IN {EACH} AND job_id IS NOT NULL
            UNION SELECT m.job_id FROM message_attachments ma CROSS JOIN messages m ON m.id = ma.message_id
            WHERE ma.attachment_id IN {EACH} AND m.job_id IS NOT NULL""",
        (each(changes), each(attachments)),
    )


async def _is_asked_about(db: Queries, job_id: int) -> bool:
    """Approving a waiting request needs the words to find them in backups, and rejecting it to learn them."""
    waiting = "s.change_id IN (SELECT id FROM changes WHERE state = 'waiting' AND kind = 'forget')"
    query = f"SELECT 1 FROM {_COVERED} AND s.change_id IS NOT NULL AND {waiting} AND +m.job_id = ?"
    return bool(await db.value(query, (job_id,)))
