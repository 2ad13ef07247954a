"""Where an agent would send a request now, by its own settings."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from afterword.domain.time import DAY, SECOND, Moment, now

_parsed_files: dict[Path, tuple[tuple[int, int], dict[str, Any]]] = {}


@dataclass(frozen=True, slots=True)
class Endpoint:
    provider: str  # as the agent's transcripts name it
    party: str  # as the person reads it
    address: str = ""  # empty for the provider's own. It holds no password or query
    aliases: frozenset[str] = frozenset()  # other names that transcripts give it
    set_at: Moment | None = field(default=None, compare=False)  # of the file that gives the address, if one does
    named_by_person: bool = False  # so the name alone tells it from their other providers
    small_model: str = ""  # empty where it may have only the model that the agent is set to
    project_signs_in: bool = False  # the project's own settings hold a key

    def first_since(self) -> Moment:
        """Since when the agent is assumed to have had this address, if no earlier one is on record."""
        if not self.address or self.named_by_person:
            return 0
        return self.set_at or now() - DAY  # a variable has no date, so assume that it has held for a day


class UnreadableSettingsError(Exception):
    """Its argument is the file."""


@dataclass(frozen=True, slots=True)
class ParsedSettings:
    values: dict[str, Any]
    changed_at: Moment | None = None


def read_settings(path: Path, parse: Callable[[str], object]) -> ParsedSettings:
    """A missing file has no values. The result is shared, so do not change it."""
    try:
        status = path.stat()
        version = (status.st_mtime_ns, status.st_size)
        if path not in _parsed_files or _parsed_files[path][0] != version:
            _parsed_files[path] = version, _parsed(path, parse)
        return ParsedSettings(_parsed_files[path][1], int(status.st_mtime * SECOND))
    except (FileNotFoundError, NotADirectoryError):
        return ParsedSettings({})
    except (OSError, ValueError, RecursionError):
        raise UnreadableSettingsError(path) from None


def _parsed(path: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    text = path.read_text("utf-8-sig")
    values = parse(text) if text.strip() else {}
    if not isinstance(values, dict):
        raise ValueError("not a table")
    return values


def host_and_address(url: str) -> tuple[str, str]:
    """The host with its port, and that with the path."""
    with suppress(ValueError):
        parts = urlsplit(url.strip() if "//" in url else f"//{url.strip()}")
        if host := parts.netloc.rpartition("@")[2].lower():
            return host, host + parts.path.rstrip("/")
    return "an unknown address", "?"
