"""The memories and changes that a restore leaves as the person has rejected, edited or narrowed them since."""

from dataclasses import dataclass, replace

from afterword.backups.later_projects import LaterProjects
from afterword.domain.memories import Memory
from afterword.domain.scope import PERSONAL, PRIVATE
from afterword.privacy import suppressions
from afterword.privacy.causes import EDITED_MEMORIES, Cause
from afterword.privacy.erasing.cascade import remove_records
from afterword.store import changes, job_outcomes, memories, tidyings
from afterword.store.conversations import conversation_row
from afterword.store.database import EACH, Queries, Row, Transaction, each
from afterword.store.decisions import copy_decisions
from afterword.store.evidence import add_evidence, link_evidence
from afterword.store.jobs import open_job, to_review
from afterword.store.memory_reader import Memories
from afterword.store.messages import message_with
from afterword.store.rows import PROJECT_COLUMNS, evidence_from, scope_from, statement_from

# Whether the memory `k` was edited, before or after its approval.
_IS_EDITED = """(id IN (SELECT memory_id FROM decisions WHERE verb = 'edited' AND memory_id NOT NULL)
                 OR EXISTS (SELECT 1 FROM changes WHERE memory_id = k.id AND reworded AND key NOT LIKE 'tidy %'))"""


@dataclass
class LaterMemories:
    live: Queries
    staged: Transaction
    projects: LaterProjects

    async def carry_over(self) -> None:
        edited_out = set(await self.live.column(EDITED_MEMORIES))
        for memory_id, is_edited in await self.live.all(
            f"""SELECT id, {_IS_EDITED} AS is_edited FROM memories k WHERE is_edited
                OR scope != 'personal' AND id IN (SELECT memory_id FROM decisions WHERE verb = 'moved')
                OR scope = 'private' AND NOT EXISTS (
                    SELECT 1 FROM changes WHERE memory_id = k.id AND key LIKE '% private %')
                ORDER BY number"""
        ):
            history = await Memories(self.live).history(memory_id) if is_edited else ()
            wordings = [one for one in history if one.id in edited_out]
            await self._memory(await Memories(self.live).get(memory_id), wordings, is_edited=is_edited)
        await self._received_edits()
        for row in await self.live.all(
            f"""SELECT c.*, {PROJECT_COLUMNS} FROM changes c LEFT JOIN projects p ON p.id = c.project_id
                WHERE state != 'approved' ORDER BY c.id"""
        ):
            if row["state"] == "rejected":
                await self._rejection(row)
            elif row["kind"] == "forget":
                await self._request(row)
            elif not row["key"].startswith("tidy "):
                await self._proposal(row)

    async def _memory(self, memory: Memory, wordings: list[Memory], *, is_edited: bool) -> None:
        """`wordings` are the earlier ones that its edits hid."""
        proposals = await self.live.all("SELECT * FROM changes WHERE memory_id = ?", (memory.id,))
        if old := await self._counterpart([memory, *wordings], proposals):
            await self._amend(old, memory, is_edited=is_edited)
        elif proposals or is_edited or not memory.replaced_by:
            await self._add(memory, wordings, proposals)
        else:
            return
        # They tell the next restore which memories to keep, and which wording is the later one.
        decided = "SELECT * FROM decisions WHERE memory_id = ? AND verb IN ('edited', 'moved')"
        await copy_decisions(self.staged, await self.live.all(decided, (memory.id,)), (old or memory).id)

    async def _received_edits(self) -> None:
        """An edit on another computer made a new memory here, and hid the old one."""
        live = Memories(self.live)
        edited = await self.live.column(
            f"""SELECT id FROM memories WHERE id IN ({EDITED_MEMORIES})
                AND replaced_by IN (SELECT memory_id FROM account_evidence) ORDER BY said_at"""
        )
        for old in await live.get_many(edited):
            if old.replaced_by and await self._has(old.id):
                if not await self._counterpart([new := await live.get(old.replaced_by)], []):
                    await self._add(new, [], [])
                await suppressions.hide_memories(self.staged, Cause.EDITED, [old.id])

    async def _counterpart(self, versions: list[Memory], proposals: list[Row]) -> Memory | None:
        """It has another id if it was approved or written once more after an earlier restore."""
        memory = versions[0]
        ids = [memory.id, *[same["memory_id"] for row in proposals for same in await self._same(row)]]
        if found := await Memories(self.staged).get_many([one for one in ids if one]):
            return found[0]
        scope = await self.projects.scope(memory.scope)
        ids = [await memories.find_equal(self.staged, version.statement, scope) for version in versions]
        if scope != PERSONAL and not await memories.find_equal(self.live, memory.statement, PERSONAL):
            ids += [await memories.find_equal(self.staged, version.statement, PERSONAL) for version in versions]
        return next(iter(await Memories(self.staged).get_many([one for one in ids if one])), None)

    async def _amend(self, old: Memory, memory: Memory, *, is_edited: bool) -> None:
        staged = self.staged
        last_edit = "SELECT ifnull(max(at), 0) FROM decisions WHERE verb = 'edited' AND memory_id = ?"
        is_later = await self.live.value(last_edit, (memory.id,)) >= await staged.value(last_edit, (old.id,))
        if old.text != memory.text and is_edited and is_later and memory.evidence:
            written = next((quote for quote in memory.evidence if quote.quote == memory.text), memory.evidence[-1])
            await memories.reword(staged, old, memory.statement, replace(written, message_id=None), memory.said_at)
        if old.scope.kind != memory.scope.kind and (memory.scope == PRIVATE or old.scope == PERSONAL):
            versions = [await Memories(staged).get(old.id), *await Memories(staged).history(old.id)]
            await memories.move(staged, versions, await self.projects.scope(memory.scope))

    async def _add(self, memory: Memory, wordings: list[Memory], proposals: list[Row]) -> None:
        """Without the memory, its first wording and scope would be proposed again, and a rule might approve them."""
        live, tx = self.live, self.staged
        scope = await self.projects.scope(memory.scope)
        for version in (memory, *wordings):
            if await Memories(tx).get_many([version.id]):
                continue
            kept_at = await live.value("SELECT kept_at FROM memories WHERE id = ?", (version.id,))
            await memories.insert(tx, version.statement, scope, version.said_at, kept_at, version.id)
            await memories.keep(tx, version.statement, scope, version.said_at)
            if version is not memory:
                await suppressions.hide_memories(tx, Cause.EDITED, [version.id])
            quotes = """SELECT * FROM evidence WHERE memory_id = ?
                        AND (change_id IS NULL OR copy_of IS NOT NULL)"""  # a tidy-up's change is not carried
            for quote in await live.all(quotes, (version.id,)):
                await self._copy_quote(quote, memory_id=version.id)
        await memories.pin(tx, memory.id, pinned=memory.pinned)
        for row in proposals:
            if not row["key"].startswith("tidy "):
                waiting = [same["id"] for same in await self._same(row) if same["state"] == "waiting"]
                for change_id in waiting or [await self._copy(row, state="waiting", memory_id=None)]:
                    await changes.approve(tx, change_id, memory.id)
                    await link_evidence(tx, change_id, memory.id)

    async def _rejection(self, row: Row) -> None:
        staged = self.staged
        standing = await self._unapproved(row)
        for same in standing:
            await changes.reject(staged, same["id"])
            if (same["kind"], same["state"]) == ("forget", "waiting"):
                await job_outcomes.learn_again(staged, same["id"])
        if standing or not await self._has(row["target_id"]):
            return
        if (pair := await self.live.one("SELECT * FROM tidyings WHERE change_id = ?", (row["id"],))) is None:
            await self._copy(row)
        elif await self._has(pair["kept_id"]) and await self._has(pair["retired_id"]) and not await self._same(row):
            change_id = await self._copy(row, quotes=False)
            await tidyings.add(staged, change_id, 0, pair["action"], pair["kept_id"], pair["retired_id"])

    async def _proposal(self, row: Row) -> None:
        """It waits. If the person has reworded or moved it, it no longer has its key's words or scope."""
        statement, scope = statement_from(row), scope_from(row)
        is_reworded = not row["key"].startswith(statement.key)
        is_narrowed = scope != PERSONAL and not row["key"].endswith(f" {scope.kind} {scope.project_id or ''}")
        if not (is_reworded or is_narrowed or scope == PRIVATE):
            return
        standing = await (self._unapproved(row) if is_reworded or is_narrowed else self._same(row))
        for same in standing:
            if same["state"] == "waiting":
                narrower = await self.projects.scope(scope) if is_narrowed or scope == PRIVATE else None
                await changes.amend(
                    self.staged, same["id"], statement=statement if is_reworded else None, scope=narrower
                )
        if not standing and (is_reworded or is_narrowed):
            await self._copy_with_job(row)

    async def _request(self, row: Row) -> None:
        live, staged = self.live, self.staged
        if not await self._has(row["target_id"]):
            return
        waiting = [same["id"] for same in await self._same(row) if same["state"] == "waiting"]
        if not (change_id := waiting[0] if waiting else await self._copy_with_job(row)):
            return
        for hidden in await live.all(
            """SELECT s.*, c.source, c.external_id FROM suppressions s
               LEFT JOIN conversations c ON c.id = s.conversation_id WHERE change_id = ?""",
            (row["id"],),
        ):
            if message_id := await self._message(hidden["message_id"]):
                found = [(message_id, hidden["sentence"])]
                await suppressions.hide_sentences(staged, Cause.REQUEST, found, change_id=change_id)
            ids = await staged.column("SELECT id FROM memories WHERE id = ?", (hidden["memory_id"],))
            await suppressions.hide_memories(staged, Cause.REQUEST, ids, change_id=change_id)
            for row_id in await self._rows(hidden["source"], hidden["external_id"]):
                await suppressions.hide_conversation(staged, Cause.REQUEST, row_id, change_id=change_id)

    async def _same(self, change: Row) -> list[Row]:
        keys = await self.projects.keys(change["key"])
        return await self.staged.all(f"SELECT * FROM changes WHERE key IN {EACH} ORDER BY id DESC", (each(keys),))

    async def _unapproved(self, change: Row) -> list[Row]:
        """Its equals in the backup. An approval there is taken back, unless it is an earlier one that still holds."""
        found = await self._same(change)
        holds = await self.live.value("SELECT 1 FROM changes WHERE key = ? AND +state = 'approved'", (change["key"],))
        for same in found:
            if same["state"] == "approved" and not holds and not same["key"].startswith("tidy "):
                quotes = """SELECT id FROM evidence
                            WHERE change_id = ? OR memory_id = ? AND change_id IS NULL AND job_id IS NOT NULL"""
                await remove_records(self.staged, await self.staged.column(quotes, (same["id"], same["memory_id"])))
        return [same for same in found if same["state"] != "approved"]

    async def _copy_with_job(self, change: Row) -> int | None:
        """A waiting change is listed under a job."""
        quote = await self.live.one("SELECT * FROM evidence WHERE change_id = ? ORDER BY id", (change["id"],))
        if quote is None:
            return None
        said_in = (quote["source"], quote["conversation"] or "")
        rows = await self._rows(*said_in) or [await conversation_row(self.staged, *said_in, None)]
        await to_review(self.staged, job_id := await open_job(self.staged, rows[0], quote["said_at"]))
        return await self._copy(change, job_id)

    async def _copy(self, change: Row, job_id: int | None = None, *, quotes: bool = True, **other: object) -> int:
        (row,) = await self.live.all("SELECT * FROM changes WHERE id = ?", (change["id"],))
        key, *_ = *await self.projects.keys(row["key"], ensure=True), row["key"]
        project_id = await self.projects.ensure(row["project_id"])
        change_id = await changes.copy(self.staged, row, key=key, project_id=project_id, **other)
        for quote in await self.live.all("SELECT * FROM evidence WHERE change_id = ? AND ?", (row["id"], quotes)):
            await self._copy_quote(quote, change_id=change_id, job_id=job_id)
        return change_id

    async def _copy_quote(self, quote: Row, **owners: int | str | None) -> None:
        evidence = replace(evidence_from(quote), message_id=await self._message(quote["message_id"]))
        await add_evidence(self.staged, evidence, **owners)

    async def _message(self, live_id: int | None) -> int | None:
        fingerprint = await self.live.value("SELECT fingerprint FROM messages WHERE id = ?", (live_id,))
        return await message_with(self.staged, fingerprint)

    async def _rows(self, source: str | None, external_id: str | None) -> list[int]:
        query = "SELECT id FROM conversations WHERE source = ? AND external_id = ?"
        return await self.staged.column(query, (source, external_id))

    async def _has(self, memory_id: str | None) -> bool:
        return memory_id is None or bool(await self.staged.value("SELECT 1 FROM memories WHERE id = ?", (memory_id,)))
