"""A Claude.ai export: `conversations.json`, or the manifest that only links to the ZIP which holds that."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from afterword.capture.files import InputFile
from afterword.capture.items import Position, RecordError, Said, Titled
from afterword.capture.readers.exports import branch_to, holds_conversations, known_by_id, read_conversations
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import (
    Fields,
    checked_role,
    keyed,
    label_of,
    name_of,
    parts_of,
    role_of,
    text_in,
    text_of,
)
from afterword.domain.messages import Role

_WANTED = re.compile(r"\bconversations-\d{1,6}\.zip")


def _conversation(file: InputFile, fields: Fields) -> Iterator[Item]:
    conversation, asked_at = name_of(fields.get("uuid") or fields.get("created_at")) or "untitled", None
    for message in _shown(fields):
        with file.skipping():
            if role := checked_role(message.get("sender")):
                said_at = parse_time(message.get("created_at") or fields.get("created_at"))
                asked_at = said_at if role is Role.USER else asked_at
                said = Said(conversation, role, _text_in(message), said_at, (), asked_at=asked_at)
                yield known_by_id(said, name_of(message.get("uuid")))
    if title := text_of(fields.get("name")):
        yield Titled(conversation, title)


def _shown(conversation: Fields) -> list[Fields]:
    """Older exports name no parents. A message whose parent is missing follows the one before it."""
    messages = [keyed(message) for message in parts_of(conversation["chat_messages"])]
    nodes = {name_of(message.get("uuid")).lower(): message for message in messages}
    parents = {key: name_of(message.get("parent_message_uuid")).lower() for key, message in nodes.items()}
    if len(nodes) < len(messages) or "" in nodes or nodes.keys().isdisjoint(parents.values()):
        return messages
    root = next(iter(parents.values()))
    for before, key in pairwise(nodes):
        is_edit_of_first = parents[key] == root and "parent_message_uuid" in nodes[key]
        if parents[key] not in nodes and not (is_edit_of_first and role_of(nodes[key].get("sender")) is Role.USER):
            parents[key] = before
    leaf = name_of(conversation.get("current_leaf_message_uuid")).lower()
    return [nodes[key] for key in branch_to(leaf, parents, lambda key: nodes[key].get("created_at"))]


def _text_in(message: Fields) -> str:
    """`text` also holds what stands in the blocks of thinking and of tools, so it serves only without those."""
    blocks = [keyed(block) for block in parts_of(message.get("content")) if block]
    text = text_in([block for block in blocks if label_of(block.get("type")) in ("text", "voice_note")])
    has_others = any("thinking" in (kind := label_of(block.get("type"))) or "tool" in kind for block in blocks)
    return text if text or has_others else text_of(message.get("text"))


def _is_manifest(file: InputFile) -> bool:
    return any(isinstance(keyed(record).get("data_files"), list) for record in file.sample[:1])


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    if not _is_manifest(file):
        return read_conversations(file, "chat_messages", partial(_conversation, file))
    wanted = sorted(set(_WANTED.findall(file.head))) or ["conversations-000.zip"]
    missing = [name for name in wanted if not file.beside(name)]
    step = f"Download {', '.join(missing)} by the link in it, and import that"
    raise RecordError(
        "This is only the manifest of a Claude.ai export. "
        f"{step if missing else f'Its conversations are in {wanted[0]}, beside it'}."
    )


def _recognises(file: InputFile) -> bool:
    return holds_conversations(file, "chat_messages") or _is_manifest(file)


READER = Reader("claude-ai", _recognises, _read)
