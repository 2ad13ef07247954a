"""DotClaw: `history.jsonl` in a conversation's folder, and the archives `conversations/YYYY-MM-DD-title.md`."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from afterword.capture.files import InputFile
from afterword.capture.items import Match, Position, Said
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import checked_role, keyed, name_of, spoken_text
from afterword.domain.messages import Role
from afterword.domain.time import Moment

_ARCHIVE_TURN = re.compile(r"^\*\*(User|Assistant)\*\*: ?", re.MULTILINE)
_ARCHIVED = re.compile(r"^Archived: ", re.MULTILINE)
_CHAT_MESSAGE = re.compile(r"<message (?P<attributes>[^<>]*)>(?P<text>[^<]*)")
_ATTRIBUTE = re.compile(r'\b(sender|time)="([^"]*)"')
_FIELDS = frozenset({"role", "content", "timestamp", "seq"})
_MACHINE_OPENINGS = ("[SCHEDULED TASK", "[HEARTBEAT")


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    return _read_archive(file) if _is_archive(file) else _read_history(file)


def _read_history(file: InputFile) -> Iterator[Item]:
    """Compaction rewrites it shorter, and keeps each message's number and time."""
    conversation = name_of(keyed(file.object_beside("session.json")).get("sessionid")) or file.folder_name
    asked_at: Moment | None = None
    for row in file.rows():
        with file.skipping():
            if role := checked_role(row.get("role")):
                said_at, text = parse_time(row.get("timestamp")), spoken_text(row.get("content"))
                asked_at = said_at if role is Role.USER else asked_at
                identity = (name_of(row.get("seq")), said_at or conversation)
                yield from _unwrapped(Said(conversation, role, text, said_at, identity, asked_at=asked_at))


def _read_archive(file: InputFile) -> Iterator[Item]:
    """Its date is the day of archiving, not of speaking, so its messages have none."""
    conversation = file.name.removesuffix(".md")
    _, *pieces = _ARCHIVE_TURN.split(file.text())
    for sender, text in zip(pieces[::2], pieces[1::2], strict=True):
        said = Said(conversation, Role(sender.lower()), text, None, (conversation,), Match.OCCURRENCE, abridged=True)
        yield from _unwrapped(said)


def _unwrapped(said: Said) -> Iterator[Said]:
    """The host hands over the chat's new messages as one prompt in XML, each with its sender."""
    if said.role is Role.ASSISTANT:
        yield said
    elif said.text.lstrip().startswith("<messages>"):
        for found in _CHAT_MESSAGE.finditer(said.text):
            facts = dict(_ATTRIBUTE.findall(found["attributes"]))
            said_at = parse_time(facts.get("time"))
            yield replace(
                said,
                text=html.unescape(found["text"]),
                speaker=html.unescape(facts.get("sender", "")),
                said_at=said_at or said.said_at,
                identity=(said_at,) if said_at else said.identity,  # a prompt that failed is handed over again
            )
    elif not said.text.lstrip().startswith(_MACHINE_OPENINGS):
        yield said


def _is_archive(file: InputFile) -> bool:
    return file.name.lower().endswith(".md") and bool(_ARCHIVE_TURN.search(file.head) and _ARCHIVED.search(file.head))


def _recognises(file: InputFile) -> bool:
    """A plain history may number its records too, but has more to say about them."""
    rows = [row for row in map(keyed, file.sample) if "role" in row and "seq" in row]
    numbered = bool(rows) and (all(row.keys() <= _FIELDS for row in rows) or bool(file.beside("session.json")))
    return numbered or _is_archive(file)


READER = Reader("dotclaw", _recognises, _read)
