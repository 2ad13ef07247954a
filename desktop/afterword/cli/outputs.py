"""Where a command may write a file that the person names."""

from pathlib import Path

from afterword.domain.errors import AfterwordError, NotFoundError
from afterword.system.paths import Home


def check_output(home: Home, path: Path) -> Path:
    """The real path, so that a link is written through and not replaced."""
    path = path.resolve()
    if path.is_dir():
        raise AfterwordError(f"{path} is a folder.", "Give the name of a file.")
    if path.exists() and not path.is_file():
        raise AfterwordError(f"{path} is not an ordinary file.", "Give the name of a file.")
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent}.", "Make it, or give another path.")
    if path.is_relative_to(home.root.resolve()):
        raise AfterwordError(
            f"{path} is inside Afterword's own folder, where it could overwrite data or outlast forgetting.",
            "Give a path outside it.",
        )
    return path
