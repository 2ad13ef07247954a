"""Reads files into batches. It blocks and writes nothing, so it runs in a thread or in the child process."""

import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from afterword.capture.batches import Batch, Captured, Task, Thread
from afterword.capture.cleaning import Cleaner, fault_of
from afterword.capture.files import InputFile
from afterword.capture.fingerprints import Fingerprinter
from afterword.capture.formats import READERS, holds_no_words
from afterword.capture.items import Checkpoint, Damage, Passed, Position, RecordError, Remembered, Said, Titled
from afterword.capture.limits import MAX_STRANGE
from afterword.capture.readers.protocol import Reader
from afterword.capture.redaction import Masker
from afterword.capture.report import Skipped
from afterword.capture.since import AgeFilter
from afterword.capture.streams import DamagedFileError
from afterword.capture.typed import is_programs_folder
from afterword.domain.messages import Role
from afterword.domain.sources import agent_of
from afterword.domain.time import Moment
from afterword.store.sources import Cursor
from afterword.text.display import counted, printable

UNKNOWN_FORMAT = "It is not in a conversation format that Afterword reads."
NO_CONVERSATIONS = "It holds no conversations that Afterword reads."
SECONDS_PER_REPORT = 1.0  # so that progress moves, and a pause is noticed, where there are few messages

_REPORTS_PER_FILE = 100
_WEIGHT_OF_A_MEMORY = 10  # it takes about as long to store as this many messages
_SHOULD_HOLD_RECORDS = re.compile(r"\.jsonl(?:\.zst|\.gz)?$|^conversations(?:-\d+)?\.json$")


