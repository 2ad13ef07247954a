"""The stemmer, and the stems that carry a text's meaning."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix

from Stemmer import Stemmer

from afterword.domain.text import words

Stems = frozenset[str]

# Words that change when a claim is retold, or that carry none of it.
_LIGHT = frozenset(
    """a about all also always am an and are as at be been being but by can could d did do does for from go goes got
    had has have he her here him his i if in into is it its just ll m me my no not now of on or our please re really
    remember s she should so t that the their them then there they this to too us ve very was we were what when will
    with would you your""".split()  # noqa: SIM905
)
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
_INFLECTION = re.compile(r"(?:\w?(?:ed|ing)|ic|ie|[eiy])?s?")


@lru_cache(maxsize=50_000)
def root(word: str) -> str:
    """Snowball's stem of a lower-case word, which related words share: "deployed" and "deployment"."""
    found: str = Stemmer("english", 0).stemWord(word)  # an instance must not be shared between threads
    return found.removesuffix("i") if len(found) > 5 else found  # it leaves "allergi" and "allerg" of one allergy


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """What the forms of one word share. To look for it in a text, take its `prefix`.

    A derived word keeps the start of its suffix, so that forgetting "accountant" does not erase "account".
    Tombstones hold hashes of these stems: a change here lets forgotten text come back.
    """
    found = root(word)
    shared = len(commonprefix([word, found]))  # noqa: RUF071
    return found if _INFLECTION.fullmatch(word, shared) else word[: shared + 2]


def prefix(stem: str) -> str:
    """How every word with this stem or root begins: "living" does not begin with "live"."""
    return stem.rstrip("eily") or stem[:1]


def gist(text: str) -> Stems:
    """The stems that carry a text's meaning. Scripts without spaces count in pairs of characters."""
    pairs = {run[i : i + 2] for run in _UNSPACED.findall(text) for i in range(max(1, len(run) - 1))}
    if not text.isascii():
        spaced = unicodedata.normalize("NFKD", _UNSPACED.sub(" ", text))
        text = "".join(letter for letter in spaced if not unicodedata.combining(letter))
    return frozenset(pairs | {stem(word) for word in words(text) if word not in _LIGHT})


@lru_cache(maxsize=50_000)
def stems_of(word: str) -> Stems:
    return gist(word)


def stems_in(sentence: Sequence[str]) -> Stems:
    """The gist of a list of words, quick enough for a whole archive."""
    return frozenset().union(*map(stems_of, sentence))


def claim_of(text: str) -> Stems:
    return stems_in(words(text))
