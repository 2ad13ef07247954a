"""Takes values out of JSON that may have any shape."""

import base64
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from afterword.capture.items import Attached, Damage, RecordError
from afterword.capture.redaction import mask_secrets
from afterword.domain.messages import Role
from afterword.text.display import shorten

Fields = Mapping[str, Any]

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_DATA_URL = re.compile(r"data:(?P<type>[^;,]*)(?:;[^;,]*)*;base64,", re.IGNORECASE)
_OTHER_ROLES = ("system", "developer", "tool", "function")
_ROLES = dict.fromkeys(("user", "human"), Role.USER) | dict.fromkeys(
    ("assistant", "ai", "model", "bot"), Role.ASSISTANT
)


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def object_of(value: object) -> Fields:
    """A tool's arguments or result, which some agents keep as a text of JSON."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    try:
        return fields_of(json.loads(text) if isinstance(text, str) else text)
    except (ValueError, RecursionError):
        return {}


def keyed(value: object) -> Fields:
    """With its keys in lower case, for files that pass through people's hands."""
    return {key.strip().lower(): item for key, item in fields_of(value).items()}


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def label_of(value: object) -> str:
    """A role or a type, however it was typed."""
    return unicodedata.normalize("NFKC", text_of(value)).strip().rstrip(".:").lower()


def role_of(value: object) -> Role | None:
    return _ROLES.get(label_of(value))


def checked_role(value: object) -> Role | None:
    """None for a system's or a tool's turn. Raises RecordError, since any other might be the person's."""
    role = role_of(value)
    if role is None and label_of(value) not in _OTHER_ROLES:
        raise RecordError(f"The role {quoted(value)} is unknown. Use “user” or “assistant”.")
    return role


def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


def name_of(value: object) -> str:
    """An id or a name, which some programs write as a number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip() if isinstance(value, str | int | float) else ""


def parts_of(content: object) -> list[Fields]:
    """Content as a list of typed parts, whether it was that, one part or a string."""
    parts = content if isinstance(content, list) else [content]
    return [{"type": "text", "text": part} if isinstance(part, str) else fields_of(part) for part in parts]


def spoken_text(content: object) -> str:
    if not isinstance(content, str | list | dict):
        raise RecordError("It has no “content”.")
    parts = map(keyed, parts_of(content))
    return joined(text_of(part.get("text")) for part in parts if label_of(part.get("type")) in ("", "text"))


def joined(texts: Iterable[str]) -> str:
    return "\n".join(text for text in texts if text.strip())


def part_texts(parts: Iterable[Fields], kind: str | None = None) -> list[str]:
    """Of all parts, or of those of one type."""
    return [text_of(part.get("text")) for part in parts if kind in (None, part.get("type"))]


def quoted(value: object) -> str:
    """A value for a report: short, and with no secret in it."""
    if isinstance(value, dict | list):
        return "{…}" if isinstance(value, dict) else "[…]"
    shown = value if isinstance(value, str) else json.dumps(value)
    return f"“{shorten(mask_secrets(shown[:10_000]), 40)}”"


def without_elements(text: str, *tags: str) -> str:
    """Cut out `<tag …>…</tag …>`. One that opens a line and is never closed takes the rest."""
    for tag in tags:
        kept, position = [], 0
        opening = re.compile(rf"<{tag}(?P<attributes>\s[^<>\n]{{0,300}})?>") if f"<{tag}" in text else None
        closed = True
        while opening and (found := opening.search(text, position)):
            end = _closing(text, tag, found) if closed else None
            closed = end is not None
            if end is None and text[max(0, found.start() - 1) : found.start()] in ("", "\n"):
                end = len(text)
            kept.append(text[position : found.start()] + "\n" if end else text[position : found.end()])
            position = end or found.end()
        text = "".join([*kept, text[position:]])
    return text


def _closing(text: str, tag: str, opening: re.Match[str]) -> int | None:
    """Where the closing tag repeats an id, a paste that quotes the plain one cannot end it early."""
    for closing in (f"</{tag}{opening['attributes'] or ''}>", f"</{tag}>"):
        if (start := text.find(closing, opening.end())) >= 0:
            return start + len(closing)
    return None


def from_base64(data: object, media_type: object, name: str = "") -> Attached:
    try:
        content = base64.b64decode("".join(text_of(data).split()) + "==", altchars=b"-_")
    except ValueError:
        raise RecordError("An attachment is not valid base64.") from None
    return Attached(content, text_of(media_type), name)


def from_data_url(url: object, name: str = "") -> Attached | None:
    """None for any other address: nothing is ever fetched."""
    found = _DATA_URL.match(text_of(url))
    return from_base64(text_of(url)[found.end() :], found["type"], name) if found else None


def _from_part(part: Fields) -> Attached | None:
    """In Anthropic's or OpenAI's shape."""
    source, url = fields_of(part.get("source")), part.get("image_url")
    if source.get("type") == "base64":
        return from_base64(source.get("data"), source.get("media_type"), text_of(part.get("title")))
    return from_data_url(fields_of(url).get("url", url))


def attached_in(
    parts: Iterable[Fields], line: int | None = None, take: Callable[[Fields], Attached | None] = _from_part
) -> tuple[tuple[Attached, ...], list[Damage]]:
    """The files that these parts hold, and why any could not be taken."""
    found, faults = [], []
    for part in parts:
        try:
            if attached := take(part):
                found.append(attached)
        except RecordError as error:
            faults.append(Damage(str(error), line))
    return tuple(found), faults
