"""JSON Lines, read from a byte offset. A damaged line costs only itself."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from afterword.capture.items import RecordError
from afterword.capture.limits import MAX_NESTING, MAX_RECORD
from afterword.capture.streams import CHUNK, NOT_UTF8
from afterword.text.display import file_size

DECODER = json.JSONDecoder(strict=False)  # people put real tabs in strings
TOO_DEEP = f"It is nested deeper than the limit of {MAX_NESTING} levels."
CUT_SHORT = "The file ends in the middle of this record."

# Between records: space, commas, byte-order marks of joined files, the zeros that a power cut leaves,
# comments, and the fence of a Markdown code block.
_GAP = re.compile(r"(?:[\s,\ufeff\x00\x1a]++|(?://|#|```)[^\r\n]*+)*+")
_LAST_COMMA = re.compile(r",\s*[}\]]")
_OBJECT_START = re.compile(r'\{"')
_ATTEMPTS = 50  # at repairing one record


@dataclass(slots=True)
class Record:
    value: Any  # None for a blank or a lost one
    line: int
    fault: str = ""  # why some or all of it was lost
    end: int | None = None  # the offset after its line, if reading can go on from there
    partial: bool = False  # it continues the list of the record before it


def too_large() -> str:
    return f"It is larger than the limit of {file_size(MAX_RECORD)} for one record."


def line_records(stream: IO[bytes], *, offset: int = 0, line: int = 0, growing: bool) -> Iterator[Record]:
    """`offset` and `line` say where the stream stands. In a growing file, half a last line is no damage."""
    while content := stream.readline(MAX_RECORD + 2):
        line += 1
        offset += len(content)
        whole = content.endswith(b"\n")
        if len(content) > MAX_RECORD and len(content.rstrip(b"\r\n")) > MAX_RECORD:
            while not content.endswith(b"\n") and (content := stream.readline(CHUNK)):
                offset += len(content)
            yield Record(None, line, too_large(), offset if content else None)
            continue
        try:
            values, cause = _parse(content.decode(errors="replace" if growing else "strict"))
        except UnicodeDecodeError:
            values, cause = [], NOT_UTF8
        if cause and not whole:
            cause = "" if growing else cause if cause == TOO_DEEP else CUT_SHORT
            values = []
        for value in values[:-1]:
            yield Record(value, line)
        yield Record(values[-1] if values else None, line, cause, offset if whole else None)


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, and its end. Raises RecordError."""
    try:
        value, end = _decoded(text, start)
    except json.JSONDecodeError as error:
        what = error.msg.removesuffix(" at").removesuffix(" starting")
        raise RecordError(f"It is not valid JSON ({what[0].lower()}{what[1:]}).") from error
    except RecursionError:
        raise RecordError(TOO_DEEP) from None
    except ValueError:
        raise RecordError("It holds a number that is too long.") from None
    if end - start > 2 * MAX_NESTING and _is_too_deep(value):
        raise RecordError(TOO_DEEP)
    return value, end


def after_filler(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _decoded(text: str, start: int) -> tuple[Any, int]:
    """Allows a comma before a closing bracket, which editing by hand leaves behind."""
    for _ in range(_ATTEMPTS):
        try:
            return DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            comma = text.rfind(",", start, error.pos + 1)
            if comma < 0 or not _LAST_COMMA.match(text, comma):
                raise
            text = f"{text[:comma]} {text[comma + 1 :]}"
    return DECODER.raw_decode(text, start)


def _parse(text: str) -> tuple[list[Any], str]:
    """Joining files whose last line has no end puts two records on a line."""
    values: list[Any] = []
    start = after_filler(text, 0)
    while start < len(text):
        try:
            value, end = value_at(text, start)
        except RecordError as error:
            kept = [value for value in values if isinstance(value, dict)]
            return kept + ([] if str(error) == TOO_DEEP else _rescued(text, start)), str(error)
        values.append(value)
        start = after_filler(text, end)
    return values, ""


def _rescued(text: str, start: int) -> list[Any]:
    """A writer that was killed leaves half a line, and its next record, which opens alike, lands behind that."""
    opening = text[start : text.find(":", start) + 1]
    if not _OBJECT_START.match(opening):
        return []
    for _ in range(_ATTEMPTS):
        if (start := text.find(opening, start + 1)) < 0:
            break
        try:
            value, end = value_at(text, start)
        except RecordError:
            continue
        if after_filler(text, end) == len(text):
            return [value]
    return []


def _is_too_deep(value: object) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True
