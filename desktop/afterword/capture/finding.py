"""Finds the files to read. It blocks, and opens none of them."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from afterword.capture.batches import Task
from afterword.capture.readers import PASSED_OVER, holds_no_words
from afterword.capture.readers.protocol import TOP_ONLY, LiveSource, is_read_last
from afterword.capture.reading import cannot_read
from afterword.capture.redaction import mask_secrets
from afterword.capture.report import Skipped
from afterword.domain.text import printable


@dataclass(slots=True)
class Found:
    tasks: list[Task] = field(default_factory=list)
    unreadable: list[Skipped] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)

    def note(self, path: str | Path, cause: str) -> None:
        self.unreadable.append(Skipped(mask_secrets(printable(str(path))), cause))


def changed_files(name: str, source: LiveSource, stamps: Mapping[str, str]) -> Found:
    """The files of a live source whose stamp is not the stored one, the oldest first, so a fork follows its parent."""
    found, unseen, changed = Found(), dict(stamps), []
    folder = source.folder()
    walks = (_walk([str(folder / part)], found, deep=part != TOP_ONLY) for part in source.subfolders)
    for entry in chain.from_iterable(walks):
        if source.wants(entry.name):
            try:
                if (stamp := source.stamp(entry)) != unseen.pop(entry.path, None):
                    _require_readable(entry.path)
                    changed.append((entry.stat().st_mtime_ns, Task(entry.path, entry.stat().st_size, name, stamp)))
            except FileNotFoundError:
                pass
            except OSError as error:
                found.note(entry.path, cannot_read(error))
    found.tasks = [task for _, task in sorted(changed)]
    found.vanished = [] if found.unreadable else list(unseen)
    return found


def files_under(paths: Iterable[Path]) -> Found:
    found = Found()
    tasks: dict[str, Task] = {}
    for path in paths:
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                entries = [entry for entry in _walk([str(path)], found) if not holds_no_words(entry.name)]
                entries.sort(key=lambda entry: (is_read_last(entry.name), entry.stat().st_mtime_ns, entry.path))
                tasks |= {e.path: Task(e.path, e.stat().st_size) for e in entries if e.path not in tasks}
            elif stat.S_ISREG(status.st_mode):
                tasks[str(path)] = Task(str(path), status.st_size, named=True)
            else:
                found.note(path, "It is not a regular file. Save it as one first.")
        except OSError as error:
            found.note(path, cannot_read(error))
    found.tasks = list(tasks.values())
    return found


def _require_readable(path: str) -> None:
    """Found out here, such a file does not start the child process at every scan."""
    if not os.access(path, os.R_OK) and os.path.lexists(path):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _walk(folders: list[str], found: Found, *, deep: bool = True) -> Iterator[os.DirEntry[str]]:
    """Regular files only, since opening a pipe would block. A link to a folder is followed once."""
    linked: set[str] = set()
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if _is_file(entry):
                        yield entry
                    elif deep and entry.name not in PASSED_OVER and _is_new_folder(entry, linked):
                        folders.append(entry.path)
        except FileNotFoundError:
            pass
        except OSError as error:
            found.note(folder, cannot_read(error))


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # a link to itself
        return False


def _is_new_folder(entry: os.DirEntry[str], linked: set[str]) -> bool:
    if not entry.is_symlink():
        return entry.is_dir()
    target = os.path.realpath(entry.path)
    is_above = Path(os.path.realpath(Path(entry.path).parent)).is_relative_to(target)
    if target in linked or is_above or not os.path.isdir(target):  # noqa: PTH112 - never raises
        return False
    linked.add(target)
    return True
