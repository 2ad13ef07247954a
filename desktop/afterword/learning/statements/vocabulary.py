"""The word lists in `resources/statements/words.toml`."""

import tomllib
from collections import defaultdict
from functools import cache

from afterword.system.paths import resource
from afterword.text.english import written_out
from afterword.text.words import word_pieces

_LONGEST_PHRASE = 5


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
    tokens, phrases = word_pieces(written_out(text).lower()), _phrases()
    runs = {tuple(tokens[at : at + length]) for at in range(len(tokens)) for length in range(1, _LONGEST_PHRASE + 1)}
    runs |= {(token.removesuffix("s"),) for token in tokens if len(token) > 3 and (token,) not in phrases}
    return frozenset(name for run in runs for name in phrases.get(run, ()))


@cache
def _phrases() -> dict[tuple[str, ...], list[str]]:
    classes = defaultdict(list)
    for name, phrases in (table("topics") | table("cues")).items():
        for phrase in phrases:
            classes[tuple(word_pieces(phrase))].append(name)
    return dict(classes)
