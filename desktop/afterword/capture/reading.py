"""Reads files into batches. It blocks and writes nothing, so it runs in a thread or in the child process."""

import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from afterword.capture.batches import Batch, Captured, Task, Thread
from afterword.capture.cleaning import Cleaner, fault_of
from afterword.capture.files import InputFile
from afterword.capture.formats import READERS, holds_no_words
from afterword.capture.items import (
    Checkpoint,
    DamagedFileError,
    Passed,
    Position,
    RecordError,
    Remembered,
    Said,
    Titled,
)
from afterword.capture.limits import MAX_REPORTS, MAX_STRANGE
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.redaction import Masker
from afterword.capture.report import Skipped
from afterword.capture.since import AgeFilter
from afterword.capture.typed import is_programs_folder
from afterword.domain.messages import Role
from afterword.domain.sources import agent_of
from afterword.domain.time import Moment
from afterword.store.sources import Cursor
from afterword.text.display import counted, printable

UNKNOWN_FORMAT = "It is not in a conversation format that Afterword reads."
NO_CONVERSATIONS = "It holds no conversations that Afterword reads."
SECONDS_PER_REPORT = 1.0  # so that progress moves, and a pause is noticed, where there are few messages

_WEIGHT_OF_A_MEMORY = 10  # it takes about as long to store as this many messages
_SHOULD_HOLD_RECORDS = re.compile(r"\.jsonl(?:\.zst|\.gz)?$|^conversations(?:-\d+)?\.json$")


def read_tasks(
    tasks: Sequence[Task], masker: Masker, upgraded: bool, folders: Sequence[str] = (), ignored: Sequence[str] = ()
) -> Generator[Batch, None, None]:
    """`folders` are those of the known projects, and `ignored` those that a rule ignores."""
    cleaner = Cleaner(masker, upgraded=upgraded, ignored=ignored)
    with closing(cleaner.fingerprinter):
        yield from _Reading(cleaner, folders).batches(tasks)


class _Turn:
    """Links each message of a file to the prompt of its turn."""

    def __init__(self) -> None:
        self._thread: Thread | None = None
        self._prompt: Captured | None = None
        self._latest: Captured | None = None  # of the person's messages, whatever its kind
        self._answered_at: Moment | None = None

    def placed(self, thread: Thread, said: Said, message: Captured) -> Captured:
        if thread != self._thread:
            self._thread, self._prompt, self._latest, self._answered_at = thread, None, None, None
        if message.action:
            return message._replace(prompt=self._latest, answers_at=self._answered_at)
        if message.role == Role.USER and (message.text or message.private):
            self._latest = message._replace(attachments=())
        if said.role is Role.USER:
            self._answered_at = said.said_at if said.recoverable else None
        if said.recoverable:
            return message._replace(prompt=self._prompt, answers_at=self._answered_at)
        if said.role is Role.USER and message.text:
            self._prompt = message._replace(attachments=())
        return message._replace(answers_at=self._answered_at) if self._answered_at else message


