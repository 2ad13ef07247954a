"""What waits for a decision, as rows: a heading for each conversation, then its changes and attachments."""

from collections.abc import Iterator, Sequence

from afterword.domain.messages import Conversation
from afterword.domain.review import Attachment, Change, ChangeKind, Job
from afterword.domain.text import counted
from afterword.ui.parts.attachments import describe
from afterword.ui.parts.entries import Entry
from afterword.ui.parts.scopes import scope_name
from afterword.ui.parts.statements import provenance, source_title
from afterword.ui.parts.text import day, dotted


def conversation_title(conversation: Conversation) -> str:
    project = conversation.project.name if conversation.project else ""
    return dotted(conversation.title, source_title(conversation.source), project)


def inbox_entries(jobs: Sequence[Job]) -> Iterator[Entry]:
    """A heading's value is the entries under it."""
    groups: dict[int, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.conversation.id, []).append(job)
    for number, group in groups.items():
        under = (
            *(_change(change) for job in group for change in job.changes),
            *(_attachment(attachment) for job in group for attachment in job.attachments),
        )
        title, when = conversation_title(group[0].conversation), day(group[0].said_at)
        yield Entry(f"conversation {number}", title, corner=when, heading=True, value=under)
        yield from under


def covered(entries: Sequence[Entry]) -> list[Entry]:
    """These entries, with each heading standing for what is under it."""
    inner = (one for entry in entries for one in (entry.value if entry.heading else [entry]))
    return list({entry.key: entry for entry in inner}.values())


def meaning(entries: Sequence[Entry]) -> set[tuple[object, ...]]:
    """What approving these entries would agree to."""
    return {(entry.key, entry.title, entry.value.scope) for entry in covered(entries)}


def _change(change: Change) -> Entry:
    statement, scope = change.statement, scope_name(change.scope)
    first = change.evidence[0] if change.evidence else None
    repeats = f"and {counted(len(change.evidence) - 1, 'more time')}" if len(change.evidence) > 1 else ""
    forgets = change.kind is ChangeKind.FORGET
    return Entry(
        change.ref,
        statement.text,
        detail=dotted(scope, "" if forgets else statement.category.capitalize()),
        warning="Asks to forget this memory" if forgets else "; ".join(f"Replaces “{old}”" for old in change.replaces),
        quote=f"“{first.quote}”" if first else "",
        quote_detail=dotted(provenance(first, statement.subject), repeats) if first else "",
        lines=60,  # nobody should approve words that they cannot see
        value=change,
    )


def _attachment(attachment: Attachment) -> Entry:
    detail = dotted("Attachment", describe(attachment))
    return Entry(attachment.ref, attachment.name, detail, tickable=True, picture=attachment.sha256, value=attachment)
