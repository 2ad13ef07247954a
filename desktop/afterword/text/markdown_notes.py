"""Cuts Markdown into notes that stand alone. A hook uses this, so it keeps to the standard library."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby

from afterword.text.display import one_line
from afterword.text.sentences import sentences

TIMED_HEADING = re.compile(r"^#{2,3} +(?P<clock>(?:[01]?\d|2[0-3]):[0-5]\d(?: ?[AaPp][Mm]\b)?)", re.MULTILINE)

_WHOLE = 450  # characters up to which an item stays together with those under it
_LONGEST_LEAD = 200
_MOST_COMMANDS = 20
_DEEPEST = 20
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n((?:[\w -]+:[^\n]*\n|[ \t#][^\n]*\n|- [^\n]*\n|\n)++)---[ \t]*$", re.M)
_FIELD = re.compile(r"^ *([\w-]+):[ \t]*(.*(?:\n *- .*)*)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HEADING = re.compile(r"(#{1,6})(?: |$)|(?:[-*_=] ?){3,}+$|</?[\w-]+(?: [^<>]*)?>$")
_BULLET = re.compile(r"(?:[-*+•]|(?P<number>\d{1,3})[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")
_FENCE = re.compile(r"(`{3,}|~{3,})\s*([^`]*)$")
_TABLE_RULE = re.compile(r"\|[\s|:-]*$")
_MARKUP = re.compile(r"(`[^`]*`)|\\([^\w\s]|_)|(?<!/)\*\*(?!/)")
_HINT = re.compile(r"[_*]?\([^()]*\)[_*]?|_[^_]*_|\*[^*]*\*")  # what a template puts where notes will go
_LABEL = re.compile(r"\*\*[^*]{1,60}(?<![.!])\*\*|\*[^*]{1,60}(?<![.!])\*")  # a heading in all but its markup
_SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "fish", "powershell", "pwsh", "cmd")
_COMMAND = re.compile(r"(?:[A-Z_]+=\S+ )*(?:\./|[a-z])[\w./-]*(?<!/)(?: [^{};]*)?(?<![:,(])")
# They only point elsewhere, or describe the file itself.
_NO_NOTE = re.compile(
    r"(?:see:? )?(?:!?\[[^\[\]]*\]\([^)]*\)|@\S++|https?://\S++|[ |.])++$|\[!\[|last updated\b"
    r"|this (?:file|document|guide) (?:provides|contains|describes|gives|is|outlines|serves)\b",
    re.IGNORECASE,
)
_POINTS_AHEAD = re.compile(r"\b(?:this|these|follow(?:s|ing)|below|examples?|e\.g|like)\b", re.IGNORECASE)
# A heading of these words alone adds nothing to what stands under it.
_GENERAL = re.compile(
    r"(?:\W|\d|\b(?:general|important|critical|key|core|global|project|repository|my|personal|user|other|misc|and"
    r"|added|gemini|claude|agents?|md|rules?|guidelines?|instructions?|notes?|overview|conventions?|preferences?"
    r"|memor(?:y|ies)|tips?|context|about|me|profile|summary|principles|reusable|knowledge)\b)*+",
    re.IGNORECASE,
)


class _Kind(Enum):
    HEADING = auto()
    TEXT = auto()
    ROW = auto()
    CODE = auto()


@dataclass(slots=True)
class _Block:
    kind: _Kind
    lines: list[str]
    level: int = 0  # of a heading, or the indent of an item
    mark: str = ""  # an item's number, or the language of code
    below: list["_Block"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return plain(" ".join(self.lines))


@dataclass(frozen=True, slots=True)
class Note:
    words: str
    headings: tuple[str, ...] = ()  # all that it stands under

    @property
    def text(self) -> str:
        telling = [heading for heading in self.headings if not _GENERAL.fullmatch(heading)][-2:]
        if len(telling) == 2 and telling[0].lower().rstrip("s") in telling[1].lower():
            del telling[0]
        return f"{', '.join(telling)}: {self.words}" if telling else self.words


def plain(text: str) -> str:
    return one_line(html.unescape(_MARKUP.sub(lambda found: found[1] or found[2] or "", text)))


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its fields, nested ones too, and the rest. Cursor's is not YAML, so a value stays text, a list with commas."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    fields = {}
    for name, value in _FIELD.findall(found[1]):
        items = (item.strip(" \t\"'") for item in re.split(r"\n *- |[\"'], *[\"']", value.strip(" \t[]")))
        fields[name.lower()] = ", ".join(filter(None, items))
    return fields, text[found.end() :]


def logged_notes(text: str) -> Iterator[tuple[str, str]]:
    """Each item, row and paragraph of a log as it stands, with the time of day of its heading."""
    leads: list[_Block] = []
    clock = ""
    for block in _blocks(text):
        if block.kind is _Kind.HEADING:
            clock = timed["clock"] if (timed := TIMED_HEADING.match(f"{'#' * block.level} {block.text}")) else clock
        elif block.kind is not _Kind.CODE:
            leads, words = [lead for lead in leads if lead.level < block.level], block.text
            if words.endswith(":") and len(words) < _LONGEST_LEAD:
                leads.append(block)
            elif _says_something(words):
                yield " ".join(each.text for each in (*leads[-3:], block)), clock


def standing_notes(text: str, *, titled: bool = False) -> Iterator[Note]:
    """A document's notes, each with the headings and lead-ins that it needs. `titled` counts its title as one."""
    blocks = list(_blocks(text))
    for block in blocks:
        if block.kind is _Kind.TEXT and not block.level and _LABEL.fullmatch(block.lines[0]) and ":" not in block.text:
            block.kind, block.level = (_Kind.HEADING, 7 + (block.lines[0][1] != "*"))
            block.below = [_Block(_Kind.TEXT, block.lines[1:])] if block.lines[1:] else []
            block.lines = [block.lines[0].strip("*")]
    blocks = [each for block in blocks for each in (block, *block.below)]
    tops = [block for block in blocks if block.kind is _Kind.HEADING and block.level == 1]
    if not titled and len(tops) == 1 and tops[0] is blocks[0]:
        del blocks[0]
    headings: list[_Block] = []
    for are_headings, run in groupby(blocks, lambda block: block.kind is _Kind.HEADING):
        if are_headings:
            for block in run:
                headings = [*(heading for heading in headings if heading.level < block.level), block]
        else:
            names = tuple(heading.text.lstrip("0123456789.) ").rstrip(": #") for heading in headings)
            yield from (Note(words, names) for words in _notes_of(_nested(list(run)), ""))


