"""Gemini CLI."""

from pathlib import Path

from afterword.capture.agents.entries import Allowed, Table
from afterword.capture.agents.protocol import NAME, Files, KnownAgent, Launch
from afterword.capture.readers.gemini_cli import READER
from afterword.system.places import Places

_EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd")


def _files(folder: Path, _: Places, launch: Launch) -> Files:
    hooks = launch.hooks(_EVENTS, name=NAME, timeout=3000)
    entries = [Table(("mcpServers", NAME), launch.server), Allowed(("mcp", "allowed"), NAME), *hooks]
    return {folder / "settings.json": entries}


AGENT = KnownAgent(
    name="gemini-cli",
    title="Gemini CLI",
    program="gemini",
    files=_files,
    reader=READER,
    resume=("gemini", "--resume"),
)