def read_tasks(
    tasks: Sequence[Task], masker: Masker, upgraded: bool, folders: Sequence[str] = (), ignored: Sequence[str] = ()
) -> Generator[Batch, None, None]:
    """`folders` are those of the known projects, and `ignored` those that a rule ignores."""
    return _Reading(Cleaner(masker, upgraded=upgraded, ignored=ignored), folders).batches(tasks)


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
        self._source = ""  # that is being scanned
        self._batch = Batch()
        self._report_at = time.monotonic() + SECONDS_PER_REPORT
        self._done = 0
        self._accounted = 0  # files that were read, and things that were skipped
        self._position: Position | None = None
        self._damage: str | None = None
        self._afresh = False
        self._understood = False
        self._strange = 0
        self._age_filter = AgeFilter(None)
        self._turn = _Turn()

    def batches(self, tasks: Sequence[Task]) -> Generator[Batch, None, None]:
        done = 0
        for task in tasks:
            file = InputFile.at(Path(task.path), growing=task.source is not None)
            file.named = task.named
            self._position, self._damage, stamp = task.position, None, task.stamp
            self._afresh, self._age_filter = task.position is None, AgeFilter(task.since)
            self._turn, self._source = _Turn(), task.source or ""
            try:
                for _ in self._read(file, READERS.get(agent_of(self._source)), task.position):
                    if not self._age_filter.holds_requests:  # else a scan that resumed here would not know of them
                        self._note_cursor(task, "")
                    yield self._handed_over(done + _done_of(task, file))
            except OSError as error:
                stamp = ""
                if not (task.source and isinstance(error, FileNotFoundError)):  # agents move and delete their files
                    self._batch.unreadable.append(self._skipped(file, cannot_read(error)))
            for request in self._age_filter.standing_requests():
                with closing(Fingerprinter()) as fingerprinter:
                    self._add(file, agent_of(self._source), request, fingerprinter)
            if stamp or self._position != task.position:
                self._note_cursor(task, stamp)
            done += task.size
            if self._is_due:
                yield self._handed_over(done)
        yield self._handed_over(done)

    @property
    def _is_due(self) -> bool:
        return self._batch.full or time.monotonic() >= self._report_at

    def _read(self, file: InputFile, reader: Reader | None, position: Position | None) -> Iterator[None]:
        """Fills the batch, and yields whenever that should be handed over."""
        messages, faults, before = 0, 0, self._accounted
        file.folders = self._folders
        with closing(Fingerprinter()) as fingerprinter:
            try:
                if (reader := reader or self._reader_of(file)) is None:
                    return
                for item in reader.read(file, position):
                    messages += isinstance(item, (Said, Remembered))
                    if isinstance(item, Said):
                        self._take(file, item.source or reader.name, item, fingerprinter)
                    elif isinstance(item, Damage):
                        if (faults := faults + 1) <= _REPORTS_PER_FILE:
                            self._skip(file, item)
                    elif not isinstance(item, InputFile):
                        self._note(file, reader, item)
                    elif not holds_no_words(item.label.removeprefix(file.label)):
                        yield from self._read(item, None, None)
                    if self._is_due:
                        yield
            except (DamagedFileError, RecordError) as error:
                faults += 1
                self._skip(file, Damage(str(error)))
        is_archive = bool(reader and reader.is_archive)
        self._end(file, self._accounted - before if is_archive else messages, faults, is_archive=is_archive)

    def _end(self, file: InputFile, found: int, faults: int, *, is_archive: bool) -> None:
        if faults > _REPORTS_PER_FILE + 1:
            self._skip(file, Damage(f"In all, {counted(faults, 'record')} had to be skipped."))
        if not file.growing:
            is_strange, self._strange = self._strange > 0 and not found, 0
            if is_strange:
                self._skip(file, Damage("Its records are of a kind that this version of Afterword does not know."))
                return
        if not is_archive and (found or not faults):
            self._batch.files += 1
            self._accounted += 1
        elif file.named and not (found or faults):
            self._skip(file, Damage(NO_CONVERSATIONS))

    def _reader_of(self, file: InputFile) -> Reader | None:
        reader = next((reader for reader in READERS.values() if reader.recognises(file)), None)
        if reader is None and (damage := _why_unknown(file)):
            self._skip(file, damage)
        return reader

    def _count(self, passed: Passed) -> None:
        if passed is Passed.TURN:
            self._understood, self._strange = True, 0
        elif passed is not Passed.OTHER:
            self._strange += MAX_STRANGE if passed is Passed.FOREIGN else 1

    def _take(self, file: InputFile, source: str, said: Said, fingerprinter: Fingerprinter) -> None:
        self._understood, self._strange = True, 0
        self._folders.add(said.folder)
        for wanted in () if is_programs_folder(said.folder) else self._age_filter.sift(said):
            self._add(file, source, wanted, fingerprinter)

    def _add(self, file: InputFile, source: str, said: Said, fingerprinter: Fingerprinter) -> None:
        for fault in filter(None, map(fault_of, said.attachments)):
            self._skip(file, Damage(fault))
        texts, actions = self._cleaner.messages(source, said, file.label, fingerprinter), self._cleaner.actions(said)
        # A reply may tell of what its own tool calls found.
        for message in (*actions, *texts) if said.role is Role.ASSISTANT else (*texts, *actions):
            thread = self._cleaner.thread(self._filed_under(source), said.conversation, said.folder, said.remote_url)
            self._batch.add(thread, self._turn.placed(thread, said, message))

    def _filed_under(self, source: str) -> str:
        """The profile that holds it. A fingerprint has only the agent's name, so that an import doubles nothing."""
        return self._source if agent_of(self._source) == source else source

    def _note(self, file: InputFile, reader: Reader, item: Titled | Remembered | Checkpoint | Passed) -> None:
        if isinstance(item, Passed):
            self._count(item)
        elif isinstance(item, Checkpoint):
            self._position = item.position
            self._afresh |= item.position is None
        elif isinstance(item, Remembered):
            self._batch.memories.setdefault(file.label, []).append((item.line, item.record))
            self._batch.entries += _WEIGHT_OF_A_MEMORY
        elif item.conversation not in self._age_filter.conversations:  # a title may sum up what was too old
            thread = self._cleaner.thread(self._filed_under(item.source or reader.name), item.conversation, "", "")
            self._batch.titles[thread.source, thread.conversation] = self._cleaner.title(item.title)

    def _note_cursor(self, task: Task, stamp: str) -> None:
        if task.source:
            news = (self._damage, self._afresh, self._understood, self._strange, self._age_filter.left_out_at)
            self._batch.cursors.append(Cursor(task.source, task.path, stamp, self._position, *news))
            self._afresh, self._understood, self._strange = False, False, 0
            self._batch.entries += 1

    def _skip(self, file: InputFile, damage: Damage) -> None:
        self._batch.skipped.append(skipped := self._skipped(file, damage.cause, damage.line))
        self._damage = self._damage or str(skipped)
        self._accounted += 1

    def _skipped(self, file: InputFile, cause: str, line: int | None = None) -> Skipped:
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


def _why_unknown(file: InputFile) -> Damage | None:
    """In a folder, other files are passed over quietly, unless one should have held JSON records and has none."""
    named = file.named
    if not named and (file.sample or not _SHOULD_HOLD_RECORDS.search(file.name)):
        return None
    if file.sample or (named and file.head and file.head[0] not in "[{"):
        return Damage(UNKNOWN_FORMAT)
    try:
        with closing(file.records()) as records:
            damage = next((record for record in records if isinstance(record, Damage)), None)
    except DamagedFileError as error:
        return Damage(str(error))
    return damage or (Damage("It holds no messages." if file.head else "The file is empty.") if named else None)
