"""OpenClaw. It has no command hooks, so a plug-in runs ours."""

from pathlib import Path

from afterword.capture.agents.entries import Allowed, Table
from afterword.capture.agents.protocol import NAME, Files, KnownAgent, Launch, bundled
from afterword.capture.readers.openclaw import READER
from afterword.system.places import Places


def _files(folder: Path, places: Places, launch: Launch) -> Files:
    plugin = folder / "extensions" / NAME
    entries = [
        Table(("mcp", "servers", NAME), launch.server),
        Table(("plugins", "entries", NAME), {"enabled": True, "hooks": {"allowConversationAccess": True}}),
        Allowed(("plugins", "allow"), NAME),
    ]
    return {
        plugin / "index.js": launch.plugin("openclaw/index.js"),
        **{plugin / name: bundled(f"openclaw/{name}") for name in ("package.json", "openclaw.plugin.json")},
        places.moved("OPENCLAW_CONFIG_PATH", folder / "openclaw.json"): entries,
    }


AGENT = KnownAgent(
    name="openclaw",
    title="OpenClaw",
    program="openclaw",
    files=_files,
    next_step="Restart OpenClaw's gateway to load the plug-in.",
    if_silent="Restart its gateway, and check that `openclaw plugins list` shows afterword as loaded.",
    reader=READER,
)
