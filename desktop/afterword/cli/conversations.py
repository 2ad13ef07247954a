"""conversations."""

from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Group, project_option
from afterword.cli.reports import Report, Table
from afterword.conversations.listing import Filter, Overview
from afterword.conversations.resuming import resume_command
from afterword.domain.errors import NotFoundError
from afterword.domain.messages import Message, Role
from afterword.domain.time import minute_label, to_iso
from afterword.text.display import counted, one_line

_NONE_YET = "No conversations yet. Turn on a source with `afterword sources`, or use `afterword import`."


@click.group(cls=Group, invoke_without_command=True)
@project_option("Only those of that project.")
async def conversations(app: App, project: Path | None) -> Report:
    """List the kept conversations of all agents, newest first, learned or not."""
    known = await app.projects.find(project) if project else None
    if project and not known and not project.is_dir():
        raise NotFoundError(f"There is no folder {project}.", "Give the folder of a project.")
    only = Filter(project_id=known.id if known else None)
    found = [] if project and not known else await app.conversations.page(only, by_start=True)
    rows = [
        (
            one_line(one.external_id),
            one.title,
            one.source,
            one.project.name if one.project else "",
            minute_label(one.started_at),
            f"{one.messages:,}",
        )
        for one in found
    ]
    table = Table(("Id", "Title", "Source", "Project", "Started", "Messages"), rows, wrap=("Id", "Title"))
    none = "No conversations in that project." if project else _NONE_YET
    return Report({"conversations": list(map(_overview_json, found))}, table if rows else none)


@conversations.command()
@click.argument("name", metavar="ID")
@click.option("--source", metavar="NAME", help="Whose it is, if several sources have that id.")
async def show(app: App, name: str, source: str | None) -> Report:
    """Print a conversation as it was written. The start of its id is enough."""
    one = await app.conversations.get(name, source)
    messages, resume = (
        await app.conversations.messages(one),
        resume_command(one, app.capture.profiles.all().get(one.source)),
    )
    about = [one.source, one.project.name if one.project else "", counted(one.messages, "message")]
    listed = [
        {"role": m.role, "content": m.text, "timestamp": to_iso(m.said_at), "speaker": m.speaker or None}
        for m in messages
    ]
    return Report(
        _overview_json(one) | {"resume": resume, "messages": listed},
        f"{one.title}\n{', '.join(filter(None, about))}",
        f"To resume it: {resume}" if resume else "",
        *map(_for_people, messages),
    )


def _for_people(message: Message) -> str:
    who = message.speaker or ("You" if message.role is Role.USER else "Assistant")
    heading = one_line(f"{who} {minute_label(message.said_at)}")
    return f"\n── {heading}\n{message.text or '(An attachment)'}"


def _overview_json(one: Overview) -> dict[str, object]:
    return {
        "id": one.external_id,
        "title": one.title,
        "source": one.source,
        "project": one.project.folder if one.project else None,
        "project_name": one.project.name if one.project else None,
        "started_at": to_iso(one.started_at),
        "ended_at": to_iso(one.ended_at),
        "messages": one.messages,
    }
