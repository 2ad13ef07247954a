"""Cursor: `Cursor/User/globalStorage/state.vscdb`, with a row for each conversation and for each message.

The database can pass 1 GB. What has changed is told from its index, and rows are fetched one at a time.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from afterword.capture.agents.entries import Required, Table
from afterword.capture.agents.protocol import NAME, Dialect, Files, KnownAgent, Launch
from afterword.capture.files import InputFile
from afterword.capture.items import (
    Action,
    Checkpoint,
    DamagedFileError,
    Passed,
    Position,
    Said,
    Titled,
)
from afterword.capture.readers.databases import ForeignDatabase, object_in, opened, stamp_with_log, tables_of
from afterword.capture.readers.dialogs import Line, answered, messages_of, questions_in, texts_in
from afterword.capture.readers.protocol import TOP_ONLY, Item, LiveSource, Reader, unknown_version
from afterword.capture.readers.tool_calls import actions_in, after_failure
from afterword.capture.readers.workspaces import path_in, workspace_folder
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, fields_of, object_of, parts_of, text_of
from afterword.domain.messages import Role
from afterword.domain.time import HOUR, now
from afterword.system.places import Places

_VERSIONS = (None, 1, 2, 3)  # of a message
_USER, _ASSISTANT = 1, 2
_PREFIX = "composerData:"
_NOT_SPOKEN = ("isSimulatedMsg", "isThought", "serviceStatusUpdate", "eventNotification")
_DIALECT = Dialect(
    events={
        "sessionStart": "SessionStart",
        "beforeSubmitPrompt": "UserPromptSubmit",
        "stop": "Stop",
        "preCompact": "PreCompact",
        "sessionEnd": "SessionEnd",
    },
    session="conversation_id",
    cwd="workspace_roots",
    reply="additional_context",
    overlap=5,
)


class _Store:
    def __init__(self, file: InputFile, database: ForeignDatabase) -> None:
        self._file = file
        self._database = database

    def read(self, position: Position | None) -> Iterator[Item]:
        """For each conversation the position has a mark, and the number and a checksum of its settled messages."""
        rows = self._database.all(
            """SELECT substr(key, length(?1) + 1) AS id, rowid AS row FROM cursorDiskKV
               WHERE key > ?1 AND key < 'composerData;' ORDER BY rowid""",
            _PREFIX,
        )
        known = (position or {}).get("conversations", {})
        places = {row["id"]: known[row["id"]] for row in rows if row["id"] in known}
        for number, row in enumerate(rows, 1):
            mark, place = self._mark(row), places.setdefault(row["id"], [None, 0, 0])
            if mark == place[0]:
                continue
            self._file.share_read = number / len(rows)
            places[row["id"]] = place = [mark, *place[1:]]
            with self._file.skipping("A conversation"):
                yield from self._conversation(row["id"], place)
            yield Checkpoint({"conversations": dict(places)})
        yield Checkpoint({"conversations": places})

    def _mark(self, row: Fields) -> int:
        """A row that is written again gets a new rowid."""
        (messages,) = self._database.all(
            "SELECT count(*), total(rowid) FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'",
            f"bubbleId:{row['id']}",
        )
        return _checksum([row["row"], *messages.values()])

    def _value(self, key: str) -> Fields:
        rows = self._database.all("SELECT value FROM cursorDiskKV WHERE key = ? AND value IS NOT NULL", key)
        return object_in(rows[0]["value"]) if rows else {}

    def _conversation(self, name: str, place: list[Any]) -> Iterator[Item]:
        chat, head = self._value(_PREFIX + name), self._head(name)
        listed = chat.get("fullConversationHeadersOnly") or chat.get("conversation")  # older ones hold their messages
        is_delegated = head.get("issubagent") or chat.get("subagentInfo") or chat.get("isBestOfNSubcomposer")
        if is_delegated or name.startswith("task-"):
            return
        if not isinstance(listed, list):
            if chat and not {"fullConversationHeadersOnly", "conversation"} & chat.keys():
                yield Passed.unknown(chat)
            return
        entries = parts_of(listed)
        ids = [text_of(entry.get("bubbleId")) for entry in entries]
        start = place[1] if _checksum(ids[: place[1]]) == place[2] else 0
        like = Said(
            name, Role.ASSISTANT, "", parse_time(chat.get("createdAt")), (), folder=self._folder(name, chat, head)
        )
        is_complete = chat.get("status") == "completed" and not chat.get("generatingBubbleIds")
        for index in range(start, len(entries)):
            with self._file.skipping("A message"):
                message = entries[index] if "text" in entries[index] else self._value(f"bubbleId:{name}:{ids[index]}")
                if message.get("_v") not in _VERSIONS:
                    yield unknown_version(self._file, message["_v"])
                    return
                if message.get("type") == _USER and not message.get("isSimulatedMsg"):
                    place[1:] = index, _checksum(ids[:index])
                if index == len(entries) - 1 and not is_complete and _may_grow(message):
                    place[0] = None
                elif message:
                    yield from _message({**fields_of(entries[index].get("grouping")), **message}, ids[index], like)
        if title := text_of(chat.get("name")):
            yield Titled(name, title)

    def _head(self, name: str) -> Fields:
        rows = self._has_heads and self._database.all("SELECT * FROM composerHeaders WHERE composerId = ?", name)
        return rows[0] if rows else {}

    @cached_property
    def _has_heads(self) -> bool:
        return self._database.has("composerHeaders", "composerId")

    def _folder(self, name: str, chat: Fields, head: Fields) -> str:
        workspace = fields_of(
            chat.get("workspaceIdentifier") or object_of(head.get("value")).get("workspaceIdentifier")
        )
        if folder := path_in(workspace.get("uri")):
            return folder
        storage = text_of(workspace.get("id") or head.get("workspaceid")) or self._earlier_workspaces.get(name, "")
        return workspace_folder(self._file.object_beside(f"../workspaceStorage/{Path(storage).name}/workspace.json"))

    @cached_property
    def _earlier_workspaces(self) -> dict[str, str]:
        """Before Cursor 3, each workspace listed its conversations in a database of its own."""
        found: dict[str, str] = {}
        for storage in self._file.names_beside("../workspaceStorage"):
            if file := self._file.beside(f"../workspaceStorage/{storage}/state.vscdb"):
                with suppress(DamagedFileError), opened(file) as database:
                    for row in database.all("SELECT value FROM ItemTable WHERE key = 'composer.composerData'"):
                        listed = object_of(row["value"]).get("allComposers")
                        found |= {text_of(head.get("composerId")): storage for head in parts_of(listed)}
        return found


def _message(message: Fields, own_id: str, like: Said) -> Iterator[Item]:
    """`like` is a reply of its conversation. A prompt leaves its time there."""
    if message.get("type") not in (_USER, _ASSISTANT):
        yield Passed.unknown(message)
        return
    yield Passed.TURN
    if any(map(message.get, _NOT_SPOKEN)):
        return
    # A duplicated conversation copies a message under a new id, but with its time.
    said_at = parse_time(message.get("createdAt"))
    said = replace(like, said_at=said_at or like.said_at, identity=(said_at or own_id,))
    if message["type"] == _USER:
        like.asked_at = said.said_at
        yield replace(said, role=Role.USER, text=text_of(message.get("text")), asked_at=None)
    else:
        tool = fields_of(message.get("toolFormerData"))
        yield replace(said, text=text_of(message.get("text")), actions=_actions_in(tool))
        yield from messages_of(_dialog_in(tool), said)


def _may_grow(message: Fields) -> bool:
    return message.get("type") == _ASSISTANT and (parse_time(message.get("createdAt")) or 0) > now() - HOUR


def _actions_in(tool: Fields) -> tuple[Action, ...]:
    given = {**object_of(tool.get("rawArgs")), **object_of(tool.get("params"))}
    actions = actions_in(tool.get("name"), {"path": given.get("relativeWorkspacePath"), **given})
    refused = tool.get("userDecision") == "rejected" or (actions and object_of(tool.get("result")).get("rejected"))
    if refused or tool.get("status") not in ("completed", "error"):
        return ()
    return actions if tool["status"] == "completed" else after_failure(actions)


def _dialog_in(tool: Fields) -> Iterator[Line]:
    if tool.get("name") != "ask_question":
        return
    answers = {text_of(each.get("questionId")): each for each in parts_of(object_of(tool.get("result")).get("answers"))}
    for question in questions_in(tool.get("params")):
        answer, options = answers.get(text_of(question.get("id")), {}), parts_of(question.get("options"))
        picked = [
            text_of(each.get("label"))
            for each in options
            if each.get("id") in texts_in(answer.get("selectedOptionIds"))
        ]
        asked = {"question": question.get("prompt"), "options": options}
        yield from answered(asked, [*picked, text_of(answer.get("freeformText"))])


def _checksum(values: list[Any]) -> int:
    return zlib.crc32(ascii(values).encode())


def _read(file: InputFile, position: Position | None) -> Iterator[Item]:
    with opened(file) as database:
        if database.has("cursorDiskKV", "key", "value"):
            yield from _Store(file, database).read(position)
        elif database.tables:
            yield Passed.FOREIGN


def _files(folder: Path, _: Places, launch: Launch) -> Files:
    # A server of the user's own settings does not start in the workspace.
    server = {"type": "stdio", **launch.server_in("${workspaceFolder}")}
    return {
        folder / "hooks.json": [*launch.flat_hooks(_DIALECT, timeout=5), Required("version", 1)],
        folder / "mcp.json": [Table(("mcpServers", NAME), server)],
    }


AGENT = KnownAgent(
    name="cursor",
    title="Cursor",
    program="cursor",
    files=_files,
    if_silent="Restart it, and look for Afterword's entries and their errors under Hooks in its settings.",
    writes_when_idle=True,
    reader=Reader(
        "cursor",
        lambda file: "cursorDiskKV" in tables_of(file),
        _read,
        LiveSource(
            "Cursor",
            lambda places: places.app_data / "Cursor" / "User" / "globalStorage",
            (TOP_ONLY,),
            "state.vscdb".__eq__,
            stamp_with_log,
        ),
    ),
)
