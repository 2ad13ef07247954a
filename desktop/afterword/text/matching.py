"""Whether two texts say the same, in degrees from the strictest to the loosest.

- `plain_words`: equal but for person, contractions and articles, so one may stand for the other.
- `meaning`: equal for two wordings of one memory, so that forgetting one takes the other.
- `surely_retells`: sure enough to erase a sentence.
- `retells`: its words stand together, in that sense or another.
- `repeats`: likely enough to hide one.
- `likeness`: how much two texts share, to group or thin them out.
- `overlaps`: they may be about the same thing.
- `is_among`: one word in any form or spelling, to weigh whether a quote supports a statement.
"""

import math
import re
from collections.abc import Callable, Sequence

from afterword.text.english import written_out
from afterword.text.stems import Stems, gist, stems_of
from afterword.text.wordings import third_person
from afterword.text.words import normalise, word_spans, words

_SELF = frozenset("i me my we our you your user".split())  # noqa: SIM905
_OTHERS = frozenset(
    """he she they his her their who someone anyone everyone nobody people mother father mum mom dad sister brother
    wife husband partner son daughter friend colleague boss neighbour neighbor client customer guest cousin aunt uncle
    grandmother grandfather""".split()  # noqa: SIM905
)
_BEING = re.compile(r"(?:^| )(?:i m|i am|you re|you are|we re|we are|user is|my|your)(?: an?| also| now| not| still)*$")
_CODE = re.compile(r"(?=.*\d)\w{6,}")
_DENIAL = re.compile(r"\b(?:not|no|never|t)\b")  # narrower than `english.NEGATION`, whose other words have stems
_SHORT = 3  # stems
_SHORTEST_QUOTE = 3  # stems, so that a quote such as "yes, please" stands for nothing
_ADVERB = r"\w+ly|also|still|now|always|never|often|just|not|no|t|do|don|please|should|must"
_AUXILIARY = rf"(?:(?:{_ADVERB}|am|m|are|re|is|s|was|were|been|have|ve|has|had|does|did|will|ll|an?|the)\b\W*)*"
# What may stand before a short claim: the person as its subject, or no subject at all.
_OF_THE_PERSON = re.compile(
    rf"""(?: \b(?:i|im|me|my|you|your|user)\b (?:.*(?:[,;]|\b(?:and|but|though)\b))? | (?P<nobody> ^ | : ) )
           \W* {_AUXILIARY}$
         | \b(?:we|our)\b \W* (?:(?:{_ADVERB})\b\W*)*$""",
    re.IGNORECASE | re.VERBOSE,
)
_UNSPACED_SCRIPTS = "\u3040"  # and above
_LONGEST_LEAD_IN = 120  # characters

COMMON_VERBS = frozenset(
    """avoid build call commute cook cycle deploy dislike drink drive eat enjoy follow format go hate keep know learn
    like listen live love make need own plan play practise prefer read ride run speak study take teach travel use
    want watch wear work write""".split()  # noqa: SIM905
)
_INFINITIVES = {third_person(verb): verb for verb in COMMON_VERBS}
_IDLE = ("a", "an", "the", "really", "actually", "also", "currently", "now", "still")
_ALIKE = {"am": "is", "are": "is", "has": "have", "their": "my", "our": "my"}

_SPELLED_OUT = tuple(
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"n't\b", " not"),
        (r"\bno longer\b", "not"),
        (r"\ba (few|little)\b", r"some \1"),
        (r"\bnot\b(.{0,200}) any ?more\b", r"not\1"),
        (r"\bdo(?:es)? not\b", "not"),
        (r"^(?:(?:the )?user's|my|our|their) ", ""),
        (r"^(?:i|we|the user) ", ""),
        (r"^(?:am|is|are) (?!.*\?)", ""),
        (r"\b(prefers? (?!to )\S+(?: \S+)?) (?:to|rather than|instead of) ", r"\1 over "),
    )
)
# Signs, decimal points and the marks inside a path or an option all tell statements apart.
_TOKEN = re.compile(r"[^\s,;!?\"“”()]+")


