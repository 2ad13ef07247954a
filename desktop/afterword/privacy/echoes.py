"""Which sentences echo a suppressed claim. What matches here is only hidden, so it errs on the wide side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from afterword.domain.time import Moment
from afterword.privacy.causes import Cause, Echoes, Suppression, Unstored
from afterword.privacy.hashed_claims import HashedClaims, may_hold
from afterword.text.common_words import COMMON_WORDS, FOREIGN_STOP_WORDS
from afterword.text.english import LISTENER, PLEASANTRIES, SPEAKER, STOP_WORDS
from afterword.text.matching import echoed_gists, repeats
from afterword.text.sentences import sentences
from afterword.text.stems import Stems, gist
from afterword.text.words import names, word_pieces

_THIRD_PERSON = re.compile(r"(?i)^(?:the )?(?:user|person)\b")  # what an agent calls someone who said "I"
# The person asked for these. For the others, a name such as that of a library would hide too much of the work.
_KEPT_OUT = (Cause.FORGOTTEN, Cause.REQUEST, Cause.PRIVATE, Cause.BY_HAND)
_JOINT = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")

cached_gist = lru_cache(maxsize=50_000)(gist)


class _Claim(NamedTuple):
    stems: Stems
    detail: Stems  # an echo has at least one of these
    names: Stems  # in its own conversation one of these is enough, whoever it is said of


class EchoIndex:
    def __init__(self, suppressions: Iterable[Suppression]) -> None:
        self._nearby: dict[str, list[tuple[Suppression, _Claim]]] = defaultdict(list)
        self._personal: dict[str, list[Suppression]] = defaultdict(list)
        anywhere: set[_Claim] = set()
        for one in suppressions:
            if one.said_in and one.echoes in (Echoes.MENTIONS, Echoes.IF_PERSONAL):
                self._personal[one.said_in].append(one)
            for claim in _claims(one):
                self._nearby[one.said_in].append((one, claim))
                if one.echoes != Echoes.NEARBY:
                    anywhere.add(claim)
        self._nearby.pop("", None)
        # A repeat has most of a claim's stems, so it has one of the rarer half.
        holders = Counter(stem for claim in anywhere for stem in claim.stems)
        self._by_stem: dict[str, list[_Claim]] = defaultdict(list)
        for claim in anywhere:
            for stem in sorted(claim.stems, key=holders.__getitem__)[: len(claim.stems) // 2 + 1]:
                self._by_stem[stem].append(claim)

    @classmethod
    def of_text(cls, text: str, said_in: str) -> "EchoIndex":
        """For each sentence of something personal that was said in this conversation."""
        return cls(Suppression(Cause.FORGOTTEN, Echoes.MENTIONS, said_in, None, "", c, "") for c in sentences(text))

    def is_echo(self, sentence: str, said_in: str, answers: int | None, by_assistant: bool) -> bool:
        """`answers` is the message that it replies to."""
        nearby = self._nearby.get(said_in, ())
        if not (nearby or self._by_stem):
            return False
        stems, of_person = cached_gist(sentence), (LISTENER if by_assistant else SPEAKER).search
        for claim in {claim for stem in stems for claim in self._by_stem.get(stem, ())}:
            if _repeats(stems, claim) and _tells(claim.stems, sentence, by_assistant):
                return True
        for one, claim in nearby:
            if shared := stems & claim.detail:
                if one.echoes == Echoes.NEARBY:
                    found = _repeats(stems, claim)
                else:
                    is_reply = answers is not None and answers == one.message_id
                    telling = shared if is_reply or of_person(sentence) else shared & claim.names
                    found = one.echoes != Echoes.REPEATS and bool(distinctive(telling))
                if found:
                    return True
        return False

    def is_mentioned(self, text: str, said_in: str) -> bool:
        """Whether it has one uncommon word of something personal that is hidden in that conversation."""
        stems = distinctive(cached_gist(text))
        return any(
            (stems & cached_gist(one.claim or one.quote)) - cached_gist(one.approved)
            for one in self._personal.get(said_in, ())
        )


class UnstoredEchoes:
    """For claims of which only hashes are left."""

    def __init__(self, key: bytes, claims: Sequence[Unstored]) -> None:
        self._hashed = HashedClaims(key, (claim.hashes for claim in claims))
        self._may_hold = cache(lambda said_in: may_hold(key, (one.hashes for one in claims if one.said_in == said_in)))
        earliest_last = sorted(claims, key=lambda claim: -claim.checked_until)
        self.conversations = {claim.said_in: claim.checked_until for claim in earliest_last if claim.said_in}

    def is_echo(self, sentence: str, said_in: str, said_at: Moment | None, by_assistant: bool) -> bool:
        """No single word can be known again, so in the claim's own conversation an uncommon one may be it."""
        until = self.conversations.get(said_in)
        if until is not None and (said_at is None or said_at > until):
            if by_assistant and LISTENER.search(sentence) and distinctive(cached_gist(sentence)):
                return True
            # Any word may be a name if the person types no capitals, and may tell of them if they say "I".
            is_any = not by_assistant and (sentence.islower() or SPEAKER.search(sentence))
            named = sentence if is_any else " ".join(word for word in word_pieces(sentence) if not word.islower())
            if any(map(self._may_hold(said_in), distinctive(cached_gist(named)))):
                return True
        return self.repeats(sentence, by_assistant)

    def repeats(self, sentence: str, by_assistant: bool) -> bool:
        groups = self._hashed.repeated_by(sentence) if self._hashed else ()
        return any(_tells(frozenset(stems), sentence, by_assistant) for stems in groups)


