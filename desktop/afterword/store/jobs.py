"""Jobs: one verb for each transition. The schema refuses any other, and logs each."""

from collections.abc import Iterable, Sequence

from afterword.domain.errors import AfterwordError
from afterword.domain.time import Moment
from afterword.store.database import EACH, Transaction, each
from afterword.store.problems import Problem, clear_solved_problems, raise_problem

UNLEARNED_STATES = "('queued', 'consent', 'learning', 'failed')"


async def open_job(tx: Transaction, conversation_id: int, said_at: Moment | None, *, builtin: bool = False) -> int:
    return await tx.insert("jobs", {"conversation_id": conversation_id, "said_at": said_at, "builtin": builtin})


async def claim(tx: Transaction, job_id: int) -> bool:
    """Whether it was still there to be learned."""
    change = "UPDATE jobs SET state = 'learning', retry_at = NULL WHERE id = ? AND state = 'queued' RETURNING 1"
    return bool(await tx.value(change, (job_id,)))


async def put_back(tx: Transaction, job_id: int, reason: AfterwordError | None) -> None:
    shown = (reason.title, reason.action) if reason else (None, None)
    change = "UPDATE jobs SET state = 'queued', error_title = ?, error_action = ? WHERE id = ? AND state = 'learning'"
    await tx.run(change, (*shown, job_id))
    await clear_solved_problems(tx)


async def restart(tx: Transaction, project_id: int | None = None) -> None:
    """Queue again what is being learned, in one project or anywhere."""
    await tx.run(
        """UPDATE jobs SET state = 'queued', retry_at = NULL WHERE state = 'learning'
           AND (:project IS NULL OR conversation_id IN (SELECT id FROM conversations WHERE project_id = :project))""",
        {"project": project_id},
    )


async def fail(tx: Transaction, job_id: int, error: AfterwordError, retry_at: Moment | None, *, in_order: bool) -> None:
    """Without `retry_at` it has failed for good. With `in_order`, the later jobs of its conversation wait as long."""
    await tx.run(
        """UPDATE jobs SET state = ?, attempts = attempts + 1, retry_at = ?, error_title = ?, error_action = ?
           WHERE id = ?""",
        ("queued" if retry_at else "failed", retry_at, error.title, error.action, job_id),
    )
    if retry_at and in_order:
        await tx.run(
            """UPDATE jobs SET retry_at = earlier.retry_at FROM jobs earlier WHERE earlier.id = ?
               AND jobs.conversation_id = earlier.conversation_id AND jobs.id > earlier.id
               AND jobs.state = 'queued' AND NOT jobs.builtin""",
            (job_id,),
        )
    await raise_problem(tx, Problem(f"learning:{error.title}", error.title, error.action))
    await clear_solved_problems(tx)


async def retry(tx: Transaction, job_ids: Sequence[int] | None, *, was_held: bool) -> list[int]:
    """Of these jobs or of all, returns those that had failed, or waited for a retry or a stopped model."""
    return await tx.column(
        f"""UPDATE jobs SET state = 'queued', retry_at = NULL, attempts = 0
            WHERE (state = 'failed' OR (state = 'queued' AND (retry_at IS NOT NULL OR ?)))
              AND (? OR id IN {EACH}) RETURNING id""",
        (was_held, job_ids is None, each(job_ids or ())),
    )


async def use_builtin(tx: Transaction, job_ids: Sequence[int] | None) -> list[int]:
    """Of these jobs or of all, returns those that were not learned yet."""
    moved = await tx.column(
        f"""UPDATE jobs SET builtin = 1, retry_at = NULL, attempts = 0, error_title = NULL, error_action = NULL,
                            state = iif(state = 'learning', state, 'queued')
            WHERE state IN {UNLEARNED_STATES} AND (? OR id IN {EACH}) RETURNING id""",
        (job_ids is None, each(job_ids or ())),
    )
    await clear_solved_problems(tx)
    return moved


async def keep_from_models(tx: Transaction, job_ids: Iterable[int]) -> None:
    """Learned ones too, since a model may be asked for their summaries."""
    ids = list(job_ids)
    await use_builtin(tx, ids)
    await tx.run(f"UPDATE jobs SET builtin = 1 WHERE id IN {EACH}", (each(ids),))


async def note_builtin_reasons(tx: Transaction, reasons: Iterable[tuple[str | None, int]]) -> None:
    await tx.run_many("UPDATE jobs SET builtin_reason = ?1 WHERE id = ?2 AND builtin_reason IS NOT ?1", reasons)


async def await_consent(tx: Transaction, job_id: int) -> bool:
    """Whether it was still queued."""
    asks = await tx.value("UPDATE jobs SET state = 'consent' WHERE id = ? AND state = 'queued' RETURNING 1", (job_id,))
    if asks:
        await clear_error(tx, job_id)
    return bool(asks)


async def end_consent(tx: Transaction, job_ids: Iterable[int]) -> list[int]:
    """Queue those that wait for consent, and return them."""
    change = f"UPDATE jobs SET state = 'queued', retry_at = NULL WHERE state = 'consent' AND id IN {EACH} RETURNING id"
    return await tx.column(change, (each(job_ids),))


async def to_review(tx: Transaction, job_id: int) -> None:
    await tx.update("jobs", job_id, {"state": "review", "retry_at": None})
    await clear_error(tx, job_id)


async def stop_learning(tx: Transaction, conversation_ids: Iterable[int]) -> None:
    """No worker may propose anything from messages that are about to go."""
    these, unlearned = (each(conversation_ids),), f"conversation_id IN {EACH} AND state IN {UNLEARNED_STATES}"
    for job_id in await tx.column(f"SELECT id FROM jobs WHERE {unlearned} AND error_title IS NOT NULL", these):
        await to_review(tx, job_id)
    await tx.run(f"UPDATE jobs SET state = 'review' WHERE {unlearned}", these)


async def decide_text(tx: Transaction, job_id: int, state: str) -> None:
    """No change of it waits any more. It stays in `review` while an attachment does."""
    await tx.update("jobs", job_id, {"text_decided": 1, "state": state})


async def reopen_jobs(tx: Transaction, job_ids: Iterable[int], *, text: bool) -> None:
    """After an undo. With `text`, a change of theirs waits again."""
    await tx.run(
        f"""UPDATE jobs SET state = 'review', text_decided = text_decided AND NOT ?
            WHERE id IN {EACH} AND state IN ('review', 'done', 'rejected')""",
        (text, each(job_ids)),
    )


async def move_jobs(tx: Transaction, old_conversation: int, new_conversation: int) -> None:
    await tx.run("UPDATE jobs SET conversation_id = ? WHERE conversation_id = ?", (new_conversation, old_conversation))


async def remove_jobs(tx: Transaction, job_ids: Iterable[int]) -> None:
    if any(await tx.column(f"DELETE FROM jobs WHERE id IN {EACH} RETURNING error_title", (each(job_ids),))):
        await clear_solved_problems(tx)


async def clear_error(tx: Transaction, job_id: int) -> None:
    if await tx.value(
        """UPDATE jobs SET retry_at = NULL, error_title = NULL, error_action = NULL
           WHERE id = ? AND error_title IS NOT NULL RETURNING 1""",
        (job_id,),
    ):
        await clear_solved_problems(tx)


async def clear_reason(tx: Transaction, cause: str) -> None:
    """The problem that these queued jobs were put back for is over."""
    await tx.run(
        """UPDATE jobs SET error_title = NULL, error_action = NULL
           WHERE state = 'queued' AND error_title = (SELECT title FROM problems WHERE cause = ?)""",
        (cause,),
    )
