"""Whether a sentence repeats a claim in other words, as an assistant does when it confirms one."""

import re
import unicodedata

from afterword.domain.text import words

# Words that change when a claim is retold, or that carry none of it.
_LIGHT = frozenset(
    """a about all also always am an and are as at be been being but by can could d did do does for from go goes got
    had has have he her here him his i if in into is it its just ll m me my no not now of on or our please re really
    remember s she should so t that the their them then there they this to too us ve very was we were what when will
    with would you your""".split()  # noqa: SIM905
)
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ing|ed|es|ic|s|e|y)$")


def gist(text: str) -> frozenset[str]:
    """The stems that carry a text's meaning. Scripts without spaces count in pairs of characters."""
    pairs = {run[i : i + 2] for run in _UNSPACED.findall(text) for i in range(max(1, len(run) - 1))}
    spaced = unicodedata.normalize("NFKD", _UNSPACED.sub(" ", text))
    bare = "".join(letter for letter in spaced if not unicodedata.combining(letter))
    return frozenset(pairs | {_ENDING.sub("", word) for word in words(bare) if word not in _LIGHT})


def repeats(sentence: frozenset[str], claim: frozenset[str]) -> bool:
    """Compare two gists: a short claim must be there whole, a longer one for the most part."""
    shared = len(sentence & claim)
    return shared > 0 and (shared == len(claim) or shared >= max(3, 0.6 * len(claim)))
