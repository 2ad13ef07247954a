"""Planning and applying edits to other programs' files, each with a backup."""

import copy
import difflib
import json
import re
import stat
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afterword.agents.setup import json_text
from afterword.capture.agents.entries import ConfigEntry
from afterword.capture.redaction import mask_secrets
from afterword.domain.errors import AfterwordError
from afterword.system.commands import Target
from afterword.system.files import write_atomically

BACKUP_SUFFIX = ".before-afterword"

_BOM = "\ufeff"
_PLUGIN_HOOK = re.compile(r"^const HOOK = (\[.+\]);\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Edit:
    """A change to one file. A text is None where the file does not exist."""

    path: Path
    before: str | None
    after: str | None
    backup: str | None = None  # the file as it is without us
    is_plugin: bool = False

    @property
    def diff(self) -> str:
        """Only the lines that change, and masked, because these files hold keys."""
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        lines = list(difflib.unified_diff(old, new, lineterm="", n=0))[2:]
        return mask_secrets("\n".join(line for line in lines if not line.startswith("@@")))

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"

    def check(self) -> None:
        if self.before is not None and not self.path.stat().st_mode & stat.S_IWUSR:
            raise AfterwordError(f"{self.path} is read-only, so it was left alone.", "Make it writable, and try again.")

    def apply(self) -> None:
        self.check()
        if _read(self.path) != self.before:
            raise AfterwordError(f"{self.path} has just been changed by another program.", "Try again.")
        if self.after is None:
            self.path.unlink()
            return
        real = self.path.resolve()  # a link stays a link
        real.parent.mkdir(parents=True, exist_ok=True)
        if self.backup is not None:
            write_atomically(backup_of(self.path), self.backup.encode())
        mode = stat.S_IMODE(real.stat().st_mode) if self.before is not None else 0o600
        write_atomically(real, self.after.encode())
        real.chmod(mode)


@dataclass(frozen=True)
class PluginFile:
    """A file that is all ours."""

    path: Path
    text: str

    def adding(self) -> Edit:
        return Edit(self.path, _read(self.path), self.text, is_plugin=True)

    def removing(self) -> Edit:
        return Edit(self.path, _read(self.path), None, is_plugin=True)

    def targets(self) -> list[Target]:
        named = _PLUGIN_HOOK.search(_read(self.path) or "")
        with suppress(ValueError):
            return [Target.of([str(word) for word in json.loads(named[1])])] if named else []
        return []

    def rewriting(self, is_stale: Callable[[Target], bool]) -> Edit | None:
        return self.adding() if any(map(is_stale, self.targets())) else None

    def repointing(self, is_stale: Callable[[Target], bool]) -> Edit | None:
        return self.rewriting(is_stale)

    def tidy(self) -> None:
        with suppress(OSError):
            self.path.parent.rmdir()
            self.path.parent.parent.rmdir()


@dataclass(frozen=True)
class SettingsFile:
    """A JSON or TOML file of the agent's, in which some entries are ours."""

    path: Path
    entries: Sequence[ConfigEntry]

    def adding(self) -> Edit:
        return self._editing([entry.add for entry in self.entries])

    def targets(self) -> list[Target]:
        settings = self._settings()
        return [target for entry in self.entries for target in entry.targets(settings)]

    def rewriting(self, is_stale: Callable[[Target], bool]) -> Edit | None:
        stale = self._stale(is_stale)
        return self._editing([entry.add for entry in stale]) if stale else None

    def repointing(self, is_stale: Callable[[Target], bool]) -> Edit | None:
        stale = self._stale(is_stale)
        return self._editing([entry.repoint for entry in stale]) if stale else None

    def removing(self) -> Edit:
        before = _read(self.path)
        if before is None:
            return Edit(self.path, None, None)
        backup, original = _read(backup_of(self.path)), {}
        with suppress(ValueError):
            original = self._loads(backup or "")

        def remove(settings: Any) -> None:
            for entry in self.entries:
                entry.remove(settings, original)

        after = self._changed(before, remove)
        if after != before and backup is None and after.strip() in ("", "{}") and not self.path.is_symlink():
            return Edit(self.path, before, None)  # we made it
        if after != before and backup is not None and _same_but_for_space(after, backup, self._loads):
            after = backup
        return Edit(self.path, before, after)

    def tidy(self) -> None:
        backup_of(self.path).unlink(missing_ok=True)

    def _stale(self, is_stale: Callable[[Target], bool]) -> list[ConfigEntry]:
        """Entries that the person has taken out stay out."""
        settings = self._settings()
        return [entry for entry in self.entries if any(map(is_stale, entry.targets(settings)))]

    def _editing(self, steps: Sequence[Callable[[Any], None]]) -> Edit:
        before = _read(self.path)

        def change(settings: Any) -> None:
            for step in steps:
                step(settings)

        return Edit(self.path, before, self._changed(before or "", change), self.removing().after)

    def _settings(self) -> dict[str, Any]:
        try:
            return self._loads(_read(self.path) or "")
        except ValueError as error:
            raise _unreadable(self.path, str(error)) from None

    def _changed(self, text: str, change: Callable[[Any], None]) -> str:
        try:
            settings = self._loads(text)
            change(wanted := copy.deepcopy(settings))
            if wanted == settings:
                return text
            bom, body = (_BOM if text.startswith(_BOM) else ""), text.removeprefix(_BOM)
            if self.path.suffix != ".toml":
                return bom + json_text.rewritten(body if body.strip() else "{}\n", wanted)
            return bom + _changed_toml(body, change, wanted)
        except ValueError as error:
            raise _unreadable(self.path, str(error)) from None

    def _loads(self, text: str) -> dict[str, Any]:
        text = text.removeprefix(_BOM)
        settings = (
            tomllib.loads(text) if self.path.suffix == ".toml" else json_text.loads(text if text.strip() else "{}")
        )
        if not isinstance(settings, dict):
            raise ValueError("it does not hold an object")
        return settings


def backup_of(path: Path) -> Path:
    return path.with_name(path.name + BACKUP_SUFFIX)


def _changed_toml(text: str, change: Callable[[Any], None], wanted: dict[str, Any]) -> str:
    """tomlkit takes a comment to belong to the table above it, where people mean the one below."""
    import tomlkit

    windows = "\r\n" in text and text.count("\r\n") == text.count("\n")
    text = text.replace("\r\n", "\n") if windows else text
    ours, whole = tomlkit.document(), tomlkit.parse(text)
    change(ours)
    change(whole)
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    for changed in (text + gap + tomlkit.dumps(ours), _with_comments_of(text, tomlkit.dumps(whole))):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(changed) == wanted:
                return changed.replace("\n", "\r\n") if windows else changed
    raise ValueError("its layout cannot take our entry")


def _with_comments_of(old: str, new: str) -> str:
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        lines += new_lines[new_start:new_end]
        if kind != "equal":
            lines += [line for line in old_lines[start:end] if line.lstrip().startswith("#")]
    return "".join(lines)


def _same_but_for_space(text: str, other: str, loads: Callable[[str], object]) -> bool:
    bare, other_bare = ("".join(each.split()).removesuffix("{}") for each in (text, other))
    return bare == other_bare and loads(text) == loads(other)


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise _unreadable(path, "it is not UTF-8") from None
    except OSError as error:
        raise _unreadable(path, error.strerror or "it cannot be opened") from None


def _unreadable(path: Path, reason: str) -> AfterwordError:
    return AfterwordError(f"{path} cannot be parsed ({reason}), so it was left alone.", "Correct it, and try again.")
