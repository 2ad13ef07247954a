"""Reads files into batches. It blocks and writes nothing, so it runs in a thread or in the child process."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from afterword.capture.batches import Batch, Cursor, Task
from afterword.capture.cleaning import Cleaner, fault_of
from afterword.capture.files import InputFile
from afterword.capture.fingerprints import Fingerprinter
from afterword.capture.items import Checkpoint, Damage, Position, Remembered, Said, Titled
from afterword.capture.readers import READERS
from afterword.capture.readers.protocol import Reader
from afterword.capture.report import Skipped
from afterword.capture.streams import DamagedFileError
from afterword.domain.text import counted, printable

UNKNOWN_FORMAT = "It is not in a conversation format that Afterword reads."

_REPORTS_PER_FILE = 100
_WEIGHT_OF_A_MEMORY = 10  # it takes about as long to store as this many messages
_BYTES_PER_REPORT = 16 * 2**20  # so that progress moves, and a pause is noticed, where there are few messages


def read_tasks(tasks: Sequence[Task], patterns: Sequence[re.Pattern[str]]) -> Generator[Batch, None, None]:
    return _Reading(Cleaner(patterns)).batches(tasks)


class _Reading:
    def __init__(self, cleaner: Cleaner) -> None:
        self._cleaner = cleaner
        self._batch = Batch()
        self._position: Position | None = None
        self._damage: str | None = None
        self._afresh = False

    def batches(self, tasks: Sequence[Task]) -> Generator[Batch, None, None]:
        done = reported = 0
        for task in tasks:
            file = InputFile.at(Path(task.path), growing=task.source is not None)
            self._position, self._damage, stamp = task.position, None, task.stamp
            self._afresh = task.position is None
            try:
                for _ in self._read(file, READERS.get(task.source or ""), task.position, named=task.named):
                    self._note_cursor(task, "")
                    yield self._handed_over(reported := done + min(task.size, file.bytes_read))
            except OSError as error:
                stamp = ""
                if not (task.source and isinstance(error, FileNotFoundError)):  # agents move and delete their files
                    self._batch.unreadable.append(self._skipped(file, cannot_read(error)))
            if stamp or self._position != task.position:
                self._note_cursor(task, stamp)
            done += task.size
            if self._batch.full or done - reported >= _BYTES_PER_REPORT:
                yield self._handed_over(reported := done)
        yield self._handed_over(done)

    def _read(
        self, file: InputFile, reader: Reader | None, position: Position | None, *, named: bool
    ) -> Iterator[None]:
        """Fills the batch, and yields whenever that should be handed over."""
        reader = reader or next((reader for reader in READERS.values() if reader.recognises(file)), None)
        if reader is None:
            if damage := _why_unknown(file, named=named):
                self._skip(file, damage)
            return
        messages = faults = 0
        with closing(Fingerprinter()) as fingerprinter:
            try:
                for item in reader.read(file, position):
                    messages += isinstance(item, (Said, Remembered))
                    if isinstance(item, Said):
                        self._take(file, item.source or reader.name, item, fingerprinter)
                    elif isinstance(item, Damage):
                        if (faults := faults + 1) <= _REPORTS_PER_FILE:
                            self._skip(file, item)
                    elif isinstance(item, InputFile):
                        yield from self._read(item, None, None, named=False)
                    else:
                        self._note(file, reader, item)
                    if self._batch.full:
                        yield
            except DamagedFileError as error:
                faults += 1
                self._skip(file, Damage(str(error)))
        if faults > _REPORTS_PER_FILE + 1:
            self._skip(file, Damage(f"In all, {counted(faults, 'record')} had to be skipped."))
        self._batch.files += bool(messages or not faults)

    def _take(self, file: InputFile, source: str, said: Said, fingerprinter: Fingerprinter) -> None:
        for fault in filter(None, map(fault_of, said.attachments)):
            self._skip(file, Damage(fault))
        if message := self._cleaner.message(source, said, file.label, fingerprinter):
            self._batch.add(self._cleaner.thread(source, said.conversation, said.folder, said.remote_url), message)

    def _note(self, file: InputFile, reader: Reader, item: Titled | Remembered | Checkpoint) -> None:
        if isinstance(item, Checkpoint):
            self._position = item.position
            self._afresh |= item.position is None
        elif isinstance(item, Remembered):
            self._batch.memories.setdefault(file.label, []).append((item.line, item.record))
            self._batch.entries += _WEIGHT_OF_A_MEMORY
        else:
            thread = self._cleaner.thread(item.source or reader.name, item.conversation, "", "")
            self._batch.titles[thread.source, thread.conversation] = self._cleaner.name(item.title)

    def _note_cursor(self, task: Task, stamp: str) -> None:
        if task.source:
            self._batch.cursors.append(
                Cursor(task.source, task.path, stamp, self._position, self._damage, self._afresh)
            )
            self._afresh = False
            self._batch.entries += 1

    def _skip(self, file: InputFile, damage: Damage) -> None:
        self._batch.skipped.append(skipped := self._skipped(file, damage.cause, damage.line))
        self._damage = self._damage or str(skipped)

    def _skipped(self, file: InputFile, cause: str, line: int | None = None) -> Skipped:
        return Skipped(self._cleaner.masked(printable(file.label)), self._cleaner.masked(cause), line)

    def _handed_over(self, done: int) -> Batch:
        batch, self._batch = self._batch, Batch()
        batch.done = done
        return batch


def cannot_read(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file or folder."
    return f"It cannot be read: {(error.strerror or str(error)).lower()}."


def _why_unknown(file: InputFile, *, named: bool) -> Damage | None:
    """In a folder, other files are passed over quietly, unless one should have held JSON records and has none."""
    if not named and (file.sample or not file.label.endswith((".jsonl", ".jsonl.zst", ".jsonl.gz"))):
        return None
    if file.sample or (named and file.head and file.head[0] not in "[{"):
        return Damage(UNKNOWN_FORMAT)
    try:
        with closing(file.records()) as records:
            damage = next((record for record in records if isinstance(record, Damage)), None)
    except DamagedFileError as error:
        return Damage(str(error))
    return damage or (Damage("It holds no messages." if file.head else "The file is empty.") if named else None)
