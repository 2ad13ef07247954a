"""Reads archived jobs for life facts. Until a job has been read, only the person gets its messages."""

from dataclasses import dataclass

from afterword.domain.progress import Progress, no_progress
from afterword.memory import archive
from afterword.storage.database import EACH, Database, each
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.settings import Settings

_JOBS_PER_ROUND = 20


@dataclass
class Screening:
    database: Database
    settings: Settings

    async def step(self) -> float | None:
        """The running app's chore."""
        await self.catch_up()
        return None

    async def catch_up(self, progress: Progress = no_progress) -> None:
        """Newest first, in short transactions, so it may be killed at any point."""
        await self._rearchive(progress)
        async with self.database.transaction() as tx:
            await tx.run("DELETE FROM unscreened")

    async def _rearchive(self, progress: Progress) -> None:
        """Format 9 cut sentences out of passages, and made none for a job while a change of it waited."""
        jobs = await self.database.column("SELECT job_id FROM unscreened WHERE rearchive ORDER BY job_id DESC")
        for start in range(0, len(jobs), _JOBS_PER_ROUND):
            progress("Updating the archive", start, len(jobs))
            async with self.database.transaction() as tx:
                for job_id in await tx.column(
                    f"UPDATE unscreened SET rearchive = 0 WHERE rearchive AND job_id IN {EACH} RETURNING job_id",
                    (each(jobs[start : start + _JOBS_PER_ROUND]),),
                ):
                    if self.settings.get(KEEP_CONVERSATIONS):
                        await archive.rebuild(tx, job_id)
