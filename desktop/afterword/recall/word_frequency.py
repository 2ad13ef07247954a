"""Agents seldom write "really" or "though", so by a history of work alone such words would pass for a topic."""

import math
from functools import cache

from afterword.system.paths import resource
from afterword.text.common_words import FOREIGN_STOP_WORDS

_COMMONEST = 100
_LEAST = 0.5


def topicality(term: str) -> float:
    """From a half for a language's commonest words, to 1 for those that are not among the frequent ones of English."""
    if term in FOREIGN_STOP_WORDS:
        return _LEAST
    ranks = _ranks()
    rank = max(_COMMONEST, ranks.get(term, len(ranks)))
    return _LEAST + (1 - _LEAST) * math.log(rank / _COMMONEST, len(ranks) / _COMMONEST)


@cache
def _ranks() -> dict[str, int]:
    frequent = resource("words", "english.txt").read_text(encoding="utf-8").split()
    return {word: rank for rank, word in enumerate(frequent)}
