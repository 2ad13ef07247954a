"""What reading hands to storing: clean, masked messages, in amounts that fit one short transaction."""

from dataclasses import dataclass, field
from typing import NamedTuple

from afterword.capture.items import Position
from afterword.capture.report import Skipped
from afterword.domain.time import Moment
from afterword.memory.places import Place
from afterword.store.sources import Cursor

MAX_ENTRIES = 2000
MAX_BYTES = 2 * 2**20
READ = "read"  # an action that only tells where a turn has been


class Task(NamedTuple):
    """One file to read. A scan names its source; an import leaves it to be recognised."""

    path: str
    size: int  # of what is left to read
    source: str | None = None
    stamp: str = ""
    position: Position | None = None
    named: bool = False  # the person gave this very file, rather than its folder
    since: Moment | None = None
    changed_ns: int = 0


class Thread(NamedTuple):
    source: str
    conversation: str
    place: Place | None


class Attachment(NamedTuple):
    sha256: str
    name: str
    media_type: str
    content: bytes
    path: str  # of the file that held it


class Captured(NamedTuple):
    fingerprint: bytes
    aliases: tuple[bytes, ...]  # to look for, and never to store
    role: str
    speaker: str
    text: str
    said_at: Moment | None
    asked_at: Moment | None
    attachments: tuple[Attachment, ...]
    abridged: bool = False
    provider: str = ""
    picked: bool = False
    recoverable: bool = False
    prompt: "Captured | None" = None  # of an action's or a recoverable message's turn, if that was read along with it
    answers_at: Moment | None = None  # of the person's latest words within the turn, which a reply takes up too
    visited: tuple[Place, ...] = ()  # where else its turn has been
    private: str = ""  # what stood in private tags; never stored
    earlier_texts: tuple[str, ...] = ()  # as an earlier version may have masked it, for its tombstones; never stored
    hidden: tuple[str, ...] = ()
    action: str = ""  # an `ActionKind` or `READ`, for a path or a command. It is left out whenever a reply would be

    @property
    def keys(self) -> tuple[bytes, ...]:
        return self.fingerprint, *self.aliases

    @property
    def moments(self) -> list[Moment]:
        """When it was said, and what it replies to."""
        return [moment for moment in (self.said_at, self.asked_at, self.answers_at) if moment]


@dataclass(slots=True)
class Batch:
    messages: list[tuple[Thread, list[Captured]]] = field(default_factory=list)  # in the order of their files
    titles: dict[tuple[str, str], str] = field(default_factory=dict)  # by source and conversation
    memories: dict[str, list[tuple[int, object]]] = field(default_factory=dict)  # by file, with their lines
    secrets: dict[bytes, bool] = field(default_factory=dict)  # see `Masker.changes`
    cursors: list[Cursor] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unreadable: list[Skipped] = field(default_factory=list)  # worth another try
    files: int = 0
    done: int = 0  # bytes of all tasks so far
    entries: int = 0
    size: int = 0

    @property
    def full(self) -> bool:
        return self.entries >= MAX_ENTRIES or self.size >= MAX_BYTES

    def add(self, thread: Thread, message: Captured) -> None:
        if not self.messages or self.messages[-1][0] != thread:
            self.messages.append((thread, []))
        self.messages[-1][1].append(message)
        self.entries += 1
        self.size += len(message.text) + sum(len(attachment.content) for attachment in message.attachments)
