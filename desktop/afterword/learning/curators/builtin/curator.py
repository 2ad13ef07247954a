"""Proposes what is said outright, or again and again, in the person's own words. It would rather miss than guess."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from afterword.capture.redaction import MASK
from afterword.capture.typed import is_resent_plan
from afterword.domain.memories import EvidenceKind
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch, Excerpt, Proposal
from afterword.domain.scope import PERSONAL, Project, Scope, ScopeKind
from afterword.learning.changes import key_of
from afterword.learning.curators.builtin import judging
from afterword.learning.curators.builtin.corrections import Corrections, remarks_in
from afterword.learning.curators.builtin.requests import is_bare_request, requested
from afterword.learning.curators.builtin.sentences import Sentence, sentences_of
from afterword.learning.curators.builtin.suggestions import accepted_suggestion
from afterword.learning.prose import covered, is_playing, own_prose
from afterword.learning.statements import classes_in, statements_of
from afterword.memory.encoder import UNFILTERED, Encoder, Scores
from afterword.store.database import EACH, Queries, each

_SHORTEST_COPY = 40  # characters: a sentence as long as this, which the agent has just said, was not typed
_LONGEST_LEAD = 120
_WORK = frozenset({"codebase", "process", "code"})


@dataclass(frozen=True, slots=True)
class _Kept:
    wording: Sentence
    quoted: Sentence
    judged: str  # the text whose scores give the scope
    suggestion: Excerpt | None = None


@dataclass
class _Candidates:
    """What a batch holds, before the encoder has seen any of it."""

    requested: list[_Kept] = field(default_factory=list)
    stated: list[tuple[Sentence, list[Sentence]]] = field(default_factory=list)  # each with its wordings
    remarks: list[Sentence] = field(default_factory=list)


class BuiltinCurator:
    def __init__(self, encoder: Encoder, database: Queries) -> None:
        self._encoder = encoder
        self._database = database
        self._corrections = Corrections(encoder, database)

    async def propose(self, batch: Batch) -> Sequence[Proposal]:
        reading = await asyncio.to_thread(_read, batch)
        scores = await self._score([wording for _, wordings in reading.stated for wording in wordings])
        scopes = await self._encoder.score([kept.judged for kept in reading.requested], UNFILTERED)
        stated = _lasting(reading.stated, scores)
        in_project = batch.project is not None
        proposals = [
            proposal
            for kept, known in ((reading.requested, scopes), (stated, scores))
            for one in kept
            for proposal in _proposals(one, known.get(one.judged), in_project, asked=kept is reading.requested)
        ]
        quoted = [kept.quoted for kept in (*reading.requested, *stated)]
        remarks = [remark for remark in reading.remarks if not any(_overlap(remark, other) for other in quoted)]
        proposals += await self._corrections.recurring(remarks, in_project=in_project)
        if batch.project:
            proposals = await self._in_one_scope(proposals, batch.project)
        return sorted(proposals, key=lambda proposal: proposal.excerpt.message_id)

    async def _in_one_scope(self, proposals: Sequence[Proposal], project: Project) -> list[Proposal]:
        """A scope is a guess that a full stop can tip, so words that were proposed before keep the one they had."""
        settled: list[Proposal] = []
        for proposal in proposals:
            keys = {
                key_of(key, scope): scope.kind
                for key in proposal.statement.keys
                for scope in (PERSONAL, Scope.of(project))
            }
            stored = await self._database.all(f"SELECT key FROM changes WHERE key IN {EACH}", (each(keys),))
            scopes = [keys[key] for (key,) in stored]
            scopes += [other.scope for other in settled if other.statement.key in proposal.statement.keys]
            if not scopes or proposal.scope in scopes:
                settled.append(proposal)
            elif not proposal.more:  # the other quotes of a recurring correction must stay in their own scope
                settled.append(replace(proposal, scope=scopes[0]))
        return settled

    async def _score(self, wordings: Sequence[Sentence]) -> dict[str, Scores]:
        plain = [wording.text for wording in wordings if judging.is_plain(wording)]
        others = [wording.text for wording in wordings if not judging.is_plain(wording)]
        return await self._encoder.score(others, judging.OTHER_MARGIN) | await self._encoder.score(plain)


def _read(batch: Batch) -> _Candidates:
    reading = _Candidates()
    last: list[Sentence] = []
    for before, message, playing in _typed(batch):
        sentences = list(sentences_of(message, own_prose(message.text)))
        if suggestion := accepted_suggestion(before, message):
            text, offer = suggestion
            wording = Sentence(replace(message, text=text), covered(text), 0, len(text))
            yes = Sentence(message, message.text, 0, len(message.text))
            reading.requested.append(_Kept(wording, yes, text, offer))
        if len(sentences) == 1 and is_bare_request(sentences[0]):
            asked = [(said.without_filler, said) for said in last if not said.is_task]
        else:
            asked = list(requested(sentences))
        reading.requested += [_Kept(wording, quoted, wording.text) for wording, quoted in asked]
        if not playing:
            copied = before.text if before and before.role is Role.ASSISTANT else ""
            own = [said for said in sentences if len(said.text) < _SHORTEST_COPY or said.text not in copied]
            reading.stated += [(said, list(filter(judging.may_last, said.wordings()))) for said in own]
            reading.remarks += remarks_in(own)
        last = sentences
    taken = [kept.quoted for kept in reading.requested]
    reading.stated = [stated for stated in reading.stated if not any(_overlap(stated[0], other) for other in taken)]
    return reading


def _typed(batch: Batch) -> Iterator[tuple[Message | None, Message, bool]]:
    """Each message that the person typed, with the one before it, and whether it is part of a role-play."""
    playing = False
    for before, message in zip((batch.lead_in, *batch.messages), batch.messages, strict=False):
        # Format 9 stored a resent plan as the person's.
        if message.role is Role.USER and not message.picked and not is_resent_plan(message.text):
            was_playing, playing = playing, is_playing(message.text, was_playing=playing)
            yield before, message, was_playing and playing


def _lasting(stated: Sequence[tuple[Sentence, list[Sentence]]], scores: Mapping[str, Scores]) -> list[_Kept]:
    """A sentence that points back is kept with the one before, or not at all."""
    kept: list[_Kept] = []
    before: Sentence | None = None
    for sentence, wordings in stated:
        wording = next((said for said in wordings if judging.lasts(said, scores.get(said.text))), None)
        held = _kept_up_to(kept, before) if before and sentence.follows(before) else None
        if held and wordings and sentence.qualifies:
            kept[-1] = _joined(held, wordings[-1], sentence)
        elif wordings and wordings[0].points_back:
            if before and sentence.follows(before):
                if held and (wording or judging.adds_to(wordings[0], scores.get(held.judged))):
                    kept[-1] = _joined(held, wordings[0], sentence)
                elif wording and not (kept and _overlap(kept[-1].quoted, before)) and _can_lead(before):
                    kept.append(_joined(_Kept(before.without_filler, before, wording.text), wording, sentence))
        elif wording:
            kept.append(_Kept(wording, sentence, wording.text))
        before = sentence
    return kept


def _kept_up_to(kept: Sequence[_Kept], sentence: Sentence) -> _Kept | None:
    """The last one, if it ends where this sentence does."""
    reaches = kept and kept[-1].wording.end >= sentence.end - 1 and _overlap(kept[-1].quoted, sentence)
    return kept[-1] if reaches else None


def _can_lead(sentence: Sentence) -> bool:
    return len(sentence.own) <= _LONGEST_LEAD and not sentence.is_task and not sentence.points_back


def _joined(first: _Kept, wording: Sentence, quoted: Sentence) -> _Kept:
    return _Kept(
        wording.part(first.wording.start, wording.end), quoted.part(first.quoted.start, quoted.end), first.judged
    )


def _overlap(one: Sentence, other: Sentence) -> bool:
    return one.message is other.message and one.start < other.end and other.start < one.end


def _proposals(kept: _Kept, scores: Scores | None, in_project: bool, *, asked: bool) -> Iterator[Proposal]:
    wording, message = kept.wording, kept.quoted.message
    if MASK in wording.text:
        return
    about_project = judging.is_about_project(wording, scores)
    if about_project and not in_project and _WORK.isdisjoint(classes_in(wording.text)):
        # With no project, what names no work is either the person's own or an opinion on the world.
        if asked or message.speaker:
            about_project = False
        elif not re.match(r"(?i)(?:we|our|always|never)\b", wording.own):
            return
    scope = ScopeKind.PROJECT if about_project else ScopeKind.PERSONAL
    kind = EvidenceKind.ACCEPTED if kept.suggestion else EvidenceKind.SAID
    for statement in statements_of(
        wording.text, message.said_at, message.speaker, about_project=about_project, context=message.text
    ):
        yield Proposal(statement, scope, kept.quoted.excerpt, kind, kept.suggestion)
