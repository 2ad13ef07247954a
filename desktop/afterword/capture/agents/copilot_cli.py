"""GitHub Copilot CLI: `~/.copilot/session-state/<id>/events.jsonl`, a log of events."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from afterword.capture.agents.entries import Required, Table
from afterword.capture.agents.protocol import EVENTS, NAME, Dialect, Files, KnownAgent, Launch
from afterword.capture.files import InputFile
from afterword.capture.items import Attached, Match, Passed, Said
from afterword.capture.readers.attachments import from_base64
from afterword.capture.readers.dialogs import Line, answered, messages_of, question_of, texts_in, typed_line
from afterword.capture.readers.protocol import Item, LiveSource, Reader, unknown_version
from afterword.capture.readers.tool_calls import actions_in, after_failure
from afterword.capture.readers.transcripts import Transcript, read_transcript
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, checked_content, fields_of, joined, label_of, name_of, parts_of, text_of
from afterword.domain.messages import Role
from afterword.system.agent_folders import FOLDERS
from afterword.system.places import Places

_VERSION = "1"
_FAMILIES = ("session", "assistant", "tool", "hook", "system", "subagent", "skill", "permission", "model", "abort")
_DIALECT = Dialect(events={event: event for event in EVENTS}, reply="additionalContext", overlap=5)


class _Session(Transcript):
    def __init__(self, file: InputFile, state: dict[str, Any]) -> None:
        super().__init__(file, state)
        self._name = file.folder_name
        self._assets: dict[str, Fields] = {}  # pictures, which come just before their prompt

    def _is_holding(self) -> bool:
        return bool(self._assets)

    def _items(self, record: Fields) -> Iterator[Item]:
        kind, data = label_of(record.get("type")), fields_of(record.get("data"))
        if kind == "session.start":
            self._state["unknown"] = name_of(data.get("version", _VERSION)) != _VERSION
            self._state["session"] = text_of(data.get("sessionId"))
            self._state["folder"] = text_of(fields_of(data.get("context")).get("cwd"))
            yield unknown_version(self._file, data["version"]) if self._state["unknown"] else Passed.OTHER
        elif self._state.get("unknown"):
            return
        elif record.get("agentId") or data.get("parentToolCallId"):
            yield Passed.TURN  # a subagent's
        elif kind in ("user.message", "assistant.message"):
            checked_content(data, (str,))
            yield Passed.TURN
            assets, self._assets = self._assets, {}  # those before a reply were a tool's
            if kind == "assistant.message":
                yield self._said(record, Role.ASSISTANT, data["content"])
            elif _is_typed(data):
                self._drop_open_calls()
                yield self._asked(
                    record, data["content"], parts_of(data.get("attachments")), partial(_attached, assets)
                )
        elif kind in ("human_response.recorded", "permission.completed"):
            yield from messages_of(_dialog_in(data), self._acted(record))
        elif kind.partition(".")[0] in _FAMILIES:
            yield from self._event(kind, record, data)
        else:
            yield Passed.unknown(record)

    def _event(self, kind: str, record: Fields, data: Fields) -> Iterator[Said]:
        call = text_of(data.get("toolCallId"))
        if kind == "session.binary_asset":
            self._assets[text_of(data.get("assetId"))] = data
        elif kind in ("session.context_changed", "session.resume"):
            self._state["now_in"] = text_of(fields_of(data.get("context", data)).get("cwd"))
        elif kind == "session.task_complete":
            yield self._said(record, Role.ASSISTANT, text_of(data.get("summary")))
        elif kind == "tool.execution_start":
            of_server = bool(data.get("mcpServerName"))
            self._calls[call] = actions_in(data.get("toolName"), data.get("arguments"), of_server=of_server)
        elif kind == "tool.execution_complete" and (actions := self._calls.pop(call, ())):
            refused = fields_of(data.get("error")).get("code") in ("rejected", "denied")
            yield self._acted(record, actions if data.get("success") else after_failure(actions, refused=refused))

    def _said(self, record: Fields, role: Role, text: str) -> Said:
        own_id, said_at = text_of(record.get("id")), parse_time(record.get("timestamp"))
        identity, match = ((own_id,), Match.IDENTITY) if own_id else ((self._conversation, said_at), Match.TEXT)
        said = self._in_turn(Said(self._conversation, role, text, said_at, identity, match))
        said.visited = tuple(filter(None, [self._state.get("now_in")]))
        return said


def _is_typed(data: Fields) -> bool:
    """`transformedContent` is what the model saw, with hooks' text. Skills, timers and agents name a source."""
    return data.get("source") in (None, "", "user") and not data.get("isAutopilotContinuation")


def _attached(assets: dict[str, Fields], part: Fields) -> Attached | None:
    asset, name = assets.get(text_of(part.get("assetId")), part), text_of(part.get("displayName"))
    return from_base64(asset["data"], asset.get("mimeType"), name) if asset.get("data") else None


def _dialog_in(data: Fields) -> list[Line]:
    if (result := fields_of(data.get("result"))).get("kind") == "denied-interactively-by-user":
        return typed_line(text_of(result.get("feedback")))
    response = fields_of(data.get("response")) if data.get("actor") == "human_response" else {}
    if "answer" in response:
        return answered(question_of(response.get("question"), response.get("choices")), texts_in(response["answer"]))
    lines = typed_line(text_of(response.get("feedback")))  # on a plan
    asked = fields_of(fields_of(response.get("requestedSchema")).get("properties"))
    for name, answer in fields_of(response.get("content")).items():
        field = fields_of(asked.get(name))
        choice = fields_of(field.get("items")) or field
        listed = parts_of(choice.get("oneOf") or choice.get("anyOf"))
        titles = {text_of(each.get("const")): text_of(each.get("title")) for each in listed if each}
        title = joined([text_of(response.get("message")), text_of(field.get("title")) if len(asked) > 1 else ""])
        # What the agent filled in beforehand was accepted, not typed.
        options = choice.get("enum") or [*titles.values()] or field.get("default")
        lines += answered(question_of(title, options), [titles.get(each, each) for each in texts_in(answer)])
    return lines


def _recognises(file: InputFile) -> bool:
    kinds = ("session.start", "user.message", "assistant.message")
    return any(label_of(record.get("type")) in kinds and "data" in record for record in file.sample)


def _files(folder: Path, _: Places, launch: Launch) -> Files:
    hooks = launch.flat_hooks(_DIALECT, type="command", timeoutSec=5)
    server = {"type": "local", **launch.server, "tools": ["*"]}
    return {
        folder / "hooks" / f"{NAME}.json": [*hooks, Required("version", 1)],
        folder / "mcp-config.json": [Table(("mcpServers", NAME), server)],
    }


AGENT = KnownAgent(
    name="copilot-cli",
    title="Copilot CLI",
    program="copilot",
    sign="config.json",  # VS Code's hooks are in this folder too
    files=_files,
    if_silent="Restart it, and check that `disableAllHooks` is not set in its settings.",
    reader=Reader(
        "copilot-cli",
        _recognises,
        partial(read_transcript, begin=_Session),
        LiveSource(
            "Copilot CLI",
            lambda places: FOLDERS["copilot-cli"].locate(places) / "session-state",
            ("*",),
            "events.jsonl".__eq__,
        ),
        passes_over=frozenset({"rewind-file-snapshots"}),
    ),
    resume=("copilot", "--resume"),
)
