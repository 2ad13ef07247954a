"""mcp. It stands alone, so that a server starts without importing the app."""

import os
from pathlib import Path

import click

from afterword.cli.commands import Command
from afterword.domain.errors import UsageError
from afterword.domain.time import now
from afterword.store.grants import ONE_OFF, agent_name
from afterword.system.paths import GRANT_VARIABLE, expanded


@click.command(cls=Command)
@click.option("--agent", metavar="NAME", help="Whose grant applies. Under `afterword run` it may be left out.")
@click.option("--folder", metavar="DIR", help="The working folder. If there is no such folder, it has no project.")
def mcp(agent: str | None, folder: str | None) -> None:
    """Serve MCP on stdio, for the project of the working folder."""
    if not agent and not os.environ.get(GRANT_VARIABLE):
        raise UsageError("Say which agent this serves, with --agent NAME.", "`afterword agents add NAME` sets it up.")
    if folder is not None:  # an editor with no folder open may pass its placeholder
        os.chdir(named if folder and (named := expanded(folder)).is_dir() else Path.home())
    name, started_at = agent_name(agent or ONE_OFF), now()
    from afterword.agents.mcp_server import serve

    serve(name, started_at)
