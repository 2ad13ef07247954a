"""Files that only this user can read, and that a crash cannot leave half written."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from afterword.domain.errors import AfterwordError, NotFoundError
from afterword.system.paths import Home

PARTIAL_SUFFIX = ".partial"

# Windows refuses to replace a file that is open, as it is for a moment when a hook or a virus scanner reads it.
_WAITS_FOR_READERS = (0.01, 0.03, 0.1, 0.3, 0.6) if sys.platform == "win32" else ()


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def touch_private(path: Path) -> None:
    # Closing a descriptor drops this process's locks on the file, so an existing database is never opened here.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a private file that takes the place of `path` only when it is whole and on disk."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=PARTIAL_SUFFIX)
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def _replace(source: Path, target: Path) -> None:
    for seconds in _WAITS_FOR_READERS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def sync_folder(path: Path) -> None:
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def check_output(home: Home, path: Path) -> Path:
    """For a file to write. Returns the real path, so that a link is written through and not replaced."""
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
