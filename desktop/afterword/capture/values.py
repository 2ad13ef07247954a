"""Takes values out of JSON that may have any shape."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from afterword.capture.items import RecordError
from afterword.capture.redaction import mask_secrets
from afterword.domain.messages import Role
from afterword.text.display import shorten

Fields = Mapping[str, Any]

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_OTHER_ROLES = ("system", "developer", "tool", "function")
_ROLES = dict.fromkeys(("user", "human"), Role.USER) | dict.fromkeys(
    ("assistant", "ai", "model", "bot"), Role.ASSISTANT
)


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def checked_object(value: object) -> Fields:
    if not isinstance(value, dict):
        raise RecordError("It is not a JSON object.")
    return value


def checked_content(message: Fields, shapes: tuple[type, ...] = (str, list)) -> list[Fields]:
    if not isinstance(message.get("content"), shapes):
        raise RecordError("The message has no content.")
    return parts_of(message["content"])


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


def part_texts(content: object, kind: str | None = None) -> list[str]:
    """Of all its parts, or of those of one type."""
    return [text_of(part.get("text")) for part in parts_of(content) if kind in (None, part.get("type"))]


def text_in(content: object, kind: str | None = None) -> str:
    return joined(part_texts(content, kind))


def quoted(value: object) -> str:
    """A value for a report: short, and with no secret in it."""
    if isinstance(value, dict | list):
        return "{…}" if isinstance(value, dict) else "[…]"
    shown = value if isinstance(value, str) else json.dumps(value)
    return f"“{shorten(mask_secrets(shown[:10_000]), 40)}”"
