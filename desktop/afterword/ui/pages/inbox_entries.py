"""What waits for a decision, as rows: what was said more than once, then the rest by conversation."""

import re
from collections.abc import Iterator, Sequence

from afterword.domain.memories import EvidenceKind
from afterword.domain.review import Change, ChangeKind, Job
from afterword.text.words import normalise
from afterword.ui.parts.attachments import attachment_entry
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.scopes import scope_name
from afterword.ui.parts.statements import how_said, title_and_place
from afterword.ui.parts.text import day, dotted

_REMEMBER = re.compile(r"^(?:please )?remember(?: that|:|,)? ", re.IGNORECASE)


def inbox_entries(jobs: Sequence[Job]) -> Iterator[ListEntry]:
    """A heading's value is the entries under it."""
    often = sorted((one for job in jobs for one in job.changes if one.times > 1), key=lambda one: -one.times)
    if under := tuple(map(_change, often)):
        yield ListEntry("often", "Said more than once", heading=True, value=under)
        yield from under
    groups: dict[int, list[Job]] = {}
    for job in sorted(jobs, key=lambda job: -(job.said_at or 0)):
        groups.setdefault(job.conversation.id, []).append(job)
    for number, group in groups.items():
        under = (
            *(_change(change) for job in group for change in job.changes if change.times == 1),
            *(attachment_entry(attachment, tickable=True) for job in group for attachment in job.attachments),
        )
        if under:
            title, _ = title_and_place(group[0].conversation)
            yield ListEntry(f"conversation {number}", title, corner=day(group[0].said_at), heading=True, value=under)
            yield from under


def covered(entries: Sequence[ListEntry]) -> list[ListEntry]:
    """These entries, with each heading standing for what is under it."""
    inner = (one for entry in entries for one in (entry.value if entry.heading else [entry]))
    return list({entry.key: entry for entry in inner}.values())


def meaning(entries: Sequence[ListEntry]) -> set[tuple[object, ...]]:
    """What approving these entries would agree to."""
    return {(entry.key, entry.title, entry.value.scope) for entry in covered(entries)}


def _change(change: Change) -> ListEntry:
    statement, scope = change.statement, scope_name(change.scope)
    first = change.evidence[0] if change.evidence else None
    shown = change.main_evidence
    printed = {normalise(text) for text in (statement.text, *(words for _, words in statement.parts))}
    repeats = all(normalise(_REMEMBER.sub("", evidence.quote)) in printed for evidence in shown)
    forgets = change.kind is ChangeKind.FORGET
    by_agent = first is not None and first.kind is EvidenceKind.AGENT
    request = "Asks to forget this memory" if by_agent else "Asks to forget this. Hidden until you decide"
    joint = "\n→ " if change.is_exchange else "\n"
    return ListEntry(
        change.ref,
        statement.text,
        detail=(scope if by_agent else "") if forgets else dotted(scope, statement.category.capitalize()),
        warning=request if forgets else "",
        note="; ".join(f"{verb} “{old}”" for verb, old in change.effects),
        quote="" if repeats else joint.join(f"“{evidence.quote}”" for evidence in shown),
        quote_detail=dotted(
            how_said(first, statement.subject) + {1: "", 2: " twice"}.get(change.times, f" {change.times:,} times"),
            "You agreed" if change.is_exchange and statement.is_lesson else "",
            " and ".join(day(evidence.said_at) for evidence in shown) if change.tidying else "",
        )
        if first
        else "",
        lines=60,  # nobody should approve words that they cannot see
        parts=statement.parts,
        value=change,
    )
