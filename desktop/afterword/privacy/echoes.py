"""Which sentences echo a suppressed claim. What matches here is only hidden, so it errs on the wide side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from afterword.privacy.causes import Cause, Echoes, Suppression
from afterword.privacy.suppressions import hashed
from afterword.text.common_words import COMMON_WORDS, FOREIGN_STOP_WORDS
from afterword.text.english import PLEASANTRIES, STOP_WORDS
from afterword.text.matching import repeats
from afterword.text.sentences import sentences
from afterword.text.stems import Stems, gist

_SHORTEST_QUOTE = 3  # stems, so that a quote such as "yes, please" stands for nothing
_SPEAKER = re.compile(r"(?i)\b(?:i|im|my|me|mine|myself)\b")
_LISTENER = re.compile(r"(?i)\b(?:you|your|yours|yourself|user)\b")
_THIRD_PERSON = re.compile(r"(?i)^(?:the )?(?:user|person)\b")  # what an agent calls someone who said "I"
_NAME_OR_NUMBER = re.compile(r"(?<=\w )[A-ZÀ-Þ]\w+|\d+")

cached_gist = lru_cache(maxsize=50_000)(gist)


class _Claim(NamedTuple):
    stems: Stems
    detail: Stems  # an echo has at least one of these
    key: str = ""  # by which both are hashed


class EchoIndex:
    def __init__(self, suppressions: Iterable[Suppression]) -> None:
        self._nearby: dict[str, list[tuple[Suppression, _Claim]]] = defaultdict(list)
        anywhere: set[_Claim] = set()
        for one in suppressions:
            for claim in _claims(one):
                self._nearby[one.said_in].append((one, claim))
                if one.echoes != Echoes.NEARBY:
                    anywhere.add(claim)
        self._nearby.pop("", None)
        self._keys = {claim.key for claim in anywhere}
        # A repeat has most of a claim's stems, so it has one of the rarer half.
        holders = Counter(stem for claim in anywhere for stem in claim.stems)
        self._by_stem: dict[str, list[_Claim]] = defaultdict(list)
        for claim in anywhere:
            for stem in sorted(claim.stems, key=holders.__getitem__)[: len(claim.stems) // 2 + 1]:
                self._by_stem[stem].append(claim)

    def is_echo(self, sentence: str, said_in: str, answers: int | None, *, by_assistant: bool) -> bool:
        """`answers` is the message that it replies to."""
        nearby = self._nearby.get(said_in, ())
        if not (nearby or self._keys):
            return False
        plain = cached_gist(sentence)
        of_person = (_LISTENER if by_assistant else _SPEAKER).search
        stems = {key: _hashed(key, plain) for key in self._keys | {""}}
        for key, own in stems.items():
            for claim in {claim for stem in own for claim in self._by_stem.get(stem, ())}:
                # One everyday word is anybody's: "you got fired" repeats it, and "the event fired" does not.
                if _repeats(own, claim) and (
                    len(claim.stems) > 1 or of_person(sentence) or claim.stems <= _hashed(key, distinctive(plain))
                ):
                    return True
        for one, claim in nearby:
            if shared := stems[claim.key] & claim.detail:
                if one.echoes == Echoes.NEARBY:
                    found = _repeats(plain, claim)
                else:
                    is_reply = answers is not None and answers == one.message_id
                    found = (
                        one.echoes != Echoes.REPEATS
                        and bool(is_reply or of_person(sentence))
                        and not shared.isdisjoint(_hashed(claim.key, distinctive(plain)))
                    )
                if found:
                    return True
        return False


def speaks_to_person(sentence: str) -> bool:
    """For a sentence of the assistant's."""
    return bool(_LISTENER.search(sentence))


def in_force(suppressions: Sequence[Suppression]) -> list[Suppression]:
    """Leaves out each whose whole claim the person has approved. For a life fact, any conversation's counts."""
    approved: dict[str, set[Stems]] = defaultdict(set)
    for one in suppressions:
        if one.cause == Cause.LIFE_FACT:
            for memory in map(cached_gist, one.approved.splitlines()):
                for stem in memory:
                    approved[stem].add(memory)

    def is_lifted(one: Suppression) -> bool:
        if one.approved and cached_gist(one.claim) <= cached_gist(one.approved):
            return True
        if one.cause != Cause.LIFE_FACT or not approved:
            return False
        # "I use vim" does not cover "I use vim since my stroke".
        said = cached_gist(one.claim)
        keys = distinctive(said)
        memories = (memory for stem in sorted(keys)[:1] or said for memory in approved.get(stem, ()))
        return any(keys <= memory and repeats(memory, said) for memory in memories)

    return [one for one in suppressions if not is_lifted(one)]


def distinctive(stems: Stems) -> Stems:
    """The stems that would give something away even alone."""
    return frozenset(stem for stem in stems - _everyday() if (len(stem) > 2 and not stem.isdecimal()) or _is_pair(stem))


def _is_pair(stem: str) -> bool:
    """Two ideographs make a word, so such a short stem counts."""
    return len(stem) == 2 and all("\u3400" <= letter <= "\u9fff" for letter in stem)


@cache
def _everyday() -> Stems:
    return gist(" ".join([COMMON_WORDS, *STOP_WORDS, *FOREIGN_STOP_WORDS, *PLEASANTRIES]))


def _repeats(sentence: Stems, claim: _Claim) -> bool:
    return repeats(sentence, claim.stems) and not sentence.isdisjoint(claim.detail)


@lru_cache(maxsize=20_000)
def _claims(one: Suppression) -> frozenset[_Claim]:
    if one.hashes:
        key, *hashes = one.hashes.split()
        return frozenset({_Claim(frozenset(hashes), frozenset(hashes), key)})
    if one.echoes == Echoes.NONE:
        return frozenset()
    if one.echoes == Echoes.IF_PERSONAL:
        wordings = [cached_gist(sentence) for sentence in sentences(one.quote) if _SPEAKER.search(sentence)]
    else:
        # A reply takes up "next Friday" from the quote, and not the memory's date.
        wordings = [cached_gist(_THIRD_PERSON.sub("", one.claim))]
        if one.message_id and one.cause != Cause.LIFE_FACT and len(said := cached_gist(one.quote)) >= _SHORTEST_QUOTE:
            wordings.append(said)
    edited = cached_gist(one.claim) - cached_gist(one.approved) if one.cause == Cause.EDITED else None
    if edited and one.echoes == Echoes.MENTIONS:
        names = gist(" ".join(_NAME_OR_NUMBER.findall(one.claim))) & edited
        wordings.append(names if len(names) > 1 else distinctive(names))
    return frozenset(_Claim(stems, stems if edited is None else edited) for stems in wordings if stems)


def _hashed(key: str, stems: Stems) -> Stems:
    return frozenset(hashed(key, stem) for stem in stems) if key else stems
