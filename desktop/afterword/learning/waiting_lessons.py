"""A project's lessons that nobody has decided yet. A model sees them, so that it repeats none and can overturn one."""

from collections.abc import Sequence

from afterword.domain.proposals import WaitingLesson
from afterword.learning.curators.model.related import may_see_project
from afterword.learning.models.protocol import LanguageModel
from afterword.learning.queue import LoadedJob
from afterword.privacy.erasing.cascade import remove_records
from afterword.store.database import Queries, Transaction, each
from afterword.store.rows import statement_from

_IS_OWN = "(j.conversation_id = :conversation AND j.id < :job)"


async def waiting_lessons(db: Queries, job: LoadedJob, model: LanguageModel) -> tuple[WaitingLesson, ...]:
    """Only unedited lessons that this destination proposed, so that showing them discloses nothing."""
    rows = await db.all(
        f"""SELECT c.*, max(e.said_at) AS said_at, max({_IS_OWN}) AS own
            FROM changes c CROSS JOIN evidence e ON e.change_id = c.id CROSS JOIN jobs j ON j.id = e.job_id
            WHERE c.state = 'waiting' AND c.kind = 'keep' AND c.category = 'lesson' AND c.project_id = :project
              AND e.kind = 'found' AND ({_IS_OWN} OR :others AND j.conversation_id != :conversation)
              AND :destination = (SELECT destination FROM model_calls WHERE job_id = j.id ORDER BY id DESC LIMIT 1)
            GROUP BY c.id ORDER BY c.id""",
        _named(job)
        | {"destination": model.destination, "others": await may_see_project(db, job.conversation.project, model)},
    )
    # An edit changes the text, and leaves the key.
    return tuple(
        WaitingLesson(row["id"], row["text"], row["said_at"], bool(row["own"]))
        for row in rows
        if row["key"].startswith(statement_from(row).key)
    )


async def withdraw_overturned(tx: Transaction, job: LoadedJob, lessons: Sequence[WaitingLesson]) -> list[int]:
    """One that the person has since decided, edited or moved stays, as does one that was found again later.

    Returns the jobs in which less is waiting now.
    """
    if not lessons:
        return []
    rows = await tx.all(
        f"""SELECT e.id, e.change_id, c.text FROM evidence e JOIN changes c ON c.id = e.change_id
            JOIN jobs j ON j.id = e.job_id
            WHERE e.change_id IN (SELECT value FROM json_each(:lessons))
              AND c.state = 'waiting' AND c.project_id = :project
              AND ({_IS_OWN} OR e.said_at < (SELECT said_at FROM jobs WHERE id = :job))""",
        _named(job) | {"lessons": each(filter(None, (lesson.change_id for lesson in lessons)))},
    )
    unedited = {(lesson.change_id, lesson.text) for lesson in lessons}
    return await remove_records(tx, [row["id"] for row in rows if (row["change_id"], row["text"]) in unedited])


def _named(job: LoadedJob) -> dict[str, object]:
    return {"conversation": job.conversation.id, "job": job.job_id, "project": job.origin[1]}
