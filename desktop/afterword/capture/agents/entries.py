"""The kinds of entry that we put into another program's settings. Each can add itself, and take itself out again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from afterword.system.commands import Target, shell_words
from afterword.system.paths import HOME_VARIABLE

Keys = tuple[str, ...]

_OUR_HOOK = re.compile(r"(?<![\w.-])(afterword-hook(\.exe|\.EXE)?|afterword\.agents\.hook)(?![\w./\\-])")
_HOOK_PROGRAM = re.compile(rf".*?{_OUR_HOOK.pattern}\S*")
_AS_MODULE = ["-P", "-m", "afterword"]  # after the program, where that is Python


class ConfigEntry(Protocol):
    def add(self, settings: Any) -> None:
        """Raises ValueError when the settings have another shape than their program expects."""

    def remove(self, settings: Any, original: Any) -> None:
        """Tables that this empties go too, unless the original file had them."""

    def targets(self, settings: Any) -> list[Target]:
        """What it starts, as the settings have it now."""
        return []

    def repoint(self, settings: Any) -> None:
        """Change only the program that it starts, since the person may have narrowed its arguments."""
        return


@dataclass(frozen=True)
class Table(ConfigEntry):
    """A table of our own. Keys that the person has added to it stay until it is removed."""

    keys: Keys
    content: Mapping[str, Any]

    def add(self, settings: Any) -> None:
        _merge(settings, self.keys, self.content)

    def remove(self, settings: Any, original: Any) -> None:
        if _at(settings, self.keys) is not None:
            del _at(settings, self.keys[:-1])[self.keys[-1]]
            _prune(settings, self.keys[:-1], original)

    def targets(self, settings: Any) -> list[Target]:
        table = _at(settings, self.keys)
        command = _at(table, ("command",))
        home = _at(table, ("env", HOME_VARIABLE)) or _at(table, ("environment", HOME_VARIABLE))
        return _targets(command if isinstance(command, list) else [command], str(home or ""))

    def repoint(self, settings: Any) -> None:
        if table := _at(settings, self.keys):
            words = [*_program_and_arguments(self.content)[0], *_program_and_arguments(table)[1]]
            is_one_list = isinstance(table["command"], list)
            _merge(settings, self.keys, {"command": words} if is_one_list else {"command": words[0], "args": words[1:]})


@dataclass(frozen=True)
class Allowed(ConfigEntry):
    """Our name in an allow-list. An empty or missing list allows everything, and must stay so."""

    keys: Keys
    name: str

    def add(self, settings: Any) -> None:
        names = _list_at(settings, self.keys)
        if names and self.name not in names:
            names.append(self.name)

    def remove(self, settings: Any, original: Any) -> None:
        names = _list_at(settings, self.keys)
        if self.name in names and len(names) > 1:
            names.remove(self.name)


@dataclass(frozen=True)
class Hook(ConfigEntry):
    """A command hook. Claude Code, Codex and Gemini CLI list an event's hooks in groups; Copilot and Cursor do not."""

    event: str
    handler: Mapping[str, Any]
    grouped: bool

    def add(self, settings: Any) -> None:
        listed = _table(settings, ("hooks",)).setdefault(self.event, [])
        if not isinstance(listed, list):
            raise ValueError(f"hooks.{self.event} is not a list")
        for _, handler in (ours := self._ours(settings)):
            handler["command"] = self.handler["command"]
        if not ours:
            listed.append({"hooks": [dict(self.handler)]} if self.grouped else dict(self.handler))

    def remove(self, settings: Any, original: Any) -> None:
        for handlers, handler in self._ours(settings):
            handlers.remove(handler)
            if not handlers:
                listed = settings["hooks"][self.event]
                listed[:] = [group for group in listed if _at(group, ("hooks",)) is not handlers]
                _prune(settings, ("hooks", self.event), original)

    def targets(self, settings: Any) -> list[Target]:
        lines = (str(handler["command"]) for _, handler in self._ours(settings))
        return [target for line in lines for target in _targets(shell_words(line))]

    def repoint(self, settings: Any) -> None:
        for _, handler in self._ours(settings):
            if (old := _HOOK_PROGRAM.match(handler["command"])) and (
                new := _HOOK_PROGRAM.match(self.handler["command"])
            ):
                handler["command"] = new[0] + handler["command"][old.end() :]

    def _ours(self, settings: Any) -> list[tuple[list[Any], Any]]:
        """Each of our handlers, after the list that holds it."""
        listed = _list_at(settings, ("hooks", self.event))
        lists = [_list_at(group, ("hooks",)) for group in listed] if self.grouped else [listed]
        return [(some, one) for some in lists for one in some if _OUR_HOOK.search(str(_at(one, ("command",))))]


@dataclass(frozen=True)
class Required(ConfigEntry):
    """The version that a file of hooks must name. It is listed after them, and goes only with the last hook."""

    key: str
    value: object

    def add(self, settings: Any) -> None:
        if settings.setdefault(self.key, self.value) != self.value:
            raise ValueError(f"its {self.key} is not {self.value}, the only one that Afterword knows")

    def remove(self, settings: Any, original: Any) -> None:
        if not settings.get("hooks") and self.key not in original:
            settings.pop(self.key, None)


def _targets(command: list[Any], home: str = "") -> list[Target]:
    """We write full paths. Any other command is the person's own, and depends on a PATH that we cannot see."""
    words = [str(word) for word in command]
    return [Target.of(words, home)] if words and Path(words[0]).is_absolute() else []


def _program_and_arguments(server: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    words = [str(word) for word in _list_at(server, ("command",)) or [server["command"], *_list_at(server, ("args",))]]
    length = 1 + len(_AS_MODULE) if words[1 : 1 + len(_AS_MODULE)] == _AS_MODULE else 1
    return words[:length], words[length:]


def _list_at(settings: Any, keys: Keys) -> list[Any]:
    return found if isinstance(found := _at(settings, keys), list) else []


def _at(settings: Any, keys: Keys) -> Any:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, Mapping) else None
    return settings


def _table(settings: Any, keys: Keys) -> Any:
    for depth, key in enumerate(keys, 1):
        if key not in settings:
            settings[key] = {}
        settings = settings[key]
        if not isinstance(settings, Mapping):
            raise ValueError(f"{'.'.join(keys[:depth])} is not a table of settings")
    return settings


def _merge(settings: Any, keys: Keys, content: Mapping[str, Any]) -> None:
    for key, value in content.items():
        if isinstance(value, Mapping):
            _merge(settings, (*keys, key), value)
        elif _at(settings, (*keys, key)) != value:
            _table(settings, keys)[key] = value


def _prune(settings: Any, keys: Keys, original: Any) -> None:
    while keys and not _at(settings, keys) and _at(original, keys) is None:
        _at(settings, keys[:-1]).pop(keys[-1], None)
        keys = keys[:-1]
