"""Finds the memory and instructions that a person's agents have already. It blocks, and opens none of them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afterword.domain.sources import agent_of
from afterword.memory.agent_files import LAYOUTS, folder_of_slug, matching, moved_memory, settings_in
from afterword.memory.repositories import is_home, repository_of
from afterword.system.agent_folders import FOLDERS
from afterword.system.places import Places
from afterword.system.spelling import real
from afterword.text.display import counted

_CODEX_MEMORY = ("memories/memory_summary.md", "memories/MEMORY.md")  # the rest is what it makes these from
_IN_PROJECT = dict.fromkeys(
    name
    for layout in LAYOUTS.values()
    for pattern in layout.in_project
    for name in ([pattern] if isinstance(pattern, str) else pattern)
)


@dataclass(frozen=True, slots=True)
class FoundMemory:
    title: str
    folder: Path
    paths: tuple[Path, ...]
    is_memory_folder: bool = False

    @property
    def contents(self) -> str:
        if self.is_memory_folder:
            return counted(len(self.paths), "memory file")
        names = [path.relative_to(self.folder).as_posix() for path in self.paths]
        named = [name for name in names if "memory/" not in name and "rules/" not in name]
        rules, facts = (sum(part in name for name in names) for part in ("rules/", "memory/"))
        counts = ((rules, "rule file"), (facts, "memory file"))
        return ", ".join([*named, *(counted(count, noun) for count, noun in counts if count)])


def find_memory(agents: Mapping[str, tuple[str, Places]], project_folders: Iterable[str]) -> list[FoundMemory]:
    """Each agent's own, by its name, title and places. Then that of each project which is known, or Claude Code has."""
    found, folders = [], set(project_folders)
    for name, (title, places) in agents.items():
        if not (layout := LAYOUTS.get(agent_of(name))) or not layout.own:
            continue
        own = FOLDERS[agent_of(name)].locate(places)
        memory = _CODEX_MEMORY if layout is LAYOUTS["codex"] else [f"{layout.memory}/*.md"] * bool(layout.memory)
        found.append(FoundMemory(title, own, _filled(matching(own, [*layout.own, *memory]))))
        if layout is LAYOUTS["claude-code"]:
            with suppress(OSError):
                folders |= {folder_of_slug(slug.name, folders) for slug in own.glob("projects/*")}
            found += _moved(title, own / "settings.json")
    for root in sorted({_root_of(Path(folder)) for folder in folders if os.path.isabs(folder)}):  # noqa: PTH117
        if not is_home(root):
            found.append(FoundMemory(f"Project {root.name}", root, _filled(matching(root, _IN_PROJECT))))
            found += _moved(f"Project {root.name}", root / ".claude" / "settings.local.json")
    return [one for one in found if one.paths]


def _moved(title: str, settings: Path) -> list[FoundMemory]:
    if (folder := moved_memory(settings_in(settings))) is None:
        return []
    return [FoundMemory(f"{title}, moved memory", folder, _filled(matching(folder, ["*.md"])), is_memory_folder=True)]


def _root_of(folder: Path) -> Path:
    return repository.main_root if (repository := repository_of(real(folder))) else real(folder)


def _filled(paths: Iterable[Path]) -> tuple[Path, ...]:
    filled = []
    for path in paths:
        with suppress(OSError):  # it has gone since it was listed
            filled += [path] if path.stat().st_size else []
    return tuple(filled)
