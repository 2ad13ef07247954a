"""Codex."""

from pathlib import Path

from afterword.capture.agents.entries import Table
from afterword.capture.agents.protocol import EVENTS, NAME, Files, KnownAgent, Launch
from afterword.capture.readers.codex import READER
from afterword.system.paths import GRANT_VARIABLE
from afterword.system.places import Places


def _files(folder: Path, _: Places, launch: Launch) -> Files:
    # Codex hands an MCP server only the variables that are named.
    server = {"env_vars": [GRANT_VARIABLE], **launch.server}
    return {
        folder / "hooks.json": launch.hooks(EVENTS, timeout=3),
        folder / "config.toml": [Table(("mcp_servers", NAME), server)],
    }


AGENT = KnownAgent(
    name="codex",
    title="Codex",
    program="codex",
    files=_files,
    next_step="Codex runs a hook only once you trust it: start Codex, and trust Afterword's hooks when it asks.",
    if_silent="Start Codex, and trust Afterword's hooks when it asks, or under /hooks.",
    reader=READER,
    resume=("codex", "resume"),
)
