"""The events of one OpenClaw session, which are the same in its database and in its files."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import PureWindowsPath
from typing import Any

from afterword.capture.files import InputFile
from afterword.capture.items import Attached, Match, Passed, Said
from afterword.capture.readers.attachments import from_base64
from afterword.capture.readers.dialogs import answered, messages_of, questions_in, texts_in
from afterword.capture.readers.elements import without_elements
from afterword.capture.readers.protocol import Item
from afterword.capture.readers.tool_calls import actions_in, after_failure
from afterword.capture.readers.transcripts import Transcript
from afterword.capture.times import parse_time
from afterword.capture.typed import parts_of_prompt
from afterword.capture.values import Fields, checked_content, fields_of, label_of, parts_of, spoken_text, text_of
from afterword.domain import served
from afterword.domain.messages import Role

_BOOKKEEPING = ("custom", "custom_message", "compaction", "branch_summary", "session_info", "label", "reset")
_AUTOMATED_KEY = re.compile(r"(?:^|:)(?:(?:subagent|cron|hook|acp|internal-session-effects):|incognito-|heartbeat$)")
_SHARED_KEY = re.compile(r":(?:group|channel|room):")
_DELEGATED = ("[Subagent Context]", "[Subagent Task]")
_QUESTION_TOOL = "ask_user"
_MACHINE_OPENINGS = (
    *_DELEGATED,
    "[Inter-session message]",
    "[OpenClaw ",
    "[cron:",
    "Read HEARTBEAT.md",
    "Pre-compaction memory flush",
    "A new session was started via /new or /reset",
)
_COMMAND = re.compile(r"/[a-z][\w-]*(?:@\w+)?(?:[\s:]|\Z)", re.IGNORECASE)
_STAMP = re.compile(r"\A\s*\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,60}\]")
_INTERNAL = re.compile(r"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)", re.DOTALL)
# The first heading takes the rest of the text. Any other takes a fenced block, or else its paragraph.
_CONTEXT = re.compile(
    r"^(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata[^\n]*)[ \t]*$.*"
    r"|^[^\n]{0,200}(?:⟦openclaw:ctx⟧|\(untrusted[^()\n]{0,80}\):)[ \t]*$"
    r"(?:\n```.*?(?:\n```[ \t]*$|\Z)|(?:\n[^\n]+)*+)",
    re.MULTILINE | re.DOTALL,
)
_MEMORY_HEADING = re.compile(r"^(?:Context:|Untrusted context [^\n]*)[ \t]*\n(?=<active_memory_plugin>)", re.MULTILINE)
_NOTICE = re.compile(
    r"^(?:\[media attached[^\n]*\]|System: \[\d{4}-[^\n]*|Delivery: [^\n]*`message` tool[^\n]*)$", re.MULTILINE
)
_IN_A_GROUP = re.compile(r'"is_group_chat":\s*true|"group_subject":')
_REPLY_MARK = re.compile(r"\[\[\s*reply_to[^\[\]\n]{0,100}\]\]|\A\s*(?:NO_REPLY|HEARTBEAT_OK)\s*\Z")


class Speakers(Enum):
    """Who speaks in a session's `user` role."""

    PERSON = auto()
    GROUP = auto()
    NOBODY = auto()

    @classmethod
    def of(cls, key: str, entry: Fields) -> "Speakers":
        """`entry` is a row of `session_windows`, or an entry of `sessions.json`."""
        facts = {name.replace("_", "").lower(): value for name, value in entry.items()}
        if _AUTOMATED_KEY.search(key) or any(facts.get(name) for name in ("spawnedby", "acpowned", "pluginownerid")):
            return cls.NOBODY
        is_shared = _SHARED_KEY.search(key) or facts.get("chattype") in ("group", "channel", "room")
        return cls.GROUP if is_shared else cls.PERSON


