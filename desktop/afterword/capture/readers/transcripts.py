"""Reads a growing JSON Lines transcript from where the last read stopped."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from afterword.capture.files import InputFile
from afterword.capture.items import Action, Checkpoint, Position, Said
from afterword.capture.json_lines import line_records
from afterword.capture.readers.attachments import Take, attached_in, from_part
from afterword.capture.readers.protocol import Item
from afterword.capture.values import Fields, checked_object
from afterword.domain.messages import Role

_CHECKED_BYTES = 2048
_CHECKPOINT_BYTES = 2**20


class Transcript(ABC):
    """Turns the records of one file into messages."""

    def __init__(self, file: InputFile, state: dict[str, Any]) -> None:
        self._file = file
        self._state = state
        self._name = file.name.partition(".")[0]  # of the conversation, unless a record gives its "session"
        self._calls: dict[str, tuple[Action, ...]] = {}  # that wait for their result, by id
        self._questions: dict[str, list[Fields]] = {}  # that wait for an answer, by the id of their call

    @abstractmethod
    def _items(self, record: Fields) -> Iterator[Item]:
        """Raises RecordError. A record of a kind that it does not know gives `Passed.unknown`."""

    @abstractmethod
    def _said(self, record: Fields, role: Role, text: str) -> Said:
        """A message with the record's time and identity."""

    def feed(self, value: object) -> Iterator[Item]:
        if value is not None:
            with self._file.skipping():
                yield from self._items(checked_object(value))

    def read(self, values: Iterable[object]) -> Iterator[Item]:
        for value in values:
            yield from self.feed(value)
        yield from self.finish()

    def finish(self) -> Iterator[Item]:
        """The file ends here, for now."""
        yield from ()

    @property
    def state(self) -> dict[str, Any] | None:
        """What a later read needs to go on after the last record. None while a message is only half known."""
        return None if self._calls or self._questions or self._is_holding() else dict(self._state)

    def _is_holding(self) -> bool:
        """Whether it knows more than its state, calls and questions."""
        return False

    def _drop_open_calls(self) -> None:
        self._calls, self._questions = {}, {}

    @property
    def _conversation(self) -> str:
        return self._state.get("session") or self._name

    def _in_turn(self, said: Said) -> Said:
        """Adds what the state knows of its turn."""
        said.folder, said.visited = self._state.get("folder", ""), tuple(self._state.get("visited", ()))
        if said.role is Role.ASSISTANT:
            said.asked_at, said.provider = self._state.get("asked_at"), self._state.get("provider", "")
        return said

    def _asked(self, record: Fields, text: str, parts: Iterable[Fields], take: Take = from_part) -> Said:
        """The prompt that later replies answer, with the files in these parts."""
        said = self._said(record, Role.USER, text)
        said.attachments, self._state["asked_at"] = attached_in(self._file, parts, take), said.said_at
        return said

    def _acted(self, record: Fields, actions: tuple[Action, ...] = ()) -> Said:
        """A reply with no words, which stands for a tool's result."""
        return replace(self._said(record, Role.ASSISTANT, ""), actions=actions)


def is_transcript(name: str) -> bool:
    return name.endswith((".jsonl", ".jsonl.zst", ".jsonl.gz"))


def read_transcript(
    file: InputFile, position: Position | None, begin: Callable[[InputFile, dict[str, Any]], Transcript]
) -> Iterator[Item]:
    if not file.growing:
        yield from begin(file, {}).read(record.value for record in file.records())
        return
    with file.open() as stream:
        position = _resumed(stream, position)
        transcript = begin(file, dict(position["state"]))
        offset, line, state = position["offset"], position["line"], position["state"]
        if not offset:
            yield Checkpoint(None)
        announced = offset
        for record in file.reporting(line_records(stream, offset=offset, line=line, growing=True)):
            yield from transcript.feed(record.value)
            if record.end and (settled := transcript.state) is not None:
                offset, line, state = record.end, record.line, settled
                if offset - announced >= _CHECKPOINT_BYTES:
                    yield from _checkpoint(stream, offset, line, state)
                    announced = offset
        yield from transcript.finish()
        yield from _checkpoint(stream, offset, line, state)


def _resumed(stream: IO[bytes], position: Position | None) -> Position:
    """A file that has shrunk or was rewritten is read from its start."""
    if position and stream.seekable() and _check(stream, position["offset"]) == position["check"]:
        stream.seek(position["offset"])
        return position
    return {"offset": 0, "line": 0, "state": {}}


def _checkpoint(stream: IO[bytes], offset: int, line: int, state: dict[str, Any]) -> Iterator[Checkpoint]:
    if stream.seekable():
        yield Checkpoint({"offset": offset, "line": line, "check": _check(stream, offset), "state": state})


def _check(stream: IO[bytes], offset: int) -> int:
    """A checksum of the first and last bytes before the offset."""
    back, length, checksum = stream.tell(), min(offset, _CHECKED_BYTES), 0
    for start in (0, offset - length):
        stream.seek(start)
        checksum = zlib.crc32(stream.read(length), checksum)
    stream.seek(back)
    return checksum
