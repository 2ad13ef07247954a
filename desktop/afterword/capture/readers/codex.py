"""Codex: `~/.codex/sessions/<date>/rollout-….jsonl`, and the same in `archived_sessions`, perhaps compressed.

Each message is written twice. The event is what the screen showed, so it holds only what was typed. The response
item is what the model saw: it supplies the images, and the words only in a file that has no such events.
Newer models call their tools from a script, so only the events tell what was edited and run.
Before September 2025 a file held only a header and bare response items, with no times of their own.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from afterword.capture import providers
from afterword.capture.files import InputFile
from afterword.capture.items import Action, Attached, Match, Passed, Said
from afterword.capture.readers.attachments import attached_in
from afterword.capture.readers.dialogs import Line, answered, messages_of, questions_in, texts_in
from afterword.capture.readers.elements import without_elements
from afterword.capture.readers.plain import outline
from afterword.capture.readers.protocol import Item, LiveSource, Reader
from afterword.capture.readers.tool_calls import actions_in, after_failure
from afterword.capture.readers.transcripts import Transcript, is_transcript, read_transcript
from afterword.capture.readers.workspaces import path_in
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, fields_of, joined, object_of, part_texts, parts_of, text_in, text_of
from afterword.domain.messages import ActionKind, Role
from afterword.domain.time import Moment
from afterword.system.agent_folders import FOLDERS

_RECORDS = ("session_meta", "response_item", "event_msg", "turn_context")
_BOOKKEEPING = ("session_meta", "event_msg", "turn_context", "world_state", "compacted", "token_usage_record")
_TURN_ITEM = re.compile(r"message|reasoning|\w+_(?:call|output)")
_EVENT_ROLES = {
    "user_message": Role.USER,
    "UserMessage": Role.USER,
    "agent_message": Role.ASSISTANT,
    "AgentMessage": Role.ASSISTANT,
}
_EMBEDDED = (
    "environment_context",
    "user_instructions",
    "user_shell_command",
    "subagent_notification",
    "turn_aborted",
    "skill",
    "hook_prompt",
    "pasted_content",
)
_INJECTED = re.compile(r"\s*(?:# AGENTS\.md instructions|</?image\b[^\n]*>\s*\Z|<(\w+)[^<>]*>.*</\1>\s*\Z)", re.DOTALL)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\[(?:Image #\d+|Pasted Content \d+ chars)\] *")
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>([^<\n]*)</cwd>|Current working directory: ([^\n]*))")
_CWD = re.compile(r"\s*<environment_context>\s*<cwd>([^<\n]+)</cwd>")
_FAILURE = re.compile(r"(?P<refused>[^\n]{0,300}rejected by )|apply_patch verification failed|Exit code: [1-9]")
_QUESTION_TOOL = "request_user_input"
_NOTE, _NOTHING_PICKED = "user_note: ", "None of the above"
_LATER_ANSWERS = re.compile(r"<send_user_message_question_reply>(.*)</send_user_message_question_reply>", re.DOTALL)
_OPTION_CHECKS, _OPTIONS_KEPT = 2**12, 20  # too few checks to confirm a guess
_TIMED_UUID = re.compile(r"([\da-f]{8})-([\da-f]{4})-7[\da-f]{3}-")


class _Thread(Transcript):
    _held: Said | None = None  # a prompt's response item, whose event may still follow

    def _is_holding(self) -> bool:
        """A file of the oldest format no longer grows, and is read whole."""
        return bool(self._held) or "began_at" in self._state

    def _items(self, record: Fields) -> Iterator[Item]:
        record = self._wrapped(record)
        kind, payload = record.get("type"), fields_of(record.get("payload"))
        if kind == "response_item" and _TURN_ITEM.fullmatch(text_of(payload.get("type", "message"))):
            yield Passed.TURN
        elif kind not in _BOOKKEEPING:
            yield Passed.unknown(record)
        self._state["provider"] = providers.of_codex(record, self._state.get("provider", ""))
        self._visit(payload)
        if kind == "session_meta":
            self._begin(payload, record)
        elif self._state.get("subagent"):
            return
        elif kind == "event_msg":
            yield from self._event(payload, record)
        elif kind == "response_item" and payload.get("type", "message") == "message":
            yield from self._response_item(payload, record)
        elif kind == "response_item":
            yield from self._tool(payload, record)
        elif kind == "turn_context" and not self._state.get("folder"):
            self._state["folder"] = text_of(payload.get("cwd"))

    def finish(self) -> Iterator[Item]:
        held, self._held = self._held, None
        if held and not self._state.get("user events"):
            yield self._placed("item", held)

    def _visit(self, payload: Fields) -> None:
        """A turn may begin in another folder than the thread did, and each command names its own."""
        state, folders = self._state, self._state.get("visited", [])
        if payload.get("role") == "user":
            told = _CWD.match(text_in(payload.get("content")))
            state["cwd"], folders = told[1] if told else state.get("cwd", ""), []
        elif "type" not in payload and (cwd := text_of(payload.get("cwd"))):  # a header, or a turn's context
            state["cwd"] = cwd
        if "workdir" in text_of(payload.get("arguments")):
            workdir = text_of(object_of(payload["arguments"]).get("workdir"))
            folders = [*folders, str(Path(state.get("cwd", ""), workdir))]
        if (item := fields_of(payload.get("item"))).get("type") == "CommandExecution":
            folders = [*folders, path_in(item.get("cwd")) or text_of(item.get("cwd"))]
        state["visited"] = list(dict.fromkeys([*folders, state.get("cwd", "")]))

    def _wrapped(self, record: Fields) -> Fields:
        """A record of the oldest format in the shape of the later ones."""
        if "thread" not in self._state and _is_bare_header(record):
            self._state["began_at"] = parse_time(record["timestamp"])
            return {"type": "session_meta", "payload": record}
        if "began_at" not in self._state or "payload" in record:
            return record
        kind = "world_state" if "record_type" in record else "response_item"
        return {"type": kind, "payload": record, "timestamp": record.get("timestamp") or self._state["began_at"]}

    def _begin(self, meta: Fields, record: Fields) -> None:
        if "thread" in self._state:  # an old fork replays its parent's header too
            return
        source = meta.get("source")
        self._state |= {
            "thread": text_of(meta.get("id")),
            "folder": text_of(meta.get("cwd")),
            "remote": _without_credentials(text_of(fields_of(meta.get("git")).get("repository_url"))),
            "subagent": "subagent" in fields_of(source) or "subagent" in (source, meta.get("thread_source")),
            "user events": meta.get("history_mode") == "paginated",
        }
        if meta.get("forked_from_id"):
            self._state["forked_at"] = _time_in(self._state["thread"]) or parse_time(record.get("timestamp"))

    def _event(self, payload: Fields, record: Fields) -> Iterator[Item]:
        item = fields_of(payload.get("item")) if payload.get("type") == "item_completed" else payload
        role = _EVENT_ROLES.get(text_of(item.get("type")))
        if payload.get("type") == "task_started":
            yield from self.finish()
            self._enter_turn(payload)
            self._drop_open_calls()
        if role is None:
            # A command may end in a later turn, whose prompt did not ask for it.
            if payload.get("turn_id") == self._state.get("turn") and text_of(item.get("id")) not in self._calls:
                yield from self._done(_actions_shown(item), record)
            return
        parts = parts_of(item.get("content", item.get("message")))
        text = text_in([part for part in parts if text_of(part.get("type")).lower() == "text"])
        attachments: tuple[Attached, ...] = ()
        if role is Role.USER:
            urls = item.get("images")
            images = [{"image_url": url} for url in urls] if isinstance(urls, list) else []
            attachments = self._held.attachments if self._held else attached_in(self._file, [*parts, *images])
            text, self._held = _typed(text), None
        yield from self.finish()
        self._state[f"{role} events"] = True
        self._enter_turn(payload)
        asked_at = self._state.get("asked_at")
        said = self._placed("event", replace(self._said(record, role, text), attachments=attachments))
        if options := [label for question in questions_in(item) for label in texts_in(question.get("options"))]:
            self._state["offered"] = [*self._state.get("offered", ()), *map(_check, options)][-_OPTIONS_KEPT:]
        if role is Role.USER and (lines := self._later_answers(text)):
            self._state["asked_at"] = asked_at
            yield from messages_of(lines, replace(said, asked_at=asked_at, same_as=said))
        else:
            yield said

    def _later_answers(self, text: str) -> list[Line]:
        """It may work on after asking. The answers then come as a prompt, in JSON that repeats its questions."""
        found, lines = _LATER_ANSWERS.fullmatch(text), []
        for reply in parts_of(object_of(f'{{"replies": {found[1]}}}').get("replies", [])) if found else ():
            if answer := text_of(reply.get("answer")):
                picked = _check(answer) in self._state.get("offered", ())
                lines += [Line(Role.ASSISTANT, text_of(reply.get("question"))), Line(Role.USER, answer, picked)]
        return lines

    def _response_item(self, payload: Fields, record: Fields) -> Iterator[Item]:
        parts, role = parts_of(payload.get("content")), payload.get("role")
        as_plain = self._as_plain(payload) if "began_at" in self._state and role in ("user", "assistant") else None
        if role == "assistant":
            yield from self.finish()
            if not self._state.get("assistant events"):
                yield self._placed(
                    "item", replace(self._said(record, Role.ASSISTANT, text_in(parts)), same_as=as_plain)
                )
        elif role == "user":
            if as_plain and not self._state.get("folder") and (found := _FOLDER.search(as_plain.text)):
                self._state["folder"] = found[found.lastindex or 0].strip()
            kinds = fields_of(payload.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
            if isinstance(kinds, list):
                parts = [part for part, kind in zip(parts, kinds, strict=False) if kind in ("user.text", "user.image")]
            text = _typed(joined(text for text in part_texts(parts) if not _INJECTED.match(text)))
            attachments = attached_in(self._file, parts)
            if text or attachments:
                yield from self.finish()
                self._held = replace(self._said(record, Role.USER, text), attachments=attachments, same_as=as_plain)

    def _as_plain(self, item: Fields) -> Said:
        """`import` once took the oldest format for a plain history, and a home may hold the message as that."""
        text = text_in(item.get("content"))
        own_id = text_of(item.get("id"))
        identity = (self._state.setdefault("outline", outline(self._file.label, text)), "", own_id, None)
        match = Match.TEXT if own_id else Match.OCCURRENCE
        return Said(self._file.label, Role(item["role"]), text, None, identity, match, source="plain")

    def _tool(self, payload: Fields, record: Fields) -> Iterator[Item]:
        call = text_of(payload.get("call_id"))
        if payload.get("name") == _QUESTION_TOOL and "arguments" in payload:
            self._questions[call] = questions_in(payload["arguments"])
        elif actions := _actions_of(payload):
            self._calls[call] = actions
        elif "output" in payload and (actions := self._calls.pop(call, ())):
            if failure := _FAILURE.match(text_of(object_of(payload["output"]).get("output", payload["output"]))):
                actions = after_failure(actions, refused=bool(failure["refused"]))
            yield from self._done(actions, record)
        elif "output" in payload and (questions := self._questions.pop(call, None)):
            given, lines = fields_of(object_of(payload["output"]).get("answers")), []
            for question in questions:
                answers = texts_in(fields_of(given.get(text_of(question.get("id")))).get("answers"))
                lines += answered(question, [each.removeprefix(_NOTE) for each in answers if each != _NOTHING_PICKED])
            yield from self.finish()
            like = self._placed("dialog", self._acted(record))
            yield from messages_of(lines, replace(like, identity=(like.identity[0], call)))

    def _done(self, actions: tuple[Action, ...], record: Fields) -> Iterator[Item]:
        if actions:
            yield from self.finish()
            yield self._placed("call", self._acted(record, actions))

    def _enter_turn(self, payload: Fields) -> None:
        turn = text_of(payload.get("turn_id"))
        if len(turn) >= 32 and turn != self._state.get("turn"):  # early versions numbered turns in each thread
            self._state |= {"turn": turn, "counts": {}}

    def _said(self, record: Fields, role: Role, text: str) -> Said:
        return Said(self._name, role, text, parse_time(record.get("timestamp")), ())

    def _placed(self, form: str, said: Said) -> Said:
        """Known by its turn and its place there, which stay the same in a replay and in a migrated file."""
        state, kind = self._state, f"{said.role} {form}"
        turn, counts = state.get("turn"), state.get("counts", {})
        said.conversation = state.get("thread") or self._name
        said.identity = (turn or said.conversation, counts.get(kind, 0))
        state["counts"] = counts | {kind: counts.get(kind, 0) + 1}
        began = _time_in(turn or "")
        if began and began < (state.get("forked_at") or 0):  # a replay, stamped with the time of the fork
            said.said_at = began
        if said.role is Role.USER:
            said.asked_at = state["asked_at"] = said.said_at
        said.provider, said.remote_url = state.get("provider", ""), state.get("remote", "")
        said.recoverable = "began_at" in state
        return self._in_turn(said)


def _actions_of(call: Fields) -> tuple[Action, ...]:
    if call.get("type") == "local_shell_call":
        return actions_in("shell", call.get("action"))
    return actions_in(call.get("name"), call.get("arguments", call.get("input")))


def _actions_shown(item: Fields) -> tuple[Action, ...]:
    kind, status = item.get("type"), item.get("status")
    if kind == "FileChange" and status == "completed":
        changes = fields_of(item.get("changes"))
        paths = (*changes, *(text_of(fields_of(change).get("move_path")) for change in changes.values()))
        return tuple(Action(ActionKind.EDIT, path) for path in paths if path)
    if status not in ("completed", "failed") or item.get("source") == "user_shell":
        return ()
    if kind == "CommandExecution":
        return actions_in("shell", {"command": item.get("command")})
    return actions_in(item.get("tool"), item.get("arguments"), of_server=True)


def _typed(text: str) -> str:
    """The editor and desktop clients put their context first."""
    text = without_elements(text, *_EMBEDDED)
    if text.lstrip().startswith(("#", "<")):
        text = _REQUEST.split(text)[-1]
    return _PLACEHOLDER.sub("", text).strip()


def _check(label: str) -> int:
    return zlib.crc32(label.encode(errors="replace")) % _OPTION_CHECKS


def _time_in(uuid: str) -> Moment | None:
    """A version 7 UUID opens with the time when it was made."""
    found = _TIMED_UUID.match(uuid)
    return int(found[1] + found[2], 16) if found else None


def _without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


def _is_bare_header(record: Fields) -> bool:
    return "id" in record and "timestamp" in record and record.keys().isdisjoint(("type", "role", "messages"))


def _recognises(file: InputFile) -> bool:
    if any(map(_is_bare_header, file.sample[:1])):
        return "instructions" in file.sample[0] or any("record_type" in record for record in file.sample)
    return any(record.get("type") in _RECORDS and isinstance(record.get("payload"), dict) for record in file.sample)


READER = Reader(
    "codex",
    _recognises,
    partial(read_transcript, begin=_Thread),
    LiveSource("Codex", FOLDERS["codex"].locate, ("sessions", "archived_sessions"), is_transcript),
)
