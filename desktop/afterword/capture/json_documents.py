"""A JSON document of any size, one element of its list at a time.

Streaming parsers stop at the first fault and know no line numbers. This goes on with the next element.
"""

import re
from collections.abc import Iterator
from typing import IO, Any

from afterword.capture.items import DamagedFileError, RecordError
from afterword.capture.json_lines import CUT_SHORT, DECODER, Record, after_filler, too_large, value_at
from afterword.capture.limits import MAX_RECORD
from afterword.capture.streams import decoded_chunks

LIST_KEYS = ("messages", "conversations", "memories")
WRAPPER = re.compile(rf'"(?:{"|".join(LIST_KEYS)})"\s*:\s*\[', re.IGNORECASE)

_WINDOW = 2**20
# A string ends with its line at the latest, so that one lost quote does not turn the rest inside out.
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[{}\[\]]')


def document_records(stream: IO[bytes]) -> Iterator[Record]:
    """Each element of a top-level array, and each top-level object.

    An object with a long list under one of LIST_KEYS comes first with that list empty, then once for each
    element, with it alone in the list. Members that stand after such a list are passed over.
    """
    scanner = _Scanner(decoded_chunks(stream))
    while first := scanner.peek():
        if first == "[":
            yield from scanner.elements()
        elif wrapper := scanner.enter_wrapper():
            members, key = wrapper
            yield Record(members, 1)
            for item in scanner.elements():
                yield item if item.fault else Record({**members, key: [item.value]}, item.line, partial=True)
            scanner.skip_value(depth=1)
        else:
            yield scanner.take()
    if scanner.failure:
        raise scanner.failure


class _Scanner:
    def __init__(self, chunks: Iterator[str]) -> None:
        self.failure: DamagedFileError | None = None
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self._line = 1
        self._ended = False

    def peek(self) -> str:
        """The next character that means something, or nothing at the end."""
        while True:
            self._move(after_filler(self._text, self._at))
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def elements(self) -> Iterator[Record]:
        self._move(self._at + 1)
        item: Record | None = None
        while (first := self.peek()) and first != "]":
            yield (item := self.take())
        if first:
            self._move(self._at + 1)
        elif not (item and item.fault):
            yield Record(None, 0, "The file ends before its list does, so it may have been cut short.")

    def take(self) -> Record:
        line = self._line
        while True:
            try:
                value, end = value_at(self._text, self._at)
            except RecordError as error:
                if self._scan(self._at, 0)[0] is not None:
                    self.skip_value()
                    return Record(None, line, str(error))
                if len(self._text) - self._at > MAX_RECORD:
                    self.skip_value()
                    return Record(None, line, too_large())
                if not self._read_more():
                    self._move(self._next_sibling() or len(self._text))
                    return Record(None, line, str(error) if self._at < len(self._text) else CUT_SHORT)
            else:
                size = end - self._at
                self._move(end)
                return Record(value, line) if size <= MAX_RECORD else Record(None, line, too_large())

    def enter_wrapper(self) -> tuple[dict[str, Any], str] | None:
        """Step up to the list of an object that is too long, or too damaged, to be taken whole."""
        if len(self._text) - self._at < _WINDOW // 2:
            self._read_more()
        try:
            value_at(self._text, self._at)
        except RecordError:
            if self._text[self._at] == "{" and (found := WRAPPER.search(self._text, self._at)):
                try:
                    members = DECODER.decode(self._text[self._at : found.end()] + "]}")
                except (ValueError, RecursionError):
                    return None
                self._move(found.end() - 1)
                return members, found[0].split('"')[1]
        return None

    def skip_value(self, depth: int = 0) -> None:
        sibling = None if depth else self._next_sibling()
        while True:
            end, depth, safe = self._scan(self._at, depth)
            if end is not None or sibling:
                self._move(min(position for position in (end, sibling) if position))
                return
            self._move(safe)
            if len(self._text) - self._at > _WINDOW and self._text[self._at] == '"':
                # Inside a huge string, only the quote and a last, unpaired backslash matter.
                odd = (len(self._text) - len(self._text.rstrip("\\"))) % 2
                self._text, self._at = '"' + "\\" * odd, 0
            if not self._read_more():
                self._move(len(self._text))
                return

    def _scan(self, start: int, depth: int) -> tuple[int | None, int, int]:
        """Where the brackets balance; failing that, the depth at a point from which to go on."""
        text = self._text
        if not depth and text[start] not in "{[":
            ends = [end for end in (text.find("\n", start + 1), text.find("{", start + 1)) if end > 0]
            return min(ends, default=None), 0, start
        for token in _TOKEN.finditer(text, start):
            if text[token.start()] == '"':
                if token.end() >= len(text) - 1:
                    return None, depth, token.start()
            elif not (depth := depth + (1 if token[0] in "{[" else -1)):
                return token.end(), 0, token.end()
        return None, depth, len(text)

    def _next_sibling(self) -> int | None:
        """Where brackets do not balance, the next object at the same indentation is the next element."""
        indent = self._text[self._text.rfind("\n", 0, self._at) + 1 : self._at]
        found = -1 if indent.strip() else self._text.find(f"\n{indent}{{", self._at)
        return found if found > self._at else None

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        """At least doubles what is left, so that a long record is tried only a few times."""
        parts, wanted = [], min(max(_WINDOW, len(self._text) - self._at), MAX_RECORD // 4)
        try:
            while wanted > 0 and not self._ended:
                parts.append(chunk := next(self._chunks))
                wanted -= len(chunk)
        except StopIteration:
            self._ended = True
        except DamagedFileError as error:
            self._ended, self.failure = True, error
        if parts:
            kept = min(self._at, 200)  # enough to see the indentation
            self._text, self._at = "".join([self._text[self._at - kept :], *parts]), kept
        return bool(parts)
