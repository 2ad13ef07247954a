"""An agent's report on its work covers many matters, so each of its paragraphs is ranked alone."""

import re
from functools import lru_cache

from afterword.recall.outcomes import is_commentary
from afterword.text.common_words import FOREIGN_STOP_WORDS
from afterword.text.english import STOP_WORDS
from afterword.text.sentences import sentence_spans

LENGTH = 330  # characters
LIST_LENGTH = 600

_SHORTEST = 120
_SMALL_WORDS = STOP_WORDS | FOREIGN_STOP_WORDS
_SHARE_IN_PROSE = 0.3
_MAY_SPLIT = re.compile(r"[\n!'’]|Let|Now|I ")
_LIST = re.compile(r":[* \t]*(?:\n\s*(?:[-*•]|\d+[.)]) .*(?:\n[ \t]+[^-*•\d\s].*)*)+")


@lru_cache(maxsize=2000)
def paragraphs(text: str) -> list[tuple[int, str]]:
    """Each with where it starts. A short list stays with its opening line, and a heading with what follows.

    An agent's commentary on its next step is left out.
    """
    if len(text) <= LENGTH and not _MAY_SPLIT.search(text):
        return [(0, text)]
    lists = {start: end for start, end in lists_in(text) if end - start <= LIST_LENGTH}
    found: list[list[int]] = []
    list_end, is_open, leads_on = 0, False, False
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        list_end = max(list_end, lists.get(text.rfind("\n", 0, start) + 1, 0)) if lists else 0
        is_listed = start < list_end and found and found[-1][2] == list_end
        if start >= list_end and is_commentary(sentence):
            is_open = False
            continue
        if is_open and (is_listed or leads_on or _goes_on(text, found[-1], start, max(end, list_end))):
            found[-1][1:] = end, list_end
        else:
            found.append([start, end, list_end])
        is_open, leads_on = True, len(sentence) < _SHORTEST and (sentence[0] == "#" or sentence.rstrip("*")[-1:] == ":")
    return [(start, text[start:end]) for start, end, _ in found]


@lru_cache(maxsize=2000)
def prose_share(text: str) -> float:
    """From 0 to 1, by the small words that hold sentences together. Code and logs seldom have other alphabets."""
    pieces = text.lower().split()
    signs = sum(map(_SMALL_WORDS.__contains__, pieces))
    if not text.isascii():
        signs += sum(piece[0].isalpha() and not piece[0].isascii() for piece in pieces)
    return min(1, signs / max(1, len(pieces)) / _SHARE_IN_PROSE)


def lists_in(text: str) -> list[tuple[int, int]]:
    """Where each list starts and ends, with the line that introduces it."""
    return [(text.rfind("\n", 0, found.start()) + 1, found.end()) for found in _LIST.finditer(text)]


def _goes_on(text: str, paragraph: list[int], start: int, end: int) -> bool:
    first, last, _ = paragraph
    return end - first <= LENGTH and not (last - first > _SHORTEST and "\n\n" in text[last:start])