def plain_words(text: str) -> tuple[str, ...]:
    """A statement's words in one spelling. They are not stemmed: "Lived in Oslo" is not "Lives in Oslo"."""
    text = written_out(text)
    for pattern, plain in _SPELLED_OUT:
        text = pattern.sub(plain, text)
    found = [bare for token in _TOKEN.findall(text) if (bare := token.rstrip(".:"))]
    # "Plan A" has no article, and "Andreas" is not a verb.
    kept = [token for at, token in enumerate(found) if (token if at else token.lower()) not in _IDLE]
    folded = [token if token.startswith("-") else token.casefold() for token in kept]  # -r is not -R
    tokens = [_ALIKE.get(token, token) for token in folded]
    verb = next((at for at, token in enumerate(tokens) if token not in ("not", "never", "always")), None)
    if verb is not None:
        tokens[verb] = _INFINITIVES.get(tokens[verb], tokens[verb])
    return tuple(tokens)


def meaning(text: str) -> tuple[object, ...]:
    """Whether it denies, and its stems. Their order counts beyond two, as in "tabs over spaces"."""
    stems = [stem for word in words(text) for stem in sorted(stems_of(word))]
    said = sorted(stems) if len(stems) == 2 else stems if len(stems) > 2 else [normalise(text)]
    return bool(_DENIAL.search(normalise(text))), *said


def repeats(sentence: Stems, claim: Stems) -> bool:
    """Compare two gists: a short claim must be there whole, a longer one for the most part."""
    return bool(claim) and len(sentence & claim) >= enough_to_repeat(len(claim))


def enough_to_repeat(stems: int) -> int:
    return min(stems, max(3, math.ceil(3 * stems / 5)))


def echoed_gists(statement: str, quote: str) -> list[Stems]:
    """What an echo of a memory may repeat. A reply takes up "next Friday" from the quote, and not the memory's date."""
    return [gist(statement), said] if len(said := gist(quote)) >= _SHORTEST_QUOTE else [gist(statement)]


def likeness(one: Stems, other: Stems) -> float:
    """The share of the larger gist that the other has too."""
    return len(one & other) / max(len(one), len(other)) if one or other else 1


def overlaps(one: Stems, other: Stems) -> bool:
    """Whether half of the smaller gist is in the other."""
    return 2 * len(one & other) >= min(len(one), len(other))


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


def is_among(stem: str, stems: Stems) -> bool:
    """Another ending is the same word, in any language that has endings."""
    return stem in stems or any(_are_related(stem, other) for other in stems if other[:3] == stem[:3])


def _are_related(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    least = max(4, len(shorter) - 1, len(longer) - 4)
    return one[:least] == other[:least]


def surely_retells(sentence: str, claim: Stems) -> bool:
    """A short claim must also be said of the person: "you live in Oslo", and not "the shop went live in Oslo"."""
    if not 1 < len(claim) <= _SHORT or max(claim) >= _UNSPACED_SCRIPTS:
        return retells(words(sentence), claim)
    return any(
        _is_told_from(start, sentence, claim)
        for start, end in word_spans(sentence)
        if stems_of(sentence[start:end].casefold()) & claim
    ) and retells(words(sentence), claim)


def _is_told_from(start: int, sentence: str, claim: Stems) -> bool:
    """With no subject, no other word may stand among its own: "The marathon job runs" is not "Runs marathons"."""
    if not (lead_in := _OF_THE_PERSON.search(sentence, max(0, start - _LONGEST_LEAD_IN), start)):
        return False
    said = words(sentence[start : start + 2 * _LONGEST_LEAD_IN])
    opening = [stems for word in said if (stems := stems_of(word))][: len(claim)]
    return retells(said, claim) and (lead_in["nobody"] is None or all(stems & claim for stems in opening))


def _about_another(lead_in: Sequence[str]) -> bool:
    return next((word for word in reversed(lead_in) if word in _SELF or word in _OTHERS), "") in _OTHERS
