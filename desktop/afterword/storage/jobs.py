"""The job transitions that more than the queue needs."""

from afterword.domain.time import Moment
from afterword.storage.database import Transaction

UNLEARNED_STATES = "('queued', 'consent', 'learning', 'failed')"


async def open_job(tx: Transaction, conversation_id: int, said_at: Moment | None) -> int:
    return await tx.insert("jobs", {"conversation_id": conversation_id, "said_at": said_at})


async def to_review(tx: Transaction, job_id: int) -> None:
    await tx.update("jobs", job_id, {"state": "review", "retry_at": None})
    await clear_error(tx, job_id)


async def clear_error(tx: Transaction, job_id: int) -> None:
    if await tx.value(
        """UPDATE jobs SET retry_at = NULL, error_title = NULL, error_action = NULL
           WHERE id = ? AND error_title IS NOT NULL RETURNING 1""",
        (job_id,),
    ):
        await clear_solved_problems(tx)


async def clear_solved_problems(tx: Transaction) -> None:
    await tx.run(
        """DELETE FROM problems WHERE cause LIKE 'learning:%'
           AND NOT EXISTS (SELECT 1 FROM jobs WHERE error_title = problems.title)"""
    )


async def clear_reason(tx: Transaction, cause: str) -> None:
    """The problem that these queued jobs were put back for is over."""
    await tx.run(
        """UPDATE jobs SET error_title = NULL, error_action = NULL
           WHERE state = 'queued' AND error_title = (SELECT title FROM problems WHERE cause = ?)""",
        (cause,),
    )
