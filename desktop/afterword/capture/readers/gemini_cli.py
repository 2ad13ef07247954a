"""Gemini CLI: `~/.gemini/tmp/<project>/chats/session-….jsonl`, a log of changes, or in older versions one document.

Removals in the log are not replayed: resuming a conversation lists real prompts among them.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from afterword.capture.files import InputFile
from afterword.capture.items import Match, Passed, Position, RecordError, Said, Titled
from afterword.capture.readers.attachments import from_base64
from afterword.capture.readers.dialogs import Line, answered, messages_of, questions_in, texts_in, typed_line
from afterword.capture.readers.elements import without_elements
from afterword.capture.readers.protocol import Item, LiveSource, Reader
from afterword.capture.readers.tool_calls import actions_in, after_failure
from afterword.capture.readers.transcripts import Transcript, read_transcript
from afterword.capture.times import parse_time
from afterword.capture.values import (
    Fields,
    checked_content,
    fields_of,
    joined,
    label_of,
    object_of,
    part_texts,
    parts_of,
    text_in,
    text_of,
)
from afterword.domain.messages import Role
from afterword.system.agent_folders import FOLDERS

_BOOKKEEPING = ("info", "error", "warning")
_MACHINE_OPENINGS = (
    "<session_context>",
    "<state_snapshot>",
    "I ran the following shell command:",
    "This is the Gemini CLI. We are setting up the context",
    "System: Please continue.",
)
_REFERENCED_FILES = "--- Content from referenced files ---"
_STEERING = ("User steering update:\n", "User hints:\n")  # typed while it was busy
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at: ", re.DOTALL)
_HASHED = re.compile(r"([0-9a-f]{64})[/\\]chats[/\\]")
_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")


class _Chat(Transcript):
    def __init__(self, file: InputFile, state: dict[str, Any]) -> None:
        super().__init__(file, state)
        self._replies: dict[object, Said] = {}  # until the next prompt, since a later line may replace one
        self._title = ""
        self._folder = root.head.strip() if (root := file.beside("../.project_root")) else _hashed_folder(file)

    def _is_holding(self) -> bool:
        return bool(self._replies)

    def _items(self, record: Fields) -> Iterator[Item]:
        facts = fields_of(record.get("$set")) or record
        if "type" in record:
            yield from self._message(record)
        elif "$set" in record or "sessionId" in record:
            self._state.setdefault("session", text_of(facts.get("sessionId")))
            self._state["subagent"] = self._state.get("subagent") or facts.get("kind") == "subagent"
            self._title = text_of(facts.get("summary")) or self._title
            for message in parts_of(facts["messages"]) if "messages" in facts else ():
                with self._file.skipping():
                    yield from self._message(message)
        elif "$patch" not in record and "$rewindTo" not in record:
            yield Passed.unknown(record)

    def finish(self) -> Iterator[Item]:
        replies, self._replies = self._replies, {}
        yield from replies.values()
        if self._title:
            yield Titled(self._conversation, self._title)

    def _message(self, record: Fields) -> Iterator[Item]:
        kind = label_of(record.get("type"))
        if kind not in ("user", "gemini"):
            yield Passed.OTHER if kind in _BOOKKEEPING else Passed.unknown(record)
            return
        parts = checked_content(record, (str, list, dict))
        yield Passed.TURN
        if self._state.get("subagent"):
            return
        if any("functionResponse" in part for part in parts):
            texts = part_texts(parts)
            self._dialog(record, 0, [Line(Role.USER, text) for text in texts if text.startswith(_STEERING)])
        elif kind == "user":
            yield from self._prompt(record, parts)
        else:
            if text := text_in([part for part in parts if not part.get("thought")]):
                said = self._said(record, Role.ASSISTANT, text)
                self._replies[text_of(record.get("id")) or len(self._replies)] = said
            for number, call in enumerate(parts_of(record.get("toolCalls"))):
                timed = {**record, "timestamp": call.get("timestamp") or record.get("timestamp")}
                self._dialog(timed, number, _dialog_in(call))
                actions = actions_in(call.get("name"), call.get("args"))
                if (status := call.get("status", "success")) != "success":
                    actions = after_failure(actions, refused=status != "error")
                if actions:
                    self._replies[actions] = self._acted(timed, actions)

    def _dialog(self, record: Fields, number: int, lines: list[Line]) -> None:
        if lines:
            like = self._acted(record)
            like.identity += (number,)
            self._replies |= {said.identity: said for said in messages_of(lines, like)}

    def _prompt(self, record: Fields, parts: list[Fields]) -> Iterator[Item]:
        text = without_elements(text_in(record.get("displayContent") or parts), "hook_context").strip()
        if text.startswith(_MACHINE_OPENINGS):
            return
        inline = filter(None, (fields_of(part.get("inlineData")) for part in parts))
        text = _COMMAND.sub("", text.partition(_REFERENCED_FILES)[0])
        said = self._asked(record, text, inline, lambda each: from_base64(each.get("data"), each.get("mimeType")))
        yield from self.finish()
        yield said

    def _said(self, record: Fields, role: Role, text: str) -> Said:
        own_id, said_at = text_of(record.get("id")), parse_time(record.get("timestamp"))
        identity = (own_id,) if len(own_id) >= 32 else (self._conversation, own_id or said_at)
        match = Match.IDENTITY if own_id else Match.TEXT
        return replace(
            self._in_turn(Said(self._conversation, role, text, said_at, identity, match)), folder=self._folder
        )


def _hashed_folder(file: InputFile) -> str:
    """Older versions named a project's folder by the SHA-256 of its path, and noted the path nowhere."""
    if not (hashed := _HASHED.search(file.label)):
        return ""
    listed = fields_of(file.object_beside("../../../projects.json").get("projects"))
    for folder in (*listed, *file.object_beside("../../../trustedFolders.json"), *file.folders):
        if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == hashed[1]:
            return folder
    return ""


