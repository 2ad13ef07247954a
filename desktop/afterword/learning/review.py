"""The person's decisions on changes and attachments."""

from collections.abc import Sequence

from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.errors import AfterwordError, NotFoundError, UsageError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import Scope
from afterword.domain.time import HOUR
from afterword.learning import changes, queue, tidy_changes
from afterword.learning.manual_edits import reworded
from afterword.memory.rules import About, Action, read_rules
from afterword.privacy.erasing.purge import Purge
from afterword.privacy.visibility import SHOWN_ATTACHMENT, changes_kept_back
from afterword.store import archive, job_outcomes
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.attachments import FIRST_MESSAGE, allow_secrets, decide_attachments, move_attachments
from afterword.store.changes import amend, reject
from afterword.store.compaction import owe_compaction
from afterword.store.conversations import drop_title
from afterword.store.database import EACH, Database, Transaction, batches, each
from afterword.store.decisions import record_decision
from afterword.store.jobs import UNLEARNED_STATES, reopen_jobs, to_review
from afterword.store.rows import statement_from
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.settings import Settings

_PER_TRANSACTION = 50  # a long approval must not lock everyone else out
# A file has the scope of the project in which it came first, so another project's rule does not decide it.
_DECIDED_BY_RULE = f"""{job_outcomes.WAITING_ATTACHMENTS.format(job="?")} AND ? IS (
    SELECT project_id FROM conversations WHERE id = (
        SELECT conversation_id FROM messages WHERE id = {FIRST_MESSAGE.format("a.id")}))"""
# A file may show what the person asked to leave out of its message.
_APPROVED_BY_RULE = f"{_DECIDED_BY_RULE} AND NOT a.secret AND NOT m.shortened AND {SHOWN_ATTACHMENT.format('a')}"


