"""The JSON shapes that several commands share. They are public interface: add fields, never change one."""

from afterword.domain.memories import Memory, Statement, evidence_json
from afterword.domain.review import Attachment, Change, Job
from afterword.domain.scope import scope_json
from afterword.domain.time import to_iso


def statement_json(statement: Statement) -> dict[str, object]:
    return {
        "text": statement.text,
        "category": statement.category,
        "subject": statement.subject or None,
        "topic": statement.topic or None,
        "starts_on": statement.starts_on.isoformat() if statement.starts_on else None,
        "ends_on": statement.ends_on.isoformat() if statement.ends_on else None,
    }


def memory_json(memory: Memory) -> dict[str, object]:
    return {
        "id": memory.id,
        **statement_json(memory.statement),
        "status": memory.status,
        "replaced_by": memory.replaced_by,
        "pinned": memory.pinned,
        "said_at": to_iso(memory.said_at),
        "scope": scope_json(memory.scope),
        "evidence": [evidence_json(evidence) for evidence in memory.evidence],
    }


def change_json(change: Change) -> dict[str, object]:
    return {
        "id": change.ref,
        "kind": change.kind,
        **statement_json(change.statement),
        "scope": scope_json(change.scope),
        "replaces": change.replaces,
        "erases": change.erases,
        "evidence": [evidence_json(evidence) for evidence in change.evidence],
    }


def attachment_json(attachment: Attachment) -> dict[str, object]:
    return {
        "id": attachment.ref,
        "name": attachment.name,
        "media_type": attachment.media_type,
        "size": attachment.size,
        "scope": scope_json(attachment.scope),
        "file_name": attachment.file_name,
        "source": attachment.source or None,
        "conversation": attachment.conversation or None,
        "message": attachment.message,
        "reading": attachment.reading,
        "shows_secret": attachment.shows_secret,
        "note": f"{attachment.warning} {attachment.reading.note}".strip() or None,
    }


def job_json(job: Job) -> dict[str, object]:
    return {
        "id": job.ref,
        "state": job.state,
        "error": job.error,
        "attempts": job.attempts,
        "retry_at": to_iso(job.retry_at),
        "source": job.conversation.source,
        "conversation": job.conversation.external_id,
        "said_at": to_iso(job.said_at),
        "messages": job.message_count,
        "changes": [change_json(change) for change in job.changes],
        "shared_changes": [change.ref for change in job.shared_changes],
        "attachments": [attachment_json(attachment) for attachment in job.attachments],
        "destination": job.destination,
        "tokens": job.tokens,
        "builtin_reason": job.builtin_reason,
    }
