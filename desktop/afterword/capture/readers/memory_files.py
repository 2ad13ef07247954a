"""Another tool's memory: `MEMORY.md`, and daily logs named `YYYY-MM-DD.md`, as Kortix and OpenClaw keep them.

An agent wrote these notes, so they are stored as an assistant's words. Each becomes one `imported` proposal.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from afterword.capture.cleaning import without_colours
from afterword.capture.files import InputFile
from afterword.capture.items import Damage, Position, RecordError, Said, Titled
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.domain.memories import MAX_STATEMENT_LENGTH
from afterword.domain.messages import Role
from afterword.domain.sources import NOTES_SOURCE
from afterword.text.display import one_line
from afterword.text.sentences import sentences

_CORE_NAME = re.compile(r"memory(?:[ _(-].*)?\.md", re.IGNORECASE)
_LOG_NAME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4})(?:[ _-].*)?\.md", re.IGNORECASE)
_OUR_OWN = re.compile(r"---\s+afterword: ")
_CORE_HEADING = re.compile(r"\A# [^\n]{0,40}\bmemory\b", re.IGNORECASE)
_TIMED_HEADING = re.compile(r"^#{2,3} +(?P<clock>(?:[01]?\d|2[0-3]):[0-5]\d(?: ?[AaPp][Mm]\b)?)", re.MULTILINE)
_HIDDEN = re.compile(r"\A\s*---\n(?:[\w -]+:[^\n]*\n|[ \t][^\n]*\n)++---$|<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"#{1,6}(?: |$)|(?:[-*_=] ?){3,}+$")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")
_TABLE_RULE = re.compile(r"\|[\s|:-]*$")
_MARKUP = re.compile(r"\\([^\w\s]|_)|\*\*")
_HINT = re.compile(r"[_*]?\([^()]*\)[_*]?|_[^_]*_|\*[^*]*\*")  # what a template puts where notes will go


@dataclass(slots=True)
class _Note:
    lines: list[str]
    clock: str
    indent: int = 0

    @property
    def text(self) -> str:
        return one_line(html.unescape(_MARKUP.sub(r"\1", " ".join(self.lines))))


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    if _OUR_OWN.match(file.head):
        yield Damage("Afterword wrote this Markdown itself. To move memories, use `afterword export memories`.")
        return
    log, folder = _LOG_NAME.fullmatch(file.name), _repository_of(file)
    try:
        for note in _in_context(_notes(file.text())):
            said_at = parse_time(f"{log['day']} {note.clock or '00:00'}") if log else None
            text = note.text
            for piece in sentences(text) if len(text) > MAX_STATEMENT_LENGTH else [text]:
                identity = (folder, log["day"] if log else "", note.clock)
                yield Said(file.label, Role.ASSISTANT, piece, said_at, identity, folder=folder)
    except RecordError as error:
        yield Damage(str(error))
    yield Titled(file.label, file.name)


def _notes(text: str) -> list[_Note]:
    """Each item of a list, row of a table and paragraph, outside code."""
    notes: list[_Note] = []
    clock, fence, continues, in_table = "", "", False, False
    for written in _HIDDEN.sub("", without_colours(text)).expandtabs(4).split("\n"):
        line, indent = written.strip().lstrip("> "), len(written) - len(written.lstrip())
        in_table = in_table and line.startswith("|")
        if fence or line.startswith(("```", "~~~")):
            fence, continues = ("" if line.startswith(fence) else fence) if fence else line[:3], False
        elif not line or _HEADING.match(line):
            if continues and line and set(line) in ({"="}, {"-"}) and not notes[-1].indent:
                notes.pop()  # an underlined heading
            clock, continues = timed["clock"] if (timed := _TIMED_HEADING.match(line)) else clock, False
        elif line.startswith("|"):
            cells = [cell for cell in map(str.strip, line.split("|")) if cell]
            if in_table and cells:
                notes.append(_Note([": ".join(filter(None, [cells[0], ", ".join(cells[1:])]))], clock))
            in_table, continues = in_table or bool(_TABLE_RULE.match(line)), False
        elif (bullet := _BULLET.match(line)) or not continues or line.startswith("**"):
            notes.append(_Note([line[bullet.end() :] if bullet else line], clock, indent + 1 if bullet else 0))
            continues = True
        else:
            notes[-1].lines.append(line)
    return notes


def _in_context(notes: list[_Note]) -> Iterator[_Note]:
    """A line such as "Allergies:" says nothing alone, and goes in front of the items under it."""
    leads: list[_Note] = []
    for note in notes:
        leads, text = [lead for lead in leads if lead.indent < note.indent], note.text
        if text.endswith(":") and len(text) < 200:
            leads.append(note)
        elif any(map(str.isalpha, text)) and not _HINT.fullmatch(text):
            yield _Note([line for each in (*leads[-3:], note) for line in each.lines], note.clock)


def _repository_of(file: InputFile) -> str:
    """The files stand at its top, or in a folder such as `.kortix/memory`."""
    for folder in file.path.parents[:3] if file.path else ():
        if (folder / ".git").exists():
            return str(folder)
        if folder.name.lower() != "memory" and not folder.name.startswith("."):
            break
    return ""


def _recognises(file: InputFile) -> bool:
    """Any folder may hold dated Markdown, so a log needs one more sign."""
    if not file.name.lower().endswith(".md"):
        return False
    if _OUR_OWN.match(file.head):  # report it once for the whole folder
        return file.named or file.name == "MEMORY.md"
    if _LOG_NAME.fullmatch(file.name):
        is_kept_so = file.folder_name.lower() == "memory" or file.beside("MEMORY.md")
        return bool(file.named or is_kept_so or _TIMED_HEADING.search(file.head))
    return file.name.lower() == "memory.md" or (
        file.named and bool(_CORE_NAME.fullmatch(file.name) or _CORE_HEADING.match(file.head))
    )


READER = Reader(NOTES_SOURCE, _recognises, _read)