def prose(text: str) -> str:
    """All of a short document as one note."""
    return _joined(_nested([block for block in _blocks(text) if block.kind is not _Kind.HEADING]))


def without_code(text: str) -> Iterator[str]:
    """Its lines of prose."""
    return (line for block in _blocks(text) if block.kind is _Kind.TEXT for line in block.lines)


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    fence, continues, in_table = "", False, False
    for written in _COMMENT.sub("", front_matter(text)[1]).expandtabs(4).split("\n"):
        line, indent = written.strip().lstrip("> "), len(written) - len(written.lstrip())
        in_table = in_table and line.startswith("|")
        if fence:
            fence = "" if line.startswith(fence) else fence
            blocks[-1].lines += [line] if fence and line else []
        elif opened := _FENCE.match(line):
            fence, continues = opened[1], False
            blocks.append(_Block(_Kind.CODE, [], indent, opened[2].lower()))
        elif (heading := _HEADING.match(line)) or not line:
            if continues and set(line) in ({"="}, {"-"}) and not blocks[-1].level:
                blocks[-1].kind, blocks[-1].level = _Kind.HEADING, 1 if "=" in line else 2
            elif heading and heading[1]:
                blocks.append(_Block(_Kind.HEADING, [line[heading.end() :]], len(heading[1])))
            continues = False
        elif line.startswith("|"):
            if in_table and (cells := [cell for cell in map(str.strip, line.split("|")) if cell]):
                blocks.append(_Block(_Kind.ROW, [": ".join(filter(None, [cells[0], ", ".join(cells[1:])]))]))
            in_table, continues = in_table or bool(_TABLE_RULE.match(line)), False
        elif bullet := _BULLET.match(line):
            blocks.append(_Block(_Kind.TEXT, [line[bullet.end() :]], indent + 1, bullet["number"] or ""))
            continues = True
        elif continues and not line.startswith("**"):
            blocks[-1].lines.append(line)
        else:
            blocks.append(_Block(_Kind.TEXT, [line]))
            continues = True
    return blocks


