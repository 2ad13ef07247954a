"""Which sentences of a text are erased with what is being forgotten, and which are only hidden."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from afterword.domain.memories import Memory
from afterword.domain.time import Moment
from afterword.privacy.echoes import distinctive
from afterword.privacy.erasing.prefilter import Prefilter, StemIndex
from afterword.store.tombstones import Tombstones
from afterword.text.matching import needed, repeats, retells, surely_retells
from afterword.text.sentences import sentence_spans, sentences, spans_touching
from afterword.text.stems import Stems, gist, stems_in
from afterword.text.words import names, normalise, words

_OPENING = 4  # sentences
# Words that frame a claim. A reply that shares only these gives nothing away.
_FRAMING = gist(
    """prefer like love hate want need use uses using live work name named call user person never only instead over
    than rather project make keep new one every all any more decided plan going"""
)
_FIGURE = re.compile(r"\w*\d\w{3,}")


class Cut(NamedTuple):
    """A sentence that goes. With `anywhere` it gives the thing away wherever it stands, and not only here."""

    sentence: str
    said_at: Moment | None
    anywhere: bool
    project_id: int | None = None
    sure: bool = True  # if not, it is hidden instead

    def matches(self, place: "Place") -> bool:
        """Whether an equal sentence at that place is a copy of this one, as in a quote, a fork or a backup."""
        same_project = None in (self.project_id, place.project_id) or self.project_id == place.project_id
        return self.said_at is not None and self.said_at == place.said_at and same_project


class Place(NamedTuple):
    """Where a text stands."""

    said_at: Moment | None = None
    project_id: int | None = None
    message_id: int | None = None
    conversation_id: int | None = None
    is_quote: bool = False  # of a memory that stays: tombstones take only the very sentence from it


@dataclass(frozen=True, slots=True)
class _ReplyMatch:
    """What a reply to the quoted message must share with it."""

    stems: Stems
    names: Stems
    anywhere: bool

    def is_in(self, said: list[str], stems: Stems, *, is_opening: bool) -> bool:
        """A reply's first sentences often restate the prompt. Later ones count only if they address the person."""
        share = len(stems & self.stems) / max(1, len(self.stems))
        if is_opening:
            return bool(stems & self.names) or share >= 1 / 3
        return share >= 1 / 2 and "your" in said


