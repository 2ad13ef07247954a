"""The word lists in `resources/statements/words.toml`, and the one spelling in which they are compared."""

import re
import tomllib
from collections import defaultdict
from functools import cache

from afterword.system.paths import resource

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_LONGEST_PHRASE = 5
_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in (
        (r"\bcan(?:'?t|not)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|would|should|must)n'?t\b", r"\1 not"),
        (r"\b(i)'?m\b", r"\1 am"),
        (r"\b(i|we)'?ve\b", r"\1 have"),
        (r"\b(we|they)'re\b", r"\1 are"),
        (r"\b(s?he(?='?s\b)|it(?=')|that|who)'?s\b", r"\1 is"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
    )
]


def written_out(text: str) -> str:
    """Without contractions, whether they were typed with an apostrophe or not."""
    text = text.replace("’", "'")
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    return text


@cache
def table(section: str) -> dict[str, frozenset[str]]:
    """The lists of one section, in their order in the file."""
    lists = tomllib.loads(resource("statements", "words.toml").read_text(encoding="utf-8"))[section]
    return {name: frozenset(" ".join(phrase.split()) for phrase in text.split(",")) for name, text in lists.items()}


def listed(name: str) -> frozenset[str]:
    return table("lists")[name]


def is_tool(name: str) -> bool:
    return name in listed("versatile") or any(name in tools for tools in table("tools").values())


def is_common(word: str) -> bool:
    """Whether it is no name of a person or a place, even with a capital."""
    word = word.lower()
    return word in listed("common") or is_tool(word) or bool(classes_in(word))


def classes_in(text: str) -> frozenset[str]:
    """The topics and cues that have a word or phrase in the text."""
    tokens, phrases = _TOKEN.findall(written_out(text).lower()), _phrases()
    runs = {tuple(tokens[at : at + length]) for at in range(len(tokens)) for length in range(1, _LONGEST_PHRASE + 1)}
    runs |= {(token.removesuffix("s"),) for token in tokens if len(token) > 3 and (token,) not in phrases}
    return frozenset(name for run in runs for name in phrases.get(run, ()))


@cache
def _phrases() -> dict[tuple[str, ...], list[str]]:
    classes = defaultdict(list)
    for name, phrases in (table("topics") | table("cues")).items():
        for phrase in phrases:
            classes[tuple(_TOKEN.findall(phrase))].append(name)
    return dict(classes)
