"""What the person has kept from agents since a backup. A restore takes back approvals, and nothing that protects."""

from dataclasses import dataclass, replace

from afterword.domain.memories import Memory
from afterword.domain.scope import PRIVATE
from afterword.privacy import by_hand, suppressions
from afterword.privacy.causes import EDITED_MEMORIES, Cause
from afterword.privacy.erasing.cascade import remove_records
from afterword.store import changes, job_outcomes, memories, open_requests
from afterword.store.archive import remove_passages, rescope_passages
from afterword.store.attachments import decide_attachments, move_attachments
from afterword.store.compaction import owe_compaction
from afterword.store.conversations import choose_scope, conversation_row, drop_title, untitled
from afterword.store.database import EACH, Queries, Row, Transaction, each
from afterword.store.decisions import record_decision
from afterword.store.evidence import add_evidence, link_evidence
from afterword.store.jobs import open_job, to_review
from afterword.store.memory_reader import Memories
from afterword.store.messages import assign_messages, copy_message, erase_messages, message_with
from afterword.store.rows import evidence_from, statement_from


async def keep_reviews(live: Queries, staged: Transaction, *, keep_text: bool) -> None:
    """Both must be of the current format."""
    later = _LaterReviews(live, staged)
    await later.memories()
    await later.received_edits()
    await later.changes()
    await later.attachments()
    await later.discarded_jobs()
    await later.conversations()
    await later.chosen_scopes()
    await suppressions.carry_over(live, staged)
    await by_hand.carry_over(live, staged)
    await job_outcomes.advance_all(staged, keep_text=keep_text)