class Review:
    """`approve` and `reject` return what they really decided, which is what `undo` takes."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        attachment_files: AttachmentFiles,
        purge: Purge,
        known_secrets: KnownSecrets,
    ) -> None:
        self._database = database
        self._settings = settings
        self._files = attachment_files
        self._purge = purge
        self._secrets = known_secrets

    async def approve(self, selection: Selection, origin: Origin, progress: Progress = no_progress) -> Selection:
        """A request to forget is approved only by its own id, and never with its job.

        An attachment that shows a secret may be uploaded once it is approved here, so pass only those that were named.
        """
        return await self._decide(selection, origin, progress, approved=True)

    async def reject(self, selection: Selection, origin: Origin, progress: Progress = no_progress) -> Selection:
        """A job that has not been learned is discarded, text and all. That has no undo."""
        decided = await self._decide(selection, origin, progress, approved=False)
        async with self._database.transaction() as tx:
            discarded = await tx.column(
                f"SELECT id FROM jobs WHERE id IN {EACH} AND state IN {UNLEARNED_STATES}",
                (each(selection.jobs),),
            )
            for job_id in discarded:
                await self.discard(tx, job_id, origin)
        return Selection(tuple(discarded), decided.changes, decided.attachments)

    async def undo(self, decided: Selection, origin: Origin) -> Selection:
        """Returns what waits again, which lacks what has been forgotten since."""
        reopened, attachments = [], []
        for some in batches(decided.changes, _PER_TRANSACTION):
            async with self._database.transaction() as tx:
                for change_id in some:
                    if waiting := await changes.reopen(tx, change_id):
                        await reopen_jobs(tx, await job_outcomes.jobs_behind(tx, changes=[waiting]), text=True)
                        await record_decision(tx, "undid", origin, change_id=waiting)
                        reopened.append(waiting)
        async with self._database.transaction() as tx:
            for row in await tx.all(
                f"SELECT * FROM attachments WHERE id IN {EACH} AND state != 'waiting'", (each(decided.attachments),)
            ):
                if not self._files.path(row["sha256"]).exists():
                    raise AfterwordError(f"That cannot be undone: {row['name']} has been deleted.")
                await decide_attachments(tx, [row["id"]], "waiting")
                await reopen_jobs(tx, await job_outcomes.jobs_behind(tx, attachments=[row["id"]]), text=False)
                await record_decision(tx, "undid", origin, attachment_id=row["id"])
                attachments.append(row["id"])
        return Selection(changes=tuple(reopened), attachments=tuple(attachments))

    async def amend(self, change_id: int, *, text: str | None = None, scope: Scope | None = None) -> None:
        """Reword a waiting change, or give it another scope."""
        masker = await self._secrets.masker()
        async with self._database.transaction() as tx:
            row = await tx.one(
                "SELECT * FROM changes WHERE id = ? AND state = 'waiting' AND kind = 'keep'", (change_id,)
            )
            if row is None:
                raise NotFoundError(f"No proposed memory with the id c{change_id} is waiting.", "Run `afterword jobs`.")
            if await tidy_changes.of_change(tx, change_id):
                raise UsageError("A tidy-up keeps a memory as it is.", "Decide on it, then edit that memory.")
            if text is not None:
                await amend(tx, change_id, statement=reworded(statement_from(row), text, masker))
            if scope is not None:
                await amend(tx, change_id, scope=scope)

    async def move_attachment(self, attachment_id: int, scope: Scope) -> None:
        async with self._database.transaction() as tx:
            await queue.require(tx, "attachments", [attachment_id])
            await move_attachments(tx, [attachment_id], scope)

    async def delete_rejected_files(self, origin: Origin | None = None) -> None:
        """Delete the attachments that were rejected there, or anywhere. The window puts it off, to offer undo."""
        rejected = """SELECT id, sha256 FROM attachments a WHERE state = 'rejected' AND (:origin IS NULL
                      OR :origin = (SELECT origin FROM decisions WHERE attachment_id = a.id ORDER BY id DESC))"""
        async with self._database.transaction() as tx:
            rows = await tx.all(rejected, {"origin": origin})
            for row in rows:
                self._files.remove(row["sha256"])
            if await archive.remove_attachment_texts(tx, [row["id"] for row in rows]):
                await owe_compaction(tx, within=HOUR if origin is Origin.RULE else 0)
            self._files.remove_unfinished()

    async def follow_rules(self, tx: Transaction, job_id: int) -> None:
        """Decide what standing rules cover of a job that has just reached review, and advance it."""
        rules = await read_rules(tx)
        (origin,) = await tx.all(
            "SELECT source, project_id FROM jobs j JOIN conversations c ON c.id = conversation_id WHERE j.id = ?",
            (job_id,),
        )
        action = rules.action(About.ATTACHMENTS, *origin)
        # Before the changes, since with the archive off deciding those shortens every message.
        covered = _APPROVED_BY_RULE if action is Action.APPROVE else _DECIDED_BY_RULE
        attachments = [] if action is Action.ASK else await tx.column(covered, (job_id, origin["project_id"]))
        if rules.action(About.CHANGES, *origin) is Action.APPROVE:
            waiting = await tx.column(job_outcomes.WAITING_CHANGES.format(job="?"), (job_id,))
            covered_changes = sorted(set(waiting) - await changes_kept_back(tx, waiting))
            await self._decide_changes(tx, covered_changes, Origin.RULE, approved=True)
        await self._decide_attachments(tx, attachments, Origin.RULE, approved=action is Action.APPROVE)
        await self.advance_jobs(tx, [job_id])

    async def discard(self, tx: Transaction, job_id: int, origin: Origin) -> None:
        await to_review(tx, job_id)
        await job_outcomes.advance(tx, [job_id], keep_text=False, discarded=True)
        await drop_title(tx, await tx.value("SELECT conversation_id FROM jobs WHERE id = ?", (job_id,)))
        await record_decision(tx, "discarded", origin, job_id=job_id)

    async def advance_jobs(self, tx: Transaction, job_ids: Sequence[int]) -> None:
        if job_ids:
            await job_outcomes.advance(tx, job_ids, keep_text=self._settings.get(KEEP_CONVERSATIONS))

    async def _decide(self, selection: Selection, origin: Origin, progress: Progress, *, approved: bool) -> Selection:
        async with self._database.transaction() as tx:
            await queue.require(tx, "jobs", selection.jobs)
            await queue.require(tx, "changes", selection.changes)
            await queue.require(tx, "attachments", selection.attachments)
            waiting = await tx.all(
                f"""SELECT id, kind FROM changes WHERE state = 'waiting'
                    AND (id IN {EACH} OR id IN (SELECT change_id FROM evidence WHERE job_id IN {EACH})) ORDER BY id""",
                (each(selection.changes), each(selection.jobs)),
            )
            attachments = await self._decide_attachments(tx, selection.attachments, origin, approved=approved)
            if approved:
                attachments = sorted({*attachments, *await allow_secrets(tx, selection.attachments)})
        decided: list[int] = []
        for some in batches([row["id"] for row in waiting], _PER_TRANSACTION):
            progress("Approving" if approved else "Rejecting", len(decided), len(waiting))
            async with self._database.transaction() as tx:
                decided += await self._decide_changes(tx, some, origin, approved=approved)
        named = [change_id for change_id, kind in waiting if kind == "forget" and change_id in selection.changes]
        if approved and named:
            await self._purge.approve_requests(named, origin)
            decided += named
        return Selection(changes=tuple(decided), attachments=tuple(attachments))

    async def _decide_changes(
        self, tx: Transaction, ids: Sequence[int], origin: Origin, *, approved: bool
    ) -> list[int]:
        decided, jobs = [], []
        for change_id in ids:
            # Asked for each, since approving one change withdraws a tidy-up's that it outdates.
            kind = await tx.value("SELECT kind FROM changes WHERE id = ? AND state = 'waiting'", (change_id,))
            if kind is None or (kind == "forget" and approved):  # forgetting spans more than one transaction
                continue
            await (changes.apply if approved else reject)(tx, change_id)
            await record_decision(tx, "approved" if approved else "rejected", origin, change_id=change_id)
            decided.append(change_id)
            if kind == "forget":
                jobs += await job_outcomes.learn_again(tx, change_id)
        await self.advance_jobs(tx, jobs + await job_outcomes.jobs_behind(tx, changes=decided))
        return decided

    async def _decide_attachments(
        self, tx: Transaction, ids: Sequence[int], origin: Origin, *, approved: bool
    ) -> list[int]:
        state = "approved" if approved else "rejected"
        decided = await tx.column(f"SELECT id FROM attachments WHERE id IN {EACH} AND state = 'waiting'", (each(ids),))
        await decide_attachments(tx, decided, state)
        for attachment_id in decided:
            await record_decision(tx, state, origin, attachment_id=attachment_id)
        await self.advance_jobs(tx, await job_outcomes.jobs_behind(tx, attachments=decided))
        return decided