class Session(Transcript):
    def __init__(self, file: InputFile, state: dict[str, Any], *, session: str, speakers: Speakers, root: str) -> None:
        """`root` leads from the file to OpenClaw's folder."""
        super().__init__(file, state)
        self._name = session
        self._speakers = speakers
        self._root = root

    def _items(self, record: Fields) -> Iterator[Item]:
        kind, message = label_of(record.get("type")), fields_of(record.get("message"))
        role = label_of(message.get("role")) if kind == "message" else ""
        if kind == "session":
            self._state["folder"] = text_of(record.get("cwd"))
        elif self._speakers is Speakers.NOBODY or self._state.get("delegated"):
            yield Passed.TURN
        elif role == "user":
            yield self._prompt(record, message)
        elif role in ("assistant", "toolresult"):
            answers_person = role == "assistant" and not self._state.get("aside")
            text = _REPLY_MARK.sub("", _text_in(message)) if answers_person else ""
            yield self._said(record, Role.ASSISTANT, text) if text.strip() else Passed.TURN
            if not self._state.get("aside"):
                yield from self._tools(record, message)
        elif kind not in _BOOKKEEPING:
            yield Passed.unknown(record)

    def _tools(self, record: Fields, message: Fields) -> Iterator[Said]:
        for call in parts_of(message.get("content")):
            if (
                call.get("name") == _QUESTION_TOOL and self._speakers is Speakers.PERSON
            ):  # in a group, anyone may answer
                self._questions[text_of(call.get("id"))] = questions_in(call.get("arguments"))
            if actions := actions_in(call.get("name"), call.get("arguments")):
                self._calls[text_of(call.get("id"))] = actions
        if questions := self._questions.pop(text_of(message.get("toolCallId")), None):
            given = fields_of(fields_of(fields_of(message.get("details")).get("answers")).get("answers"))
            lines = [line for q in questions for line in answered(q, texts_in(given.get(text_of(q.get("id")))))]
            yield from messages_of(lines, self._acted(record))
        actions = self._calls.pop(text_of(message.get("toolCallId")), ())
        if actions := after_failure(actions) if message.get("isError") else actions:
            yield self._acted(record, actions)

    def _prompt(self, record: Fields, message: Fields) -> Item:
        parts = checked_content(message)
        marks, written = fields_of(message.get("__openclaw")), _text_in(message)
        text, owner = _typed(written), marks.get("senderIsOwner", message.get("senderIsOwner"))
        own, plan = parts_of_prompt("openclaw", text)
        has_media = marks.get("media") or any(part.get("type") == "image" for part in parts)
        self._drop_open_calls()
        if text.startswith(_DELEGATED) and "aside" not in self._state:
            self._state["delegated"] = True
        is_shared = self._speakers is Speakers.GROUP or (_IN_A_GROUP.search(written) and not _IN_A_GROUP.search(text))
        self._state["aside"] = bool(
            (owner is not True if is_shared else owner is False)
            or fields_of(message.get("provenance")).get("kind", "external_user") != "external_user"
            or own.startswith(_MACHINE_OPENINGS)
            or _COMMAND.match(own)
            or (text and not (own or plan or has_media))
        )
        if self._state["aside"]:
            return Passed.TURN
        return self._asked(record, text, [*parts_of(marks.get("media")), *parts], self._attached)

    def _attached(self, entry: Fields) -> Attached | None:
        """Only a file's name is taken from the event, so that none can point outside the media folder."""
        if entry.get("type") == "image" and "data" in entry:
            return from_base64(entry["data"], entry.get("mimeType"))
        for place in (entry.get("url"), entry.get("path")):
            name = PureWindowsPath(text_of(place)).name
            if name and (media := self._file.beside(f"{self._root}/media/inbound/{name}")):
                return media.attached(text_of(entry.get("contentType")), text_of(entry.get("fileName")) or name)
        return None

    def _said(self, record: Fields, role: Role, text: str) -> Said:
        event, written_at = text_of(record.get("id")), parse_time(record.get("timestamp"))
        said_at = parse_time(record["message"].get("timestamp")) or written_at
        said = Said(self._name, role, text, said_at, (self._name, event, written_at))
        if len(event) >= 8 and written_at is not None:  # a fork copies both, and so does the move to the database
            said.identity, said.match = (event, written_at), Match.IDENTITY
        return self._in_turn(said)


def _text_in(message: Fields) -> str:
    return spoken_text(message.get("content") or "").replace("\r\n", "\n")


def _typed(text: str) -> str:
    # Our plug-in's text comes first, where it would hide a machine's opening.
    text = _INTERNAL.sub("", _STAMP.sub("", served.strip(text)).lstrip())
    text = without_elements(_MEMORY_HEADING.sub("", text), "active_memory_plugin", "relevant-memories")
    return _STAMP.sub("", _NOTICE.sub("", _CONTEXT.sub("", text))).strip()
