"""The memories that clearly bear on a prompt, which for most prompts is none."""

import asyncio
from collections.abc import Sequence
from functools import cache

from afterword.recall import keywords
from afterword.recall.keywords import Shelf
from afterword.recall.probes import Likeness, Meaning, Probe
from afterword.recall.query import term_root
from afterword.recall.records import Record, Records
from afterword.text.common_words import COMMON_WORDS, FOREIGN_STOP_WORDS
from afterword.text.display import one_line
from afterword.text.english import STOP_WORDS
from afterword.text.stems import gist
from afterword.text.terms import all_terms

MOST_MEMORIES = 5

# Each kind of sign counts 1 where it is enough alone.
CLEARLY_ALIKE = 0.36
HARDLY_ALIKE = 0.16
COMMON_WORD = 0.5

_CANDIDATES = 20
_READ_CHARACTERS = 1000
_EMBEDDED_CHARACTERS = 300
_MOST_TERMS = 60
_EMPTY_WORDS = STOP_WORDS | FOREIGN_STOP_WORDS


async def relevant_memories(records: Records, prompt: str, meaning: Meaning) -> list[Record]:
    """Current memories, the clearest first."""
    stock = await keywords.take_stock(records.db, records.reach)
    terms = _terms(ends(prompt, _READ_CHARACTERS))
    if not terms or not stock.sizes[Shelf.MEMORY]:
        return []
    probe = Probe(ends(prompt, _EMBEDDED_CHARACTERS), stock.places, _CANDIDATES, 0)
    likeness, matches = await asyncio.gather(meaning(probe), keywords.find(records.db, Shelf.MEMORY, terms, stock))
    weights = _weights(terms, matches.rows, stock.sizes[Shelf.MEMORY])
    items = {-number for number in matches.best(weights, 2 * _CANDIDATES)}
    items |= {item for item, alike in likeness.items() if alike.closeness >= CLEARLY_ALIKE}
    held = {-row: [weights[term] for term in own] for row, own in matches.terms_in(-item for item in items).items()}
    likely = [item for item in items if _sign(sum(held[item]), likeness.get(item)) >= 1]

    signs = []
    for memory in await records.get(likely):
        sign = _sign(_by_words(held[memory.item], memory.text, len(terms)), likeness.get(memory.item))
        if sign >= 1 and not memory.earlier:
            signs.append((sign, memory))
    return [memory for _, memory in sorted(signs, key=lambda pair: -pair[0])[:MOST_MEMORIES]]


def _sign(by_words: float, alike: Likeness | None) -> float:
    if not alike:
        return by_words
    by_meaning = (alike.closeness - HARDLY_ALIKE) / (CLEARLY_ALIKE - HARDLY_ALIKE)
    return 0.6 * min(by_words, 1.5) + by_meaning + 0.4 * (by_words >= 1)


def ends(prompt: str, length: int) -> str:
    """The request stands before or after what was pasted."""
    return one_line(prompt if len(prompt) <= length else f"{prompt[: length // 2]} {prompt[-length // 2 :]}")


def _terms(text: str) -> list[str]:
    """One for each root, so that two forms of a word are not two signs."""
    terms = [term for term in all_terms(text) if term not in _EMPTY_WORDS and len(term) > 1 and not term.isdecimal()]
    return list({term_root(term): term for term in terms}.values())[:_MOST_TERMS]


def _weights(terms: Sequence[str], holders: Sequence[Sequence[int]], size: int) -> list[float]:
    """A word that many memories hold points to none of them."""
    usual = max(5, size / 100)
    return [
        (COMMON_WORD if _is_common(term) else 1) * min(1, usual / max(len(rows), 1)) ** 0.5
        for term, rows in zip(terms, holders, strict=True)
    ]


def _by_words(weights: Sequence[float], memory: str, prompt_terms: int) -> float:
    """Long texts share a few common words by chance."""
    chance = min(1, (150 / (prompt_terms * max(1, len(gist(memory))))) ** 0.5)
    return sum(weight if weight > COMMON_WORD else weight * chance for weight in weights)


def _is_common(term: str) -> bool:
    """So is a pair of letters from a script without spaces, unless both are ideographs: most are grammar."""
    return term_root(term) in _common_roots() or (
        not term.isascii() and len(term) == 3 and term[1] == " " and not _is_han(term)
    )


def _is_han(term: str) -> bool:
    return all("\u3400" <= letter <= "\u9fff" for letter in term.split())


@cache
def _common_roots() -> frozenset[str]:
    return frozenset(map(term_root, COMMON_WORDS.split()))
