"""Dated lines, packed into a budget. Recall and the agents' briefings are both written with this."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import zip_longest
from typing import TypeVar

from afterword.domain import served
from afterword.domain.messages import ActionKind
from afterword.domain.scope import Scope
from afterword.domain.time import Moment, day_label
from afterword.text.display import one_line, shorten
from afterword.text.sentences import sentence_spans
from afterword.text.tokens import BYTES_PER_TOKEN, count_tokens

Wanted = TypeVar("Wanted")

USER = "User"
ASSISTANT = "Assistant"
ACTION_LABELS = {ActionKind.EDIT: "Edited", ActionKind.COMMAND: "Ran"}

GAP = " … "

RULES = "# The user's rules"
PROJECT_FACTS = "# This project"
LESSONS = "# Lessons"

_MEMORIES = '# Memories ("I" is the user)'
_FIRST_HEADINGS = {heading: place for place, heading in enumerate((RULES, PROJECT_FACTS, LESSONS, _MEMORIES))}
_NAME_LENGTH = 60
_PLAIN_NAME = re.compile(r"(?!user$|assistant$|page$|edited$|ran$)[^\W\d][\w .'’-]*", re.IGNORECASE)


class ItemKind(StrEnum):
    MEMORY = "memory"
    PASSAGE = "passage"
    DOCUMENT = "document"
    ATTACHMENT = "attachment"


@dataclass(frozen=True, slots=True)
class Item:
    """One line of a reply."""

    kind: ItemKind
    text: str
    said_at: Moment | None
    scope: Scope
    earlier: bool = False  # it was replaced, or its dates have passed
    memory_id: str | None = None
    quote: str | None = None  # a memory's latest evidence
    is_lesson: bool = False
    account: str = ""  # the server's host, for a memory that rests on it alone
    speaker: str = ""  # a passage's, as `speaker_label` gives it
    source: str = ""  # an agent or a format; a document's origin
    conversation: str | None = None  # the source's own id; a document's title
    passage_id: int | None = None
    message_id: int | None = None
    attachment_id: int | None = None
    heading: str = ""  # a briefing's, in place of the usual one
    position: int = 0  # within its passage
    handle: str = ""  # by which to read on from it
    undone: bool = False  # the reply also has the later words that reverted or corrected it

    def __post_init__(self) -> None:
        """The text is as it will stand in a reply."""
        wrapped = served.wrap(one_line(self.text))
        object.__setattr__(self, "text", wrapped[len(served.OPENING) : -len(served.CLOSING)])

    @property
    def key(self) -> str:
        """The same for as long as the item reads the same."""
        identity = self.memory_id or f"{self.conversation}\n{self.said_at}\n{self.speaker}"
        return hashlib.sha256(f"{identity}\n{self.earlier}\n{self.text}".encode()).hexdigest()[:16]

    def opening(self, length: int) -> "Item":
        """Its first sentences, or the start of the first if that alone is too long."""
        if len(self.text) <= length:
            return self
        end = max((end for _, end in sentence_spans(self.text) if end <= length - 2), default=0)
        return replace(self, text=f"{self.text[:end]} …" if end else shorten(self.text, length))


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    items: tuple[Item, ...] = ()

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)

    def parts(self) -> Iterator[tuple[str, str | None, int | None]]:
        """Each line with its memory's or passage's id. A heading may tell of the passage after it, and gets its id."""
        left = _by_line(self.items)
        for position, line in enumerate(self.text.split("\n")):
            if left and not line.startswith("#") and line.endswith(_ending(left[0])):
                item = left.pop(0)[0]
                yield line, item.memory_id, item.passage_id
            else:
                yield line, None, left[0][0].passage_id if position and left else None
        if left:
            raise ValueError("a reply's lines do not match its items, so forgetting would miss them")


def speaker_label(name: str, *, by_assistant: bool) -> str:
    """A name that could pass for a heading, a memory or one of our own labels goes in quotes."""
    if by_assistant or not (name := shorten(name, _NAME_LENGTH)):
        return ASSISTANT if by_assistant else USER
    return name if _PLAIN_NAME.fullmatch(name) else _quoted(name)


class Packer:
    """Takes items, the most wanted first, for as long as the whole reply stays within the budget.

    Memories come first, then each conversation's passages of one day under a heading, in the order said.
    Every line starts with words of ours and stored text has no line breaks, so it cannot pass for another record.
    """

    def __init__(self, budget: int, skip: Set[str] = frozenset()) -> None:
        # Each line is counted with a line break, and the last has none.
        self.room = budget * BYTES_PER_TOKEN - len(served.wrap("").encode()) + 1
        self._skip = skip
        self._sections: dict[tuple[str, ...], dict[str, Item]] = {}

    def add(self, item: Item) -> bool:
        """False when it does not fit, is to be skipped, or is there already."""
        section = _section(item)
        cost = self._cost_in(section, item)
        is_known = (key := item.key) in self._skip or item.memory_id in self._skip
        if cost > self.room or is_known or key in self._sections.get(section, ()):
            return False
        self.room -= cost
        self._sections.setdefault(section, {})[key] = item
        return True

    def cost(self, item: Item) -> int:
        """In bytes, with its heading if that is new."""
        return self._cost_in(_section(item), item)

    def _cost_in(self, section: tuple[str, ...], item: Item) -> int:
        if item.handle and _line_key(item) in map(_line_key, self._sections.get(section, {}).values()):
            return len(f"{GAP}{item.text}".encode())
        return _size(_line([item])) + (0 if section in self._sections else _heading_size(section[0]))

    def reply(self, *introduction: str) -> Reply:
        """An introduction is a line of ours before the records. The caller has left room for it."""
        lines = list(introduction)
        items: list[Item] = []
        for section in sorted(self._sections, key=lambda one: _FIRST_HEADINGS.get(one[0], len(_FIRST_HEADINGS))):
            ordered = sorted(self._sections[section].values(), key=_order_said)
            lines += [section[0], *map(_line, _by_line(ordered))]
            items += ordered
        opening = served.OPENING_WITH_RULES if (RULES,) in self._sections else served.OPENING
        return Reply(served.wrap("\n".join(lines), opening) if items else "", tuple(items))


def pack(items: Iterable[Item], budget: int, skip: Set[str] = frozenset()) -> Reply:
    packer = Packer(budget, skip)
    for item in items:
        packer.add(item)
    return packer.reply()


def in_turn(*lists: Iterable[Wanted]) -> list[Wanted]:
    """The first of each, then the second of each, so that none takes all the room."""
    return [one for turn in zip_longest(*lists) for one in turn if one]


def _section(item: Item) -> tuple[str, ...]:
    """The heading, and what keeps it apart from others that read the same."""
    if item.kind is ItemKind.MEMORY:
        return (item.heading or _MEMORIES,)
    heading = item.heading or f"# {day_label(item.said_at)}{_project(item.scope)}"
    if item.kind is ItemKind.DOCUMENT:
        return (f"{heading}, page {_quoted(item.conversation or '')} from {_quoted(item.source)}",)
    return heading, item.source, item.conversation or ""


def _order_said(item: Item) -> tuple[int, int, int]:
    return item.message_id or 0, item.passage_id or 0, item.position


def _line_key(item: Item) -> object:
    """Paragraphs of one passage share a line."""
    return (item.handle, item.speaker, item.earlier, item.undone) if item.handle else id(item)


def _by_line(items: Iterable[Item]) -> list[list[Item]]:
    lines: dict[object, list[Item]] = {}
    for item in items:
        lines.setdefault(_line_key(item), []).append(item)
    return list(lines.values())


def _line(items: list[Item]) -> str:
    item = items[0]
    if item.kind is ItemKind.MEMORY:
        label = f"[{item.memory_id}] {day_label(item.said_at)}{_project(item.scope)}"
        label += ", an agent's finding" if item.is_lesson else ""
        label += f", from {_quoted(item.account)}" if item.account else ""
    elif item.kind is ItemKind.ATTACHMENT:
        label = f"Attachment a{item.attachment_id}"
    else:
        label = item.speaker or "Page"
    return label + (" (undone later)" if item.undone else " (earlier)" if item.earlier else "") + _ending(items)


def _ending(items: list[Item]) -> str:
    return f": {GAP.join(item.text for item in items)}" + (f" [{items[0].handle}]" if items[0].handle else "")


def _project(scope: Scope) -> str:
    return f" in {_quoted(scope.project.name)}" if scope.project else ""


def _quoted(name: str) -> str:
    return '"' + shorten(name, _NAME_LENGTH).replace('"', "'") + '"'


def _heading_size(heading: str) -> int:
    return _size(heading) + (len(served.OPENING_WITH_RULES) - len(served.OPENING) if heading == RULES else 0)


def _size(line: str) -> int:
    return len(line.encode()) + 1
