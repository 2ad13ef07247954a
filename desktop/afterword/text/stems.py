"""The stemmer, and the stems that carry a text's meaning."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix

from Stemmer import Stemmer

from afterword.text.words import KANA_OR_HANZI, words

Stems = frozenset[str]

# Words that change when a claim is retold, or that carry none of it.
_LIGHT = frozenset(
    """a about all also always am an and are as at be been being but by can could d did do does for from go goes got
    had has have he her here him his i if in into is it its just ll m me my no not now of on or our please re really
    remember s she should so t that the their them then there they this to too us ve very was we were what when will
    with would you your""".split()  # noqa: SIM905
)
_UNSPACED = re.compile(f"{KANA_OR_HANZI}+")
_CYRILLIC = re.compile("[а-я]")
_RESTORED = re.compile(r"(?<=\w)(?:ie|[ei]|(?<=b)l|(?<=k)y)$")  # what Snowball may have put in place of an ending
_ENDING = r"(?:ed|ing|ic|ie|[eiy])?(?:(?<!s)s)?$"
_INFLECTION = re.compile(rf"(?:\w(?=ed|ing)|(?<=e)d|(?<=l)l)?{_ENDING}")  # of "swimming", "lived" and "install" too
_AFTER_SUFFIX = re.compile(_ENDING)
_ACRONYMS = re.compile(r"[b-df-hj-np-tv-xz]{2,}[^\Waeos]s")  # "PDFs" and "GPUs", which Snowball takes for singulars


@lru_cache(maxsize=50_000)
def root(word: str) -> str:
    """Snowball's stem of a lower-case word, which related words share: "deployed" and "deployment"."""
    language = "russian" if _CYRILLIC.match(word) else "english"
    found: str = Stemmer(language, 0).stemWord(word)  # an instance must not be shared between threads
    return found.removesuffix("i") if len(found) > 5 else found  # it leaves "allergi" and "allerg" of one allergy


def stem(word: str) -> str:
    """What the forms of one word share. To look for it in a text, take its `prefix`.

    A derived word keeps its suffix, so that forgetting "accountant" does not erase "account".
    Tombstones hold hashes of these stems: a change here lets forgotten text come back.
    """
    found = word[:-1] if _ACRONYMS.fullmatch(word) else root(word)
    shared = len(commonprefix([word, found]))  # noqa: RUF071
    return found if _INFLECTION.fullmatch(word, shared) else word[:shared] + _AFTER_SUFFIX.sub("", word[shared:])


def prefix(stem: str) -> str:
    """How every word with this stem or root begins: "living" does not begin with "live"."""
    return _RESTORED.sub("", stem)


def gist(text: str) -> Stems:
    """The stems that carry a text's meaning."""
    return stems_in(words(text))


def stems_in(sentence: Sequence[str]) -> Stems:
    """The gist of a list of words."""
    return frozenset().union(*map(stems_of, sentence))


@lru_cache(maxsize=50_000)
def stems_of(word: str) -> Stems:
    """A light word has none. Scripts without spaces count in pairs of characters."""
    pairs = {run[i : i + 2] for run in _UNSPACED.findall(word) for i in range(max(1, len(run) - 1))}
    spaced = unicodedata.normalize("NFKD", _UNSPACED.sub(" ", word))
    bare = "".join(letter for letter in spaced if not unicodedata.combining(letter))
    return frozenset(pairs | {stem(part) for part in words(bare) if part not in _LIGHT})
