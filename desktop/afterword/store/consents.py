"""What the person was asked before a job may go to a model on another computer, and whether they allowed it."""

from collections.abc import Iterable, Sequence

from afterword.domain.memories import Memory
from afterword.store import jobs
from afterword.store.database import EACH, Transaction, each


async def ask(
    tx: Transaction, job_id: int, destination: str, tokens: int, known: Sequence[Memory], *, history: bool
) -> None:
    """`known` are the memories that would go with it. One that has changed since it was read is left out."""
    if await jobs.await_consent(tx, job_id):
        await tx.run("DELETE FROM consents WHERE job_id = ?", (job_id,))
        await tx.insert(
            "consents", {"job_id": job_id, "destination": destination, "tokens": tokens, "history": history}
        )
        await tx.run_many(
            "INSERT INTO consent_memories SELECT ?, ?, id FROM memories WHERE id = ? AND text = ?",
            [(job_id, position, memory.id, memory.text) for position, memory in enumerate(known)],
        )


async def allow(tx: Transaction, job_ids: Iterable[int], destination: str | None) -> list[int]:
    """Returns those that waited to go to this destination."""
    asked = f"SELECT job_id FROM consents WHERE job_id IN {EACH} AND destination = ?"
    allowed = await jobs.end_consent(tx, await tx.column(asked, (each(job_ids), destination)))
    await tx.run(f"UPDATE consents SET allowed = 1 WHERE job_id IN {EACH}", (each(allowed),))
    return allowed
