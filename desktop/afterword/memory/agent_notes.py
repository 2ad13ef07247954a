"""What agents' own memory and instruction files say, and for whom. A hook uses this too."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from afterword.domain import served
from afterword.domain.sources import NoteKind
from afterword.memory.repositories import repository_of
from afterword.system.paths import expanded
from afterword.system.spelling import real
from afterword.text.markdown_notes import front_matter, logged_notes, plain, prose, standing_notes, without_code

INSTRUCTION_NAMES = (
    *("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md"),
    *(".cursorrules", "copilot-instructions.md"),
)
AGENTS_FOLDER = re.compile(r"\.(?:claude|codex|gemini|cursor|copilot|openclaw)(?:[-_.].*)?")
FACT_KINDS = {"user": NoteKind.PERSON, "feedback": NoteKind.RULE, "project": NoteKind.WORK, "reference": NoteKind.WORK}
INDEX_LINE = re.compile(r"\[[^\[\]]*\]\((?:\./)?(?P<name>[^)/\\:]+\.md)\)")

_LONGEST_FACT = 1200
_IMPORT = re.compile(r"(?:[^@`]{1,40}: )?@(\S+\.md)")
_WIKI_LINK = re.compile(r"\[\[([^\[\]]*)\]\]")
_ONLY_LINKS = re.compile(
    r"(?:\b(?:see(?: also)?|related(?: to)?):? *|^ *)(?:\[\[[^\[\]]*\]\][ ,.]*(?:and )?)+$", re.I | re.M
)
_TASK_GROUP = re.compile(r"^# Task Group:", re.MULTILINE)
_CWD = re.compile(r"^applies_to:.*?\bcwd=`?((?:[/~]|[A-Za-z]:[\\/])[^;`\n]*)", re.MULTILINE)
_TASKS = re.compile(r"(?: ?\[Task [\d, ]+\])+")
_OF_A_GROUP = {"user preferences": NoteKind.RULE, "reusable knowledge": NoteKind.WORK, "failures": NoteKind.WORK}
_OF_A_SUMMARY = {"user profile": NoteKind.PERSON, "user preferences": NoteKind.OWN_RULE, "general": NoteKind.PERSON}


@dataclass(frozen=True, slots=True)
class AgentNote:
    text: str
    kind: NoteKind
    words: str = ""  # without what was put before it to make it stand alone
    folder: str = ""  # of its project, if the note itself names one


def is_rule_file(path: PurePath) -> bool:
    """One of a folder of rules, such as `.cursor/rules`."""
    return path.suffix.lower() == ".mdc" or (path.suffix.lower() == ".md" and _above_rules(path) is not None)


def folder_ruled_by(path: Path) -> Path:
    """The folder that an instruction file is for."""
    folder = _above_rules(path) or path.parent
    return folder.parent if AGENTS_FOLDER.fullmatch(folder.name) or folder.name == ".github" else folder


def instructions(text: str, path: PurePath, kind: NoteKind, subfolder: str = "") -> Iterator[AgentNote]:
    fields = front_matter(text)[0]
    files = "" if fields.get("alwaysapply") == "true" else fields.get("globs") or fields.get("paths", "")
    lead = f"In {subfolder}/: " * bool(subfolder) + f"For {files}: " * bool(files.strip("*/"))
    for note in standing_notes(served.strip(text), titled=is_rule_file(path)):
        if not _IMPORT.fullmatch(note.words):
            yield AgentNote(lead + note.text, kind, note.words)


def subfolder_of(folder: Path) -> str:
    """Its path within its repository."""
    repository = repository_of(folder := real(folder))
    return folder.relative_to(repository.root).as_posix() if repository and folder != repository.root else ""


def imports_of(text: str, path: Path, within: Path | None) -> Iterator[Path]:
    """The Markdown that `@path` lines bring in. A repository's file may be anyone's, so it reaches only `within`."""
    for line in without_code(text) if "@" in text else ():
        if (found := _IMPORT.fullmatch(line)) and "\0" not in line:
            target = Path(os.path.normpath(path.parent / expanded(found[1])))
            is_near = within is None or real(target).is_relative_to(real(within))
            if is_near and target.stem.lower() not in ("readme", "changelog") and os.path.isfile(target):  # noqa: PTH113
                yield target


def fact(text: str) -> Iterator[AgentNote]:
    """A file of Claude Code's memory. It stays one note, with its reason, unless it has grown into a document."""
    fields, body = front_matter(text)
    body = _WIKI_LINK.sub(lambda link: re.sub("[-_]", " ", link[1]), _ONLY_LINKS.sub("", served.strip(body)))
    kind, about = FACT_KINDS.get(fields.get("type", "").lower(), NoteKind.WORK), plain(fields.get("description", ""))
    if len(whole := prose(body) or about) <= _LONGEST_FACT:
        yield from [AgentNote(whole, kind)] if whole else []
    else:
        name = re.sub("[-_]", " ", fields.get("name", "")).capitalize()
        yield from (AgentNote(f"{name}: {note.text}".removeprefix(": "), kind) for note in standing_notes(body))


def project_notes(text: str) -> Iterator[AgentNote]:
    """The notes in a file of a project's memory folder, without the lines of its index."""
    notes = standing_notes(served.strip(re.sub(rf"(?m)^\W*{INDEX_LINE.pattern}.*", "", text)))
    return (AgentNote(note.text, NoteKind.WORK, note.words) for note in notes)


def is_codex_handbook(text: str) -> bool:
    return bool(_TASK_GROUP.search(text))


def codex_handbook(text: str) -> Iterator[AgentNote]:
    """Codex's `MEMORY.md`. Its lists of tasks, files and keywords are only for finding things."""
    for group in _TASK_GROUP.split(text)[1:]:
        folder = found[1].strip() if (found := _CWD.search(group)) else ""
        yield from _sections(group, _OF_A_GROUP, folder)


def codex_summary(text: str) -> Iterator[AgentNote]:
    return _sections(text, _OF_A_SUMMARY, "")


def said_by(text: str, path: Path) -> Iterator[AgentNote]:
    """The notes in any memory or instruction file. Its name and text tell which kind it is."""
    if path.name.lower() in INSTRUCTION_NAMES or is_rule_file(path):
        return instructions(text, path, NoteKind.RULE, subfolder_of(folder_ruled_by(path)))
    if "type" in front_matter(text)[0]:
        return fact(text)
    if path.name == "memory_summary.md" or is_codex_handbook(text):
        return codex_handbook(text) if is_codex_handbook(text) else codex_summary(text)
    logged = (AgentNote(words, NoteKind.UNSORTED) for words, _ in logged_notes(text))
    return iter([*project_notes(text), *logged])


def _sections(text: str, kinds: dict[str, NoteKind], folder: str) -> Iterator[AgentNote]:
    for note in standing_notes(_TASKS.sub("", served.strip(text))):
        heading = note.headings[0].lower() if note.headings else ""
        if kind := next((kind for start, kind in kinds.items() if heading.startswith(start)), None):
            yield AgentNote(note.words, kind, folder=folder)


def _above_rules(path: PurePath) -> Path | None:
    rules = (folder for folder in path.parents[:4] if folder.name == "rules")
    return next((Path(folder.parent) for folder in rules if AGENTS_FOLDER.fullmatch(folder.parent.name)), None)