class _Reading:
    def __init__(self, cleaner: Cleaner, folders: Sequence[str]) -> None:
        self._folders = set(folders)
        self._cleaner = cleaner
        self._batch = Batch()
        self._report_at = time.monotonic() + SECONDS_PER_REPORT
        self._done = 0
        self._accounted = 0  # files that were read, and things that were skipped

    def batches(self, tasks: Sequence[Task]) -> Iterator[Batch]:
        done = 0
        for task in tasks:
            file = InputFile.at(Path(task.path), growing=task.source is not None)
            file.named, stamp = task.named, task.stamp
            self._cursor = Cursor(task.source or "", task.path, "", task.position, None, afresh=task.position is None)
            self._age_filter, self._turn = AgeFilter(task.since), _Turn()
            reader = READERS.get(agent_of(self._cursor.source))
            try:
                for _ in self._read(file, reader, task.position):
                    if not self._age_filter.requests:  # else a scan that resumed here would not know of them
                        self._note_cursor("")
                    yield self._handed_over(done + _done_of(task, file))
            except OSError as error:
                stamp = ""
                if not (task.source and isinstance(error, FileNotFoundError)):  # agents move and delete their files
                    self._batch.unreadable.append(self._skipped(file, cannot_read(error)))
            for request in self._age_filter.requests.values():  # the next scan goes on from the end
                self._add(file, agent_of(self._cursor.source), request)
            if stamp or self._cursor.position != task.position:
                self._note_cursor("" if file.half_written else stamp)
            done += task.size
            if self._is_due:
                yield self._handed_over(done)
        yield self._handed_over(done)

    @property
    def _is_due(self) -> bool:
        return self._batch.full or time.monotonic() >= self._report_at

    def _read(self, file: InputFile, reader: Reader | None, position: Position | None) -> Iterator[None]:
        """Fills the batch, and yields whenever that should be handed over."""
        messages, before = 0, self._accounted
        file.folders, file.on_fault = self._folders, partial(self._skip, file)
        self._cleaner.fingerprinter.begin_file()
        try:
            if (reader := reader or _reader_of(file)) is None:
                return
            for item in reader.read(file, position):
                messages += isinstance(item, (Said, Remembered))
                if not isinstance(item, InputFile):
                    self._take(file, reader.name, item)
                elif not holds_no_words(item.label.removeprefix(file.label)):
                    yield from self._read(item, None, None)
                if self._is_due:
                    yield
        except (DamagedFileError, RecordError) as error:
            file.faults += 1
            self._skip(file, str(error))
        is_archive = bool(reader and reader.is_archive)
        self._end(file, self._accounted - before if is_archive else messages, is_archive=is_archive)

    def _end(self, file: InputFile, found: int, *, is_archive: bool) -> None:
        strange = 0 if file.growing else self._cursor.strange  # a scan tells of them once there are several
        self._cursor = self._cursor._replace(strange=self._cursor.strange - strange)
        if file.faults > MAX_REPORTS + 1:
            self._skip(file, f"In all, {counted(file.faults, 'record')} had to be skipped.")
        if strange and not found:
            self._skip(file, "Its records are of a kind that this version of Afterword does not know.")
        elif not is_archive and (found or not file.faults):
            self._batch.files += 1
            self._accounted += 1
        elif file.named and not (found or file.faults):
            self._skip(file, NO_CONVERSATIONS)

    def _take(self, file: InputFile, source: str, item: Item) -> None:
        cursor = self._cursor
        if (isinstance(item, Said) or item is Passed.TURN) and (cursor.strange or not cursor.understood):
            self._cursor = cursor._replace(understood=True, strange=0)
        match item:
            case Said():
                self._folders.add(item.folder)
                for wanted in () if is_programs_folder(item.folder) else self._age_filter.sift(item):
                    self._add(file, item.source or source, wanted)
            case Passed.STRANGE | Passed.FOREIGN:
                self._cursor = cursor._replace(strange=cursor.strange + (MAX_STRANGE if item is Passed.FOREIGN else 1))
            case Checkpoint(position):
                self._cursor = cursor._replace(position=position, afresh=cursor.afresh or position is None)
            case Remembered(line, record):
                self._batch.memories.setdefault(file.label, []).append((line, record))
                self._batch.entries += _WEIGHT_OF_A_MEMORY
            case Titled() if item.conversation not in self._age_filter.conversations:  # it may sum up what was too old
                thread = self._cleaner.thread(self._filed_under(item.source or source), item.conversation, "", "")
                self._batch.titles[thread.source, thread.conversation] = self._cleaner.title(item.title)

    def _add(self, file: InputFile, source: str, said: Said) -> None:
        for fault in filter(None, map(fault_of, said.attachments)):
            self._skip(file, fault)
        texts, actions = self._cleaner.messages(source, said, file.label), self._cleaner.actions(said)
        # A reply may tell of what its own tool calls found.
        for message in (*actions, *texts) if said.role is Role.ASSISTANT else (*texts, *actions):
            thread = self._cleaner.thread(self._filed_under(source), said.conversation, said.folder, said.remote_url)
            self._batch.add(thread, self._turn.placed(thread, said, message))

    def _filed_under(self, source: str) -> str:
        """The profile that holds it. A fingerprint has only the agent's name, so that an import doubles nothing."""
        return self._cursor.source if agent_of(self._cursor.source) == source else source

    def _note_cursor(self, stamp: str) -> None:
        if self._cursor.source:
            self._batch.cursors.append(self._cursor._replace(stamp=stamp, left_out_at=self._age_filter.left_out_at))
            self._cursor = self._cursor._replace(afresh=False, understood=False, strange=0)
            self._batch.entries += 1

    def _skip(self, file: InputFile, cause: str, line: int = 0) -> None:
        self._batch.skipped.append(skipped := self._skipped(file, cause, line))
        self._cursor = self._cursor._replace(damage=self._cursor.damage or str(skipped))
        self._accounted += 1

    def _skipped(self, file: InputFile, cause: str, line: int = 0) -> Skipped:
        return Skipped(self._cleaner.masked(printable(file.label)), self._cleaner.masked(cause), line or None)

    def _handed_over(self, done: int) -> Batch:
        batch, self._batch = self._batch, Batch()
        batch.secrets = self._cleaner.masker.changes()
        batch.done = self._done = max(done, self._done)
        self._report_at = time.monotonic() + SECONDS_PER_REPORT
        return batch


def _done_of(task: Task, file: InputFile) -> int:
    if file.share_read is not None:
        return int(task.size * file.share_read)
    resumed_at: int = (task.position or {}).get("offset", 0)
    return max(0, min(task.size, file.bytes_read - resumed_at))


def cannot_read(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file or folder."
    return f"It cannot be read: {(error.strerror or str(error)).lower()}."


def _reader_of(file: InputFile) -> Reader | None:
    """In a folder, other files are passed over quietly, unless one should have held JSON records and has none."""
    reader = next((reader for reader in READERS.values() if reader.recognises(file)), None)
    if reader or not (file.named or (_SHOULD_HOLD_RECORDS.search(file.name) and not file.sample)):
        return reader
    if file.sample or (file.named and file.head and file.head[0] not in "[{"):
        raise RecordError(UNKNOWN_FORMAT)
    with closing(file.parsed()) as records:
        if damaged := next((record for record in records if record.fault), None):
            file.skip(damaged.fault, damaged.line)
        elif file.named:
            file.skip("It holds no messages." if file.head else "The file is empty.")
    return None
