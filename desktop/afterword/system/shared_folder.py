"""A folder that a program we do not trust can write to. No link in it is followed, and no read can hang or flood us."""

import errno
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

_MOST_NAMES = 2000
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_READING = os.O_RDONLY | _NO_FOLLOW | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class RefusedFileError(Exception):
    """Its message says why, and may be shown to the file's writer."""


class SharedFolder:
    """Names are taken relative to the open folder, so swapping it for a link afterwards changes nothing."""

    def __init__(self, path: Path, descriptor: int | None) -> None:
        self.path = path
        self._descriptor = descriptor

    def names(self) -> list[str]:
        with os.scandir(self.path if self._descriptor is None else self._descriptor) as entries:
            return sorted(entry.name for entry in islice(entries, _MOST_NAMES))

    def status(self, name: str) -> os.stat_result:
        return os.stat(self._at(name), dir_fd=self._descriptor, follow_symlinks=False)

    def read(self, name: str, most_bytes: int) -> bytes:
        _require_plain(self.status(name))
        with os.fdopen(os.open(self._at(name), _READING, dir_fd=self._descriptor), "rb") as file:
            _require_plain(os.fstat(file.fileno()))
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise RefusedFileError(f"it is larger than {most_bytes:,} bytes")
        return content

    def write(self, name: str, content: bytes) -> None:
        """Whole or not at all. The file is as readable as the folder, since a container may run as another user."""
        partial = self._at(f".{secrets.token_hex(8)}.tmp")
        mode = os.stat(self.path if self._descriptor is None else self._descriptor).st_mode & 0o644  # noqa: PTH116
        try:
            with os.fdopen(os.open(partial, _CREATING, mode, dir_fd=self._descriptor), "wb") as file:
                file.write(content)
            os.replace(partial, self._at(name), src_dir_fd=self._descriptor, dst_dir_fd=self._descriptor)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(partial, dir_fd=self._descriptor)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._at(name), dir_fd=self._descriptor)

    def _at(self, name: str) -> str:
        return str(self.path / name) if self._descriptor is None else name


@contextmanager
def opened(parent: Path, name: str) -> Iterator[SharedFolder]:
    """Open a folder inside `parent`, making it if need be. Raises OSError if either is a link."""
    path = parent / name
    if parent.resolve() != parent or path.resolve() != path:
        raise OSError(errno.ELOOP, "It is a link", str(path))
    if not path.exists():
        path.mkdir(mode=stat.S_IMODE(parent.stat().st_mode), exist_ok=True)
    if sys.platform == "win32":
        yield SharedFolder(path, None)
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | _NO_FOLLOW)
    try:
        yield SharedFolder(path, descriptor)
    finally:
        os.close(descriptor)


def _require_plain(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
        raise RefusedFileError("it is a link, or not a plain file")
