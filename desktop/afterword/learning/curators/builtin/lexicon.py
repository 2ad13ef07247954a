"""Words as the curator compares them, and the classes that they belong to."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from afterword.learning.curators.prose import CODE, QUOTED
from afterword.system.paths import resource

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|{QUOTED}+|{CODE}+|[^\W{_UNSPACED}]+(?:'[^\W{_UNSPACED}]+)?")
_SLIPS = re.compile(
    r"\b(?:(i)(m(?! (?-i:[A-Z])| projekt)|ve)|(we)(ve)|(don|doesn|didn|isn|aren|can|won|haven|wasn)(t)"
    r"|(that|what|there)(s))\b",
    re.I,
)
_IRREGULAR = {"can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us"}
_ENDINGS = {"m": "am", "ve": "have", "re": "are", "ll": "will", "d": "would"}
_LONGEST_PHRASE = 5


def with_apostrophes(text: str) -> str:
    """Spell "im", "dont" and "I’m" the one way that the patterns know."""
    return _SLIPS.sub(lambda slip: "'".join(filter(None, slip.groups())), text.replace("’", "'"))


def tokens(text: str) -> list[str]:
    """Words in their own case, with contractions written out. Chinese and Japanese count by the character."""
    found: list[str] = []
    for token in _TOKEN.findall(with_apostrophes(unicodedata.normalize("NFKC", text))):
        found += _written_out(token) if "'" in token or token == "cannot" else [token]
    return found


def _written_out(token: str) -> list[str]:
    if irregular := _IRREGULAR.get(token.lower()):
        return irregular.split()
    stem, _, ending = token.partition("'")
    if ending.lower() == "t":
        return [stem[:-1] or stem, "not"]
    if ending == "s" and stem.lower() in ("it", "that", "he", "she", "there", "what", "here"):
        return [stem, "is"]
    return [stem, _ENDINGS.get(ending.lower(), ending)]


@cache
def table(section: str) -> dict[str, frozenset[str]]:
    """The word lists of one section of `words.toml`, in their order there."""
    return {name: frozenset(" ".join(p.split()) for p in text.split(",")) for name, text in _lists()[section].items()}


def grammar(name: str) -> frozenset[str]:
    return table("grammar")[name]


def classes_at(words: Sequence[str]) -> list[tuple[str, ...]]:
    """For each lower-case word, the classes of the phrases that start there."""
    phrases, starts = _phrases()
    found = []
    for index, word in enumerate(words):
        classes = phrases.get((word,)) or phrases.get((word.removesuffix("s"),), ()) * (len(word) > 3)
        if word in starts:
            for end in range(index + 2, min(index + _LONGEST_PHRASE, len(words)) + 1):
                classes = phrases.get(tuple(words[index:end]), ()) + classes
        found.append(classes)
    return found


def classes_in(text: str) -> frozenset[str]:
    return frozenset(name for classes in classes_at(tokens(text.lower())) for name in classes)


def is_english(text: str) -> bool:
    """Unless its small words or its script say otherwise."""
    words = tokens(text.lower())
    foreign = sum(word in grammar("foreign") or "\u0370" <= word[0] < QUOTED for word in words)
    return foreign <= sum(word in grammar("small") for word in words)


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(resource("curator", "words.toml").read_text(encoding="utf-8"))


@cache
def _phrases() -> tuple[dict[tuple[str, ...], tuple[str, ...]], frozenset[str]]:
    classes: dict[tuple[str, ...], tuple[str, ...]] = defaultdict(tuple)
    tools = frozenset().union(*table("tools").values())
    for name, phrases in (
        table("cues") | table("topics") | {"tool": tools, "attribute": table("slots")["single"]}
    ).items():
        for phrase in phrases:
            classes[tuple(tokens(phrase))] += (name,)
    return dict(classes), frozenset(phrase[0] for phrase in classes if len(phrase) > 1)
