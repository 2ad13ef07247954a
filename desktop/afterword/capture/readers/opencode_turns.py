"""The messages of one OpenCode session, whichever of its three stores holds them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from afterword.capture.files import InputFile
from afterword.capture.items import Action, Attached, Passed, Said, Titled
from afterword.capture.readers.attachments import attached_in, from_base64, from_data_url
from afterword.capture.readers.dialogs import Line, answered, messages_of, questions_in, texts_in, typed_line
from afterword.capture.readers.protocol import Item
from afterword.capture.readers.tool_calls import actions_in
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, fields_of, parts_of, text_in, text_of
from afterword.domain.messages import Role
from afterword.domain.time import HOUR, now

_OTHER_KINDS = ("system", "idle", "synthetic", "compaction", "shell", "agent-switched", "model-switched")
_OTHER_PARTS = ("text", "file", "tool", "reasoning", "compaction", "subtask", "agent", "patch")
_REFUSAL = re.compile(
    r"(?:\w*Error: )?The user rejected permission to use this specific tool call with the following feedback: "
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)


@dataclass(frozen=True, slots=True)
class Turn:
    kind: object
    message: Fields
    parts: list[Fields]
    created: object
    updated: object
    followed: bool  # the assistant has begun a later message


class Session:
    def __init__(self, file: InputFile, session: Fields) -> None:
        self._file = file
        self.unfinished = False  # a message is still being written, and is left for later
        self._id = text_of(session.get("id"))
        self._title = text_of(session.get("title"))
        self._like = Said(self._id, Role.ASSISTANT, "", None, (), folder=text_of(session.get("directory")))

    def feed(self, turn: Turn) -> Iterator[Item]:
        """Raises RecordError."""
        if turn.kind in ("user", "assistant"):
            yield from self._message(turn, Role(str(turn.kind)))
            if turn.kind == "assistant" and _is_finished(turn, Role.ASSISTANT, ""):
                yield from self._tools(turn)
        else:
            yield Passed.OTHER if turn.kind in _OTHER_KINDS else Passed.unknown(turn.message)

    def _message(self, turn: Turn, role: Role) -> Iterator[Item]:
        said_at = parse_time(turn.created)
        text = text_in([part for part in turn.parts if _is_spoken(part)])
        attachments = attached_in(self._file, turn.parts if role is Role.USER else (), _attached)
        if role is Role.USER:
            text, self._like.asked_at = _typed(text), said_at
        if not _is_finished(turn, role, text):
            self.unfinished = True
        elif turn.message.get("summary") is True:  # a prompt has a summary too, but that is an object
            yield Passed.TURN
        elif text or attachments:
            identity = (said_at or self._id,)  # a fork copies a message under a new id, but with its time
            yield replace(self._like, role=role, text=text, said_at=said_at, identity=identity, attachments=attachments)
            if self._title and not self._title.startswith("New session - "):
                yield Titled(self._id, self._title)
        else:
            is_known = any(part.get("type") in _OTHER_PARTS for part in turn.parts)
            yield Passed.TURN if is_known else Passed.unknown([turn.message, turn.parts])

    def _tools(self, turn: Turn) -> Iterator[Said]:
        for number, part in enumerate(turn.parts):
            lines, actions = (_dialog_in(part), _actions_of(part)) if part.get("type") == "tool" else ([], ())
            if lines or actions:
                times = fields_of(fields_of(part.get("state")).get("time") or part.get("time"))
                said_at = parse_time(times.get("end") or times.get("completed") or turn.created)
                like = replace(self._like, said_at=said_at, identity=(parse_time(turn.created) or self._id, number))
                yield from messages_of(lines, like) if lines else [replace(like, actions=actions)]


def _actions_of(tool: Fields) -> tuple[Action, ...]:
    """A command counts as completed whatever its exit code."""
    state = fields_of(tool.get("state"))
    is_done = state.get("status") == "completed"
    return actions_in(tool.get("tool", tool.get("name")), state.get("input")) if is_done else ()


def _dialog_in(tool: Fields) -> list[Line]:
    """Version 2 has other names for the same fields."""
    state = fields_of(tool.get("state"))
    error = text_of(fields_of(state.get("error")).get("message") or state.get("error"))
    if refusal := _REFUSAL.match(error):
        return typed_line(error[refusal.end() :])
    answers = fields_of(state.get("metadata") or state.get("structured")).get("answers")
    if tool.get("tool", tool.get("name")) != "question" or not isinstance(answers, list):
        return []
    pairs = zip(questions_in(state.get("input")), answers, strict=False)
    return [line for question, answer in pairs for line in answered(question, texts_in(answer))]


def parts_in(message: Fields) -> list[Fields]:
    """Version 2 keeps them in the message itself."""
    files: list[Fields] = [{**file, "type": "file"} for file in parts_of(message.get("files")) if file]
    return [*parts_of(message.get("content", message.get("text"))), *files]


def _is_spoken(part: Fields) -> bool:
    return part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")


def _is_finished(turn: Turn, role: Role, text: str) -> bool:
    """Rows change in place: a reply grows, and a prompt's words land after its files."""
    ended = fields_of(turn.message.get("time")).get("completed") or turn.message.get("error")
    abandoned = (parse_time(turn.updated) or 0) < now() - HOUR
    return bool(text if role is Role.USER else ended) or turn.followed or abandoned


def _typed(text: str) -> str:
    """`opencode run` puts quotes around the prompt, and text files after it."""
    text = text.strip()
    if text.endswith("</file>"):
        text = f"\n{text}".partition('\n<file name="')[0].strip()
    quoted = _QUOTED.fullmatch(text)
    return quoted[1].replace('\\"', '"') if quoted and " " in text else text


def _attached(part: Fields) -> Attached | None:
    if part.get("type") != "file":
        return None
    name = text_of(part.get("filename") or part.get("name"))
    if part.get("data"):
        return from_base64(part["data"], part.get("mime"), name)
    return from_data_url(part.get("url"), name)
