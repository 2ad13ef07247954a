"""A ChatGPT export: `conversations.json` or its shards, with the uploaded files beside them."""

import mimetypes
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from afterword.capture.files import InputFile
from afterword.capture.items import Attached, Position, Said, Titled
from afterword.capture.readers.attachments import attached_in
from afterword.capture.readers.exports import branch_to, holds_conversations, known_by_id, read_conversations
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import (
    Fields,
    fields_of,
    is_true,
    keyed,
    label_of,
    name_of,
    parts_of,
    role_of,
    text_in,
    text_of,
)
from afterword.domain.messages import Role
from afterword.domain.time import Moment

# An upload may look like a history, but does not hold the person's own conversations.
UPLOADS = re.compile(r"(?:^|/)file[-_](?=[a-z]*[A-Z\d])[A-Za-z\d]{20,}[^/]*$")

_SPOKEN = ("text", "multimodal_text", "")
_NOT_SPOKEN = ("is_visually_hidden_from_conversation", "is_user_system_message")
_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]|【[^【】\n]{0,40}†[^【】\n]{0,100}】")


class _Export:
    def __init__(self, file: InputFile) -> None:
        self._file = file

    def conversation(self, fields: Fields) -> Iterator[Item]:
        if is_true(fields.get("is_do_not_remember")):
            return
        named = name_of(fields.get("conversation_id") or fields.get("id") or fields.get("create_time"))
        conversation, time, asked_at = named or self._file.label, fields.get("create_time"), None
        for node in _shown(fields):
            message = keyed(node.get("message"))
            role = role_of(keyed(message.get("author")).get("role"))
            if role is None or not _is_spoken(message):
                continue
            time = message.get("create_time") or time
            with self._file.skipping():
                said = self._said(conversation, role, message, parse_time(time))
                said.asked_at = asked_at = said.said_at if role is Role.USER else asked_at
                yield known_by_id(said, name_of(message.get("id") or node.get("id")))
        if title := text_of(fields.get("title")):
            yield Titled(conversation, title)

    def _said(self, conversation: str, role: Role, message: Fields, said_at: Moment | None) -> Said:
        content = message.get("content")
        parts = [keyed(part) for part in parts_of(keyed(content).get("parts", content))]
        text = text_in(parts)  # a spoken turn's part holds its transcription
        if role is Role.ASSISTANT:
            return Said(conversation, role, _CITATION.sub("", text), said_at, ())
        images = (part for part in parts if part.get("content_type") == "image_asset_pointer")
        uploads: dict[str, Fields] = {text_of(part.get("asset_pointer")).rpartition("/")[2]: {} for part in images}
        uploads |= {
            text_of(each.get("id")): each for each in parts_of(keyed(message.get("metadata")).get("attachments"))
        }
        listed = ({**facts, "id": own_id} for own_id, facts in uploads.items() if own_id)
        return Said(conversation, role, text, said_at, (), attachments=attached_in(self._file, listed, self._upload))

    def _upload(self, facts: Fields) -> Attached | None:
        """Its file's name starts with its id. Many are missing from an export."""
        own_id = facts["id"]
        index = bisect_left(self._names, own_id)
        stored = self._names[index] if index < len(self._names) else ""
        rest = stored.removeprefix(own_id)
        is_its = own_id.startswith(("file-", "file_")) and stored.startswith(own_id) and not rest[:1].isalnum()
        if not is_its or not (file := self._file.beside(stored)):
            return None
        name = text_of(facts.get("name") or self._real_names.get(stored)) or (rest[1:] if rest[:1] == "-" else stored)
        return file.attached(text_of(facts.get("mime_type")) or mimetypes.guess_type(name)[0] or "", name)

    @cached_property
    def _names(self) -> list[str]:
        return self._file.names_beside()

    @cached_property
    def _real_names(self) -> Fields:
        return self._file.object_beside("conversation_asset_file_names.json")


def _is_spoken(message: Fields) -> bool:
    """Not custom instructions, reasoning, or a call to a tool such as ChatGPT's own memory."""
    marks = keyed(message.get("metadata"))
    return (
        label_of(keyed(message.get("content")).get("content_type")) in _SPOKEN
        and label_of(message.get("recipient")) in ("all", "")
        and not any(is_true(marks.get(mark)) for mark in _NOT_SPOKEN)
    )


def _shown(conversation: Fields) -> list[Fields]:
    nodes = {key.lower(): keyed(node) for key, node in fields_of(conversation["mapping"]).items()}
    parents = {key: name_of(node.get("parent")).lower() for key, node in nodes.items()}
    if not any(parent in nodes for parent in parents.values()):
        return list(nodes.values())
    leaf = name_of(conversation.get("current_node")).lower()
    branch = branch_to(leaf, parents, lambda key: keyed(nodes[key].get("message")).get("create_time"))
    return [nodes[key] for key in branch]


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    return read_conversations(file, "mapping", _Export(file).conversation)


READER = Reader("chatgpt", lambda file: holds_conversations(file, "mapping"), _read)
