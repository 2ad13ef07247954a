"""What the person has kept from agents since a backup. A restore takes back approvals, and nothing that protects.

Whatever is carried over must hold when a scan brings back what the backup lacks, and at the next restore.
"""

from dataclasses import dataclass

from afterword.backups.later_memories import LaterMemories
from afterword.backups.later_projects import LaterProjects
from afterword.domain.scope import PRIVATE
from afterword.privacy import by_hand, suppressions
from afterword.store import job_outcomes, open_requests
from afterword.store.archive import remove_passages, rescope_passages
from afterword.store.attachments import FIRST_MESSAGE, copy_attachment, decide_attachments, move_attachments
from afterword.store.compaction import owe_compaction
from afterword.store.conversations import choose_scope, conversation_row, drop_title, untitled
from afterword.store.database import EACH, Queries, Row, Transaction, each
from afterword.store.decisions import record_decision
from afterword.store.evidence import link_loose_quotes
from afterword.store.jobs import keep_from_models, open_job, to_review
from afterword.store.messages import assign_messages, copy_message, erase_messages, message_with

_KEPT = """SELECT count(*) FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
           WHERE source = ? AND external_id = ? AND text != ''"""
_STANDS_FOR_MESSAGES = """SELECT 1 FROM jobs WHERE conversation_id = ? AND said_at IS ? AND builtin
                          AND NOT EXISTS (SELECT 1 FROM messages WHERE job_id = jobs.id)"""


async def keep_reviews(live: Queries, staged: Transaction, *, keep_text: bool) -> None:
    """Both must be of the current format."""
    projects = LaterProjects(live, staged)
    await LaterMemories(live, staged, projects).carry_over()
    later = _LaterReviews(live, staged, projects)
    await later.attachments()
    await later.discarded_jobs()
    await later.builtin_jobs()
    await later.conversations()
    await later.chosen_scopes()
    await link_loose_quotes(staged)
    await suppressions.carry_over(live, staged)
    await by_hand.carry_over(live, staged)
    await job_outcomes.advance_all(staged, keep_text=keep_text)


