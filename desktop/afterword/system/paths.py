"""Where Afterword keeps things. Hooks import this, so it stays within the quick part of the standard library."""

import os
import sys
from contextlib import suppress
from pathlib import Path

APP_ID = "local.afterword.Afterword"  # of the desktop files, the macOS bundle and its LaunchAgent
HOME_VARIABLE = "AFTERWORD_HOME"
GRANT_VARIABLE = "AFTERWORD_GRANT"
PLUGIN_VARIABLE = "AFTERWORD_PLUGIN"  # for an MCP server: a plug-in names the conversation and folder of each call


class Home:
    """The one folder that holds all data and settings."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = root / "afterword.db"
        self.settings = root / "settings.toml"
        self.attachments = root / "attachments"
        self.backups = root / "backups"
        self.logs = root / "logs"
        self.locks = root / "locks"
        self.login_variables = root / "login-variables.json"
        self.exports = root / "exports.json"
        self.masking_key = root / "masking-key"
        self.missed_briefings = root / "missed-briefings"
        self.model_failure = root / "model-failure.json"
        self.window_geometry = root / "window-geometry"
        self.unfinished = root / "unfinished"  # exists while a forgetting has not been seen through

    @classmethod
    def find(cls) -> "Home":
        chosen = os.environ.get(HOME_VARIABLE)
        return cls(expanded(chosen).absolute() if chosen else default_root())


def default_root() -> Path:
    # platformdirs gives the same answers, but importing it would double a hook's start-up time.
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / "Afterword"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Afterword"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "afterword"


def expanded(typed: str | Path) -> Path:
    """`~` is the home folder, and `~name` that user's if there is one: Office's lock files begin with a tilde too."""
    first = os.fspath(typed).replace(os.sep, "/").partition("/")[0]
    with suppress(RuntimeError, ValueError, OSError):
        if first == "~" or (first.startswith("~") and Path(first).expanduser().is_dir()):
            return Path(typed).expanduser()
    return Path(typed)


def in_full(folder: str) -> str:
    """Make a path absolute. The running app would resolve it against its own working folder."""
    return folder if folder.startswith("~") or folder[1:2] == ":" else str(Path(folder).absolute())


def sqlite_uri(path: Path) -> str:
    """SQLite refuses a host in a URI, so a share such as `\\\\wsl$` goes into its path."""
    uri = path.absolute().as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def resource(*parts: str) -> Path:
    """A bundled file: inside the package once installed, else in the checkout's `resources/`."""
    package = Path(__file__).resolve().parents[1]
    bundled = package / "_resources"
    return (bundled if bundled.is_dir() else package.parents[1] / "resources").joinpath(*parts)
