"""Messages of a kind that earlier versions lost. They are stored only if the rest of their turn was kept.

Reading a file again must not bring back what was left out or erased, and such a message has no trace of its own.
"""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

from afterword.capture.batches import Captured, Thread
from afterword.capture.past_rules import PastRules
from afterword.domain.scope import Project
from afterword.store.conversations import went_off_record
from afterword.store.database import EACH, Queries, each


@dataclass(frozen=True)
class BackfillCheck:
    """For one run of a conversation's messages, in the order of their file."""

    db: Queries
    thread: Thread
    project: Project | None
    known: Set[bytes]

    async def was_erased(self, message: Captured, is_forgotten: Callable[[bytes], bool]) -> bool:
        """Whether its turn was forgotten, discarded or off the record."""
        if message.prompt is None:
            return False
        keys = message.prompt.keys
        stored = await self.db.one(
            f"""SELECT m.text, j.state FROM messages m LEFT JOIN jobs j ON j.id = m.job_id
                WHERE m.fingerprint IN ({",".join("?" * len(keys))})""",
            keys,
        )
        if stored is None:
            return any(map(is_forgotten, keys))
        if not stored["text"] and stored["state"] == "rejected":
            return True
        return message.prompt.text not in stored["text"] and await went_off_record(self.db, *self.thread[:2])

    async def was_left_out(self, message: Captured, later: Sequence[Captured], rules: PastRules) -> bool:
        """For a file that a scan has read before: whether that passed over this stretch of it."""
        if message.prompt and not self._is_stored(message.prompt):
            return True
        if message.prompt is None and await went_off_record(self.db, *self.thread[:2]):
            return True
        following = next((other for other in later if not other.recoverable), None)
        if following and self._is_stored(following):
            return False
        if rules.ignored_periods(self.thread.source, self.project):
            return True
        return message.prompt is None and await self._was_forgotten_whole()

    def _is_stored(self, message: Captured) -> bool:
        return not self.known.isdisjoint(message.keys)

    async def _was_forgotten_whole(self) -> bool:
        """The record does not name a forgotten project, but nothing of that is left."""
        has_conversations = self.project and await self.db.value(
            "SELECT 1 FROM conversations WHERE project_id = ?", (self.project.id,)
        )
        projects = ["a project"] if self.thread.place and not has_conversations else []
        details = each([f"source {self.thread.source}", *projects])
        return bool(
            await self.db.value(f"SELECT 1 FROM decisions WHERE verb = 'forgot' AND detail IN {EACH}", (details,))
        )
