"""A file as readers see it, whether it is on disk or inside an archive."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from afterword.capture.items import Damage
from afterword.capture.json_documents import WRAPPER, document_records
from afterword.capture.json_lines import Record, after_filler, line_records
from afterword.capture.streams import CHUNK, DamagedFileError, as_utf8, decode

_SAMPLE_RECORDS = 20
_SAMPLE_LINES = 1000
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
        self._opener = opener
        self._raw: IO[bytes] | None = None

    @classmethod
    def at(cls, path: Path, *, growing: bool = False) -> "InputFile":
        label = os.fsencode(path).decode(errors="replace")
        return cls(label, lambda: path.open("rb", CHUNK), path=path, growing=growing)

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
        with self.open_raw() as raw:
            yield as_utf8(raw)

    @cached_property
    def magic(self) -> bytes:
        with self.open_raw() as raw:
            return raw.read(16)

    @cached_property
    def head(self) -> str:
        """The start of its text, after any comments."""
        content = b""
        with suppress(DamagedFileError), self.open() as stream:
            while len(content) < CHUNK and (chunk := stream.read1(CHUNK)):  # type: ignore[attr-defined]
                content += chunk
        text = decode(content)
        return text[after_filler(text, 0) :]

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
            with closing(self.records()) as records, suppress(DamagedFileError):
                values = (item.value for item in islice(records, _SAMPLE_LINES) if isinstance(item, Record))
                for value in islice((value for value in values if isinstance(value, dict)), _SAMPLE_RECORDS):
                    found.append(value)
        return found

    def records(self) -> Generator[Record | Damage, None, None]:
        """Its JSON records, in whichever layout they were saved. A blank or damaged line has the value None."""
        is_document = self.is_document
        with self.open() as stream:
            yield from document_records(stream) if is_document else line_records(stream, growing=self.growing)