@dataclass
class _LaterReviews:
    live: Queries
    staged: Transaction
    projects: LaterProjects

    async def attachments(self) -> None:
        """Rejected and private ones. One from a conversation with no project is private by no decision."""
        for row in await self.live.all(
            f"""SELECT a.*, m.id IS NOT NULL AND c.project_id IS NULL AS by_default FROM attachments a
                LEFT JOIN messages m ON m.id = {FIRST_MESSAGE.format("a.id")}
                LEFT JOIN conversations c ON c.id = m.conversation_id WHERE state = 'rejected' OR scope = 'private'"""
        ):
            ids = await self.staged.column("SELECT id FROM attachments WHERE sha256 = ?", (row["sha256"],))
            if not ids and (row["state"] == "rejected" or not row["by_default"]):
                await copy_attachment(self.staged, row)
            if row["scope"] == "private":
                await move_attachments(self.staged, ids, PRIVATE)
            if row["state"] == "rejected":
                await decide_attachments(self.staged, ids, "rejected")

    async def discarded_jobs(self) -> None:
        """Their messages stay as rows without text, or a scan would bring back those that the backup lacks."""
        staged = self.staged
        for job in await self.live.all(
            "SELECT j.*, d.origin FROM decisions d CROSS JOIN jobs j ON j.id = d.job_id WHERE d.verb = 'discarded'"
        ):
            erased = await self.live.all("SELECT * FROM messages WHERE job_id = ? AND text = ''", (job["id"],))
            ids = [await self._erased_message(row) for row in erased]
            rows = await staged.all(f"SELECT id, job_id, text FROM messages WHERE id IN {EACH}", (each(ids),))
            jobs = {row["job_id"] for row in rows if row["job_id"] and row["text"]}
            if held := [row["id"] for row in rows if row["text"]]:
                await erase_messages(staged, held)
                await remove_passages(staged, held)
                await owe_compaction(staged)
            if unbatched := [row["id"] for row in rows if not row["job_id"]]:
                jobs.add(job_id := await open_job(staged, await self._row(job["conversation_id"]), job["said_at"]))
                await assign_messages(staged, unbatched, job_id)
                await to_review(staged, job_id)
                await job_outcomes.advance(staged, [job_id], keep_text=False, discarded=True)
            for job_id in jobs:  # for the next restore
                await record_decision(staged, "discarded", job["origin"], job_id=job_id)

    async def builtin_jobs(self) -> None:
        """Those that the person kept from models. One with no messages stands for those that are in no job yet."""
        staged = self.staged
        for job in await self.live.all("SELECT * FROM jobs WHERE builtin"):
            place = (await self._row(job["conversation_id"]), job["said_at"])
            held = await self.live.column("SELECT fingerprint FROM messages WHERE job_id = ?", (job["id"],))
            of_messages = f"""SELECT job_id FROM messages
                              WHERE +job_id NOT NULL AND fingerprint IN ({", ".join("?" * len(held))})"""
            of_earlier = "SELECT id FROM jobs WHERE conversation_id = ? AND ifnull(said_at <= ?, 1)"
            jobs = await (staged.column(of_messages, held) if held else staged.column(of_earlier, place))
            await keep_from_models(staged, jobs)
            if (not held or len(jobs) < len(held)) and not await staged.value(_STANDS_FOR_MESSAGES, place):
                await to_review(staged, await open_job(staged, *place, builtin=True))

    async def conversations(self) -> None:
        """Dropped titles and open requests. What was off the record is erased by tombstones."""
        live, staged = self.live, self.staged
        for conversation in await untitled(live):
            for row_id, title in await staged.all(
                "SELECT id, title FROM conversations WHERE source = ? AND external_id = ?", conversation
            ):
                await drop_title(staged, row_id)
                if title:
                    await owe_compaction(staged)
        for conversation, requests in (await open_requests.by_conversation(live)).items():
            # With no time to go by, one would also erase the earlier messages that the backup lacks, as they return.
            is_whole = await staged.value(_KEPT, conversation) >= await live.value(_KEPT, conversation)
            if sure := [one for one in requests if one.change_id is None and (one.since or is_whole)]:
                await open_requests.replace(staged, conversation, sure)
        # "My next message" may have come and been erased since. Without its row, the request would take the one after.
        for request in await staged.all("SELECT source, conversation, since FROM open_requests WHERE reach = 'next'"):
            for row in await live.all(
                """SELECT m.* FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                   WHERE source = ? AND external_id = ? AND said_at > ? AND role = 'user' AND text = ''
                   ORDER BY m.id""",
                tuple(request),
            ):
                await self._erased_message(row)

    async def chosen_scopes(self) -> None:
        """An imported conversation that has lost the scope of the backup since is private."""
        for row in await self.staged.all("SELECT * FROM conversations WHERE chosen_scope NOT NULL"):
            later = await self.live.one(
                "SELECT chosen_scope, project_id FROM conversations WHERE external_id = ? AND source = ?",
                (row["external_id"], row["source"]),
            )
            if later is None or later["chosen_scope"] == "personal":
                continue
            if not later["chosen_scope"] or row["project_id"] not in await self.projects.known(later["project_id"]):
                await rescope_passages(self.staged, await choose_scope(self.staged, [row["id"]], PRIVATE), PRIVATE)

    async def _erased_message(self, row: Row) -> int:
        known = await message_with(self.staged, row["fingerprint"])
        return known or await copy_message(self.staged, row, await self._row(row["conversation_id"]))

    async def _row(self, live_id: int) -> int:
        """Of that conversation, in the backup."""
        (row,) = await self.live.all("SELECT * FROM conversations WHERE id = ?", (live_id,))
        project_id = None if row["chosen_scope"] else await self.projects.ensure(row["project_id"])
        return await conversation_row(self.staged, row["source"], row["external_id"], project_id)