def action_words(text: str) -> str:
    """A path or a command with its words apart."""
    return _JOINT.sub(" ", text)


def _tells(claim: Stems, sentence: str, by_assistant: bool) -> bool:
    """One everyday word is anybody's: "you got fired" repeats it, and "the event fired" does not."""
    return len(claim) > 1 or bool((LISTENER if by_assistant else SPEAKER).search(sentence) or distinctive(claim))


def in_force(suppressions: Sequence[Suppression], kept_out: Iterable[str]) -> list[Suppression]:
    """Leaves out each whose whole claim the person has approved. For a life fact, any conversation's counts.

    Follow-ups go with the last life fact of their conversation, unless words of it were `kept_out`.
    """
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

    def with_life_facts(some: Iterable[Suppression]) -> set[str]:
        return {one.said_in for one in some if (one.cause, one.echoes) == (Cause.LIFE_FACT, Echoes.MENTIONS)}

    left = [one for one in suppressions if not is_lifted(one)]
    settled = with_life_facts(suppressions).difference(with_life_facts(left), kept_out)
    return [one for one in left if one.cause != Cause.FOLLOW_UP or one.said_in not in settled]


def distinctive(stems: Stems) -> Stems:
    """The stems that would give something away even alone."""
    return frozenset(stem for stem in stems - _everyday() if (len(stem) > 2 and not stem.isdecimal()) or _is_pair(stem))


def is_personal(sentence: str) -> bool:
    return bool(SPEAKER.search(sentence)) or any(map(str.istitle, names(sentence)))


def gives_away(sentence: str) -> bool:
    """Whether a repeat of the person's sentence would tell something. One of "Fix the build" would not."""
    return is_personal(sentence) or (len(stems := cached_gist(sentence)) > 2 and len(distinctive(stems)) > 1)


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
    if one.echoes == Echoes.NONE:
        return frozenset()
    if one.echoes == Echoes.IF_PERSONAL:
        wordings = [cached_gist(sentence) for sentence in sentences(one.quote) if gives_away(sentence)]
    else:
        quote = one.quote if one.message_id and one.cause != Cause.LIFE_FACT else ""
        wordings = echoed_gists(_THIRD_PERSON.sub("", one.claim), quote)
    edited = cached_gist(one.claim) - cached_gist(one.approved) if one.cause == Cause.EDITED else None
    named = gist(" ".join(names(one.claim or one.quote)))
    if edited and one.echoes == Echoes.MENTIONS:
        numbers = frozenset(filter(str.isdecimal, edited))
        for detail in (named & edited, named & edited | numbers):
            wordings.append(detail if len(detail) > 1 else distinctive(detail))
    named = named if one.cause in _KEPT_OUT else frozenset()
    return frozenset(_Claim(stems, stems if edited is None else edited, named) for stems in wordings if stems)
