"""Search terms: words as SQLite's indexes split them, and the phrases that paths and names make of those."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from afterword.text.english import STOP_WORDS
from afterword.text.scripts import UNSPACED, spelled

_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"(?:(?![{UNSPACED}])[^\W_]|[{_MARKS}])+"
_PIECE = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|{_LETTERS}(?:[_./:-]+{_LETTERS})*")
_JOINT = re.compile(r"[_./:-]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_CAPITAL_WITHIN = re.compile(r"[A-Z](?<=[a-z].)[a-z]")  # finds a hump several times as quickly


def keywords(text: str) -> list[str]:
    """Without stop words, unless there is nothing else."""
    terms = all_terms(text)
    return [term for term in terms if term not in STOP_WORDS] or terms


def all_terms(text: str) -> list[str]:
    """The index holds text as it was written, so a ligature or a half-width letter is sought in both forms."""
    forms = dict.fromkeys([unicodedata.normalize("NFKC", text), text])
    return list(dict.fromkeys(term.lower() for form in forms for term in _terms(spelled(form))))


@lru_cache(maxsize=2000)
def spaced_names(text: str) -> str:
    """The names in camel case that a text holds, as separate words."""
    if not _CAPITAL_WITHIN.search(text):
        return ""
    return _HUMP.sub(" ", " ".join(filter(_CAPITAL_WITHIN.search, text.split())))


def _terms(text: str) -> Iterator[str]:
    for match in _PIECE.finditer(text):
        piece = match.group()
        if match["unspaced"]:
            yield from (" ".join(piece[start : start + 2]) for start in range(max(1, len(piece) - 1)))
            continue
        parts = _JOINT.split(piece)
        yield " ".join(parts)
        if len(parts) > 1:
            yield from (part for part in parts if len(part) > 2 and not part.isdecimal())
        elif len(humps := _HUMP.split(piece)) > 1:
            yield " ".join(humps)
