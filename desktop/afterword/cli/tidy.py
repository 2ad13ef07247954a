"""tidy, links, summaries."""

from datetime import timedelta
from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Command, project_option
from afterword.cli.json_output import change_json
from afterword.cli.reports import Report, Table, progress, say
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.memories import Memory
from afterword.domain.review import JobState
from afterword.domain.scope import Reach, scope_json
from afterword.domain.time import local_day, now, to_iso
from afterword.memory.links import linked_by_name, links_of
from afterword.recall.replies import Item
from afterword.recall.summaries import LogEntry, daily_log, summary_of
from afterword.store.conversations import conversation_rows
from afterword.system.clock import clock_at
from afterword.text.display import counted


@click.command(cls=Command)
async def tidy(app: App) -> Report:
    """Look for duplicates and contradictions now.

    What it finds waits for review like any other change. It also brings links and summaries up to date.
    """
    tidied = await app.tidying.run()
    await app.summarising.catch_up(progress)
    error = tidied.model_error or (await app.summarising.write())[1]
    if error:
        say(f"afterword: {error}\nThe rest was done without the model.")
    jobs = await app.inbox.jobs([JobState.REVIEW]) if tidied.changes else []
    waiting = [change for job in jobs for change in job.changes if change.id in tidied.changes]
    approved = len(tidied.changes) - len(waiting)
    rows = [(c.ref, c.kind, c.scope.label, c.statement.text, "; ".join(c.replaces)) for c in waiting]
    return Report(
        {
            "memories": tidied.memories,
            "changes": [change_json(change) for change in waiting],
            "approved": approved,
            "more": tidied.more,
            "names": tidied.names,
            "compared": tidied.compared,
            "model_error": str(error) if error else None,
        },
        f"Looked at {counted(tidied.memories, 'memory', 'memories')}: "
        + (f"{counted(len(waiting), 'new change')} to review." if waiting else "nothing new to review."),
        Table(("Id", "Kind", "Scope", "Keeps", "In place of"), rows, wrap=("Keeps", "In place of")) if rows else "",
        "Decide with `afterword approve ID` or `afterword reject ID`." if rows else "",
        f"A standing rule approved {counted(approved, 'change')}." if approved else "",
        "There is more. Run this again after the review." if tidied.more else "",
        f"Memories are linked by {counted(tidied.names, 'name')}. See `afterword links`." if tidied.names else "",
        failed=error is not None,
    )


@click.command(cls=Command)
@click.argument("memory_id", metavar="[ID]", required=False)
async def links(app: App, memory_id: str | None) -> Report:
    """Memories that share a person, a place or their days.

    With an ID, those that are linked to that memory. Names are found by tidy-up.
    """
    if memory_id is None:
        groups = await linked_by_name(app.database)
    else:
        shared: dict[str, list[Memory]] = {}
        for link in await links_of(app.database, await app.memories.get(memory_id)):
            shared.setdefault(link.shared, []).append(link.memory)
        groups = list(shared.items())
    rows = [(name, memory.scope.label, memory.id, memory.text) for name, memories in groups for memory in memories]
    data = [
        {"shared": name, "scope": scope_json(some[0].scope), "memories": [{"id": m.id, "text": m.text} for m in some]}
        for name, some in groups
        if some
    ]
    return Report(
        {"links": data},
        Table(("Shared", "Scope", "Id", "Memory"), rows, wrap=("Memory",))
        if rows
        else "No links. `afterword tidy` looks for new ones.",
    )


@click.command(cls=Command)
@project_option("The log of one project.")
@click.option("--days", type=click.IntRange(1, 36_500), default=7, show_default=True, help="How far the log goes back.")
@click.option("--conversation", metavar="ID", help="The summary of one long conversation instead.")
async def summaries(app: App, project: Path | None, days: int, conversation: str | None) -> Report:
    """The daily log of your projects, or a conversation's summary."""
    if project and conversation is not None:
        raise UsageError("Give --project or --conversation, not both.")
    if conversation is not None:
        return await _summary(app, conversation)
    found = await app.projects.find(project) if project else None
    if project and not found:
        raise NotFoundError(f"Nothing is stored for a project in {project}.")
    today = local_day(now())
    first = today - timedelta(days - 1)
    await app.summarising.summarise_since(first, found, progress)
    entries = await daily_log(app.database, Reach(every_project=True), first, today, found)
    return Report(
        {"log": [_entry_json(entry) for entry in entries]},
        "\n\n".join(map(_entry_text, entries))
        or f"The archive has no conversation of a project from the last {counted(days, 'day')}.",
    )


async def _summary(app: App, conversation: str) -> Report:
    parts = await conversation_rows(app.database, conversation)
    if not parts:
        raise NotFoundError(f"No conversation has the id {conversation!r}.", "`afterword summaries` shows the ids.")
    await app.summarising.summarise([part for part, _ in parts])
    lines = [
        line
        for part, project_id in parts
        for line in await summary_of(app.database, part, Reach(every_project=True, private=not project_id))
    ]
    lines.sort(key=lambda line: (line.message_id, line.passage_id))
    return Report(
        {"conversation": conversation, "summary": [_line_json(line) for line in lines]},
        "\n".join(map(_line_text, lines)) or "It has no summary: too little of it is in the archive.",
    )


def _line_text(line: Item) -> str:
    return f"{line.speaker}{' (earlier)' if line.earlier else ''}: {line.text}"


def _line_json(line: Item) -> dict[str, object]:
    speaker = line.speaker.removesuffix(" (summary)")
    return {"speaker": speaker, "text": line.text, "said_at": to_iso(line.said_at), "earlier": line.earlier}


def _entry_text(entry: LogEntry) -> str:
    began = f"{entry.day} {clock_at(entry.lines[0].said_at or 0):%H:%M}"
    heading = " · ".join(filter(None, (began, entry.project.name, entry.title, f"{entry.source} {entry.conversation}")))
    return "\n  ".join([heading, *map(_line_text, entry.lines)])


def _entry_json(entry: LogEntry) -> dict[str, object]:
    return {
        "day": entry.day.isoformat(),
        "project": entry.project.folder,
        "source": entry.source,
        "conversation": entry.conversation,
        "title": entry.title or None,
        "lines": [_line_json(line) for line in entry.lines],
    }
