"""Quick tests that let through every text with a sentence to cut, and few others."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from afterword.text.matching import needed
from afterword.text.stems import Stems, gist, prefix

_MOST_NEEDLES = 60  # beyond this, splitting a text into words is quicker than looking for each


class StemIndex:
    """Finds the sets of stems of which a text has enough."""

    def __init__(self) -> None:
        self.by_needle: dict[str, set[tuple[Stems, int]]] = defaultdict(set)

    def add(self, stems: Stems, enough: int) -> None:
        # A text that has enough of them has one of these. Long words are rare, so they make the best needles.
        for needle in sorted(stems, key=lambda stem: (-len(stem), stem))[: len(stems) - enough + 1]:
            self.by_needle[needle].add((stems, enough))

    def found_in(self, held: Stems) -> set[Stems]:
        return {
            stems
            for needle in held
            if needle in self.by_needle
            for stems, enough in self.by_needle[needle]
            if len(stems & held) >= enough
        }


class Prefilter:
    def __init__(self, claims: Iterable[Stems], sentences: Iterable[str]) -> None:
        """The sentences must be normalised."""
        self._index = StemIndex()
        self._bare: list[str] = []  # for sentences of light words alone, which have no stems
        for claim in claims:
            self._index.add(claim, needed(claim))
        for sentence in sentences:
            if stems := gist(sentence):
                self._index.add(stems, len(stems))
            else:
                self._bare.append(_folded(max(sentence.split(), key=len)))
        self._needles = [
            (_folded(prefix(needle)), [([_folded(prefix(stem)) for stem in stems], enough) for stems, enough in sets])
            for needle, sets in self._index.by_needle.items()
        ]

    def passes(self, text: str) -> bool:
        folded = _folded(text)
        if self._bare and any(map(folded.__contains__, self._bare)):
            return True
        if len(self._needles) > _MOST_NEEDLES:
            return bool(self._index.found_in(gist(text)))
        for needle, sets in self._needles:  # far quicker than stemming the text
            if needle in folded and any(sum(map(folded.__contains__, some)) >= enough for some, enough in sets):
                return bool(self._index.found_in(gist(text)))
        return False


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else _marks().sub("", unicodedata.normalize("NFKD", text).casefold())


@cache
def _marks() -> re.Pattern[str]:
    return re.compile(f"[{''.join(filter(unicodedata.combining, map(chr, range(0x300, 0x3100))))}]")
