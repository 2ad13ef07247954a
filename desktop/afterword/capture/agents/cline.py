"""Cline: `~/.cline/data/sessions/<id>/<id>.messages.json`, and its older extension's `tasks/<id>/ui_messages.json`.

It ignores what a command hook prints for a prompt, so a plug-in runs ours.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from afterword.capture.agents.entries import Table
from afterword.capture.agents.protocol import NAME, Files, KnownAgent, Launch
from afterword.capture.files import InputFile
from afterword.capture.items import Action, Passed, Position, RecordError, Said
from afterword.capture.readers.attachments import attached_in, from_base64
from afterword.capture.readers.dialogs import answered, messages_of, question_of, texts_in
from afterword.capture.readers.elements import without_elements
from afterword.capture.readers.protocol import Item, LiveSource, Reader, unknown_version
from afterword.capture.readers.tool_calls import actions_in, after_failure, reads_in
from afterword.capture.times import parse_time
from afterword.capture.values import (
    Fields,
    fields_of,
    joined,
    label_of,
    name_of,
    object_of,
    part_texts,
    parts_of,
    text_in,
    text_of,
)
from afterword.domain.messages import ActionKind, Role
from afterword.system.agent_folders import FOLDERS
from afterword.system.paths import PLUGIN_VARIABLE
from afterword.system.places import Places

_VERSION = "1"
_TASK = "ui_messages.json"
_COPIES = ("api_conversation_history.json", ".compaction.json")  # what the model was sent
_TYPED = re.compile(r"\s*<user_input\b[^>]*>(.*)</user_input>", re.DOTALL)
_MACHINE_OPENINGS = ("System-delivered teammate", "The user approved switching to act mode.", "[TASK RESUMPTION]")
_TASK_EDITS = ("editedExistingFile", "newFileCreated")
_TASK_READS = ("tool", "use_mcp_server")
_TASK_REPLIES = {"text": "", "completion_result": "", "plan_mode_respond": "response", "followup": "question"}


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    document = None if file.name.endswith(_COPIES) else file.whole()
    if isinstance(document, list):
        yield from _task(file, parts_of(document))
    elif session := fields_of(document):
        if name_of(session.get("version")) != _VERSION:
            yield unknown_version(file, session.get("version"))
        elif session.get("agent") == "lead" and fields_of(session.get("origin")).get("mode") != "automation":
            yield from _Session(file, session).messages()


class _Session:
    def __init__(self, file: InputFile, session: Fields) -> None:
        self._file = file
        self._session = session
        self._about = file.object_beside(file.name.replace(".messages.", "."))
        name = text_of(session.get("sessionId")) or file.folder_name
        self._like = Said(name, Role.ASSISTANT, "", None, (), folder=text_of(self._about.get("cwd")))
        self._calls: dict[str, Fields] = {}
        self._is_copied = False  # from another agent or an older task, which is where it is read

    def messages(self) -> Iterator[Item]:
        messages = parts_of(self._session.get("messages"))
        for number, message in enumerate(messages):
            with self._file.skipping("A message"):
                # Only replies are promised a time.
                times = (later.get("ts") for later in messages[number : number + 2])
                said_at = parse_time(next(filter(None, times), self._session.get("updated_at")))
                identity = (text_of(message.get("id")) or f"{self._like.conversation} {number}",)
                yield from self._message(message, replace(self._like, said_at=said_at, identity=identity))

    def _message(self, message: Fields, like: Said) -> Iterator[Item]:
        role, parts = label_of(message.get("role")), parts_of(message.get("content"))
        texts = part_texts(parts, "text")
        if role not in ("user", "assistant"):
            yield Passed.unknown(message)
        elif fields_of(message.get("metadata")).get("displayRole") in ("system", "status", "error"):
            yield Passed.OTHER
        elif role == "assistant":
            self._calls = {text_of(part.get("id")): part for part in parts if part.get("type") == "tool_use"}
            summaries = [object_of(c.get("input")) for c in self._calls.values() if c.get("name") == "submit_and_exit"]
            if not self._is_copied:
                yield replace(like, text=joined([*texts, *(text_of(each.get("summary")) for each in summaries)]))
        elif typed := [found[1] for found in map(_TYPED.match, texts) if found]:
            yield from self._prompt(without_elements(joined(typed), "mode_notice").strip(), parts, like)
        elif texts and self._like.asked_at is None:
            self._is_copied = True
            yield Passed.OTHER if "importedFrom" in fields_of(self._about.get("metadata")) else Passed.unknown(texts)
        elif not self._is_copied:
            for number, part in enumerate(parts):
                yield from self._result(part, replace(like, identity=(*like.identity, number)))

    def _prompt(self, text: str, parts: list[Fields], like: Said) -> Iterator[Item]:
        self._is_copied = False
        if text.startswith(_MACHINE_OPENINGS):
            return
        self._like.asked_at = like.said_at
        images = (part for part in parts if part.get("type") == "image")
        attachments = attached_in(self._file, images, lambda each: from_base64(each.get("data"), each.get("mediaType")))
        yield replace(like, role=Role.USER, text=text, asked_at=None, attachments=attachments)

    def _result(self, result: Fields, like: Said) -> Iterator[Said]:
        call = self._calls.get(text_of(result.get("tool_use_id")), {})
        name, given, output = text_of(call.get("name")), object_of(call.get("input")), result.get("content")
        if name == "ask_question":
            # With nobody there, it answers itself.
            if self._about.get("interactive") and not result.get("is_error"):
                question = question_of(given.get("question"), given.get("options"))
                yield from messages_of(answered(question, [text_in(output)]), like)
            return
        if name == "run_commands":
            commands = (part.get("text") or part.get("command") for part in parts_of(given.get("commands")))
            actions = tuple(action for command in commands for action in actions_in(name, {"command": command}))
        else:
            actions = actions_in(name, call.get("input"))
        if result.get("is_error") or object_of(output).get("success") is False:
            actions = after_failure(actions, refused=bool(result.get("is_error")))
        yield replace(like, actions=actions)


def _task(file: InputFile, shown: list[Fields]) -> Iterator[Item]:
    like = Said(file.folder_name, Role.ASSISTANT, "", None, (), folder=_folder_of_task(file))
    offered: list[str] = []
    for number, message in enumerate(shown):
        kind, text = text_of(message.get("say") or message.get("ask")), text_of(message.get("text"))
        with file.skipping("A message"):
            said_at = parse_time(message.get("ts"))
            said = replace(like, said_at=said_at, identity=(said_at or f"{like.conversation} {number}",))
            if not kind or message.get("partial"):
                yield Passed.OTHER if kind else Passed.unknown(message)
            elif kind in ("task", "user_feedback") or (number, kind) == (0, "text"):
                like.asked_at = said_at
                images = attached_in(file, [{"image_url": url} for url in texts_in(message.get("images"))])
                yield replace(
                    said, role=Role.USER, text=text, asked_at=None, picked=text in offered, attachments=images
                )
            elif kind in _TASK_REPLIES:
                asked = object_of(text) if _TASK_REPLIES[kind] else {}
                offered = list(filter(None, texts_in(asked.get("options"))))
                text = text_of(asked.get(_TASK_REPLIES[kind])) if asked else text.removesuffix("HAS_CHANGES")
                yield replace(said, text=joined([text, *(f"- {option}" for option in offered)]))
            elif message.get("say") == "command":  # one that was only asked for may have been refused
                yield replace(said, actions=actions_in(kind, {"command": text}))
            elif message.get("say") == "tool" and (tool := object_of(text)).get("tool") in _TASK_EDITS:
                yield replace(said, actions=(Action(ActionKind.EDIT, text_of(tool.get("path"))),))
            elif kind in _TASK_READS and (
                reads := reads_in([object_of(text).get(key) for key in ("path", "arguments")])
            ):
                yield replace(said, actions=reads)


def _folder_of_task(file: InputFile) -> str:
    history, listed = file.beside("../../state/taskHistory.json"), []
    with suppress(RecordError):
        listed = parts_of(history.whole()) if history else []
    return next((text_of(t.get("cwdOnTaskInitialization")) for t in listed if t.get("id") == file.folder_name), "")


def _recognises(file: InputFile) -> bool:
    return file.name.endswith(_COPIES) or any(
        {"version", "agent", "sessionId"} <= record.keys() or ("ts" in record and "say" in record and "type" in record)
        for record in file.sample
    )


def _data(places: Places) -> Path:
    return places.moved("CLINE_DATA_DIR", FOLDERS["cline"].locate(places) / "data")


def _extensions(places: Places) -> list[Path]:
    editors = ("Code", "Code - Insiders", "Cursor")
    return [places.app_data / editor / "User" / "globalStorage" / "saoudrizwan.claude-dev" for editor in editors]


def _files(folder: Path, places: Places, launch: Launch) -> Files:
    homes = (_data(places), *(extension for extension in _extensions(places) if (extension / "settings").is_dir()))
    # Its background service starts the servers of every session in the folder of the first.
    server = [Table(("mcpServers", NAME), launch.server_in("~") | {"env": launch.env | {PLUGIN_VARIABLE: "1"}})]
    return {
        folder / "plugins" / f"{NAME}.js": launch.plugin("cline.js"),
        **{home / "settings" / "cline_mcp_settings.json": server for home in homes},
    }


AGENT = KnownAgent(
    name="cline",
    title="Cline",
    program="cline",
    files=_files,
    if_silent="Update and restart it, and check with `cline config` that the plug-in afterword is on.",
    one_off={"CLINE_SESSION_BACKEND_MODE": "local"},
    reader=Reader(
        "cline",
        _recognises,
        _read,
        LiveSource(
            "Cline",
            _data,
            ("sessions/*", "tasks/*"),
            lambda name: name.endswith(".messages.json") or name == _TASK,
            also=_extensions,
        ),
    ),
    resume=("cline", "--id"),
)
