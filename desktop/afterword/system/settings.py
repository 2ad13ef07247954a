"""The TOML settings file, read afresh whenever it has changed."""

import difflib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from afterword.domain.errors import SettingsError, UsageError
from afterword.system.files import write_atomically
from afterword.system.options import OPTIONS, PROTECTIVE, Option, Value
from afterword.system.signals import Signal

_BOOLEANS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


class Settings:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.changed = Signal()
        self._version: tuple[int, int, int] | None = None
        self._values: dict[str, object] = {}
        self._mistyped: dict[str, str] = {}  # unknown keys, by the key that each seems to mean

    def get(self, option: Option[Value]) -> Value:
        """A bad value raises rather than falls back, since the default may be what the person switched off."""
        values = self._read()
        if option.key not in values and option.key in self._mistyped:
            raise self._unknown(self._mistyped[option.key], f"Did you mean {option.key}?")
        value = values.get(option.key, option.default)
        if not option.allows(value):
            raise SettingsError(
                f"The setting {option.key} in {self.path} must be {option.expected}.",
                f"Correct it with `afterword config set {option.key} VALUE`.",
            )
        return cast(Value, value)

    def set(self, option: Option[Value], value: Value) -> None:
        """Change one value, and keep the file's other lines and comments."""
        import tomlkit

        option.validate(value)
        self._read()
        document = tomlkit.parse(self._text())
        *sections, name = option.key.split(".")
        table: Any = document
        for section in sections:
            if not isinstance(table.get(section), dict):
                table[section] = tomlkit.table()
            table = table[section]
        table[name] = value
        write_atomically(self.path.resolve(), tomlkit.dumps(document).encode())  # it may be a link into dotfiles
        self.changed.emit()

    def faults(self) -> list[SettingsError]:
        """Everything that is wrong with the file, misspelt keys included."""
        try:
            keys = list(self._read())
        except SettingsError as error:
            return [error]
        found = []
        for key in keys:
            try:
                self.get(find_option(key))
            except SettingsError as error:
                found.append(error)
            except UsageError as error:
                found.append(self._unknown(key, error.action))
        return found

    def _unknown(self, key: str, action: str) -> SettingsError:
        return SettingsError(f"{self.path} holds an unknown setting, {key}.", action)

    def _text(self) -> str:
        try:
            content = self.path.read_bytes()
        except FileNotFoundError:
            return ""
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")

    def _read(self) -> dict[str, object]:
        try:
            status = self.path.stat()
            version = (status.st_mtime_ns, status.st_size, status.st_ino)
            if version != self._version:
                self._values, self._version = dict(_flatten(tomllib.loads(self._text()))), version
                self._mistyped = {meant: key for key in self._values if (meant := _meant_by(key))}
        except FileNotFoundError as error:
            if self.path.is_symlink():
                title = f"{self.path} cannot be read: it is a link to a file that is not there."
                raise SettingsError(title, "Bring that file back, or delete the link.") from error
            self._values, self._mistyped, self._version = {}, {}, None
        except (OSError, ValueError) as error:
            raise SettingsError(f"{self.path} cannot be read: {error}.", "Correct that file, or delete it.") from error
        return self._values


def find_option(key: str) -> Option[Any]:
    if key not in OPTIONS:
        close = _meant_by(key) or next(iter(difflib.get_close_matches(key, OPTIONS)), None)
        hint = f"Did you mean {close}?" if close else "`afterword config get` lists them all."
        raise UsageError(f"There is no setting {key!r}.", hint)
    return OPTIONS[key]


def parse_value(option: Option[Any], typed: str) -> object:
    """Turn what was typed into the option's type. What does not fit stays text, for `set` to refuse."""
    if isinstance(option.default, bool):
        return _BOOLEANS.get(typed.strip().lower(), typed)
    if isinstance(option.default, int) and typed.strip().isdecimal() and len(typed) < 100:
        return int(typed)
    return typed


def _meant_by(key: str) -> str | None:
    """The protective setting that an unknown key names with a slip, or under the wrong table."""
    if key in OPTIONS:
        return None
    name = key.rpartition(".")[2]
    keys = {option.key.rpartition(".")[2]: option.key for option in PROTECTIVE}
    return next((keys[close] for close in difflib.get_close_matches(name, keys, cutoff=0.85)), None)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
