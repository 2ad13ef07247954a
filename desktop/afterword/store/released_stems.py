"""The stems whose hashes are in tombstones from before Snowball. Never change them, or use them elsewhere."""

import re
import unicodedata
from functools import lru_cache

from afterword.text.words import words

_LIGHT = frozenset(
    """a about all also always am an and are as at be been being but by can could d did do does for from go goes got
    had has have he her here him his i if in into is it its just ll m me my no not now of on or our please re really
    remember s she should so t that the their them then there they this to too us ve very was we were what when will
    with would you your""".split()  # noqa: SIM905
)
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ing|ed|es|ic|s|e|y)$")


@lru_cache(maxsize=50_000)
def released_stems_of(word: str) -> frozenset[str]:
    pairs = {run[i : i + 2] for run in _UNSPACED.findall(word) for i in range(max(1, len(run) - 1))}
    spaced = unicodedata.normalize("NFKD", _UNSPACED.sub(" ", word))
    bare = "".join(letter for letter in spaced if not unicodedata.combining(letter))
    return frozenset(pairs | {_ENDING.sub("", part) for part in words(bare) if part not in _LIGHT})
