"""Where agents keep their own memory and instructions, and which of those each one reads. A hook uses this too."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from afterword.domain.sources import agent_of
from afterword.memory import agent_notes
from afterword.memory.repositories import is_home, repository_of
from afterword.store.database import EACH, Queries, each
from afterword.system.agent_folders import FOLDERS
from afterword.system.paths import expanded
from afterword.system.places import Places
from afterword.system.spelling import real

_LARGEST_READ = 256 * 2**10  # bytes; no agent loads more of one file
_MOST_FILES = 300
_AGENTS_MD = ("AGENTS.override.md", "AGENTS.md")
_COPILOT = ("AGENTS.md", ".github/copilot-instructions.md")


@dataclass(frozen=True, slots=True)
class Layout:
    """Patterns, of which a pair stands for the first that is there."""

    own: tuple[str | tuple[str, ...], ...] = ()  # in the agent's folder
    in_project: tuple[str | tuple[str, ...], ...] = ()
    memory: str = ""  # the folders of its memory, with a `*` for the project


LAYOUTS = {
    "claude-code": Layout(
        ("CLAUDE.md", "rules/**/*.md"),
        (
            ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
            ".claude/CLAUDE.md",
            "CLAUDE.local.md",
            ".claude/rules/**/*.md",
        ),
        "projects/*/memory",
    ),
    "codex": Layout((_AGENTS_MD,), (_AGENTS_MD,), "memories"),
    "gemini-cli": Layout(("GEMINI.md",), ("GEMINI.md",), "tmp/*/memory"),
    "opencode": Layout(("AGENTS.md",), (("AGENTS.md", "CLAUDE.md"),)),
    "openclaw": Layout(("workspace/MEMORY.md",)),
    "cursor": Layout((), ("AGENTS.md", ".cursorrules", ".cursor/rules/**/*.mdc")),
    "copilot-cli": Layout(("copilot-instructions.md",), _COPILOT),
    "vscode": Layout((), _COPILOT),
    "cline": Layout((), ("AGENTS.md",)),
}


def matching(folder: Path, patterns: Iterable[str | tuple[str, ...]]) -> Iterator[Path]:
    """Opens no file."""
    for pattern in patterns:
        with suppress(OSError, ValueError):
            if isinstance(pattern, str) and "*" in pattern:
                yield from sorted(filter(os.path.isfile, folder.glob(pattern)))
            else:
                names = [pattern] if isinstance(pattern, str) else pattern
                yield from list(filter(os.path.isfile, (folder / name for name in names)))[:1]


def slug_of(folder: Path | str) -> str:
    """Claude Code's name for a project's folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def folder_of_slug(slug: str, known: Iterable[str] = ()) -> str:
    """A slug cannot be reversed, so it is looked for among these folders and on the disk. Empty unless one fits."""

    def below(folder: Path) -> Iterator[str]:
        with suppress(OSError):
            for child in folder.iterdir():
                if f"{slug}-".startswith(f"{slug_of(child)}-") and os.path.isdir(child):  # noqa: PTH112
                    yield from [str(child)] if slug_of(child) == slug else below(child)

    top = Path(f"{slug[0]}:/" if slug[1:3] == "--" and slug[0] != "-" else "/")
    found = {folder for folder in known if slug_of(folder) == slug} or set(below(top))
    return found.pop() if len(found) == 1 else ""


def moved_memory(settings: Mapping[str, object]) -> Path | None:
    """The folder that these settings of Claude Code give its memory, if any."""
    folder = expanded(str(settings.get("autoMemoryDirectory")))
    return folder if folder.is_absolute() else None


def settings_in(path: Path) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        return settings if isinstance(settings := json.loads(_text_of(path)), dict) else {}
    return {}


async def known_to(db: Queries, agent: str, variables: Mapping[str, str], working_folder: str) -> frozenset[str]:
    """The ids of the memories that the agent's own files say at this moment, word for word."""
    if (layout := LAYOUTS.get(agent_of(agent))) is None:
        return frozenset()
    own = FOLDERS[agent_of(agent)].locate(Places.of(variables))
    said = set(_said_in(list(_read_by(layout, own, working_folder))))
    query = f"SELECT id FROM memories WHERE replaced_by IS NULL AND rtrim(text, '.') IN {EACH}"
    return frozenset(await db.column(query, (each(said),)) if said else ())


def _read_by(layout: Layout, own: Path, working_folder: str) -> Iterator[Path]:
    yield from matching(own, layout.own)
    if layout is LAYOUTS["codex"] and re.search(r"\bmemories *= *true", _text_of(own / "config.toml")):
        yield from matching(own / layout.memory, ["*.md"])
    if not os.path.isabs(working_folder):  # noqa: PTH117
        return
    repository = repository_of(folder := real(Path(working_folder)))
    for above in (folder, *folder.parents):
        yield from matching(above, layout.in_project)
        if layout is not LAYOUTS["claude-code"] and (not repository or above == repository.root or is_home(above)):
            break
    if layout is LAYOUTS["claude-code"]:
        root = repository.main_root if repository else folder
        settings = settings_in(own / "settings.json") | settings_in(root / ".claude" / "settings.local.json")
        if settings.get("autoMemoryEnabled") is not False:
            yield from matching(moved_memory(settings) or own / "projects" / slug_of(root) / "memory", ["*.md"])
    elif layout is LAYOUTS["gemini-cli"]:
        for mark in matching(own, ["tmp/*/.project_root"]):
            yield from matching(mark.parent, ["memory/*.md"]) if _text_of(mark).strip() == str(folder) else ()


def _said_in(paths: list[Path]) -> Iterator[str]:
    for path in paths:  # it grows by their imports
        text = _text_of(path)
        if path.name.startswith(("CLAUDE", "GEMINI")) and len(paths) < _MOST_FILES:
            paths += [other for other in agent_notes.imports_of(text, path, None) if other not in paths]
        yield from _wordings(text, path)


@lru_cache(maxsize=_MOST_FILES)
def _wordings(text: str, path: Path) -> list[str]:
    return [words.rstrip(".") for note in agent_notes.said_by(text, path) for words in (note.text, note.words) if words]


def _text_of(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_LARGEST_READ)
    return ""
