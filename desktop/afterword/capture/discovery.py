"""Finds the files to read. It blocks, and opens none of them."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from afterword.capture.batches import Task
from afterword.capture.formats import PASSED_OVER, holds_no_words
from afterword.capture.readers.protocol import TOP_ONLY, LiveSource, is_read_last, size_and_time
from afterword.capture.reading import cannot_read
from afterword.capture.redaction import mask_secrets
from afterword.capture.report import Skipped
from afterword.domain.time import HOUR, SECOND, Moment
from afterword.text.display import printable

FIRST_WAVE = 16 * 2**20  # bytes
_WAVE_GROWTH = 4
_NANOSECONDS = 1_000_000  # in a millisecond
_COARSEST_CLOCK = 2 * SECOND  # of any file system


@dataclass(slots=True)
class Found:
    tasks: list[Task] = field(default_factory=list)
    unreadable: list[Skipped] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)

    def note(self, path: str | Path, cause: str) -> None:
        self.unreadable.append(Skipped(mask_secrets(printable(str(path))), cause))

    def failed(self, path: str | Path, error: OSError) -> None:
        """For what a listing named. Programs move and delete their files, so one that has gone since is no fault."""
        if not isinstance(error, FileNotFoundError):
            self.note(path, cannot_read(error))


@dataclass(frozen=True, slots=True)
class FileStats:
    """The number, size and latest change of a source's files. No file is opened for it."""

    files: int = 0
    size: int = 0
    changed_at: Moment | None = None


def file_stats_of(source: LiveSource) -> FileStats:
    seen = []
    for entry in _files_of(source, Found()):
        with suppress(OSError):
            seen.append((entry.stat().st_size, _changed_at(entry)))
    return FileStats(len(seen), sum(size for size, _ in seen), max((at for _, at in seen), default=None))


def changed_files(name: str, source: LiveSource, stamps: Mapping[str, str], since: Moment | None) -> Found:
    """The files of a live source whose stamp is not the stored one, in the order in which to read them."""
    found, unseen, changed = Found(), dict(stamps), []
    for entry in _files_of(source, found):
        try:
            stamp = source.stamp(entry)
            if stamp != unseen.pop(entry.path, None) and not (since and _is_too_old(entry, stamp, since)):
                changed.append(_task(entry.path, name, stamp, since))
        except OSError as error:
            found.failed(entry.path, error)
    found.tasks = [task for wave in _waves(changed) for task in reversed(wave)]
    found.vanished = [] if found.unreadable else list(unseen)
    return found


def files_to_reread(name: str, stamps: Mapping[str, str], since: Moment | None) -> list[list[Task]]:
    """In runs that are soon read, from the newest back. One that cannot be opened waits for a later scan."""
    readable = []
    for path, stamp in stamps.items():
        with suppress(OSError):
            readable.append(_task(path, name, stamp, since))
    runs: dict[int, list[Task]] = {}
    size = 0
    for task in sorted(readable, key=_by_time, reverse=True):
        runs.setdefault(size // FIRST_WAVE, []).append(task)
        size += task.size
    return list(runs.values())


def files_under(paths: Iterable[Path]) -> Found:
    found = Found()
    tasks: dict[str, Task] = {}
    for path in paths:
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                tasks |= {task.path: task for task in _tasks_in(path, found) if task.path not in tasks}
            elif stat.S_ISREG(status.st_mode):
                tasks[str(path)] = Task(str(path), status.st_size, named=True)
            else:
                found.note(path, "It is not a regular file. Save it as one first.")
        except OSError as error:
            found.note(path, cannot_read(error))
    found.tasks = list(tasks.values())
    return found


def _tasks_in(folder: Path, found: Found) -> list[Task]:
    tasks = []
    for entry in _walk([str(folder)], found):
        try:
            tasks += [] if holds_no_words(entry.name) else [_task(entry.path)]
        except OSError as error:
            found.failed(entry.path, error)
    return sorted(tasks, key=lambda task: (is_read_last(task.path), _by_time(task)))


def _task(path: str, source: str | None = None, stamp: str = "", since: Moment | None = None) -> Task:
    """Raises OSError, also for an unreadable file, which would otherwise start the child process at every scan."""
    status = Path(path).stat()
    if not os.access(path, os.R_OK) and os.path.lexists(path):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return Task(path, status.st_size, source, stamp, since=since, changed_ns=status.st_mtime_ns)


def _by_time(task: Task) -> tuple[int, str]:
    return task.changed_ns, task.path


def _files_of(source: LiveSource, found: Found) -> Iterator[os.DirEntry[str]]:
    walks = (_files_in(folder, part, found) for folder in source.folders() for part in source.subfolders)
    return (entry for entry in chain.from_iterable(walks) if source.wants(entry.name))


def _files_in(folder: Path, part: str, found: Found) -> Iterator[os.DirEntry[str]]:
    above, star, below = part.partition("*")
    if not star:
        return _walk([str(folder / part)], found, deep=part != TOP_ONLY)
    matches = []
    try:
        with os.scandir(folder / above) as entries:
            matches = [entry.path + below.replace("/", os.sep) for entry in entries if _is_new_folder(entry, set())]
    except OSError as error:
        found.failed(folder / above, error)
    return _walk(matches, found, deep=False)


def _changed_at(entry: os.DirEntry[str]) -> Moment:
    return entry.stat().st_mtime_ns // _NANOSECONDS


def _is_too_old(entry: os.DirEntry[str], stamp: str, since: Moment) -> bool:
    """With any other stamp, newer messages may lie beside the file, as in a database's log."""
    return _changed_at(entry) + _COARSEST_CLOCK < since and stamp == size_and_time(entry)


def _waves(changed: list[Task]) -> Iterator[list[Task]]:
    """Groups of files, newest first and growing in size, so that recent conversations are learned first.

    A group is read oldest first, and ends only at a gap of an hour, so that a fork is read after its parent.
    """
    wave: list[Task] = []
    size, wanted, previous = 0, FIRST_WAVE, 0
    for task in sorted(changed, key=_by_time, reverse=True):
        if size >= wanted and previous - task.changed_ns > HOUR * _NANOSECONDS:
            yield wave
            wave, size, wanted = [], 0, wanted * _WAVE_GROWTH
        wave.append(task)
        size, previous = size + task.size, task.changed_ns
    yield wave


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
        except OSError as error:
            found.failed(folder, error)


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
