"""A file as readers see it, whether it is on disk or inside an archive."""

import os
import re
import stat
import time
from collections.abc import Callable, Generator, Iterator, Set
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from afterword.capture.items import Attached, DamagedFileError, RecordError
from afterword.capture.json_documents import WRAPPER, document_records
from afterword.capture.json_lines import Record, after_filler, line_records, too_large, value_at
from afterword.capture.limits import MAX_ATTACHMENT, MAX_RECORD, MAX_REPORTS
from afterword.capture.streams import CHUNK, NOT_UTF8, UTF8, as_utf8, chunks_of, encoding_of, up_to
from afterword.capture.values import Fields, checked_object, fields_of, keyed

_ENCODING_SAMPLE = 2**20
_OPENING = 500
_SAMPLE_RECORDS = 20
_SAMPLE_LINES = 1000
_WRITING_SECONDS = 60
_DOCUMENT = re.compile(r"\[\s*(?:[{\[\]]|\Z)|\{[ \t]*\r?\n\s*[\"}]|\{[^\n]*[\[,][ \t]*\r?\n(?:\s+[\"{]|\")")
_JSON_NAME = re.compile(r"\.(?:nd)?jsonl?(?:\.gz|\.zst)?$", re.IGNORECASE)
_LONE_ARRAY = re.compile(r"\[\s*(?:\"|\d+\s*,|null)")


