"""Claude Code."""

from pathlib import Path

from afterword.capture.agents.entries import Table
from afterword.capture.agents.protocol import EVENTS, NAME, Files, KnownAgent, Launch
from afterword.capture.readers.claude_code import READER
from afterword.system.agent_folders import claude_code_state
from afterword.system.places import Places


def _files(folder: Path, places: Places, launch: Launch) -> Files:
    return {
        folder / "settings.json": launch.hooks(EVENTS, timeout=3),
        claude_code_state(places): [Table(("mcpServers", NAME), {"type": "stdio", **launch.server})],
    }


AGENT = KnownAgent(
    name="claude-code",
    title="Claude Code",
    program="claude",
    files=_files,
    reader=READER,
    resume=("claude", "--resume"),
)
