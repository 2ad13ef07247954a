"""projects."""

from datetime import datetime
from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Group, confirm, origin, project_at, said_yes, yes_option
from afterword.cli.reports import Report, Table, listed
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.domain.time import day_label, from_datetime, to_iso
from afterword.memory import project_splitting as splitting
from afterword.memory.places import is_home_folder, locate
from afterword.memory.project_merging import consequences, merge_projects
from afterword.memory.project_suggestions import MergeSuggestion
from afterword.memory.projects import ProjectState, project_ref
from afterword.memory.repositories import remote_names
from afterword.system.paths import expanded
from afterword.text.display import counted, shorten

_project_argument = click.argument("typed", metavar="PROJECT")


@click.group(cls=Group, invoke_without_command=True)
async def projects(app: App) -> Report:
    """List, rename, merge, split or ignore projects.

    A PROJECT is given by its id, its name or its folder.
    """
    states = await app.projects.states()
    columns = ("Id", "Name", "Memories", "Conversations", "Latest", "Folder")
    return Report(
        {"projects": list(map(_json, states))},
        Table(columns, list(map(_row, states)), wrap=("Name", "Folder"))
        if states
        else "No projects yet. One appears with the first conversation in its folder.",
        "\n".join(_offer(state.project, state.suggestion) for state in states if state.suggestion),
    )


@projects.command()
@_project_argument
@click.argument("name")
async def rename(app: App, typed: str, name: str) -> Report:
    """Give a project another name. Its folder is not touched."""
    project = await _named(app, typed)
    renamed = await app.projects.rename(project, name, origin())
    return await _report(app, renamed, f"{project.name} is now called {renamed.name}.")


@projects.command()
@_project_argument
@click.argument("into", metavar="INTO")
@yes_option
async def merge(app: App, typed: str, into: str) -> Report:
    """Move all of a project into another, for good. Both folders then stand for INTO."""
    merged, kept = await _named(app, typed), await _named(app, into)
    if asks := origin() is Origin.TERMINAL and not said_yes():
        notes = await consequences(app.database, merged, kept)
        confirm("\n".join([*notes, "There is no undo."]), f"Merge {merged.name} into {kept.name}?")
    notes = await merge_projects(app.database, merged, kept, origin())
    report = await _report(app, kept, f"Merged {merged.name} into {kept.name}.")
    return Report({**report.data, "notes": notes}, *report.blocks, *([] if asks else notes))


@projects.command()
@_project_argument
@click.option("--before", metavar="WHEN", help="The conversations that began before a day or time, such as 2026-01-31.")
@click.option("--conversation", "names", metavar="ID", multiple=True, help="A conversation, by its source's own id.")
@click.option("--remote", "remotes", metavar="NAME", multiple=True, help="A remote, whose clones go along.")
@click.option("--name", default="", help="The new project's name.")
@yes_option
async def split(
    app: App, typed: str, before: str | None, names: tuple[str, ...], remotes: tuple[str, ...], name: str
) -> Report:
    """Move a part of a project to a new one, as when two repositories were cloned in turn into its folder.

    By default, what goes are the remotes that the repository now in its folder lacks, and the conversations from
    before that repository was made. It shows them and asks first.
    """
    project = await _named(app, typed)
    options = await splitting.split_options(app.database, project)
    chosen = _chosen(options, before, names, remotes, name)
    if not (chosen.conversations or chosen.remotes):
        raise UsageError(
            f"Nothing shows what to split off {project.name}.", "Give --before, --conversation or --remote."
        )
    talks = [f"{day_label(c.started_at)}  {c.external_id}  {shorten(c.title, 60)}" for c in chosen.conversations]
    going = [*listed("Remotes that go", chosen.remotes), *listed("Conversations that go", talks)]
    staying = f"{len(options.conversations) - len(talks):,} of {counted(len(options.conversations), 'conversation')}"
    confirm("\n".join([*going, f"{project.name} keeps {staying}.", *splitting.NOTES]), "Split it?")
    new = await splitting.split_project(app.database, project, chosen, origin())
    return await _report(app, new, f"Split {new.name} ({project_ref(new)}) off {project.name}, which keeps {staying}.")


def _chosen(
    options: splitting.SplitOptions, before: str | None, names: tuple[str, ...], remotes: tuple[str, ...], name: str
) -> splitting.Split:
    if unknown := set(names) - {talk.external_id for talk in options.conversations}:
        raise NotFoundError(
            f"This project has no conversation {min(unknown)!r}.", "`afterword export messages` has ids."
        )
    wanted = tuple(dict.fromkeys((remote_names(remote) or (remote.lower(),))[0] for remote in remotes))
    if unknown := set(wanted) - set(options.remotes):
        raise NotFoundError(
            f"This project has no remote {min(unknown)!r}.", f"It has: {', '.join(options.remotes) or 'none'}."
        )
    try:
        earlier = options.before(from_datetime(datetime.fromisoformat(before)) if before else None)
    except (ValueError, OverflowError):
        raise UsageError(f"{before!r} is no day or time.", "Give one such as 2026-01-31 or 2026-01-31T14:00.") from None
    talks = tuple(talk for talk in options.conversations if talk in earlier or talk.external_id in names)
    suggested = options.suggested
    return splitting.Split(talks if before or names else suggested.conversations, wanted or suggested.remotes, name)


@projects.command()
@_project_argument
async def ignore(app: App, typed: str) -> Report:
    """Neither keep nor learn what is said in a project, or anywhere below its folder, from now on."""
    project = await _named(app, typed, may_be_new=True)
    await app.projects.ignore(project, origin(), ignored=True)
    below = "but not the folders below it" if is_home_folder(project.folder) else "with all below it"
    stays = "What is stored stays until you run `afterword forget --project DIR`."
    return await _report(app, project, f"{project.name} is ignored from now on, {below}. {stays}")


@projects.command()
@_project_argument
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
    # Its folder may hold another repository by now, which a rule on the folder covers too.
    if typed and (project := next((p for p in known if p.folder == locate(typed).folder), None)):
        return project
    if may_be_new and typed and expanded(typed).is_dir():
        return await project_at(app, expanded(typed))
    raise NotFoundError(f"No project has the id, name or folder {typed!r}.", "Run `afterword projects` to see them.")


async def _report(app: App, project: Project, text: str) -> Report:
    return Report(next(_json(state) for state in await app.projects.states() if state.project.id == project.id), text)


def _offer(project: Project, suggestion: MergeSuggestion) -> str:
    command = f"afterword projects merge {project_ref(project)} {project_ref(suggestion.into)}"
    return f"{project.name}: {suggestion.reason} If they are one, run `{command}`."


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
        "remotes": state.remotes,
        "ignored": state.ignored,
        "maybe_part_of": project_ref(state.suggestion.into) if state.suggestion else None,
        "memories": state.memories,
        "conversations": state.conversations,
        "last_said_at": to_iso(state.last_said_at),
    }
