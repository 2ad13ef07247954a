"""projects."""

from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import confirm, origin, project_at, with_app, yes_option
from afterword.cli.reports import Report, Table
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.domain.time import day_label, to_iso
from afterword.memory.project_merging import consequences, merge_projects
from afterword.memory.projects import ProjectState, project_ref

_project_argument = click.argument("typed", metavar="PROJECT")


@click.group(invoke_without_command=True)
@with_app
async def projects(app: App) -> Report:
    """List, rename, merge or ignore projects.

    A PROJECT is given by its id, its name or its folder.
    """
    states = await app.projects.states()
    columns = ("Id", "Name", "Memories", "Conversations", "Latest", "Folder")
    return Report(
        {"projects": list(map(_json, states))},
        Table(columns, list(map(_row, states)), wrap=("Name", "Folder"))
        if states
        else "No projects yet. One appears with the first conversation in its folder.",
    )


@projects.command()
@_project_argument
@click.argument("name")
@with_app
async def rename(app: App, typed: str, name: str) -> Report:
    """Give a project another name. Its folder is not touched."""
    project = await _named(app, typed)
    renamed = await app.projects.rename(project, name, origin())
    return await _report(app, renamed, f"{project.name} is now called {renamed.name}.")


@projects.command()
@_project_argument
@click.argument("into", metavar="INTO")
@yes_option
@with_app
async def merge(app: App, typed: str, into: str, yes: bool) -> Report:
    """Move all of a project into another, for good. Both folders then stand for INTO."""
    merged, kept = await _named(app, typed), await _named(app, into)
    if asks := origin() is Origin.TERMINAL and not yes:
        notes = await consequences(app.database, merged, kept)
        confirm("\n".join([*notes, "There is no undo."]), f"Merge {merged.name} into {kept.name}?", yes=False)
    notes = await merge_projects(app.database, merged, kept, origin())
    report = await _report(app, kept, f"Merged {merged.name} into {kept.name}.")
    return Report({**report.data, "notes": notes}, *report.blocks, *([] if asks else notes))


@projects.command()
@_project_argument
@with_app
async def ignore(app: App, typed: str) -> Report:
    """Neither keep nor learn what is said in a project from now on."""
    project = await _named(app, typed, may_be_new=True)
    await app.projects.ignore(project, origin(), ignored=True)
    stays = "What is stored stays until you run `afterword forget --project DIR`."
    return await _report(app, project, f"{project.name} is ignored from now on. {stays}")


@projects.command()
@_project_argument
@with_app
async def unignore(app: App, typed: str) -> Report:
    """Learn from a project again."""
    project = await _named(app, typed)
    await app.projects.ignore(project, origin(), ignored=False)
    return await _report(app, project, f"{project.name} is not ignored.")


async def _named(app: App, typed: str, *, may_be_new: bool = False) -> Project:
    known = await app.projects.all()
    found = [p for p in known if typed == project_ref(p)] or [p for p in known if typed.casefold() == p.name.casefold()]
    if len(found) > 1:
        choices = ", ".join(f"{project_ref(project)} ({project.folder})" for project in found)
        raise UsageError(f"Several projects are called {typed!r}.", f"Give one's id: {choices}.")
    if project := found[0] if found else typed and await app.projects.find(Path(typed)):
        return project
    if may_be_new and typed and Path(typed).is_dir():
        return await project_at(app, Path(typed))
    raise NotFoundError(f"No project has the id, name or folder {typed!r}.", "Run `afterword projects` to see them.")


async def _report(app: App, project: Project, text: str) -> Report:
    return Report(next(_json(state) for state in await app.projects.states() if state.project.id == project.id), text)


def _row(state: ProjectState) -> tuple[str, ...]:
    project = state.project
    return (
        project_ref(project),
        project.name + (" (ignored)" if state.ignored else ""),
        f"{state.memories:,}",
        f"{state.conversations:,}",
        day_label(state.last_said_at) if state.last_said_at else "",
        "\n".join(state.folders),
    )


def _json(state: ProjectState) -> dict[str, object]:
    return {
        "id": project_ref(state.project),
        "name": state.project.name,
        "folder": state.project.folder,
        "folders": state.folders,
        "ignored": state.ignored,
        "memories": state.memories,
        "conversations": state.conversations,
        "last_said_at": to_iso(state.last_said_at),
    }