def _dialog_in(call: Fields) -> list[Line]:
    responses = (
        fields_of(fields_of(part.get("functionResponse")).get("response")) for part in parts_of(call.get("result"))
    )
    output = joined(text_of(response.get("output")) for response in responses)
    if call.get("name") == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(output)):
        return typed_line(feedback[1])
    if call.get("name") != "ask_user":
        return []
    answers, lines = fields_of(object_of(output).get("answers")), []
    for number, question in enumerate(questions_in(call.get("args"))):
        options = {"options": [{"label": "Yes"}, {"label": "No"}]} if question.get("type") == "yesno" else {}
        lines += answered({**question, **options}, texts_in(answers.get(str(number))))
    return lines


def _read(file: InputFile, position: Position | None) -> Iterator[Item]:
    if not file.is_document and not (file.growing and file.name.endswith(".json")):
        return read_transcript(file, position, _Chat)
    with suppress(RecordError):  # whole, since `kind` stands after the messages
        return _Chat(file, {}).read(parts_of(file.whole()))
    return iter(()) if file.growing else read_transcript(file, None, _Chat)  # it may be half rewritten just now


def _recognises(file: InputFile) -> bool:
    if any("role" in each for record in file.sample for each in (record, *parts_of(record.get("messages")))):
        return False  # a plain history, with a header of the same kind
    return any(
        ("sessionId" in record and ("projectHash" in record or "startTime" in record))
        or (record.get("type") == "gemini" and "content" in record)
        for record in file.sample
    )


def _wants(name: str) -> bool:
    return name.startswith("session-") and name.endswith((".jsonl", ".json"))


READER = Reader(
    "gemini-cli",
    _recognises,
    _read,
    LiveSource("Gemini CLI", FOLDERS["gemini-cli"].locate, ("tmp",), _wants),
    passes_over=frozenset({"tool-outputs"}),
)
