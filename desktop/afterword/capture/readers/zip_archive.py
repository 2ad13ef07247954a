"""A ZIP, whose members are read as streams. Their names are labels, and never become paths."""

import posixpath
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from afterword.capture.files import InputFile
from afterword.capture.items import DamagedFileError, Position
from afterword.capture.limits import MAX_UNPACKED
from afterword.capture.readers.protocol import Item, Reader, is_read_last
from afterword.capture.streams import CHUNK, stream_of
from afterword.text.display import file_size

_FAULTS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError, OverflowError)
_ENCRYPTED = 0x41
# Other methods cannot be unpacked a little at a time, so a few bytes could fill the memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class _Archive:
    def __init__(self, file: InputFile, archive: zipfile.ZipFile) -> None:
        self.file = file
        self.zip = archive
        self.outer: _Archive | None = file.archive if isinstance(file, _Member) else None
        self.members = {_name_of(info): info for info in archive.infolist() if info.filename[-1:] not in ("/", "")}
        self.folders: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.members):
            self.folders[posixpath.dirname(name)].append(posixpath.basename(name))
        self._size = sum(info.file_size for info in self.members.values()) or 1
        self._unpacked = 0

    def require_room(self, size: int) -> None:
        """The library unpacks no more than a member declares. An inner ZIP shares the outer one's limit."""
        if self.outer:
            self.outer.require_room(size)
        elif self._unpacked + size > MAX_UNPACKED:
            raise DamagedFileError(f"With it, the ZIP unpacks to more than the limit of {file_size(MAX_UNPACKED)}.")

    def count(self, size: int) -> None:
        self._unpacked += size
        self.file.share_read = min(1, self._unpacked / self._size)
        if self.outer:
            self.outer.count(size)


class _Member(InputFile):
    def __init__(self, archive: _Archive, name: str) -> None:
        super().__init__(f"{archive.file.label}/{name}", self._opened)
        self.archive = archive
        self._inner_name = name
        self._info = archive.members[name]
        self._furthest = 0

    def beside(self, relative: str) -> InputFile | None:
        name = self._resolved(relative)
        return _Member(self.archive, name) if name in self.archive.members else None

    def names_beside(self, folder: str = "") -> list[str]:
        return self.archive.folders.get(self._resolved(folder), [])

    def _resolved(self, relative: str) -> str:
        return posixpath.normpath(f"/{posixpath.dirname(self._inner_name)}/{relative}").lstrip("/")

    def _opened(self) -> IO[bytes]:
        if self._info.compress_type not in _METHODS:
            raise DamagedFileError("It is packed in a way that Afterword does not read. Unpack the ZIP first.")
        self.archive.require_room(self._info.file_size - self._furthest)
        return stream_of(self._chunks())

    def _chunks(self) -> Generator[bytes, None, None]:
        """A member is opened several times, and each of its bytes counts once."""
        offset = 0
        with _translated(), self.archive.zip.open(self._info) as stream:
            while chunk := stream.read(CHUNK):
                offset += len(chunk)
                self.archive.count(max(0, offset - self._furthest))
                self._furthest = max(offset, self._furthest)
                yield chunk


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    if isinstance(file, _Member) and file.archive.outer:
        raise DamagedFileError("It is a ZIP inside two others. Unpack it first.")
    with ExitStack() as stack:
        raw = stack.enter_context(file.open_raw())
        if not raw.seekable():  # a ZIP is read from its end; the copy has no name, and ends with this process
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(raw, copy)
            raw = copy
        with _translated():
            archive = _Archive(file, stack.enter_context(zipfile.ZipFile(raw)))
        if any(info.flag_bits & _ENCRYPTED for info in archive.members.values()):
            raise DamagedFileError("It is protected by a password. Unpack it first.")
        if "[Content_Types].xml" not in archive.members:  # an office document
            yield from (_Member(archive, name) for name in sorted(archive.members, key=lambda n: (is_read_last(n), n)))


def _name_of(info: zipfile.ZipInfo) -> str:
    return posixpath.normpath("/" + info.filename.replace("\\", "/")).lstrip("/")


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except _FAULTS:
        raise DamagedFileError("The ZIP is damaged or incomplete. Download or pack it again.") from None


def _recognises(file: InputFile) -> bool:
    return file.magic.startswith((b"PK\x03\x04", b"PK\x05\x06"))


READER = Reader("zip", _recognises, _read, is_archive=True)
