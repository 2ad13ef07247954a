"""One statement in the first and in the third person: "I live in Oslo" as it was typed, "Lives in Oslo" from a model.

A key is a hash, and all that is left of something rejected or forgotten, so the other wordings have to be spelled out
to be looked up. None is ever shown, and one that is not English merely matches nothing.
"""

import re

from afterword.text.words import normalise

_ASIDES = re.compile(
    r"^(?:from now on|going forward|in (?:the )?future|please|note that) | (?:from now on|going forward|please|though)$"
    r"|^in this (?:repo|project|codebase) (?=we )| (?:here|in this (?:repo|project|codebase))$"
)
_SPEAKER = re.compile(r"(?:i|we)(?: (m|re|ve|ll|d)|(m|ve))? ")
_CONTRACTED = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_ADVERBS = re.compile(r"(?:(?:always|never|also|just|still|now|only|often|sometimes|all|both|no longer|\w{3,}ly) )*")
_THIRD_PERSON = {"am": "is", "are": "is", "aren": "isn", "have": "has", "haven": "hasn", "do": "does", "don": "doesn"}
_UNCHANGING = re.compile(
    r"\w*[^e]ed|agreed|can|cannot|could|will|won|would|should|must|may|might|was|did|didn|had|went|got|bought|took|made"
    r"|met|left|lost|ran|grew|gave|began|became|built|broke|came|chose|kept|quit|sold|taught|wrote"
)
_PRONOUNS = {"i am": "they re", "i m": "they re", "i": "they", "we": "they", "me": "them", "us": "them"} | {
    "my": "their",
    "our": "their",
    "mine": "theirs",
    "myself": "themselves",
}
_PRONOUN = re.compile(rf"\b(?:{'|'.join(_PRONOUNS)})\b")
_APOSTROPHE = re.compile(r"\b(do|does|did|is|are|ca|wo)nt\b")


def other_wordings(text: str) -> list[str]:
    """The statement in the other grammatical person, in each possible wording, normalised."""
    text = _APOSTROPHE.sub(r"\1n t", _ASIDES.sub("", normalise(text)))
    if speaker := _SPEAKER.match(text):
        predicate = f"{_CONTRACTED.get(speaker[1] or speaker[2], '')} {text[speaker.end() :]}".lstrip()
        predicate = re.sub("^have got ", "have ", predicate)
        told = [_conjugated(predicate)]
        typed = _with_speaker(predicate)
    else:
        told = [text, re.sub("^(?:my|our) ", "", text)]
        typed = [f"my {text}", *(one for predicate in _unconjugated(text) for one in _with_speaker(predicate))]
    told += [re.sub(r"\bour\b", "the", one) for one in told]
    return [*told, *(_PRONOUN.sub(lambda found: _PRONOUNS[found[0]], one) for one in told), *typed]


def _at_verb(predicate: str) -> tuple[str, str, str]:
    adverbs = _ADVERBS.match(predicate)
    start = adverbs.end() if adverbs else 0
    verb = predicate[start:].partition(" ")[0]
    return predicate[:start], verb, predicate[start + len(verb) :]


def third_person(verb: str) -> str:
    if verb in _THIRD_PERSON or _UNCHANGING.fullmatch(verb):
        return _THIRD_PERSON.get(verb, verb)
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z", "go")) else "s")


def _conjugated(predicate: str) -> str:
    before, verb, after = _at_verb(predicate)
    return before + third_person(verb) + after


def _unconjugated(predicate: str) -> list[str]:
    before, verb, after = _at_verb(predicate)
    guesses = dict.fromkeys([verb, verb[:-1], verb[:-2], f"{verb[:-3]}y", *_THIRD_PERSON])
    return [before + guess + after for guess in guesses if third_person(guess) == verb]


def _with_speaker(predicate: str) -> list[str]:
    verb, _, rest = predicate.partition(" ")
    forms = [predicate, *(f"{short} {rest}" for short, full in _CONTRACTED.items() if full == verb)]
    return [f"{speaker} {form}" for speaker in ("i", "we") for form in forms]
