"""rules."""

from pathlib import Path

import click

from afterword.app import App
from afterword.cli.commands import Group, origin, project_at, project_option
from afterword.cli.reports import Report, Table
from afterword.domain.errors import UsageError
from afterword.memory.rules import About, Action, Rule


@click.group(cls=Group, invoke_without_command=True)
async def rules(app: App) -> Report:
    """List, add or remove standing rules.

    A project's rule beats a source's, which beats a rule for everything. With no rule, Afterword asks.
    """
    found = await app.rules.all()
    return Report(
        {"rules": [_rule_json(rule) for rule in found]},
        Table(
            ("Id", "Action", "About", "For"),
            [(r.ref, r.action, r.about + (f" to {r.destination}" if r.destination else ""), r.target) for r in found],
            wrap=("For",),
        )
        if found
        else "No standing rules: Afterword asks about everything. See `afterword rules add --help`.",
    )


@rules.command()
@click.argument("action", type=click.Choice([action.value for action in Action]))
@click.option("--source", metavar="NAME", help="For one source or agent, such as claude-code.")
@project_option("For one project.")
@click.option("--all", "everything", is_flag=True, help="For everything.")
@click.option("--about", type=click.Choice([about.value for about in About]), default="changes", show_default=True)
async def add(app: App, action: str, source: str | None, project: Path | None, everything: bool, about: str) -> Report:
    """Ask about, approve or ignore what is learned from now on.

    Ignoring changes means that those conversations are not kept at all. Approving sending holds for the model's
    present destination only; ignoring it has the built-in curator learn those conversations.
    """
    if sum(map(bool, (source, project, everything))) != 1:
        raise UsageError("Give one of --source NAME, --project DIR and --all.")
    if source and source not in (known := await _names(app)):
        raise UsageError(f"There is no source or agent {source!r}.", f"Choose from {', '.join(known)}.")
    rule = Rule(About(about), Action(action), source, await project_at(app, project) if project else None)
    rule_id = await app.set_rule(rule, origin())
    stored = next(found for found in await app.rules.all() if found.id == rule_id)
    return Report(_rule_json(stored), f"Rule {stored.ref}: {stored}.")


@rules.command()
@click.argument("ref", metavar="ID")
async def remove(app: App, ref: str) -> Report:
    """Remove a standing rule."""
    await app.rules.remove(ref, origin())
    return Report({"id": ref}, f"Removed {ref}.")


async def _names(app: App) -> list[str]:
    """A rule is most useful before the first import of a format, or an agent's first proposal."""
    from afterword.capture.formats import READERS
    from afterword.capture.readers import zip_archive

    formats = set(READERS) - {zip_archive.READER.name}
    agents = [grant.agent for grant in await app.grants.all()]
    return sorted({*await app.source_names(), *formats, *agents})


def _rule_json(rule: Rule) -> dict[str, object]:
    folder = rule.project.folder if rule.project else None
    return {
        "id": rule.ref,
        "action": rule.action,
        "about": rule.about,
        "source": rule.source,
        "project": folder,
        "destination": rule.destination,
    }
