"""The plain history format: JSON records of `{role, content, timestamp?, conversation?, name?, cwd?, id?}`."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Any

from afterword.capture.files import InputFile
from afterword.capture.fingerprints import fingerprint_in
from afterword.capture.items import Action, Match, Passed, RecordError, Remembered, Said, Titled
from afterword.capture.json_documents import LIST_KEYS
from afterword.capture.readers.attachments import attached_in
from afterword.capture.readers.dialogs import texts_in
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import (
    Fields,
    checked_object,
    checked_role,
    fields_of,
    is_true,
    name_of,
    parts_of,
    text_in,
    text_of,
)
from afterword.domain.messages import ActionKind, Role
from afterword.domain.time import Moment
from afterword.memory.export import is_memory_record
from afterword.memory.places import is_foreign

_TEXT_PARTS = ("", "text", "input_text", "output_text")
_LISTS = (*LIST_KEYS, "history", "data", "items", "records")
_INHERITED = ("conversation", "cwd", "timestamp", "title")
_ACTIONS = {"edited": ActionKind.EDIT, "commands": ActionKind.COMMAND}
_SYNONYMS = {
    "text": "content",
    "time": "timestamp",
    "date": "timestamp",
    "createdat": "timestamp",
    "conversationid": "conversation",
    "sessionid": "conversation",
    "speaker": "name",
}


class _History:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._outline: str | None = None
        self._asked: tuple[str, Moment | None, str] = ("", None, "")
        self._titled: Titled | None = None
        self._wrappers = 0

    def read(self) -> Iterator[Item]:
        for record in self._file.records():
            yield from self._items(record.value, {}, whole=not record.partial)

    def _items(self, value: object, inherited: Fields, *, whole: bool = True) -> Iterator[Item]:
        fields = _normalised(value)
        if "role" not in fields and is_memory_record(value):
            yield Remembered(self._file.line, value)
            return
        listed = value if isinstance(value, list) else _list_in(fields)
        if listed is None:
            with self._file.skipping():
                checked_object(value)
                yield from self._message({**inherited, **fields} if inherited else fields)
        else:
            shared = {**inherited, **{key: fields[key] for key in _INHERITED if key in fields}}
            if "messages" in fields:  # each such list is a conversation
                self._wrappers += whole
                shared.setdefault("conversation", name_of(fields.get("id")))
                shared["#"] = f"#{self._wrappers}" if self._wrappers > 1 else ""
            for element in listed:
                yield from self._items(element, shared)

    def _message(self, fields: Fields) -> Iterator[Item]:
        if "role" not in fields:
            raise RecordError("It has no “role”.")
        if (role := checked_role(fields["role"])) is None:
            yield Passed.OTHER
            return
        parts = _parts(fields)
        text = text_in([part for part in parts if text_of(part.get("type")).lower() in _TEXT_PARTS])
        said_at, own_id = parse_time(fields.get("timestamp")), name_of(fields.get("id"))
        named, number = name_of(fields.get("conversation")), fields.get("#", "")
        conversation, cwd = named or self._file.label + number, text_of(fields.get("cwd")).strip()
        if role is Role.USER:
            self._asked = (conversation, said_at, self._folder(cwd))
        if self._outline is None:
            self._outline = outline(self._file.label, text)
        said = Said(
            conversation,
            role,
            text,
            said_at,
            identity=(named or (number if said_at else self._outline + number), cwd, own_id, said_at),
            match=Match.TEXT if own_id else Match.OCCURRENCE,
            speaker=name_of(fields.get("name")),
            folder=self._folder(cwd),
            visited=(self._asked[2],) if self._asked[0] == conversation else (),
            asked_at=self._asked[1] if self._asked[0] == conversation else None,
            attachments=attached_in(self._file, parts) if role is Role.USER else (),
            picked=role is Role.USER and is_true(fields.get("picked")),
            actions=tuple(Action(kind, text) for key, kind in _ACTIONS.items() for text in texts_in(fields.get(key))),
        )
        if fingerprint := fingerprint_in(own_id, conversation, role, text):
            said.fingerprint, said.source = fingerprint, name_of(fields.get("source"))
            said.hidden = tuple(filter(None, texts_in(fields.get("hidden"))))
        yield said
        title = text_of(fields.get("title"))
        if title and (titled := Titled(conversation, title, said.source)) != self._titled:
            self._titled = titled
            yield titled

    def _folder(self, cwd: str) -> str:
        """A relative one starts from the file."""
        if not cwd or cwd[0] in "/~" or is_foreign(cwd) or not self._file.path:
            return cwd
        return os.fspath(self._file.path.parent / cwd)


def _parts(fields: Fields) -> list[Fields]:
    content = fields.get("content")
    if isinstance(content, str):
        return [{"text": content}]
    if isinstance(content, list | dict):
        parts: list[Fields] = [{key.lower(): value for key, value in part.items()} for part in parts_of(content)]
        if all("type" in part or "text" in part for part in parts):
            return parts
    elif content is None:
        if "toolcalls" in fields or "functioncall" in fields:
            return []
        raise RecordError("It has no “content”.")
    elif not isinstance(content, bool):
        return [{"text": str(content)}]
    raise RecordError("Its “content” is neither text nor a list of parts.")


def outline(label: str, opening: str) -> str:
    """Tells files apart where their messages have neither a conversation nor a time, yet survives a move.

    It is the file's name and the lengths of its first words, which do not disclose them.
    """
    name = PureWindowsPath(label).name.removesuffix(".gz").removesuffix(".zst")
    return f"{name.rpartition('.')[0] or name} " + "".join(str(min(len(word), 6)) for word in opening.split()[:40])


def _normalised(value: object) -> dict[str, Any]:
    fields = {_key(key): item for key, item in fields_of(value).items() if item is not None}
    for synonym, name in _SYNONYMS.items():
        if synonym in fields:
            fields.setdefault(name, fields[synonym])
    return fields


@lru_cache(maxsize=256)
def _key(key: str) -> str:
    return "".join(filter(str.isalnum, key[:40].lower()))


def _list_in(fields: Fields) -> list[Any] | None:
    if "role" in fields:
        return None
    return next((fields[key] for key in _LISTS if isinstance(fields.get(key), list)), None)


def _holds_message(value: object) -> bool:
    fields = _normalised(value)
    if (listed := _list_in(fields)) is not None:
        return any(map(_holds_message, listed))
    return ("role" in fields and "content" in fields) or is_memory_record(value)


READER = Reader("plain", lambda file: any(map(_holds_message, file.sample)), lambda file, _: _History(file).read())
