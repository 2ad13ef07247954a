"""memories, remember, edit, pin."""

from datetime import date
from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Command, options, origin, project_at, project_option
from afterword.cli.json_output import memory_json
from afterword.cli.reports import Report, Table
from afterword.domain.errors import UsageError
from afterword.domain.memories import EvidenceKind, Memory
from afterword.domain.review import Selection
from afterword.domain.scope import PERSONAL, PRIVATE, Scope
from afterword.domain.time import day_label, local_day, now
from afterword.text.display import shorten

_NONE_YET = "No memories yet. Turn on a source with `afterword sources`, or add one with `afterword remember`."
_scope_options = options(
    project_option("That project's agents."),
    click.option("--personal", is_flag=True, help="Every agent, everywhere."),
    click.option("--private", is_flag=True, help="You alone."),
)


@click.command(cls=Command)
@click.option("--all", "history", is_flag=True, help="Add the memories that were replaced.")
@_scope_options
async def memories(app: App, history: bool, project: Path | None, personal: bool, private: bool) -> Report:
    """List what is remembered, with the words behind it."""
    _refuse_several(project, personal, private)
    if project and project.is_dir() and not await app.projects.find(project):
        found = []  # looking must not make it a project
    else:
        found = await app.memories.page(scope=await chosen_scope(app, project, personal, private), history=history)
    none = "No memories in that scope." if project or personal or private else _NONE_YET
    today = local_day(now())
    rows = [(m.id, _marked(m, today), m.scope.label, day_label(m.said_at), _words_behind(m)) for m in found]
    return Report(
        {"memories": [memory_json(memory) for memory in found]},
        Table(("Id", "Memory", "Scope", "Said", "Words"), rows, wrap=("Memory", "Words")) if rows else none,
    )


@click.command(cls=Command)
@click.argument("text")
@_scope_options
async def remember(app: App, text: str, project: Path | None, personal: bool, private: bool) -> Report:
    """Add a memory of your own. It is personal unless you say otherwise."""
    scope = await chosen_scope(app, project, personal, private) or PERSONAL
    memory_id = await app.manual_edits.remember(text, scope, origin())
    replaced = [memory.text for memory in await app.memories.history(memory_id) if memory.replaced_by == memory_id]
    return Report(
        {"id": memory_id, "replaces": replaced},
        f"Remembered as {memory_id} ({scope.label}).",
        *(f"It replaces: {old}" for old in replaced),
    )


@click.command(cls=Command)
@click.argument("ref", metavar="ID")
@click.argument("text", required=False)
@_scope_options
async def edit(app: App, ref: str, text: str | None, project: Path | None, personal: bool, private: bool) -> Report:
    """Reword a memory or a waiting change, or change its scope.

    A memory keeps its id, and its old wording stays as history. Of an attachment, only the scope can change.
    """
    scope = await chosen_scope(app, project, personal, private)
    if text is None and scope is None:
        raise UsageError("Nothing to change.", "Give the new text, or --personal, --private or --project DIR.")
    if not (ref[:1] in ("c", "a") and ref[1:].isdecimal()):
        await app.manual_edits.edit(ref, origin(), text=text, scope=scope)
    elif (selection := Selection.parse([ref])).changes:
        await app.review.amend(selection.changes[0], text=text, scope=scope)
    elif scope and text is None:
        await app.review.move_attachment(selection.attachments[0], scope)
    else:
        raise UsageError("An attachment has no text to edit.", "Give only its new scope.")
    return Report({"id": ref}, f"Changed {ref}.")


@click.command(cls=Command)
@click.argument("memory_id", metavar="ID")
@click.option("--off", is_flag=True, help="Unpin it.")
async def pin(app: App, memory_id: str, off: bool) -> Report:
    """Put a memory first in lists and in agents' briefings."""
    await app.manual_edits.pin(memory_id, origin(), pinned=not off)
    return Report({"id": memory_id, "pinned": not off}, f"{'Unpinned' if off else 'Pinned'} {memory_id}.")


def _refuse_several(*scopes: object) -> None:
    if sum(map(bool, scopes)) > 1:
        raise UsageError("Give only one of --personal, --private and --project.")


async def chosen_scope(app: App, project: Path | None, personal: bool, private: bool) -> Scope | None:
    _refuse_several(project, personal, private)
    if project:
        return Scope.of(await project_at(app, project))
    return PERSONAL if personal else PRIVATE if private else None


def _words_behind(memory: Memory) -> str:
    """What was said here, or else where it came from."""
    here = [q for q in memory.evidence if q.kind is not EvidenceKind.IMPORTED or q.conversation or not q.source]
    if here:
        return f"“{shorten(here[-1].quote, 200)}”"
    return f"From {memory.evidence[-1].source}" if memory.evidence else ""


def _marked(memory: Memory, today: date) -> str:
    marks = {"pinned": memory.pinned, "replaced": memory.replaced_by, "past": memory.statement.has_passed(today)}
    return memory.text + "".join(f" ({mark})" for mark, applies in marks.items() if applies)
