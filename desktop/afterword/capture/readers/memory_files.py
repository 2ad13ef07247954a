"""The memory that other tools keep: instruction files, agents' memory folders, daily logs and Claude.ai's export.

Nobody can tell who wrote a line of these, so all are stored as an assistant's words, and proposed as `imported`.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from afterword.capture.files import InputFile
from afterword.capture.items import Position, RecordError, Said, Titled
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import fields_of, keyed, parts_of, text_of, without_colours
from afterword.domain import served
from afterword.domain.memories import MAX_STATEMENT_LENGTH
from afterword.domain.messages import Role
from afterword.domain.sources import NOTES_SOURCE, NoteKind
from afterword.memory import agent_notes
from afterword.memory.agent_files import LAYOUTS, folder_of_slug
from afterword.memory.agent_notes import AGENTS_FOLDER, FACT_KINDS, INDEX_LINE, INSTRUCTION_NAMES, AgentNote
from afterword.memory.places import is_home_folder
from afterword.memory.repositories import repository_of
from afterword.system.agent_folders import FOLDERS
from afterword.system.places import Places
from afterword.system.spelling import real
from afterword.text.markdown_notes import TIMED_HEADING, front_matter, logged_notes, standing_notes
from afterword.text.sentences import sentences

_CORE_NAME = re.compile(r"memory(?:[ _(-].*)?\.md", re.IGNORECASE)
_LOG_NAME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4})(?:[ _-].*)?\.md", re.IGNORECASE)
_COPY_NAME = re.compile(r"(?:claude|agents|gemini)(?:[ _(.-].*)?\.md(?:\.txt)?", re.IGNORECASE)
_OUR_OWN = re.compile(r"---\s+afterword: ")
_CORE_HEADING = re.compile(r"\A# [^\n]{0,40}\bmemory\b", re.IGNORECASE)
_CODEX_SUMMARY = "memory_summary.md"
_STATE = {
    "history.jsonl",
    ".claude.json",
    "installation_id",
    "session_index.jsonl",
}  # only an agent's own folder has it
_EXPORTED = ("conversations_memory", "project_memories", "memory_files")
_MOST_IMPORTS = 50


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    if _OUR_OWN.match(file.head):
        raise RecordError("Afterword wrote this Markdown itself. To move memories, use `afterword export memories`.")
    if _is_export(file):
        yield from _export(file)
    elif _is_instructions(file):
        yield from _instructions(file)
    else:
        yield from _memory(file, _text(file))


def _memory(file: InputFile, text: str) -> Iterator[Item]:
    folder = _project_of_memory(file)
    if _is_fact(file):
        if (kind := front_matter(text)[0]["type"]).lower() not in FACT_KINDS:
            raise RecordError(f"Its type, {kind[:40]!r}, is one that this version of Afterword does not know.")
        yield from _said(file, agent_notes.fact(text), _repository_of(file) if folder is None else folder)
    elif file.name == _CODEX_SUMMARY:
        if re.match(r"\s*v(?!1\s)\d+\s", text):
            raise RecordError("It is in a version of Codex's format that this version of Afterword does not know.")
        yield from _said(file, agent_notes.codex_summary(text), "")
    elif agent_notes.is_codex_handbook(text):
        yield from _said(file, agent_notes.codex_handbook(text), "")
    elif folder is not None:
        yield from _said(file, agent_notes.project_notes(text), folder)
    else:
        yield from _log(file, text)
    for name in dict.fromkeys(INDEX_LINE.findall(text)) if file.named and file.name.lower() == "memory.md" else ():
        if linked := file.beside(name):
            yield linked


def _log(file: InputFile, text: str) -> Iterator[Item]:
    log, folder = _LOG_NAME.fullmatch(file.name), _repository_of(file)
    for words, clock in logged_notes(text):
        if (link := INDEX_LINE.match(words)) and (linked := file.beside(link["name"])) and _is_fact(linked):
            continue
        said_at = parse_time(f"{log['day']} {clock or '00:00'}") if log else None
        for piece in _pieces(words):
            yield Said(
                file.label, Role.ASSISTANT, piece, said_at, (folder, log["day"] if log else "", clock), folder=folder
            )
    yield Titled(file.label, file.name)


def _instructions(file: InputFile) -> Iterator[Item]:
    """With the files that it imports. One in a ZIP has no project."""
    if file.path is None:
        yield from _said(file, agent_notes.instructions(_text(file), _path_of(file), NoteKind.RULE), "")
        return
    ruled, is_own = agent_notes.folder_ruled_by(file.path), _is_personal(file.path)
    repository = repository_of(real(ruled))
    root = None if is_own else repository.root if repository else ruled
    kind, subfolder = (NoteKind.OWN_RULE, "") if is_own else (NoteKind.RULE, agent_notes.subfolder_of(ruled))
    paths = [file.path]
    for path in paths:  # it grows by their imports
        text = _text(each := file if path == file.path else InputFile.at(path))
        if not _OUR_OWN.match(text):
            yield from _said(each, agent_notes.instructions(text, path, kind, subfolder), str(root or ""))
        paths += [p for p in agent_notes.imports_of(text, path, root) if p not in paths and len(paths) < _MOST_IMPORTS]


def _export(file: InputFile) -> Iterator[Item]:
    """Claude.ai's projects have no folder, so their notes carry the project's name."""
    listed = file.beside("projects.json")
    names = {text_of(p.get("uuid")): text_of(p.get("name")) for p in (listed.sample if listed else ())}
    for account in file.rows():
        general, projects, files = (account.get(key) for key in _EXPORTED)
        if not (
            isinstance(general, str | None) and isinstance(projects, dict | None) and isinstance(files, list | None)
        ):
            file.skip("It is in a version of Claude.ai's format that this version of Afterword does not know.")
            continue
        for text in (general or "", *(text_of(each.get("content")) for each in parts_of(files or []))):
            notes = (words for note in standing_notes(without_colours(text)) for words in _statements(note.words))
            yield from _said(file, (AgentNote(words, NoteKind.PERSON) for words in notes), "")
        for uuid, text in fields_of(projects).items():
            name = names.get(uuid) or text_of(file.object_beside(f"projects/{Path(uuid).name}.json").get("name"))
            notes = (
                f"{name}: {note.words}".removeprefix(": ") for note in standing_notes(without_colours(text_of(text)))
            )
            yield from _said(file, (AgentNote(words, NoteKind.WORK) for words in notes), "")


def _statements(paragraph: str) -> list[str]:
    """A paragraph about a person mixes work with health and family, which they may want to decide apart."""
    found: list[str] = []
    for sentence in sentences(paragraph):
        if found and re.match(r"(?:It|Its|This|That|These|Those|Both)\b", sentence):
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def _said(file: InputFile, notes: Iterable[AgentNote], folder: str) -> Iterator[Item]:
    conversations = set()
    for note in notes:
        place, kind = note.folder or folder, note.kind
        if place and is_home_folder(place):
            place, kind = "", NoteKind.OWN_RULE if kind is NoteKind.RULE else kind
        conversations.add(conversation := kind.conversation_of(file.label))
        for piece in _pieces(note.text):
            yield Said(conversation, Role.ASSISTANT, piece, None, (place, "", ""), folder=place)
    yield from (Titled(conversation, file.name) for conversation in sorted(conversations))


def _pieces(text: str) -> list[str]:
    return sentences(text) if len(text) > MAX_STATEMENT_LENGTH else [text]


def _text(file: InputFile) -> str:
    return served.strip(without_colours(file.text()))


def _path_of(file: InputFile) -> PurePosixPath:
    return PurePosixPath(file.label.replace("\\", "/"))


def _is_personal(path: Path) -> bool:
    """Whether it stands in the home folder, or in an agent's own folder: this computer's, a profile's or a copy."""
    ruled = agent_notes.folder_ruled_by(path)
    own = [FOLDERS[agent].locate(Places()) for agent, layout in LAYOUTS.items() if layout.own]
    if is_home_folder(str(ruled)) or ruled in own:
        return True
    folder = ruled if ruled == path.parent else ruled / path.relative_to(ruled).parts[0]
    signs = _STATE if folder == ruled else _STATE | {"projects", "sessions", "tmp"}
    return not (ruled / ".git").exists() and any((folder / sign).exists() for sign in signs)


