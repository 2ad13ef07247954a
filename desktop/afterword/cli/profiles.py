"""profiles."""

from pathlib import Path

import click

from afterword.agents.setup.service import Setup
from afterword.app import App
from afterword.capture.profiles import Profile
from afterword.cli.commands import Group, origin
from afterword.cli.reports import Report, Table
from afterword.system.commands import shell_line


@click.group(cls=Group, invoke_without_command=True)
async def profiles(app: App) -> Report:
    """List further profiles of your agents, such as one for work, or add or remove one."""
    known, found = list(app.capture.profiles.all().values()), list(app.capture.profiles.suggestions())
    rows = [(one.name, f"{one.variable}={one.path}") for one in known]
    return Report(
        {"profiles": list(map(_json, known)), "found": list(map(_json, found))},
        Table(("Name", "Where"), rows) if rows else "No agent has a further profile.",
        *(f"Found {one.path}: run `{_adding(one)}`." for one in found),
    )


@profiles.command()
@click.argument("agent")
@click.argument("label")
@click.argument("folder", type=click.Path(path_type=Path))
async def add(app: App, agent: str, label: str, folder: Path) -> Report:
    """Name a profile, which is then a source and an agent of its own: AGENT.LABEL.

    FOLDER is what its CLAUDE_CONFIG_DIR, CODEX_HOME or the like names, or another home folder, such as one in WSL.
    """
    profile = await Setup(app).add_profile(agent.lower(), label, folder, origin())
    return Report(
        _json(profile),
        f"Added {profile.title}, in {profile.folder}. Nothing is read or given yet.",
        f"To learn from it, run `afterword sources on {profile.name}`." if profile.agent.reader else "",
        f"To give it memory, run `afterword agents add {profile.name}`.",
    )


@profiles.command()
@click.argument("name")
async def remove(app: App, name: str) -> Report:
    """Stop reading a profile, and take Afterword out of its settings. What was captured stays."""
    profile = await Setup(app).remove_profile(name.lower(), origin())
    stays = f"What was captured stays until you run `afterword forget --source {profile.name}`."
    return Report(_json(profile), f"Removed {profile.title}. {stays}")


def _adding(profile: Profile) -> str:
    return shell_line(["afterword", "profiles", "add", *profile.name.split(".", 1), str(profile.path)])


def _json(profile: Profile) -> dict[str, object]:
    return {"name": profile.name, "agent": profile.agent.name, "folder": str(profile.folder), "env": profile.variables}
