"""Reads a batch: cuts each message into claims, judges them, and words those that last."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Protocol

from afterword.capture.redaction import MASK
from afterword.domain.memories import EvidenceKind
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch, Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.curators.builtin.candidates import Candidate, standing_alone
from afterword.learning.curators.builtin.claims import Claim, asks_to_remember, claims_in
from afterword.learning.curators.builtin.features import features_of
from afterword.learning.curators.builtin.judge import bar_for, judge, text_to_embed
from afterword.learning.curators.builtin.lexicon import classes_in, is_english
from afterword.learning.curators.builtin.suggestions import Suggestion, accepted_suggestion
from afterword.learning.curators.prose import is_playing
from afterword.learning.statements import statements_of

_WORK = frozenset({"process", "tool", "code"})
_OWN_AFFAIRS = _WORK | {"self", "own", "team", "codebase", "uses", "decided", "standing"}


class Embeds(Protocol):
    @property
    def model_name(self) -> str: ...

    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]] | None: ...


class BuiltinCurator:
    def __init__(self, embedder: Embeds) -> None:
        self._embedder = embedder

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        candidates = await asyncio.to_thread(_candidates, batch)
        await self._weigh_meaning([c for c in candidates if c.verdict.is_doubtful(c.bar)])
        if not any(candidate.lasts for candidate in candidates):
            return []
        return await asyncio.to_thread(_proposals, candidates, in_project=batch.project is not None)

    async def _weigh_meaning(self, doubtful: Sequence[Candidate]) -> None:
        if not doubtful or not judge("words").fits(self._embedder.model_name):
            return
        # A message at a time: a quantised model's answer shifts with the texts that share its batch.
        for _, group in groupby(doubtful, lambda candidate: candidate.message.id):
            candidates = list(group)
            vectors = await self._embedder.embed([text_to_embed(candidate.claim) for candidate in candidates])
            if vectors is None:
                return
            await asyncio.to_thread(_judge_again, candidates, vectors)


def _judge_again(candidates: Sequence[Candidate], vectors: Sequence[Sequence[float]]) -> None:
    for candidate, vector in zip(candidates, vectors, strict=True):
        candidate.verdict = judge("meaning").verdict(candidate.features, vector)


def _candidates(batch: Batch) -> list[Candidate]:
    found: list[Candidate] = []
    playing = False
    last_said: Message | None = None
    for before, message in zip((batch.lead_in, *batch.messages), batch.messages, strict=False):
        if message.role is not Role.USER:
            continue
        was_playing, playing = playing, is_playing(message.text, was_playing=playing)
        if asks_to_remember(message.text):
            for candidate in (candidate for candidate in found if candidate.message is last_said):
                candidate.claim = replace(candidate.claim, demanded=True)
        elif suggestion := accepted_suggestion(before, message):
            found += [
                _judged(message, replace(claim, demanded=True), suggestion) for claim in claims_in(suggestion.text)
            ]
        else:
            found += [
                _judged(message, c) for c in claims_in(message.text) if c.demanded or not (was_playing and playing)
            ]
        last_said = message
    return found


def _judged(message: Message, claim: Claim, accepted: Suggestion | None = None) -> Candidate:
    features = features_of(claim)
    return Candidate(message, claim, features, judge("words").verdict(features), bar_for(claim), accepted)


def _proposals(candidates: Sequence[Candidate], *, in_project: bool) -> list[Proposal]:
    proposals = []
    for candidate in standing_alone(candidates):
        message, claim = candidate.message, candidate.claim
        said = (candidate.accepted or message).text[claim.start : claim.end]
        if MASK in said:
            continue
        about_project = _is_about_project(candidate, in_project=in_project)
        if about_project and not in_project and _is_about_the_world(candidate):
            continue
        scope = ScopeKind.PROJECT if about_project else ScopeKind.PERSONAL
        excerpt = Excerpt(message.id, message.text if candidate.accepted else message.text[slice(*claim.sentence)])
        kind = EvidenceKind.ACCEPTED if candidate.accepted else EvidenceKind.SAID
        suggestion = candidate.accepted.excerpt if candidate.accepted else None
        for statement in statements_of(
            said, message.said_at, message.speaker, about_project=about_project, context=claim.before + claim.after
        ):
            proposals.append(Proposal(statement, scope, excerpt, kind, suggestion))
    return proposals


def _is_about_project(candidate: Candidate, *, in_project: bool) -> bool:
    classes = classes_in(candidate.claim.text)
    if classes & {"anywhere", "codebase"}:
        return "anywhere" not in classes
    if candidate.message.speaker and not in_project and classes.isdisjoint(_WORK):
        return False
    if candidate.claim.demanded and not in_project and classes.isdisjoint({*_WORK, "team"}):
        return False
    if in_project and "tool" in classes and candidate.claim.text.lower().startswith(("we ", "we'")):
        return True
    return candidate.verdict.about_project > 0


def _is_about_the_world(candidate: Candidate) -> bool:
    """Outside a project, what sounds like a convention but names neither the person nor any work is an opinion."""
    claim = candidate.claim
    return not claim.demanded and is_english(claim.text) and _OWN_AFFAIRS.isdisjoint(classes_in(claim.text))