def _project_of_memory(file: InputFile) -> str | None:
    """None unless it is in an agent's memory of one project, and empty if that project is not known."""
    *_, above, project, folder, _ = ("", "", "", *_path_of(file).parts)
    if folder == "memory" and above == "projects" and re.match(r"-|[A-Za-z]--", project):
        return folder_of_slug(project, file.folders)
    if folder == "memory" and above == "tmp" and (root := file.beside("../.project_root")):
        return root.head.strip()
    return None


def _repository_of(file: InputFile) -> str:
    """The files stand at its top, or in a folder such as `.kortix/memory`."""
    for folder in file.path.parents[:3] if file.path else ():
        if (folder / ".git").exists():
            return str(folder)
        if folder.name.lower() != "memory" and not folder.name.startswith("."):
            break
    return ""


def _is_export(file: InputFile) -> bool:
    return any(not keyed(record).keys().isdisjoint(_EXPORTED) for record in file.sample[:1])


def _is_instructions(file: InputFile) -> bool:
    """Those of plug-ins and skills, deeper in an agent's folder, are not the person's."""
    path = _path_of(file)
    if file.name.lower() in INSTRUCTION_NAMES or agent_notes.is_rule_file(path):
        above = agent_notes.folder_ruled_by(Path(path)).parts
        return file.named or not any(map(AGENTS_FOLDER.fullmatch, above))
    if file.path and file.folder_name == "rules" and path.suffix == ".md":
        return any((file.path.parents[1] / sign).exists() for sign in _STATE)
    return file.named and bool(_COPY_NAME.fullmatch(file.name)) and not _is_fact(file)


def _is_fact(file: InputFile) -> bool:
    fields = front_matter(file.head.replace("\r\n", "\n").replace("\r", "\n"))[0]
    is_kept_so = file.named or file.folder_name.lower() == "memory" or file.beside("MEMORY.md")
    return bool(is_kept_so) and {"name", "description", "type"} <= fields.keys()


def _recognises(file: InputFile) -> bool:
    """Any folder may hold dated Markdown, so a log needs one more sign."""
    if _is_instructions(file) or _is_export(file):
        return True
    if not file.name.lower().endswith(".md"):
        return False
    if _OUR_OWN.match(file.head):  # report it once for the whole folder
        return file.named or file.name == "MEMORY.md"
    if file.name == _CODEX_SUMMARY or _is_fact(file) or _project_of_memory(file) is not None:
        return True
    if _LOG_NAME.fullmatch(file.name):
        is_kept_so = file.folder_name.lower() == "memory" or file.beside("MEMORY.md")
        return bool(file.named or is_kept_so or TIMED_HEADING.search(file.head))
    return file.name.lower() == "memory.md" or (
        file.named and bool(_CORE_NAME.fullmatch(file.name) or _CORE_HEADING.match(file.head))
    )


READER = Reader(NOTES_SOURCE, _recognises, _read)
