"""OpenCode. It has no command hooks, so a plug-in runs ours."""

from pathlib import Path

from afterword.capture.agents.entries import Table
from afterword.capture.agents.protocol import NAME, Files, KnownAgent, Launch
from afterword.capture.readers.opencode import READER
from afterword.system.places import Places


def _files(folder: Path, _: Places, launch: Launch) -> Files:
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    server = {"type": "local", "command": launch.command, "environment": launch.env}
    was_wired = any(folder.glob(f"{commented.name}.*{NAME}"))  # our backup of it
    use_commented = was_wired or (commented.exists() and not plain.exists())
    return {
        commented if use_commented else plain: [Table(("mcp", NAME), server)],
        folder / "plugins" / f"{NAME}.js": launch.plugin("opencode.js"),
    }


AGENT = KnownAgent(
    name="opencode",
    title="OpenCode",
    program="opencode",
    files=_files,
    next_step="Restart OpenCode to load the plug-in.",
    if_silent="Restart it. Version 2 keeps running in the background: run `opencode service restart`.",
    one_off_flag="--standalone",
    reader=READER,
    resume=("opencode", "--session"),
)
