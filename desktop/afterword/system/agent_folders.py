"""Where each agent keeps its settings, and the variables that move them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from afterword.system.places import Places

_APP_DATA = ("XDG_CONFIG_HOME", "APPDATA")


@dataclass(frozen=True, slots=True)
class AgentFolder:
    locate: Callable[[Places], Path]
    variables: tuple[str, ...] = ()  # a further profile is started with the first


def _moved_by(variable: str, default: str) -> AgentFolder:
    return AgentFolder(lambda places: places.moved(variable, default), (variable,))


def _openclaw(places: Places) -> Path:
    profile = places.variables.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return places.moved("OPENCLAW_STATE_DIR", places.moved("OPENCLAW_HOME") / name)


def _claude_desktop(places: Places) -> Path:
    """From the Microsoft Store, it has a copy of AppData of its own."""
    packaged = (places.moved("LOCALAPPDATA", "AppData/Local") / "Packages").glob("Claude_*/LocalCache/Roaming/Claude")
    return min(packaged, default=places.app_data / "Claude")


def vscode_editions(places: Places) -> list[Path]:
    return [places.app_data / edition / "User" for edition in ("Code", "Code - Insiders")]


def _vscode(places: Places) -> Path:
    editions = vscode_editions(places)
    return next(filter(os.path.isdir, editions), editions[0])


def claude_code_state(places: Places) -> Path:
    """Beside its usual folder, and inside one that was moved."""
    return places.moved("CLAUDE_CONFIG_DIR") / ".claude.json"


FOLDERS = {
    "claude-code": _moved_by("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": _moved_by("CODEX_HOME", ".codex"),
    "gemini-cli": AgentFolder(lambda places: places.moved("GEMINI_CLI_HOME") / ".gemini", ("GEMINI_CLI_HOME",)),
    "opencode": AgentFolder(
        lambda places: places.moved("XDG_CONFIG_HOME", ".config") / "opencode", ("XDG_CONFIG_HOME",)
    ),
    "openclaw": AgentFolder(
        _openclaw, ("OPENCLAW_STATE_DIR", "OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_CONFIG_PATH")
    ),
    "copilot-cli": _moved_by("COPILOT_HOME", ".copilot"),
    "vscode": AgentFolder(_vscode, _APP_DATA),
    "cursor": AgentFolder(lambda places: places.home / ".cursor"),
    "cline": AgentFolder(
        lambda places: places.moved("CLINE_DIR", ".cline"), ("CLINE_DIR", "CLINE_DATA_DIR", *_APP_DATA)
    ),
    "claude-desktop": AgentFolder(_claude_desktop, (*_APP_DATA, "LOCALAPPDATA")),
}
