"""VS Code's Copilot Chat: `chatSessions/<id>.jsonl`, a log of changes to one document, or before 1.109 the document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import Any

from afterword.capture.agents.entries import Table
from afterword.capture.agents.protocol import EVENTS, NAME, Dialect, Files, KnownAgent, Launch
from afterword.capture.files import InputFile
from afterword.capture.items import Action, Attached, Passed, Position, RecordError, Said, Titled
from afterword.capture.readers.attachments import attached_in, from_base64
from afterword.capture.readers.dialogs import Line, answered, messages_of, texts_in
from afterword.capture.readers.protocol import Item, LiveSource, Reader, unknown_version
from afterword.capture.readers.tool_calls import reads_in
from afterword.capture.readers.workspaces import path_in, workspace_folder
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, fields_of, parts_of, text_of
from afterword.domain.messages import ActionKind, Role
from afterword.system.agent_folders import vscode_editions
from afterword.system.places import Places

_VERSIONS = ("None", "2", "3")  # an exported chat names none
_SNAPSHOT, _SET, _PUSH, _DELETE = range(4)
_MARKS = ("responderUsername", "sessionId")  # of an exported chat, and of a stored one
_ENDED = (1, 2, 3)  # complete, cancelled, failed
_NOT_RUN = (False, 0, 5)  # denied, skipped
_NOT_TYPED = ("confirmation", "isSystemInitiated", "isHidden", "hiddenFromTranscript", "requestHiddenFromTranscript")
_ADDRESSING = ("agent", "subcommand", "slash", "prompt")  # as in `@workspace /explain`
_BREAKS = ("toolInvocationSerialized", "textEditGroup", "notebookEditGroup", "questionCarousel")
_FENCE_OF_AN_EDIT = re.compile(r"\A\s*`{3,}\s*\n|\n`{3,}\w*\s*\Z")
_DIALECT = Dialect(events={event: event for event in EVENTS if event != "SessionEnd"})


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    chat: dict[str, Any] = {}
    if file.name.endswith(".jsonl") or (not file.growing and any(map(_is_snapshot, file.sample))):
        yield from _replay(file, chat)
    else:
        chat |= fields_of(file.whole())
    if str(chat.get("version")) not in _VERSIONS:
        yield unknown_version(file, chat["version"])
    elif isinstance(chat.get("requests"), list):
        yield from _messages(file, chat)
    elif chat:
        yield Passed.FOREIGN


def _replay(file: InputFile, chat: dict[str, Any]) -> Iterator[Item]:
    for record in file.records():
        if change := fields_of(record.value):
            if change.get("kind") not in (_SNAPSHOT, _SET, _PUSH, _DELETE):
                yield Passed.unknown(change)
                continue
            try:
                _apply(change, chat)
            except (LookupError, TypeError, ValueError, AttributeError):
                file.skip("It changes a part of the conversation that is not there.")


def _apply(change: Fields, chat: dict[str, Any]) -> None:
    if change["kind"] == _SNAPSHOT:
        chat.clear()
        chat.update(change["v"])
        return
    *path, last = change["k"]
    parent: Any = chat
    for key in path:
        parent = parent[key]
    if change["kind"] == _PUSH:
        parent[last] = (parent.get(last) or [])[: change.get("i")] + (change.get("v") or [])
    else:
        parent[last] = change.get("v")


def _messages(file: InputFile, chat: Fields) -> Iterator[Item]:
    conversation, requests = text_of(chat.get("sessionId")) or Path(file.name).stem, parts_of(chat["requests"])
    folder = path_in(chat.get("workingDirectory")) or workspace_folder(file.object_beside("../workspace.json"))
    for number, request in enumerate(requests, 1):
        with file.skipping("A message"):
            if not isinstance(fields_of(request.get("message")).get("text"), str):
                yield Passed.unknown(request)
                continue
            said_at = parse_time(request.get("timestamp"))
            # A fork copies a request under a new id, but with its time.
            identity = (said_at or text_of(request.get("requestId")) or f"{conversation} {number}",)
            said_at = said_at or parse_time(chat.get("creationDate"))
            like = Said(conversation, Role.USER, "", said_at, identity, folder=folder)
            yield Passed.TURN
            if not any(map(request.get, _NOT_TYPED)):
                yield _prompt(file, request, like)
            if number < len(requests) or _has_ended(request):
                yield from _replies(request, replace(like, role=Role.ASSISTANT, asked_at=said_at))
    if requests and (title := text_of(chat.get("customTitle"))):
        yield Titled(conversation, title)


def _prompt(file: InputFile, request: Fields, like: Said) -> Said:
    text = request["message"]["text"]
    for part in parts_of(request["message"].get("parts")):
        if part.get("kind") in _ADDRESSING:
            agent = fields_of(part.get("agent"))
            text = text.lstrip().removeprefix(text_of(part.get("text")) or f"@{text_of(agent.get('name'))}")
    variables = parts_of(fields_of(request.get("variableData")).get("variables"))
    return replace(like, text=text, attachments=attached_in(file, variables, _image))


def _image(variable: Fields) -> Attached | None:
    data = variable.get("kind") == "image" and fields_of(variable.get("value")).get("$base64")
    return from_base64(data, variable.get("mimeType"), text_of(variable.get("name"))) if data else None


def _has_ended(request: Fields) -> bool:
    if state := fields_of(request.get("modelState")):
        return state.get("value") in _ENDED
    return request.get("result") is not None or bool(request.get("isCanceled"))


def _replies(request: Fields, like: Said) -> Iterator[Said]:
    """A response is a list of pieces. The prose between two tool calls is one message."""
    with suppress(RecordError):
        like.said_at = parse_time(fields_of(request.get("modelState")).get("completedAt")) or like.said_at
    runs = groupby(parts_of(request.get("response")), lambda part: part.get("kind") in _BREAKS)
    for number, (is_break, parts) in enumerate(runs):
        said = replace(like, identity=(*like.identity, number))
        if is_break:
            calls = list(parts)
            yield replace(said, actions=tuple(action for call in calls for action in _actions_in(call)))
            yield from messages_of([line for call in calls for line in _dialog_in(call)], said)
        else:
            text = "".join(map(_prose_in, parts))
            is_split_fence = text.count("```") % 2 or not text.replace("`", "").strip()
            yield replace(said, text=_FENCE_OF_AN_EDIT.sub("", text).strip("`\n") if is_split_fence else text)


def _prose_in(part: Fields) -> str:
    if part.get("kind") == "inlineReference":
        target = fields_of(part.get("inlineReference"))
        path = path_in(target.get("uri", target))
        return f"`{text_of(part.get('name') or target.get('name')) or PureWindowsPath(path).name}`"
    markdown = fields_of(part.get("content")) if part.get("kind") in ("markdownContent", "markdownVuln") else part
    return "" if markdown.get("kind") else text_of(markdown.get("value"))


def _actions_in(part: Fields) -> Iterator[Action]:
    tool, confirmed = fields_of(part.get("toolSpecificData")), part.get("isConfirmed")
    was_run = fields_of(confirmed).get("type", confirmed) not in _NOT_RUN
    if was_run:  # only an MCP server's tool keeps its arguments; of the others, the files that its message links
        given = tool.get("rawInput") or fields_of(part.get("resultDetails")).get("input")
        yield from reads_in([given, part.get("invocationMessage")])
    if part.get("kind") in ("textEditGroup", "notebookEditGroup") and (path := path_in(part.get("uri"))):
        yield Action(ActionKind.EDIT, path)
    elif tool.get("kind") == "terminal" and was_run:
        line = fields_of(tool.get("commandLine"))
        if command := text_of(line.get("userEdited") or line.get("original") or tool.get("command")):
            yield Action(ActionKind.COMMAND, command)


def _dialog_in(part: Fields) -> Iterator[Line]:
    if part.get("kind") != "questionCarousel" or part.get("autoReply") or part.get("answeredExternally"):
        return
    for question in parts_of(part.get("questions")):
        answer = fields_of(part.get("data")).get(text_of(question.get("id")))
        options = parts_of(question.get("options") or {"label": question.get("defaultValue")})
        labels = {text_of(option.get("value")): text_of(option.get("label")) for option in options}
        given = fields_of(answer) or {"freeformValue": answer}
        values = texts_in(given.get("selectedValues", given.get("selectedValue")))
        picked = [labels.get(value, value) for value in values]
        options += [{"label": value} for value in values if value not in labels]
        text = text_of(question.get("message")) or question.get("title")
        asked = {"question": text, "options": options, "isSecret": question.get("password")}
        yield from answered(asked, [*picked, text_of(given.get("freeformValue"))])


def _is_snapshot(record: Fields) -> bool:
    return record.get("kind") == _SNAPSHOT and "sessionId" in fields_of(record.get("v"))


def _recognises(file: InputFile) -> bool:
    return any(
        _is_snapshot(record) or ("requests" in record and not record.keys().isdisjoint(_MARKS))
        for record in file.sample
    )


def _files(folder: Path, places: Places, launch: Launch) -> Files:
    return {
        # The one folder of hooks that it reads with no setting. It is Copilot CLI's too.
        places.home / ".copilot" / "hooks" / f"{NAME}-vscode.json": launch.flat_hooks(
            _DIALECT, type="command", timeout=5
        ),
        folder / "mcp.json": [Table(("servers", NAME), {"type": "stdio", **launch.server})],
    }


_SOURCE = LiveSource(
    "VS Code",
    lambda places: vscode_editions(places)[0],
    ("workspaceStorage/*/chatSessions", "globalStorage/emptyWindowChatSessions"),
    lambda name: name.endswith((".jsonl", ".json")),
    also=lambda places: vscode_editions(places)[1:],
)
AGENT = KnownAgent(
    name="vscode",
    title="VS Code",
    files=_files,
    next_step="Start a new chat, and trust the MCP server afterword when VS Code asks.",
    if_silent="Check that its setting `chat.useHooks` is on, and that your organisation allows hooks.",
    writes_when_idle=True,
    reader=Reader("vscode", _recognises, _read, _SOURCE, passes_over=frozenset({"chatEditingSessions"})),
)
