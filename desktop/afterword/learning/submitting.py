"""Hands a curator's proposals to review, each with its quotes as evidence, once it has passed the checks."""

import logging
from collections.abc import Sequence

from afterword.domain.memories import Evidence
from afterword.domain.proposals import Proposal
from afterword.domain.scope import Scope, ScopeKind
from afterword.learning import changes, checks
from afterword.learning.queue import LoadedJob
from afterword.store.database import EACH, Transaction, each
from afterword.store.rows import message_from
from afterword.store.tombstones import Tombstones

log = logging.getLogger(__name__)


async def submit_proposals(
    tx: Transaction, job: LoadedJob, proposals: Sequence[Proposal], tombstones: Tombstones
) -> None:
    if not proposals:
        return
    # Read again: something may have been forgotten while the curator worked.
    rows = await tx.all(
        f"""SELECT m.*, c.source, c.external_id FROM messages m JOIN conversations c ON c.id = m.conversation_id
            WHERE m.id IN {EACH}""",
        (each(excerpt.message_id for proposal in proposals for excerpt in proposal.excerpts),),
    )
    cited = {row["id"]: row for row in rows}
    messages = {row["id"]: message_from(row) for row in rows}
    own = {row["id"] for row in rows if row["job_id"] == job.job_id}
    for proposal in dict.fromkeys(proposals):
        if fault := checks.fault_of(proposal, messages, own):
            log.info("job %d: dropped a proposal, because %s", job.job_id, fault)
            continue
        message = messages[proposal.excerpt.message_id]
        statement = checks.final_statement(proposal, message)
        if tombstones.covers_statement(statement, message.said_at):
            continue
        scope = Scope.of(job.conversation.project) if proposal.scope is ScopeKind.PROJECT else Scope(proposal.scope)
        for excerpt in proposal.excerpts:
            row = cited[excerpt.message_id]
            evidence = Evidence(
                kind=checks.kind_of(excerpt, proposal, messages[excerpt.message_id]),
                quote=excerpt.quote,
                said_at=row["said_at"],
                source=row["source"],
                conversation=row["external_id"],
                message_id=excerpt.message_id,
            )
            await changes.submit(tx, job.job_id, statement, scope, evidence)