@dataclass
class _LaterReviews:
    live: Queries
    staged: Transaction

    async def memories(self) -> None:
        """Those that were made private, or were edited before or after their approval."""
        ids = await self.live.column(
            """SELECT id FROM memories k WHERE id IN (SELECT memory_id FROM decisions WHERE verb = 'edited')
               OR EXISTS (SELECT 1 FROM changes c WHERE memory_id = k.id AND c.key NOT LIKE 'tidy %'
                          AND substr(c.key, 1, length(k.key)) != k.key)
               OR scope = 'private' AND NOT EXISTS (
                   SELECT 1 FROM changes WHERE memory_id = k.id AND key LIKE '% private %')
               ORDER BY number"""
        )
        for memory in await Memories(self.live).get_many(ids):
            proposals = await self.live.all("SELECT * FROM changes WHERE memory_id = ?", (memory.id,))
            counterparts = [memory.id]
            for row in proposals:
                counterparts += await self.staged.column("SELECT memory_id FROM changes WHERE key = ?", (row["key"],))
            if found := await Memories(self.staged).get_many([same for same in counterparts if same]):
                await self._amend(found[0], memory)
            elif (proposals or not memory.replaced_by) and await self._has_project(memory.scope.project_id):
                await self._add(memory, proposals)

    async def received_edits(self) -> None:
        """An edit on another computer made a new memory here, and hid the old one."""
        live, staged = Memories(self.live), Memories(self.staged)
        edited = await self.live.column(
            f"""SELECT id FROM memories WHERE id IN ({EDITED_MEMORIES})
                AND replaced_by IN (SELECT memory_id FROM account_evidence) ORDER BY said_at"""
        )
        for old in await live.get_many(edited):
            if old.replaced_by and await staged.get_many([old.id]):
                new = await live.get(old.replaced_by)
                if not await staged.get_many([new.id]) and await self._has_project(new.scope.project_id):
                    await self._add(new, [])
                await suppressions.hide_memories(self.staged, Cause.EDITED, [old.id])

    async def chosen_scopes(self) -> None:
        """An imported conversation that has lost the scope of the backup since is private."""
        for row in await self.staged.all("SELECT * FROM conversations WHERE chosen_scope NOT NULL"):
            later = await self.live.one(
                "SELECT chosen_scope, project_id FROM conversations WHERE external_id = ? AND source = ?",
                (row["external_id"], row["source"]),
            )
            if later and tuple(later) != (row["chosen_scope"], row["project_id"]):
                await rescope_passages(self.staged, await choose_scope(self.staged, [row["id"]], PRIVATE), PRIVATE)

    async def changes(self) -> None:
        """Rejections, edits of proposals that still wait, and requests to forget."""
        for row in await self.live.all("SELECT * FROM changes WHERE state != 'approved' ORDER BY id"):
            same = await self.staged.one("SELECT * FROM changes WHERE key = ? ORDER BY id DESC", (row["key"],))
            if row["state"] == "rejected" and same and same["state"] == "approved":  # its approval was undone
                quotes = await self.staged.column("SELECT id FROM evidence WHERE change_id = ?", (same["id"],))
                await remove_records(self.staged, quotes)
                same = None
            if row["state"] == "rejected" and same:
                await changes.reject(self.staged, same["id"])
            elif row["kind"] == "forget" and row["state"] == "waiting":
                await self._request(row, same)
            elif same and same["state"] == "waiting":
                scope = PRIVATE if row["scope"] == "private" else None
                await changes.amend(self.staged, same["id"], statement=statement_from(row), scope=scope)
            elif row["state"] == "rejected" and not row["key"].startswith("tidy ") and await self._fits(row):
                await self._copy(row)

    async def attachments(self) -> None:
        for sha256, state, scope in await self.live.all("SELECT sha256, state, scope FROM attachments"):
            ids = await self.staged.column("SELECT id FROM attachments WHERE sha256 = ?", (sha256,))
            if scope == "private":
                await move_attachments(self.staged, ids, PRIVATE)
            if state == "rejected":
                await decide_attachments(self.staged, ids, state)

    async def discarded_jobs(self) -> None:
        """Their messages stay as rows without text, or a scan would bring back those that the backup lacks."""
        staged = self.staged
        for job in await self.live.all(
            """SELECT j.id, j.said_at, d.origin, c.source, c.external_id, c.project_id FROM decisions d
               CROSS JOIN jobs j ON j.id = d.job_id CROSS JOIN conversations c ON c.id = j.conversation_id
               WHERE d.verb = 'discarded'"""
        ):
            project_id = job["project_id"] if await self._has_project(job["project_id"]) else None
            place = (job["source"], job["external_id"], project_id)
            ids = [
                await message_with(staged, row["fingerprint"])
                or await copy_message(staged, row, await conversation_row(staged, *place))
                for row in await self.live.all("SELECT * FROM messages WHERE job_id = ? AND text = ''", (job["id"],))
            ]
            rows = await staged.all(f"SELECT id, job_id, text FROM messages WHERE id IN {EACH}", (each(ids),))
            jobs = {row["job_id"] for row in rows if row["job_id"] and row["text"]}
            if held := [row["id"] for row in rows if row["text"]]:
                await erase_messages(staged, held)
                await remove_passages(staged, held)
                await owe_compaction(staged)
            if unbatched := [row["id"] for row in rows if not row["job_id"]]:
                jobs.add(job_id := await open_job(staged, await conversation_row(staged, *place), job["said_at"]))
                await assign_messages(staged, unbatched, job_id)
                await to_review(staged, job_id)
                await job_outcomes.advance(staged, [job_id], keep_text=False, discarded=True)
            for job_id in jobs:  # for the next restore
                await record_decision(staged, "discarded", job["origin"], job_id=job_id)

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
            if sure := [request for request in requests if request.change_id is None]:
                await open_requests.replace(staged, conversation, sure)

    async def _amend(self, old: Memory, memory: Memory) -> None:
        staged = self.staged
        last_edit = "SELECT ifnull(max(at), 0) FROM decisions WHERE verb = 'edited' AND memory_id = ?"
        is_later = await self.live.value(last_edit, (memory.id,)) > await staged.value(last_edit, (old.id,))
        if old.text != memory.text and is_later and not old.replaced_by and memory.evidence:
            written = next((quote for quote in memory.evidence if quote.quote == memory.text), memory.evidence[-1])
            await memories.reword(staged, old, memory.statement, replace(written, message_id=None))
        if memory.scope == PRIVATE and old.scope != PRIVATE:
            held = Memories(staged)
            await memories.move(staged, [await held.get(old.id), *await held.history(old.id)], PRIVATE)

    async def _add(self, memory: Memory, proposals: list[Row]) -> None:
        """Without the memory, its first wording and scope would be proposed again, and a rule might approve them."""
        staged = self.staged
        memory_id = await memories.keep(
            staged, memory.statement, memory.scope, memory.said_at, memory.id
        )  # an account knows it
        for row in proposals:
            waiting = await staged.value("SELECT id FROM changes WHERE key = ? AND state = 'waiting'", (row["key"],))
            if not waiting and (row["key"].startswith("tidy ") or not await self._fits(row)):
                continue
            change_id = waiting or await self._copy(row, state="waiting", memory_id=None)
            await changes.approve(staged, change_id, memory_id)
            await link_evidence(staged, change_id, memory_id)
        for quote in await self.live.all(
            "SELECT * FROM evidence WHERE memory_id = ? AND change_id IS NULL", (memory.id,)
        ):
            await self._copy_quote(quote, memory_id=memory_id)

    async def _request(self, row: Row, same: Row | None) -> None:
        live, staged = self.live, self.staged
        quote = await live.one("SELECT * FROM evidence WHERE change_id = ? ORDER BY id", (row["id"],))
        if quote is None or not await self._fits(row):
            return
        said_in = (quote["source"], quote["conversation"] or "")
        rows = await staged.column("SELECT id FROM conversations WHERE source = ? AND external_id = ?", said_in)
        if same and same["state"] == "waiting":
            change_id = same["id"]
        else:
            job_id = await open_job(
                staged, rows[0] if rows else await conversation_row(staged, *said_in, None), quote["said_at"]
            )
            change_id = await self._copy(row, job_id)
            await to_review(staged, job_id)
        for hidden in await live.all("SELECT * FROM suppressions WHERE change_id = ?", (row["id"],)):
            if message_id := await self._message(hidden["message_id"]):
                found = [(message_id, hidden["sentence"])]
                await suppressions.hide_sentences(staged, Cause.REQUEST, found, change_id=change_id)
            ids = await staged.column("SELECT id FROM memories WHERE id = ?", (hidden["memory_id"],))
            await suppressions.hide_memories(staged, Cause.REQUEST, ids, change_id=change_id)
            for row_id in rows if hidden["conversation_id"] else ():
                await suppressions.hide_conversation(staged, Cause.REQUEST, row_id, change_id=change_id)

    async def _copy(self, change: Row, job_id: int | None = None, **other: object) -> int:
        change_id = await changes.copy(self.staged, change, **other)
        for quote in await self.live.all("SELECT * FROM evidence WHERE change_id = ?", (change["id"],)):
            await self._copy_quote(quote, change_id=change_id, job_id=job_id)
        return change_id

    async def _copy_quote(self, quote: Row, **owners: int | str | None) -> None:
        evidence = replace(evidence_from(quote), message_id=await self._message(quote["message_id"]))
        await add_evidence(self.staged, evidence, **owners)

    async def _message(self, live_id: int | None) -> int | None:
        fingerprint = await self.live.value("SELECT fingerprint FROM messages WHERE id = ?", (live_id,))
        return await message_with(self.staged, fingerprint)

    async def _fits(self, change: Row) -> bool:
        """Whether the backup has the project and the memory that it names."""
        target = change["target_id"]
        return await self._has_project(change["project_id"]) and (
            target is None or bool(await self.staged.value("SELECT 1 FROM memories WHERE id = ?", (target,)))
        )

    async def _has_project(self, project_id: int | None) -> bool:
        folder = "SELECT folder FROM projects WHERE id = ?"
        return bool(await self.live.value(folder, (project_id,)) == await self.staged.value(folder, (project_id,)))
