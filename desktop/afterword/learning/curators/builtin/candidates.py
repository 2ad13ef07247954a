"""Judged claims, and which of them make sense only with the one before."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from afterword.domain.messages import Message
from afterword.learning.curators.builtin.claims import Claim
from afterword.learning.curators.builtin.judge import Verdict
from afterword.learning.curators.builtin.lexicon import classes_in, table
from afterword.learning.curators.builtin.suggestions import Suggestion

_NOT_UNLIKELY = -0.4
_WIDEST_GAP = 8
_FIRST_PERSON = re.compile(r"(?:i|we|my|our)\b", re.IGNORECASE)
_SOMEONE = re.compile(r"(?:he|she|his|her)\b", re.IGNORECASE)
_NAMING = re.compile(r"(?:they're|they are|it's|it is) (?:called|named) |(?:their|its) names? (?:is|are) ", re.I)
_SUBJECT_POINTS_BACK = re.compile(
    r"(?:he|she|his|her|they(?!/)|their|its|both|those|which|that(?! is why)"
    r"|it(?!'s (?:been )?(?:decided|final|settled|an? [\w .]{1,30}(?:project|repo|app)\b))"
    r"|(?:this|these)(?= (?:is|was|are|were) (?!an? )))\b",
    re.IGNORECASE,
)
_OBJECT_POINTS_BACK = re.compile(
    r"(?i:i|we|always|never)(?:'\w{1,2})? (?:(?!(?:an?|the|my|our|and|but|go|use) )[a-z']{1,15} ){1,3}"
    r"(?:it|them|there|him|her)"
    r"(?=\W{0,3}$|, | (?:since|for|in|at|on|from|with|every|last|now|again|any ?more|when i was|a lot)\b)"
)
_CHANGES_THE_SENSE = frozenset({"liking", "decided", "changed", "denial"})


@dataclass
class Candidate:
    message: Message
    claim: Claim
    features: list[str]
    verdict: Verdict
    bar: float
    accepted: Suggestion | None = None  # what the message says yes to, in which the claim stands

    @property
    def lasts(self) -> bool:
        return self.claim.demanded or self.verdict.lasting > self.bar


def standing_alone(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """A claim like "Her name is Luna" means nothing without what came just before, so it joins that or is dropped."""
    held: Candidate | None = None
    for before, candidate in zip((None, *candidates), candidates, strict=False):
        if held and _are_neighbours(held, candidate) and _completes(candidate):
            held = _joined(held, candidate, like=held)
        elif candidate.lasts and before and not before.lasts and _introduces(before, candidate):
            yield from filter(None, [held])
            held = _joined(before, candidate, like=candidate)
        elif candidate.claim.demanded or (candidate.lasts and not _points_back(candidate.claim.text)):
            yield from filter(None, [held])
            held = candidate
    yield from filter(None, [held])


def _points_back(text: str) -> bool:
    return bool(_SUBJECT_POINTS_BACK.match(text) or _OBJECT_POINTS_BACK.match(text))


def _is_consequence(claim: Claim) -> bool:
    return claim.follows and not _FIRST_PERSON.match(claim.text)


def _are_neighbours(first: Candidate, second: Candidate) -> bool:
    return first.message is second.message and second.claim.start - first.claim.end < _WIDEST_GAP


def _joined(first: Candidate, second: Candidate, *, like: Candidate) -> Candidate:
    sentence = (first.claim.sentence[0], second.claim.sentence[1])
    return replace(like, claim=replace(like.claim, start=first.claim.start, end=second.claim.end, sentence=sentence))


def _completes(candidate: Candidate) -> bool:
    """Whether it belongs in the memory before it."""
    text = candidate.claim.text
    if not _points_back(text):
        return candidate.lasts and _is_consequence(candidate.claim)
    if candidate.lasts or _NAMING.match(text):
        return True
    classes = classes_in(text)
    if not classes.isdisjoint({"passing", "guess"}):
        return False
    if _OBJECT_POINTS_BACK.match(text):
        return not _CHANGES_THE_SENSE.isdisjoint(classes)
    # Alone, the classifier takes "She is allergic to eggs" for talk of a stranger.
    likely = candidate.verdict.lasting > _NOT_UNLIKELY or not classes.isdisjoint(table("topics"))
    return likely and bool(_SOMEONE.match(text))


def _introduces(before: Candidate, candidate: Candidate) -> bool:
    """As "We looked at Kafka" does for "We decided against it"."""
    text = candidate.claim.text
    needs_it = _OBJECT_POINTS_BACK.match(text) or _SOMEONE.match(text) or _is_consequence(candidate.claim)
    return (
        bool(needs_it and _FIRST_PERSON.match(before.claim.text))
        and _are_neighbours(before, candidate)
        and not _points_back(before.claim.text)
    )
