"""What the classifier sees of a claim: its words, their classes, its shape and its surroundings."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from afterword.learning.curators.builtin.claims import Claim
from afterword.learning.curators.builtin.lexicon import classes_at, grammar, table, tokens
from afterword.learning.curators.prose import CODE, QUOTED

_PRONOUNS = {"i": "i", "my": "my", "we": "we", "our": "our", "you": "you", "your": "you", "it": "it", "that": "it"}
_FRAMES = frozenset({"staged", "casting", "fiction", "speech", "stranger", "trouble", "building", "passing", "noting"})
_ANCHORS = frozenset({"self", "own", "team", "codebase"})
_REMOTE = re.compile(r"\b(?:my|our|a) [\w-]{2,20}'s (?!name|birthday)\w", re.IGNORECASE)  # as in "my cousin's boss"
_ADVERB = r"(?:(?:not|just|also|still|already|always|never|only|even|all|\w{3,12}ly) ){0,2}"
_TENSES = {
    name: re.compile(rf"(?:\w+ ){{0,2}}?{pattern}")
    for name, pattern in {
        "has been doing": rf"ha(?:ve|s) {_ADVERB}been {_ADVERB}\w+ing\b",
        "is doing": rf"(?:am|is|are|was|were) {_ADVERB}\w{{2,}}ing\b",
        "is done": rf"(?:is|are) {_ADVERB}\w{{2,}}ed\b",
        "would do": r"(?:will|would|can|could|should)\b",
        "did": rf"(?:(?:on|in|at|last|during|back) (?:\w+ ){{1,14}}?)?(?:i|we) {_ADVERB}(?:\w+[^e ]ed|was|were|had"
        r"|did|went|got|took|made|met|saw|bought|found|gave|spent|flew|ran|came|paid|sold|lost|left|woke|ate|wrote)\b",
    }.items()
}


def features_of(claim: Claim) -> list[str]:
    cased = tokens(claim.text)
    if not cased:
        return []
    words = [_general(word) for word in cased]
    classes = classes_at([word.lower() for word in cased])
    shapes = [_shape(cased[index], words[index], classes[index], first=not index) for index in range(len(words))]
    marks = sorted({name for found in classes for name in found} | set(_marks(claim, cased, shapes)))
    if _ANCHORS.isdisjoint(marks):
        marks.append("impersonal")
    voice = next((_PRONOUNS[word] for word in words[:3] if word in _PRONOUNS), str(claim.mood))
    broad = sorted({"topic" if mark in table("topics") else mark for mark in marks})
    found = [
        "bias",
        f"voice {voice}",
        f"length {min(len(words).bit_length(), 6)}",
        *(f"word {word}" for word in words),
        *(f"pair {a} {b}" for a, b in pairwise(words)),
        *(f"opens {' '.join(words[:count])}" for count in (1, 2, 3)),
        *(f"opens like {' '.join(shapes[:count])}" for count in (2, 3, 4)),
        *(f"shape {a} {b}" for a, b in pairwise([*shapes, "."])),
        *(f"has {mark}" for mark in sorted({*marks, *broad})),
        *(f"{voice} with {mark}" for mark in broad),
        *(f"both {a} {b}" for a, b in combinations(broad, 2)),
        *_surroundings(claim, voice),
    ]
    return list(dict.fromkeys(found))


def _surroundings(claim: Claim, voice: str) -> Iterator[str]:
    """What leads up to a claim can make it someone else's, and the request after it shows what it was said for."""
    for side, text in (("before", claim.before), ("after", claim.after)):
        words = tokens(text.lower())
        for name in sorted({name for found in classes_at(words) for name in found} - table("topics").keys()):
            yield f"near {name}"
            yield f"near {side} {name}"
            if name in _FRAMES:
                yield f"framed {name} {side} {voice}"
        yield from (f"near word {_general(word)}" for word in words if word not in grammar("small"))


def _general(word: str) -> str:
    if word[0] in (CODE, QUOTED):
        return "CODE" if word[0] == CODE else "QUOTED"
    if word[0].isdigit():
        return "YEAR" if len(word) == 4 and word.startswith(("19", "20")) else "NUMBER"
    return "CODE" if "_" in word else word.lower()


def _shape(cased: str, word: str, classes: Sequence[str], *, first: bool) -> str:
    """Small words stand for themselves, and the others for their kind."""
    if word in grammar("small") or word.isupper():
        return word
    if classes:
        return classes[0].upper()
    if cased[0].isupper() and not first:
        return "NAME"
    return next((f"-{ending}" for ending in ("ing", "ed", "ly", "s") if word.endswith(ending)), "-")


def _marks(claim: Claim, cased: Sequence[str], shapes: Sequence[str]) -> Iterator[str]:
    yield from {"NAME", "CODE", "QUOTED", "YEAR", "NUMBER"}.intersection(shapes)
    if any(word[0].islower() and not word.islower() for word in cased) or "()" in claim.text:
        yield "CODE"
    plain = " ".join(cased[:20]).lower()
    yield from (tense.replace(" ", "-") for tense, pattern in _TENSES.items() if pattern.match(plain))
    if _REMOTE.search(claim.text):
        yield "remote"
    if claim.follows:
        yield "after-so"
    yield from (f"beside-{sign}" for sign in claim.company)
