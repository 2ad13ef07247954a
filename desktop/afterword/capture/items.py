"""What a reader finds in a file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from afterword.domain.messages import ActionKind, Role
from afterword.domain.time import Moment

# Where to go on reading. It is stored as JSON, so it must hold no conversation text.
Position = Mapping[str, Any]

_PROSE = re.compile(r"\w \w")


class LocalTime(int):
    """The moment of a time that named no zone, as it is in this computer's."""

    clock: Moment  # the same reading in UTC


class Match(Enum):
    """When two messages are the same one."""

    IDENTITY = auto()  # their identities are equal, as with a UUID
    TEXT = auto()  # and so are their roles, speakers and texts
    OCCURRENCE = auto()  # and as many of that kind came before each in its file; only for files that are read whole


@dataclass(frozen=True, slots=True)
class Attached:
    content: bytes
    media_type: str
    name: str = ""


@dataclass(frozen=True, slots=True)
class Action:
    """What a tool call did. `readers.tool_calls.actions_in` finds them."""

    kind: ActionKind | None  # None for an argument that may name what it read, which is never stored
    text: str  # the path or the command, as the agent gave it


@dataclass(slots=True)
class Said:
    """One message, without injected context. Masking, and stripping our own served text, come after the reader."""

    conversation: str
    role: Role
    text: str
    said_at: Moment | None
    identity: tuple[str | int | None, ...]  # must not depend on the file's place, nor hold any of the text
    match: Match = Match.TEXT
    speaker: str = ""
    folder: str = ""
    remote_url: str = ""
    visited: tuple[str, ...] = ()  # the folders that its turn has been in so far
    asked_at: Moment | None = None  # of the prompt that a reply answers, so that a private pause takes both
    attachments: tuple[Attached, ...] = ()
    source: str = ""  # when it is not the reader's name
    fingerprint: bytes = b""  # only for what we exported ourselves
    abridged: bool = False  # a copy with no id, perhaps cut, that gives way to the message itself
    provider: str = ""  # whose model the agent was talking to, if the file says
    picked: bool = False  # chosen from the options in the message before, not typed
    recoverable: bool = False  # of a kind that earlier versions lost
    same_as: "Said | None" = None  # another record of it, which may have been stored in its place
    hidden: tuple[str, ...] = ()  # parts of its text that an export of ours marks so
    actions: tuple[Action, ...] = ()  # of a reply, whose text may be empty; they go with the prompt before it


@dataclass(frozen=True, slots=True)
class Titled:
    """It must follow a message of the conversation."""

    conversation: str
    title: str
    source: str = ""


@dataclass(frozen=True, slots=True)
class Remembered:
    """A record of `export memories`. It is checked and masked where it is stored."""

    line: int
    record: object


class Passed(Enum):
    """A record that gave no message. From these we learn that a source's format has changed."""

    TURN = auto()  # understood and left out, such as a tool's output or a subagent's task
    OTHER = auto()  # bookkeeping
    STRANGE = auto()  # of an unknown kind, with words in it
    FOREIGN = auto()  # a whole store of an unknown kind

    @classmethod
    def unknown(cls, record: object) -> "Passed":
        values = [record]
        while values:
            value = values.pop()
            if isinstance(value, str) and _PROSE.search(value):
                return cls.STRANGE
            values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return cls.OTHER


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Everything before this position has been yielded. None says that the file is read from its start again."""

    position: Position | None


class RecordError(Exception):
    """One record cannot be used. Its message is a sentence for the person."""


class DamagedFileError(Exception):
    """The rest of a file cannot be read, however often we try. Its message is a sentence for the person."""
