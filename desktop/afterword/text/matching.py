"""Whether two texts say the same. `repeats` is likely enough to hide a sentence, `retells` sure enough to erase it."""

import math
import re
from collections.abc import Callable, Sequence

from afterword.text.stems import Stems, stems_of

_SELF = frozenset("i me my we our you your user".split())  # noqa: SIM905
_OTHERS = frozenset(
    """he she they his her their who someone anyone everyone nobody people mother father mum mom dad sister brother
    wife husband partner son daughter friend colleague boss neighbour neighbor client customer guest cousin aunt uncle
    grandmother grandfather""".split()  # noqa: SIM905
)
_BEING = re.compile(r"(?:^| )(?:i m|i am|you re|you are|we re|we are|user is|my|your)(?: an?| also| now| not| still)*$")
_CODE = re.compile(r"(?=.*\d)\w{6,}")
_SHORT = 3  # stems


def repeats(sentence: Stems, claim: Stems) -> bool:
    """Compare two gists: a short claim must be there whole, a longer one for the most part."""
    shared = len(sentence & claim)
    return shared > 0 and (shared == len(claim) or shared >= max(3, 0.6 * len(claim)))


def needed(claim: Stems) -> int:
    """How many of its stems a retelling has at least: all of up to four."""
    return math.ceil(0.8 * len(claim))


def retells(sentence: Sequence[str], claim: Stems, stems_of: Callable[[str], Stems] = stems_of) -> bool:
    """Its stems must stand close together, and a short claim must not be said of somebody else."""
    if len(claim) == 1 and not _CODE.fullmatch(min(claim)):
        # One word is anybody's: "you're vegan" retells it, and "a vegan restaurant" does not.
        return any(
            claim <= stems_of(word) and _BEING.search(" ".join(sentence[max(0, at - 5) : at]))
            for at, word in enumerate(sentence)
        )
    content = [(at, stems_of(word) & claim) for at, word in enumerate(sentence) if stems_of(word)]
    width = 2 * len(claim) - 1
    for first, (at, shared) in enumerate(content):
        if not shared or len(shared.union(*(more for _, more in content[first : first + width]))) < needed(claim):
            continue
        if len(claim) > _SHORT or not _about_another(sentence[max(0, at - 4) : at]):
            return True
    return False


def _about_another(lead_in: Sequence[str]) -> bool:
    return next((word for word in reversed(lead_in) if word in _SELF or word in _OTHERS), "") in _OTHERS