def _nested(blocks: Sequence[_Block]) -> list[_Block]:
    """Items go below the item above them, or below a paragraph that ends in a colon, as rows and code do."""
    top: list[_Block] = []
    path: list[_Block] = []
    for block in blocks:
        if block.kind is _Kind.CODE:
            announced = path and (path[-1].text.endswith(":") or block.level)
            (path[-1].below if announced else top).append(block)
            continue
        level = 1 if block.kind is _Kind.ROW else block.level
        path = [above for above in path[:_DEEPEST] if above.level < level and (above.level or above.text[-1:] == ":")]
        (path[-1].below if path else top).append(block)
        path += [block] if block.kind is _Kind.TEXT else []
    return top


def _notes_of(blocks: Sequence[_Block], lead: str) -> Iterator[str]:
    for belong_together, run in groupby(blocks, _needs_neighbours):
        some = list(run)
        if belong_together and len(some) > 1 and len(whole := _joined(some)) <= _WHOLE:
            yield from [lead + whole] if whole else []
            continue
        for block in some:
            if len(whole := _whole(block)) <= _WHOLE or not any(map(_whole, block.below)):
                yield from [lead + whole] if whole else []
                continue
            *before, last = sentences(block.text) or [""]
            if block.text.endswith(":") and len(last) < _LONGEST_LEAD:
                yield from [lead + " ".join(before)] if before else []
                yield from _notes_of(block.below, f"{lead[-_LONGEST_LEAD:]}{last} ")
            else:
                yield lead + block.text
                yield from _notes_of(block.below, f"{lead}{block.text.rstrip('.')}: " if not before else lead)


def _needs_neighbours(block: _Block) -> bool:
    """A numbered step, or a name in a list of names."""
    is_name = not block.below and len(block.text.split()) < 3
    return block.kind is _Kind.TEXT and block.level > 0 and (bool(block.mark) or is_name)


def _whole(block: _Block) -> str:
    """With all that is below it. Empty if it says nothing."""
    if block.kind is _Kind.CODE:
        return _commands(block)
    words = block.text
    if below := _joined(block.below):
        return f"{words}{'' if words[-1:] in '.:!?' else ':'} {below}".strip()
    if words.endswith(":"):  # what it announced is left out
        *before, last = sentences(words) or [""]
        stands = len(last.split()) > 4 and not _POINTS_AHEAD.search(last)
        words = " ".join([*before, *([f"{last[:-1]}."] if stands else [])])
    return words if _says_something(words) and not _NO_NOTE.match(words) else ""


def _joined(blocks: Sequence[_Block]) -> str:
    parts = [
        f"({block.mark}) {whole}" if block.mark and block.kind is _Kind.TEXT else whole
        for block in blocks
        if (whole := _whole(block))
    ]
    return " ".join([*(part if part[-1] in ".!?;," else f"{part};" for part in parts[:-1]), *parts[-1:]])


def _commands(block: _Block) -> str:
    """A short list of shell commands, with their comments. Any other code is an example, and is left out."""
    found, about = [], ""
    for line in "\n".join(block.lines).replace("\\\n", "").split("\n"):
        command, _, remark = (one_line(part) for part in f" {line.removeprefix('$ ')}".partition(" #"))
        if not command:
            about = remark
        elif _COMMAND.fullmatch(command):
            found.append(f"`{command}` ({remark or about})" if remark or about else f"`{command}`")
            about = ""
        else:
            return ""
    return "; ".join(found) if block.mark in _SHELLS and len(found) <= _MOST_COMMANDS else ""


def _says_something(words: str) -> bool:
    return any(map(str.isalpha, words)) and not _HINT.fullmatch(words)
