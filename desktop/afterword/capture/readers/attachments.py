"""The pictures and files that a message holds in itself."""

import base64
import re
from collections.abc import Callable, Iterable

from afterword.capture.files import InputFile
from afterword.capture.items import Attached, RecordError
from afterword.capture.values import Fields, fields_of, text_of

Take = Callable[[Fields], Attached | None]

_DATA_URL = re.compile(r"data:(?P<type>[^;,]*)(?:;[^;,]*)*;base64,", re.IGNORECASE)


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


def from_part(part: Fields) -> Attached | None:
    """In Anthropic's or OpenAI's shape."""
    source, url = fields_of(part.get("source")), part.get("image_url")
    if source.get("type") == "base64":
        return from_base64(source.get("data"), source.get("media_type"), text_of(part.get("title")))
    return from_data_url(fields_of(url).get("url", url))


def attached_in(file: InputFile, parts: Iterable[Fields], take: Take = from_part) -> tuple[Attached, ...]:
    """The files that these parts hold. One that cannot be taken is reported."""
    found = []
    for part in parts:
        with file.skipping():
            found.append(take(part))
    return tuple(filter(None, found))