@dataclass
class Wording:
    """The words that are being forgotten. The nearer a sentence is to their quote, the less it needs to share.

    Each claim has the projects in which it is looked for. None stands for everywhere.
    """

    tombstones: Tombstones | None = None  # for a restored backup: whatever they cover goes too
    as_of: Moment = 0  # if it was forgotten on another computer: what has been said here since then stays
    claims: dict[Stems, set[int | None]] = field(default_factory=dict)
    exact: dict[str, set[Cut]] = field(default_factory=dict)
    _index: StemIndex = field(default_factory=StemIndex)
    _stems: set[str] = field(default_factory=set)
    _quotes: dict[int, list[tuple[str, bool]]] = field(default_factory=lambda: defaultdict(list))
    _sentences: dict[int, set[str]] = field(default_factory=dict)
    _replies: dict[int, list[_ReplyMatch]] = field(default_factory=lambda: defaultdict(list))
    _nearby: dict[int, list[Stems]] = field(default_factory=lambda: defaultdict(list))
    _spared: set[str] = field(default_factory=set)
    _wider: list[Stems] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.tombstones or self.claims or self.exact or self._quotes or self._sentences)

    def is_later(self, said_at: Moment | None) -> bool:
        return 0 < self.as_of < (said_at or 0)

    def add_claim(self, claim: Stems, project_id: int | None = None) -> None:
        if claim:
            self._index.add(claim, needed(claim))
            self._stems |= claim
            self.claims.setdefault(claim, set()).add(project_id)

    def add_cut(self, cut: Cut) -> None:
        if cut.anywhere or cut.said_at is not None:
            self.exact.setdefault(normalise(cut.sentence), set()).add(cut)

    def add_quote(self, message_id: int, quote: str, *, anywhere: bool) -> None:
        self._quotes[message_id].append((quote, anywhere))

    def add_sentences(self, message_id: int, going: Iterable[str]) -> None:
        self._sentences[message_id] = set(going)

    def add_replies(self, message_ids: Iterable[int], statement: str, rest: str, *, anywhere: bool) -> None:
        """`rest` is what else the person said in that message, which the reply is free to be about."""
        stems = gist(statement) - _FRAMING - gist(rest)
        named = gist(" ".join([*names(statement), *_FIGURE.findall(statement)])) & stems
        for message_id in message_ids:
            self._replies[message_id].append(_ReplyMatch(stems, named, anywhere))

    def add_nearby(self, conversation_id: int, statement: str) -> None:
        """In the conversation where it was said, even a loose repeat is hidden."""
        self._nearby[conversation_id].append(gist(statement))

    def spare(self, memory: Memory) -> None:
        """A memory that stays although it sounds like what goes. The sentences that are about it stay with it."""
        self._spared |= {normalise(line) for evidence in memory.evidence for line in sentences(evidence.quote)}
        if (stems := gist(memory.text)) not in self.claims:
            self._wider.append(stems)

    def retold_in(self, text: str, project_id: int | None) -> list[Stems]:
        said = words(text)
        return [claim for claim in self._claims_in(stems_in(said), project_id) if retells(said, claim)]

    def cuts(self, text: str, place: Place) -> list[Cut]:
        quoted = {
            span: anywhere
            for quote, anywhere in self._quotes.get(place.message_id or 0, ())
            for span in spans_touching(text, quote)
        }
        found = []
        for position, span in enumerate(sentence_spans(text)):
            sentence = text[span[0] : span[1]]
            anywhere = self._judge(sentence, place, is_opening=position < _OPENING)
            if span in quoted or sentence in self._sentences.get(place.message_id or 0, ()):
                anywhere = anywhere or (quoted.get(span, False) and self.stands_alone(sentence))
            if anywhere is not None:
                found.append(Cut(sentence, place.said_at, anywhere, place.project_id))
            elif self._may_repeat(sentence, place):
                found.append(Cut(sentence, place.said_at, False, place.project_id, sure=False))
        return found

    def finder(self, *, is_quote: bool = False) -> Callable[..., Sequence[Cut]]:
        """A faster `cuts`, which adds what the tombstones cover. Ask for a new one after adding a claim or a cut.

        It takes a text and the fields of its `Place`: making one for each text would take as long as the test.
        """
        prefilter = Prefilter(self.claims, [text for text, cuts in self.exact.items() if any(c.anywhere for c in cuts)])
        near = {*self._quotes, *self._sentences, *self._replies}
        moments = {cut.said_at for cuts in self.exact.values() for cut in cuts if not cut.anywhere}
        replied = {cut.said_at for cuts in self.exact.values() for cut in cuts}  # a reply may come after `as_of`

        def find(
            text: str, said_at: Moment | None, project: int | None, message: int | None, talk: int | None
        ) -> Sequence[Cut]:
            if self.is_later(said_at) and message not in near and said_at not in replied:
                return ()
            is_suspect = message in near or said_at in moments or talk in self._nearby or prefilter.passes(text)
            if not (is_suspect or self.tombstones):
                return ()
            place = Place(said_at, project, message, talk, is_quote)
            return (self.cuts(text, place) if is_suspect else []) + self._covered(text, place)

        return find

    def stands_alone(self, sentence: str) -> bool:
        """Whether a quoted sentence means the same wherever it stands. "Yes, do that" does not."""
        said = words(sentence)
        stems = stems_in(said)
        return len(stems) >= 4 or (len(said) >= 3 and not self._stems.isdisjoint(stems - _FRAMING))

    def _covered(self, text: str, place: Place) -> list[Cut]:
        spans = (
            self.tombstones.forgotten_spans(text, place.said_at, retold=not place.is_quote) if self.tombstones else []
        )
        return [Cut(text[a:b], place.said_at, False, place.project_id) for a, b in spans]

    def _judge(self, sentence: str, place: Place, *, is_opening: bool) -> bool | None:
        """None if it is not erased. Otherwise, whether equal sentences elsewhere are erased too."""
        said = words(sentence)
        plain, stems = " ".join(said) or sentence, stems_in(said)
        if equal := [cut for cut in self.exact.get(plain, ()) if cut.anywhere or cut.matches(place)]:
            return any(cut.anywhere for cut in equal)
        if self._is_spared(plain, stems):
            return None
        if retold := [claim for claim in self._claims_in(stems, place.project_id) if surely_retells(sentence, claim)]:
            return any(None in self.claims[claim] for claim in retold)
        replies = self._replies.get(place.message_id or 0, ())
        if matched := [reply for reply in replies if reply.is_in(said, stems, is_opening=is_opening)]:
            return any(reply.anywhere for reply in matched) and self.stands_alone(sentence)
        return None

    def _may_repeat(self, sentence: str, place: Place) -> bool:
        stems = gist(sentence)
        claims = [claim for claim in self._claims_in(stems, place.project_id) if len(claim) > 1 or distinctive(claim)]
        nearby = self._nearby.get(place.conversation_id or 0, ())
        repeated = bool(claims) or any(repeats(stems, claim) for claim in nearby)
        return repeated and not self._is_spared(normalise(sentence), stems)

    def _is_spared(self, plain: str, stems: Stems) -> bool:
        return plain in self._spared or any(wider <= stems for wider in self._wider)

    def _claims_in(self, stems: Stems, project_id: int | None) -> list[Stems]:
        found = self._index.found_in(stems)
        return [claim for claim in found if project_id is None or {None, project_id} & self.claims[claim]]
