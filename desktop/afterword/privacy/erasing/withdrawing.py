"""Undoing what was learned from some words, as if they had never come. Unlike forgetting, it leaves no tombstone."""

from collections.abc import Sequence

from afterword.memory import keeping, settling
from afterword.storage.attachment_files import AttachmentFiles
from afterword.storage.database import EACH, Transaction, each


async def withdraw_quotes(tx: Transaction, evidence_ids: Sequence[int], also: Sequence[str] = ()) -> list[int]:
    """Proposals and memories that are left without evidence go, as do those in `also` that have none.

    What they had replaced is current again. Returns the jobs in which less is waiting now.
    """
    quotes = await tx.all(
        f"DELETE FROM evidence WHERE id IN {EACH} RETURNING change_id, memory_id, job_id", (each(evidence_ids),)
    )
    changes = each({quote["change_id"] for quote in quotes} - {None})
    bare = f"id IN {EACH} AND NOT EXISTS (SELECT 1 FROM evidence WHERE change_id = changes.id)"
    # A rejected proposal keeps its key, so that it still never comes back.
    await tx.run(f"UPDATE changes SET {settling.WORDLESS} WHERE {bare} AND +state = 'rejected'", (changes,))
    await tx.run(f"DELETE FROM changes WHERE {bare} AND +state != 'rejected'", (changes,))

    touched = {quote["memory_id"] for quote in quotes} - {None}
    gone = await tx.column(
        f"""SELECT id FROM memories WHERE id IN {EACH}
            AND NOT EXISTS (SELECT 1 FROM evidence WHERE memory_id = memories.id)""",
        (each([*touched, *also]),),
    )
    requests = await tx.column(f"SELECT id FROM changes WHERE target_id IN {EACH}", (each(gone),))
    jobs = await settling.jobs_behind(tx, changes=requests)
    await tx.run(f"DELETE FROM changes WHERE id IN {EACH}", (each(requests),))
    await keeping.remove(tx, gone)
    for memory_id in touched - set(gone):
        await keeping.redate(tx, memory_id)
    return list({*jobs, *(quote["job_id"] for quote in quotes if quote["job_id"])})


async def withdraw_attachments(tx: Transaction, message_ids: Sequence[int], files: AttachmentFiles) -> None:
    """One that another message has stays, and a rejected one stays rejected."""
    detached = await tx.column(
        f"DELETE FROM message_attachments WHERE message_id IN {EACH} RETURNING attachment_id", (each(message_ids),)
    )
    for sha256 in await tx.column(
        f"""DELETE FROM attachments WHERE id IN {EACH} AND state != 'rejected'
            AND NOT EXISTS (SELECT 1 FROM message_attachments WHERE attachment_id = attachments.id) RETURNING sha256""",
        (each(detached),),
    ):
        files.remove(sha256)
