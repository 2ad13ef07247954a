"""What a format has to provide."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from afterword.capture.files import InputFile
from afterword.capture.items import Checkpoint, Passed, Position, Remembered, Said, Titled
from afterword.capture.values import quoted
from afterword.system.places import Places

# An archive's reader yields its members, which are then recognised and read like any file in a folder.
Item = Said | Titled | Remembered | Passed | Checkpoint | InputFile

TOP_ONLY = "."  # as a subfolder: the files in the source's folder itself


def size_and_time(entry: os.DirEntry[str]) -> str:
    status = entry.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


@dataclass(frozen=True, slots=True)
class LiveSource:
    """Where an agent keeps its conversations."""

    title: str
    locate: Callable[[Places], Path]
    subfolders: tuple[str, ...]  # the only ones that a scan enters; of one with a `*`, not the folders in it
    wants: Callable[[str], bool]  # by a file's name
    stamp: Callable[[os.DirEntry[str]], str] = size_and_time  # changes whenever there may be more to read
    also: Callable[[Places], list[Path]] = lambda _: []  # folders of the same layout, such as another edition's
    places: Places | None = None  # when they are not this process's own

    def folders(self) -> list[Path]:
        places = self.places or Places()
        return [self.locate(places), *self.also(places)]

    def folder(self) -> Path:
        """The one to show."""
        folders = self.folders()
        return next(filter(os.path.isdir, folders), folders[0])


@dataclass(frozen=True, slots=True)
class Reader:
    """`read` goes on from the position of a checkpoint that it yielded earlier, or starts afresh with None.

    It may always yield a message again, since fingerprints stop doubles.
    It may raise OSError, DamagedFileError or RecordError, which end the file. Within `file.skipping`, the last
    costs only one record.
    """

    name: str  # the source of its conversations
    recognises: Callable[[InputFile], bool]  # by content
    read: Callable[[InputFile, Position | None], Iterator[Item]]
    live: LiveSource | None = None
    passes_over: frozenset[str] = frozenset()  # its client's folders that hold nobody's words
    is_archive: bool = False  # it counts as read only if one of its members does


def is_read_last(name: str) -> bool:
    """Markdown holds abridged copies, which must come after their originals."""
    return name.endswith(".md")


def unknown_version(file: InputFile, version: object) -> Passed:
    file.skip(f"Version {quoted(version)} of its format is unknown, and was not read. Update Afterword.", line=0)
    return Passed.FOREIGN if file.growing else Passed.OTHER
