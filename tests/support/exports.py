"""Records as other tools export them. A turn is whether the person speaks, and the text."""

import uuid
import zipfile

from afterword.domain.time import to_iso

START = 1_750_000_000


def _id(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, repr(parts)))


def _numbered(turns):
    return (
        (number, "user" if mine else "assistant", text, to_iso((START + number) * 1000))
        for number, (mine, text) in enumerate(turns)
    )


def chatgpt(turns, name="chat", **fields):
    """A turn's text may instead be fields that replace its message's."""
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None}}, "root"
    for number, role, text, _ in _numbered(turns):
        key = _id(name, number)
        message = {"id": key, "author": {"role": role}, "create_time": START + number, "recipient": "all"}
        message["content"] = {"content_type": "text", "parts": [text if isinstance(text, str) else "replaced"]}
        mapping[key] = {"id": key, "parent": parent, "message": message | (text if isinstance(text, dict) else {})}
        parent = key
    return {"id": name, "title": "Bees", "create_time": START, "mapping": mapping, "current_node": parent, **fields}


def claude_ai(turns, name="chat"):
    messages = [
        {
            "uuid": _id(name, number),
            "sender": "human" if role == "user" else role,
            "created_at": time,
            "text": text,
            "content": [{"type": "text", "text": text}],
        }
        for number, role, text, time in _numbered(turns)
    ]
    return {"uuid": name, "name": "Bees", "chat_messages": messages}


def dotclaw(turns):
    return [{"role": role, "content": text, "timestamp": at, "seq": n + 1} for n, role, text, at in _numbered(turns)]


def hybridclaw(turns, *, export=False):
    rows = [
        {"sessionId": "s1", "channelId": "c", "role": role, "userId": "7", "username": "Ana", "content": text}
        | ({"id": n + 1, "section": "full", "createdAt": at[:19].replace("T", " ")} if export else {"createdAt": at})
        for n, role, text, at in _numbered(turns)
    ]
    meta = [{"type": "meta", "sessionId": "s1", "exportedAt": "2026-01-01"}, {"type": "summary", "content": "Recap"}]
    return meta + rows if export else rows


def write_zip(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path
