"""Tells an export of ours that nobody has changed, which the next one may replace, from any other file."""

import hashlib
import json
from collections.abc import AsyncIterable, Mapping
from contextlib import suppress
from pathlib import Path

from afterword.system.files import write_atomically
from afterword.system.paths import Home


def note_export(home: Home, path: Path) -> None:
    write_atomically(home.exports, json.dumps(_checksums(home) | {str(path): _checksum(path)}).encode())


async def is_unchanged_export(home: Home, path: Path, records: AsyncIterable[Mapping[str, object]]) -> bool:
    """A file that was not noted, such as a moved one, counts if all that it says is among the `records` of today."""
    if (noted := _checksums(home)) and _checksum(path) in noted.values():
        return True
    if str(path) in noted:
        return False
    try:
        with path.open("rb") as file:
            held = {_identity(json.loads(line)) for line in file}
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
    async for record in records:
        held.discard(_identity(record))
    return not held


def _identity(record: Mapping[str, object]) -> int:
    return hash((record["id"], record["text" if "afterword" in record else "content"]))


def _checksums(home: Home) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads(home.exports.read_bytes()))
    return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
