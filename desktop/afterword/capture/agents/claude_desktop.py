"""Claude Desktop. It has no hooks, and keeps its chats on Anthropic's servers."""

from pathlib import Path

from afterword.capture.agents.entries import Table
from afterword.capture.agents.protocol import NAME, Files, KnownAgent, Launch
from afterword.system.places import Places


def _files(folder: Path, _: Places, launch: Launch) -> Files:
    # A chat has no project, and the app may start its servers in any folder.
    return {folder / "claude_desktop_config.json": [Table(("mcpServers", NAME), launch.server_in("~"))]}


AGENT = KnownAgent(
    name="claude-desktop",
    title="Claude Desktop",
    files=_files,
    next_step="Quit Claude Desktop and start it again. It gets memory when it calls Afterword's tools.",
)
