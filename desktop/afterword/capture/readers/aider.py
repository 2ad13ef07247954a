"""Aider's `.aider.chat.history.md`: every chat of one repository.

It ends each typed line, and each line of its own output, with two spaces. Those tell them from a reply's Markdown.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from afterword.capture.files import InputFile
from afterword.capture.items import Match, Position, RecordError, Said
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.domain.messages import Role

_IN_PLACE = ".aider.chat.history.md"  # a copy under another name says nothing of its project
_START = re.compile(r"^# aider chat started at (.*)$", re.MULTILINE)
_SPEAKS = re.compile(r"/(?:ask|code|architect|context|help)\s+")
_NOT_TYPED = re.compile(r"[/!]|<blank>$|.*\(Y\)es/\(N\)o")
_EDIT = re.compile(r"^<{5,9} SEARCH$.*?(?:^>{5,9} REPLACE$|\Z)", re.MULTILINE | re.DOTALL)
_EMPTY_FENCE = re.compile(r"^`{3,4}\w*\n+`{3,4}$", re.MULTILINE)
_STRIPPED = (
    "The spaces at the ends of its lines are gone, so your words cannot be told from the model's. Import the original."
)


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    text = file.text()
    if "\n#### " in text and "  \n" not in text:
        raise RecordError(_STRIPPED)
    folder = str(file.path.parent) if file.path and file.name == _IN_PLACE else ""
    parts = _START.split(text)[1:]
    for started, chat in zip(parts[::2], parts[1::2], strict=True):
        with file.skipping():
            said_at, name = parse_time(started), f"aider {started.strip()}"
            for role, words in _turns(chat):
                yield Said(name, role, words, said_at, (name,), Match.OCCURRENCE, folder=folder)


def _turns(chat: str) -> Iterator[tuple[Role, str]]:
    """It logs a command's text again as a prompt, and an architect's reply as the prompt of its editor."""
    before: list[str] = []
    for role, lines in groupby(chat.split("\n"), _role_of):
        text = "\n".join(line[5:].rstrip() if role is Role.USER else line for line in lines).strip()
        if role is Role.USER:
            text = text[command.end() :] if (command := _SPEAKS.match(text)) else text
            if not text or text.split() == before or (not command and _NOT_TYPED.match(text)):
                continue
        if role and text:
            before = text.split() if role is Role.ASSISTANT or command else []
            yield role, text if role is Role.USER else _EMPTY_FENCE.sub("", _EDIT.sub("", text))


def _role_of(line: str) -> Role | None:
    if line.endswith("  ") and line.startswith(("#### ", ">")):
        return Role.USER if line[0] == "#" else None
    return Role.ASSISTANT


READER = Reader("aider", lambda file: bool(_START.match(file.opening)), _read)
