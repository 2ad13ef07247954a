"""Lessons from earlier in a conversation that nobody has decided yet. A later job may overturn them."""

from collections.abc import Sequence

from afterword.domain.proposals import WaitingLesson
from afterword.learning.queue import Claim
from afterword.learning.withdrawing import withdraw_quotes
from afterword.storage.database import EACH, Queries, Transaction, each
from afterword.storage.rows import statement_from

_EARLIER_JOBS = "SELECT id FROM jobs WHERE conversation_id = ? AND id < ?"


async def waiting_lessons(db: Queries, job: Claim, destination: str) -> tuple[WaitingLesson, ...]:
    """Only those that this destination wrote, and as it wrote them: they tell it nothing new."""
    rows = await db.all(
        f"""SELECT * FROM changes WHERE +state = 'waiting' AND kind = 'keep' AND category = 'lesson'
            AND scope = 'project' AND project_id = ? AND id IN (
                SELECT change_id FROM evidence e WHERE kind = 'found' AND job_id IN ({_EARLIER_JOBS})
                AND ? = (SELECT destination FROM model_calls WHERE job_id = e.job_id ORDER BY id DESC LIMIT 1))
            ORDER BY id""",
        (job.origin[1], job.conversation.id, job.job_id, destination),
    )
    # An edit changes the text, and leaves the key.
    return tuple(
        WaitingLesson(row["id"], row["text"]) for row in rows if row["key"].startswith(statement_from(row).key)
    )


async def withdraw_overturned(tx: Transaction, job: Claim, lessons: Sequence[WaitingLesson]) -> list[int]:
    """One that the person has since decided, edited or moved stays, as does one that another conversation found too.

    Returns the jobs in which less is waiting now.
    """
    if not lessons:
        return []
    rows = await tx.all(
        f"""SELECT e.id, e.change_id, c.text FROM evidence e JOIN changes c ON c.id = e.change_id
            WHERE e.change_id IN {EACH} AND e.job_id IN ({_EARLIER_JOBS})
              AND c.state = 'waiting' AND c.scope = 'project' AND c.project_id = ?""",
        (each(lesson.change_id for lesson in lessons), job.conversation.id, job.job_id, job.origin[1]),
    )
    return await withdraw_quotes(tx, [row[0] for row in rows if WaitingLesson(row[1], row[2]) in lessons])
