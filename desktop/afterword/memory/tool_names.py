"""The names of tools and services that a statement writes in lower case, such as pnpm."""

import json
import re
from functools import cache

from afterword.system.paths import resource
from afterword.text.common_words import COMMON_WORDS

_NAME = r"[a-z][a-z\d]+(?![\w'’/=-]|[.:]\w)"  # not a part of a path, a file name or a setting
_QUOTED = re.compile(rf"(?<!\S)`({_NAME})( [\w-][^`]*)?`")
_USED = re.compile(
    rf"\b(?i:us(?:es?|ing)|runs?|prefers?|with|via|through|on|in|not|never|over|instead of) (?=({_NAME}))"
)
_CODE = re.compile(r"`[^`]*`")
_COMMON = frozenset(COMMON_WORDS.split())


def tools_in(text: str) -> list[str]:
    """Blocking. The program of a quoted command, and a word that is quoted or said to be used, but is not English."""
    quoted = [name for name, rest in _QUOTED.findall(text) if not (name in _COMMON if rest else _is_english(name))]
    return quoted + [name for name in _USED.findall(_CODE.sub("`", text)) if not _is_english(name)]


def _is_english(word: str) -> bool:
    return word.endswith(("ed", "ing", "ly")) or not _english().isdisjoint((word, word.removesuffix("s")))


@cache
def _english() -> frozenset[str]:
    """The curator's tokenizer knows some 20,000 words whole."""
    vocabulary = json.loads(resource("curator", "tokenizer.json").read_bytes())["model"]["vocab"]
    return _COMMON.union(word for word in vocabulary if word.isascii() and word.isalpha())
