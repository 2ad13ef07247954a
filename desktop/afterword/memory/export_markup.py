"""A person's text in a Markdown folder, where it must stay text in git's viewers and in Obsidian."""

import re
import unicodedata
from collections.abc import Iterator

from afterword.domain.markdown import escape_line
from afterword.text.display import printable

# What note-taking programs add to CommonMark: formulas, comments, highlights, tags, block ids and inline fields.
_EXTENSIONS = re.compile(r"[$^]|%(?=%)|=(?==)|(?<= )#(?=\S)|:(?=:)")
_ESCAPED_OR_EXTENSION = re.compile(rf"(\\.)|{_EXTENSIONS.pattern}")
_FENCED = re.compile(r"^ *(`{3,})[^`\n]*\n(.*?)(?:\n *\1`* *$|\Z)", re.MULTILINE | re.DOTALL)
_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\w", re.IGNORECASE)  # no file may have these names on Windows
_NAME_BYTES = 80


def inline(text: str) -> str:
    return _ESCAPED_OR_EXTENSION.sub(lambda found: found[1] or f"\\{found[0]}", escape_line(text))


def blocks(text: str) -> Iterator[str]:
    """Paragraphs, and code in fences that it cannot close. Code loses its language, since plug-ins run some."""
    text, position = printable(text), 0
    for fenced in _FENCED.finditer(text):
        yield from _paragraphs(text[position : fenced.start()])
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", fenced[2]))])
        yield f"{fence}\n{fenced[2]}\n{fence}"
        position = fenced.end()
    yield from _paragraphs(text[position:])


def file_stem(text: str) -> str:
    """Letters, digits and dashes, safe on any system and in a link. It may be empty."""
    letters = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in unicodedata.normalize("NFC", text))
    stem = "-".join(letters.split()).encode()[:_NAME_BYTES].decode(errors="ignore").rstrip("-")
    return f"{stem}-" if _DEVICE.fullmatch(stem) else stem


def _paragraphs(text: str) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", text):
        if lines := [line for line in map(inline, paragraph.split("\n")) if line]:
            yield "  \n".join(lines)