class InputFile:
    """`label` names it in reports. A member of an archive has no `path`, and brings its own way to be opened."""

    def __init__(
        self, label: str, opener: Callable[[], IO[bytes]], *, path: Path | None = None, growing: bool = False
    ) -> None:
        self.label = label
        self.path = path
        self.growing = growing  # its program may be writing it now
        self.named = False  # the person gave this very file, rather than its folder
        self.folders: Set[str] = frozenset()  # where conversations were held, for a file that names one by a hash
        self.share_read: float | None = None  # set by a reader that does not go from the first byte to the last
        self.line = 0  # of the record that is being read, if it has one
        self.faults = 0
        self.half_written = False  # so the next scan looks at it again, even if it has not changed
        self.on_fault: Callable[[str, int], None] = lambda _cause, _line: None
        self._opener = opener
        self._raw: IO[bytes] | None = None

    @classmethod
    def at(cls, path: Path, *, growing: bool = False) -> "InputFile":
        label = os.fsencode(path).decode(errors="replace")
        return cls(label, lambda: path.open("rb", CHUNK), path=path, growing=growing)

    @cached_property
    def name(self) -> str:
        return PureWindowsPath(self.label).name  # takes either kind of slash

    @property
    def folder_name(self) -> str:
        return PureWindowsPath(self.label).parent.name

    def skip(self, cause: str, line: int | None = None) -> None:
        """Reports the loss of the record that is being read. `cause` is a sentence."""
        self.faults += 1
        if self.faults <= MAX_REPORTS:
            self.on_fault(cause, self.line if line is None else line)

    @contextmanager
    def skipping(self, what: str = "") -> Iterator[None]:
        """A record that cannot be used costs only itself. `what` names it where it has no line."""
        try:
            yield
        except RecordError as error:
            self.skip(f"{what} was skipped. {error}" if what else str(error))

    def beside(self, relative: str) -> "InputFile | None":
        """A regular file, by its path from this one's folder. A link could lead to any file, and does not count."""
        with suppress(OSError, ValueError):
            if self.path and stat.S_ISREG((path := self.path.parent / relative).lstat().st_mode):
                return InputFile.at(path)
        return None

    def names_beside(self, folder: str = "") -> list[str]:
        """Sorted."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return sorted(path.name for path in (self.path.parent / folder).iterdir()) if self.path else []
        return []

    def object_beside(self, relative: str) -> Fields:
        """Empty if that file is missing or damaged."""
        with suppress(RecordError, DamagedFileError):
            return fields_of(file.whole()) if (file := self.beside(relative)) else {}
        return {}

    @property
    def bytes_read(self) -> int:
        return self._raw.tell() if self._raw and not self._raw.closed and self._raw.seekable() else 0

    @contextmanager
    def open_raw(self) -> Iterator[IO[bytes]]:
        with self._opener() as self._raw:
            yield self._raw

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Unpacked, and as UTF-8."""
        encoding = self._encoding
        with self.open_raw() as raw:
            yield as_utf8(raw, encoding)

    @cached_property
    def _encoding(self) -> str:
        """An agent writes UTF-8. What is imported may have been saved by a person."""
        return UTF8 if self.growing else encoding_of(self._start(UTF8, _ENCODING_SAMPLE))

    def _start(self, encoding: str, size: int) -> bytes:
        content = bytearray()
        with suppress(DamagedFileError), self.open_raw() as raw:
            for chunk in chunks_of(as_utf8(raw, encoding)):
                content += chunk
                if len(content) >= size:
                    break
        return bytes(content[:size])

    @cached_property
    def magic(self) -> bytes:
        with self.open_raw() as raw:
            return raw.read(16)

    @property
    def is_database(self) -> bool:
        return self.magic == b"SQLite format 3\0"

    @cached_property
    def head(self) -> str:
        """The start of its text, after any comments."""
        text = self._start(self._encoding, CHUNK).decode(errors="replace")
        return text[after_filler(text, 0) :]

    @cached_property
    def opening(self) -> str:
        """Its first words, comments included."""
        return self._start(self._encoding, _OPENING).decode(errors="replace").lstrip("\ufeff \t\r\n")

    @cached_property
    def is_document(self) -> bool:
        """One JSON text over many lines, or on one that may be very long, rather than JSON Lines."""
        first_line, _, rest = self.head.partition("\n")
        if _DOCUMENT.match(self.head) or _LONE_ARRAY.match(self.head):
            return True
        return first_line.startswith("{") and not rest.startswith("{") and bool(WRAPPER.search(first_line))

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        """Its first JSON objects, by which a reader knows its format."""
        found: list[dict[str, Any]] = []
        # JSON in the middle of prose or code is an example, not a history.
        is_json = self.head.startswith(("{", "[")) or _JSON_NAME.search(self.label)
        if is_json and re.search(r'\{\s*"', self.head):
            with closing(self.parsed()) as records, suppress(DamagedFileError):
                values = (record.value for record in islice(records, _SAMPLE_LINES) if isinstance(record.value, dict))
                for value in islice(values, _SAMPLE_RECORDS):
                    found.append(value)
        return found

    def text(self) -> str:
        """All of it, which counts as one record. Raises RecordError."""
        with self.open() as stream:
            content = up_to(stream, MAX_RECORD)
        if len(content) > MAX_RECORD:
            raise RecordError(too_large())
        try:
            return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            raise RecordError(NOT_UTF8) from None

    def whole(self) -> object:
        """Its one JSON value, or None while its program may be rewriting it. Raises RecordError."""
        try:
            text = self.text()
            value, end = value_at(text, after_filler(text, 0))
            if after_filler(text, end) < len(text):
                raise RecordError("It holds more than one JSON value.")
        except RecordError:
            if self.growing and self.path and self.path.stat().st_mtime > time.time() - _WRITING_SECONDS:
                self.half_written = True
                return None
            raise
        return value

    def attached(self, media_type: str, name: str) -> Attached:
        """Raises RecordError. One byte past the limit is enough to refuse it."""
        try:
            with self.open_raw() as raw:
                return Attached(up_to(raw, MAX_ATTACHMENT), media_type, name)
        except (OSError, DamagedFileError):
            raise RecordError("An attachment could not be read, and was left out.") from None

    def rows(self) -> Iterator[Fields]:
        """Its flat records, their keys in lower case, taken out of any list around them."""
        for record in self.records():
            listed = keyed(record.value).get("messages", record.value)
            for row in listed if isinstance(listed, list) else [record.value]:
                with self.skipping():
                    yield keyed(checked_object(row))

    def records(self) -> Iterator[Record]:
        """Those that hold a value."""
        return (record for record in self.reporting(self.parsed()) if record.value is not None)

    def reporting(self, records: Iterator[Record]) -> Iterator[Record]:
        """Follows their lines, and reports their faults."""
        for record in records:
            self.line = record.line
            if record.fault:
                self.skip(record.fault)
            yield record
        self.line = 0

    def parsed(self) -> Generator[Record, None, None]:
        """Its JSON, in whichever layout it was saved."""
        is_document = self.is_document
        with self.open() as stream:
            yield from document_records(stream) if is_document else line_records(stream, growing=self.growing)
