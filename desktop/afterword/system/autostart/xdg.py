"""Linux and the BSDs: a desktop entry in the XDG autostart folder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from afterword.system.autostart.entry import Found
from afterword.system.commands import shell_words
from afterword.system.files import write_atomically
from afterword.system.paths import resource

_MAIN_GROUP = re.compile(r"^\[Desktop Entry\].*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_KEY = re.compile(r"^([\w-]+)[ \t]*=[ \t]*(.*?)\s*?$", re.MULTILINE)
_EXEC = re.compile(r"^Exec[ \t]*=.*$", re.MULTILINE)
_PLAIN_WORD = re.compile(r"[\w/.,:@+-]+")
_ESCAPES = {"\\": "\\", "\n": "n", "\t": "t", "\r": "r"}
_UNESCAPES = {"s": " "} | {letter: character for character, letter in _ESCAPES.items()}
_ENV = "/usr/bin/env"


class DesktopEntry:
    """By default the one for the login. `keys` are the lines in which another differs from that."""

    def __init__(self, path: Path | None = None, keys: str = "") -> None:
        chosen = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        folder = chosen if chosen.is_absolute() else Path.home() / ".config"
        self._path = path or folder / "autostart" / "afterword.desktop"
        self._keys = keys or f"Icon={_escaped(str(resource('icons', 'afterword.png')))}\nStartupNotify=false\n"
        self.place = str(self._path)

    def read(self) -> Found | None:
        try:
            group = _MAIN_GROUP.search(self._text())
        except (FileNotFoundError, NotADirectoryError):
            return None
        keys = dict(_KEY.findall(group[0] if group else ""))
        return Found(_command_in(keys.get("Exec", "")), _is_switched_off(keys))

    def write(self, command: Sequence[str]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._store(
            "[Desktop Entry]\n"
            "Type=Application\n"
            "Name=Afterword\n"
            "Comment=One memory for all your AI agents\n"
            f"Exec={_exec_value(command)}\n"
            "Terminal=false\n"
            f"{self._keys}"
        )

    def repoint(self, command: Sequence[str]) -> None:
        self._store(_EXEC.sub(lambda _: f"Exec={_exec_value(command)}", self._text(), count=1))

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    def _text(self) -> str:
        return self._path.read_text(encoding="utf-8", errors="replace")

    def _store(self, text: str) -> None:
        write_atomically(self._path.resolve(), text.encode())  # a link stays a link


def _is_switched_off(keys: dict[str, str]) -> bool:
    desktops = set(filter(None, os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")))
    only, never = (set(filter(None, keys.get(key, "").split(";"))) for key in ("OnlyShowIn", "NotShowIn"))
    return (
        keys.get("Hidden") == "true"
        or "false" in (keys.get("X-GNOME-Autostart-enabled"), keys.get("X-MATE-Autostart-enabled"))
        or bool(desktops & never)
        or bool(desktops and only and not desktops & only)
    )


def _exec_value(command: Sequence[str]) -> str:
    """Three layers: a shell-like quoting, `%` for field codes, and the escapes of every value in the file."""
    if "%" in command[0]:  # GLib looks for the program before it turns %% back into %
        command = [_ENV, *command]
    words = (
        word if _PLAIN_WORD.fullmatch(word) else '"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"' for word in command
    )
    return _escaped(" ".join(words).replace("%", "%%"))


def _escaped(value: str) -> str:
    return "".join(f"\\{_ESCAPES[character]}" if character in _ESCAPES else character for character in value)


def _command_in(value: str) -> list[str]:
    line = re.sub(r"\\(.)", lambda escape: _UNESCAPES.get(escape[1], escape[0]), value).replace("%%", "%")
    # Inside double quotes, shlex knows only the escapes of the quote and the backslash.
    line = re.sub(r"\\(.)", lambda escape: escape[1] if escape[1] in "`$" else escape[0], line)
    words = shell_words(line)
    return words[1:] if words[:1] == [_ENV] and words[1:] and words[1].startswith("/") else words
