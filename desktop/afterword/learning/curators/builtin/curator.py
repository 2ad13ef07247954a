"""Reads a batch: cuts each message into claims, judges them, and words those that last."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from afterword.capture.redaction import MASK
from afterword.domain.memories import EvidenceKind
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch, Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.curators.builtin.claims import Claim, asks_to_remember, claims_in
from afterword.learning.curators.builtin.features import features_of
from afterword.learning.curators.builtin.judge import Verdict, judge, text_to_embed
from afterword.learning.curators.builtin.prose import is_playing
from afterword.learning.curators.builtin.statements import statement_of
from afterword.learning.curators.builtin.suggestions import accepted_suggestion
from afterword.learning.curators.builtin.wording import reworded

# A very long message is more often pasted than typed, so what it says has to be clearer.
_LONG_MESSAGE = 2000
_CLEAR = 0.5
_LEANS_BACK = re.compile(
    r"(?:he|she|his|her|they(?!/)|their|it(?!'s (?:been )?(?:decided|final|an? \w{1,20} project))|its|both|those|which"
    r"|that(?! is why)|(?:this|these)(?= (?:is|was|are|were) (?!an? )))\b",
    re.IGNORECASE,
)


class Embeds(Protocol):
    @property
    def model_name(self) -> str: ...

    async def embed_plain(self, texts: Sequence[str]) -> Sequence[Sequence[float]] | None: ...


@dataclass
class _Candidate:
    message: Message
    claim: Claim
    features: list[str]
    verdict: Verdict
    accepted: str = ""  # the suggestion that the message says yes to, in which the claim stands

    @property
    def lasts(self) -> bool:
        return self.claim.demanded or self.verdict.lasting > (_CLEAR if len(self.message.text) > _LONG_MESSAGE else 0)


class BuiltinCurator:
    def __init__(self, embedder: Embeds) -> None:
        self._embedder = embedder

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        candidates = await asyncio.to_thread(_candidates, batch.messages)
        await self._weigh_meaning([c for c in candidates if c.verdict.is_doubtful])
        if not any(candidate.lasts for candidate in candidates):
            return []
        return await asyncio.to_thread(_proposals, candidates)

    async def _weigh_meaning(self, doubtful: Sequence[_Candidate]) -> None:
        if not doubtful or not judge("words").fits(self._embedder.model_name):
            return
        by_meaning = await asyncio.to_thread(judge, "meaning")
        for candidate in doubtful:
            # One at a time: a quantised model's answer shifts with the texts that share its batch.
            vectors = await self._embedder.embed_plain([text_to_embed(candidate.claim)])
            if vectors is None:
                return
            candidate.verdict = by_meaning.verdict(candidate.features, vectors[0])


def _candidates(messages: Sequence[Message]) -> list[_Candidate]:
    found: list[_Candidate] = []
    playing = False
    last_said: Message | None = None
    for index, message in enumerate(messages):
        if message.role is not Role.USER:
            continue
        was_playing, playing = playing, is_playing(message.text, was_playing=playing)
        if asks_to_remember(message.text):
            for candidate in (candidate for candidate in found if candidate.message is last_said):
                candidate.claim = replace(candidate.claim, demanded=True)
        elif index and (suggestion := accepted_suggestion(messages[index - 1], message)):
            found += [_judged(message, replace(claim, demanded=True), suggestion) for claim in claims_in(suggestion)]
        else:
            found += [
                _judged(message, c) for c in claims_in(message.text) if c.demanded or not (was_playing and playing)
            ]
        last_said = message
    return found


def _judged(message: Message, claim: Claim, accepted: str = "") -> _Candidate:
    features = features_of(claim)
    return _Candidate(message, claim, features, judge("words").verdict(features), accepted)


def _proposals(candidates: Sequence[_Candidate]) -> list[Proposal]:
    proposals = []
    for candidate in _standing_alone(candidates):
        message, claim = candidate.message, candidate.claim
        said = (candidate.accepted or message.text)[claim.start : claim.end]
        if MASK in said:
            continue
        about_project = candidate.verdict.about_project > 0
        scope = ScopeKind.PROJECT if about_project else ScopeKind.PERSONAL
        excerpt = Excerpt(message.id, message.text if candidate.accepted else message.text[slice(*claim.sentence)])
        kind = EvidenceKind.ACCEPTED if candidate.accepted else EvidenceKind.SAID
        for fact in reworded(said, message.speaker, about_project=about_project):
            statement = statement_of(fact, message.said_at, message.speaker, about_project=about_project)
            proposals.append(Proposal(statement, scope, excerpt, kind))
    return proposals


def _standing_alone(candidates: Sequence[_Candidate]) -> Iterator[_Candidate]:
    """ "Her name is Luna" means nothing without what came just before, so it joins that or is dropped."""
    held: _Candidate | None = None
    for candidate in (candidate for candidate in candidates if candidate.lasts):
        claim = candidate.claim
        leans = bool(_LEANS_BACK.match(claim.text))
        if leans and held and held.message is candidate.message and claim.start - held.claim.end < 8:
            sentence = (held.claim.sentence[0], claim.sentence[1])
            held = replace(held, claim=replace(held.claim, end=claim.end, sentence=sentence))
        elif claim.demanded or not leans:
            yield from filter(None, [held])
            held = candidate
    yield from filter(None, [held])
