"""Finds a correction that the person has had to make in several conversations.

Nothing is stored for this. The earlier ones are looked up in the kept messages, so what was erased cannot come back.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from afterword.capture.redaction import MASK
from afterword.domain.memories import Category, Statement
from afterword.domain.messages import Message
from afterword.domain.proposals import Proposal
from afterword.domain.scope import Reach, ScopeKind
from afterword.learning.curators.builtin.sentences import Sentence, sentences_of
from afterword.learning.prose import own_prose
from afterword.learning.statements import statement_of
from afterword.memory.encoder import Encoder
from afterword.privacy.visibility import ORIGIN, Origin, visibility_for
from afterword.store.database import EACH, Queries, Row, each
from afterword.store.rows import message_from
from afterword.text.english import COMPLAINT
from afterword.text.matching import likeness
from afterword.text.stems import gist, prefix

CONVERSATIONS = 3
CORRECTS = 0.5  # the encoder's score from which a remark is a correction

SHORT_MESSAGE = 80  # is one remark, as "ugh. comments. AGAIN" is
_LONGEST_REMARK = 160
_LONGEST_MESSAGE = 600
_WINDOW = 10_000  # messages on either side
_MOST_EARLIER = 40
_ALIKE = 0.5  # the share of their subjects that two remarks have in common

_OBJECTION = re.compile(rf"{COMPLAINT.pattern}|\b(?:no|not|don'?t|never|too many|why (?:did|do|are) you)\b", re.I)
_FORBIDS = re.compile(
    r"\b(?:stop|quit|no more|don'?t|do not|should not|never|enough|too many|use)\b|^no \w", re.IGNORECASE
)
# Words of annoyance, and verbs that go with anything. What is left of a remark is what it is about.
_TONE = gist(
    """stop quit again enough ugh argh ffs jeez god omg seriously more keep keeps told tell telling said say already
    dont don didnt didn never ever too many much why how time times still come on oh ok okay hey pls thanks yet another
    add adding added use using used put putting make making made write writing wrote create creating doing
    want need like these those any every everywhere everything some out back instead mean forgot thing stuff wtf damn"""
)


class Corrections:
    def __init__(self, encoder: Encoder, database: Queries) -> None:
        self._encoder = encoder
        self._database = database

    async def recurring(self, remarks: Sequence[Sentence], *, in_project: bool) -> list[Proposal]:
        found: dict[Sentence, Proposal] = {}
        for remark in await self._corrections(remarks):
            if not any(_alike(remark, other) for other in found) and (new := await self._proposal(remark, in_project)):
                found[remark] = new
        return list(found.values())

    async def _corrections(self, remarks: Sequence[Sentence]) -> list[Sentence]:
        scores = await self._encoder.score([remark.text for remark in remarks])
        return [remark for remark in remarks if scores and scores[remark.text].correction >= CORRECTS]

    async def _proposal(self, remark: Sentence, in_project: bool) -> Proposal | None:
        rows = await self._database.all(
            f"""SELECT m.*, {ORIGIN}, c.project_id IS own.project_id AS same_project
                FROM messages said JOIN conversations own ON own.id = said.conversation_id
                CROSS JOIN messages m ON m.id BETWEEN said.id - :window AND said.id + :window
                CROSS JOIN jobs j ON j.id = m.job_id CROSS JOIN conversations c ON c.id = m.conversation_id
                WHERE said.id = :id AND m.role = 'user' AND NOT m.picked AND +m.speaker = said.speaker
                  AND +m.conversation_id != own.id AND +j.state IN ('review', 'done', 'rejected')
                  AND length(m.text) <= {_LONGEST_MESSAGE}
                  AND EXISTS (SELECT 1 FROM json_each(:stems) WHERE instr(lower(m.text), value))
                ORDER BY m.id DESC""",
            {"id": remark.message.id, "window": _WINDOW, "stems": each(map(prefix, _subject(remark)))},
        )
        by_id = {row["id"]: row for row in rows}
        alike = [other for row in rows for other in _remarks_like(remark, message_from(row))][:_MOST_EARLIER]
        if len(alike) < CONVERSATIONS - 1:
            return None
        alike = await self._corrections(alike)
        if len(alike) < CONVERSATIONS - 1 or await self._was_proposed(alike):
            return None
        shown = await self._shown(alike, by_id)
        earlier = list({by_id[other.message.id]["conversation_id"]: other for other in shown}.values())[::-1]
        if len(earlier) < CONVERSATIONS - 1:
            return None
        in_order = sorted((*earlier, remark), key=lambda said: said.message.id)
        wordings = [said for said in in_order if _FORBIDS.search(said.own) and not said.asks]
        if not wordings:
            return None
        wording = max(wordings, key=lambda said: (". " not in said.own, not said.points_back))
        # What was corrected in one project only stays there.
        here = in_project and all(by_id[other.message.id]["same_project"] for other in earlier)
        scope, more = ScopeKind.PROJECT if here else ScopeKind.PERSONAL, tuple(other.excerpt for other in earlier)
        return Proposal(_rule(wording, about_project=here), scope, remark.excerpt, more=more)

    async def _shown(self, remarks: Sequence[Sentence], rows: Mapping[int, Row]) -> list[Sentence]:
        """What is hidden from agents must not reach them as a quote. Text that waits to be screened is not hidden."""
        visibility = await visibility_for(self._database, Reach())
        origins = [Origin.of(rows[remark.message.id])._replace(unscreened=False) for remark in remarks]
        return [
            remark
            for remark, origin in zip(remarks, origins, strict=True)
            if not visibility.hidden(remark.message.text, origin)
        ]

    async def _was_proposed(self, remarks: Sequence[Sentence]) -> bool:
        """Whether the person has been asked about one of them, whatever they answered."""
        quotes = await self._database.all(
            f"SELECT message_id, quote FROM evidence WHERE message_id IN {EACH}",
            (each(remark.message.id for remark in remarks),),
        )
        return any(
            remark.message.id == message_id and _subject(remark) & gist(quote)
            for remark in remarks
            for message_id, quote in quotes
        )


def remarks_in(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The parts of one message that may be corrections."""
    if not sentences or len(sentences[0].prose) > _LONGEST_MESSAGE:
        return []
    whole = sentences[0].part(sentences[0].start, sentences[-1].end)
    is_one = len(whole.prose) <= SHORT_MESSAGE and "\n" not in whole.own
    return [
        remark
        for remark in ([whole] if is_one else sentences)
        if len(remark.own) <= _LONGEST_REMARK
        and _OBJECTION.search(remark.own)
        and MASK not in remark.text
        and _subject(remark)
    ]


def _remarks_like(remark: Sentence, message: Message) -> Iterator[Sentence]:
    subject = _subject(remark)
    if _OBJECTION.search(message.text) and len(subject & gist(message.text)) >= _ALIKE * len(subject):
        others = remarks_in(list(sentences_of(message, own_prose(message.text))))
        yield from (other for other in others if _alike(remark, other))


def _subject(remark: Sentence) -> frozenset[str]:
    return gist(remark.text) - _TONE


def _alike(first: Sentence, second: Sentence) -> bool:
    return likeness(_subject(first), _subject(second)) >= _ALIKE


def _rule(wording: Sentence, *, about_project: bool) -> Statement:
    message = wording.message
    statement = statement_of(wording.without_filler.text, message.said_at, message.speaker, about_project=about_project)
    category, topic = (Category.CONVENTION, "Conventions") if about_project else (Category.PREFERENCE, "Preferences")
    return replace(statement, category=category, topic=topic)
