"""Which sentences of a text go with what is being forgotten."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from afterword.domain.echo import gist, repeats
from afterword.domain.memories import Memory
from afterword.domain.retelling import Stems, claim_of, needed, retells, stems_in
from afterword.domain.text import normalise, sentence_spans, sentences, spans_touching, words
from afterword.domain.time import Moment
from afterword.storage.tombstones import Tombstones

_MOST_NEEDLES = 60  # beyond this, splitting a text into words is quicker than looking for each
# Words that frame a claim. A reply that shares only these gives nothing away.
_FRAMING = claim_of(
    """prefer like love hate want need use uses using live work name named call user person never only instead over
    than rather project make keep new one every all any more decided plan going"""
)
_NAME = re.compile(r"(?<=\s)[A-Z]\w+|\w*\d\w{3,}")


@dataclass(frozen=True, slots=True)
class Cut:
    """A sentence that goes. With `anywhere` it gives the thing away wherever it stands, and not only here."""

    sentence: str
    said_at: Moment | None
    anywhere: bool
    project_id: int | None = None

    def matches(self, place: "Place") -> bool:
        """Of an equal sentence: whether it is this very one, in a quote, a fork or a backup."""
        same_project = None in (self.project_id, place.project_id) or self.project_id == place.project_id
        return self.said_at is not None and self.said_at == place.said_at and same_project


@dataclass(frozen=True, slots=True)
class Place:
    """Where a text stands."""

    said_at: Moment | None = None
    project_id: int | None = None
    message_id: int | None = None
    conversation_id: int | None = None


@dataclass(frozen=True, slots=True)
class _Echo:
    """What a reply to the quoted message must share with it."""

    stems: Stems
    names: Stems
    anywhere: bool

    def heard_in(self, stems: Stems) -> bool:
        return bool(stems & self.names) or 3 * len(stems & self.stems) >= max(1, len(self.stems))


@dataclass
class Wording:
    """The nearer a sentence is to the quote, the less it needs to share with it.

    A claim's fence is the one project that it is about, or None: it never takes another project's sentences.
    """

    tombstones: Tombstones | None = None  # for a restored backup: whatever they cover goes too
    claims: dict[Stems, set[int | None]] = field(default_factory=dict)
    exact: dict[str, set[Cut]] = field(default_factory=dict)
    _by_stem: dict[str, list[Stems]] = field(default_factory=lambda: defaultdict(list))
    _quotes: dict[int, list[tuple[str, bool]]] = field(default_factory=lambda: defaultdict(list))
    _echoes: dict[int, list[_Echo]] = field(default_factory=lambda: defaultdict(list))
    _guards: dict[int, list[Stems]] = field(default_factory=lambda: defaultdict(list))
    _spared: set[str] = field(default_factory=set)
    _wider: list[Stems] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.tombstones or self.claims or self.exact or self._quotes)

    def add_claim(self, claim: Stems, fence: int | None = None) -> None:
        if claim and claim not in self.claims:
            for stem in claim:
                self._by_stem[stem].append(claim)
        if claim:
            self.claims.setdefault(claim, set()).add(fence)

    def add_cut(self, cut: Cut) -> None:
        if cut.anywhere or cut.said_at is not None:
            self.exact.setdefault(normalise(cut.sentence), set()).add(cut)

    def add_quote(self, message_id: int, quote: str, *, anywhere: bool) -> None:
        self._quotes[message_id].append((quote, anywhere))

    def add_replies(self, message_ids: Iterable[int], statement: str, rest: str, *, anywhere: bool) -> None:
        """`rest` is what else the person said in that message, which the reply is free to be about."""
        stems = claim_of(statement) - _FRAMING - claim_of(rest)
        names = claim_of(" ".join(_NAME.findall(statement))) & stems
        for message_id in message_ids:
            self._echoes[message_id].append(_Echo(stems, names, anywhere))

    def add_guard(self, conversation_id: int, statement: str) -> None:
        """The archive hid these sentences for a private or rejected statement, and would show them once it is gone."""
        self._guards[conversation_id].append(gist(statement))

    def spare(self, memory: Memory) -> None:
        """A memory that stays although it sounds like what goes. The sentences that are about it stay with it."""
        self._spared |= {normalise(line) for evidence in memory.evidence for line in sentences(evidence.quote)}
        if (stems := claim_of(memory.text)) not in self.claims:
            self._wider.append(stems)

    def retold_in(self, text: str, project_id: int | None) -> list[Stems]:
        said = words(text)
        return [
            claim
            for claim in self._possible(stems_in(said))
            if (project_id is None or {None, project_id} & self.claims[claim]) and retells(said, claim)
        ]

    def cuts(self, text: str, place: Place, *, is_quote: bool = False) -> list[Cut]:
        quoted = {
            span: anywhere
            for quote, anywhere in self._quotes.get(place.message_id or 0, ())
            for span in spans_touching(text, quote)
        }
        covered = self.tombstones.forgotten_spans(text, place.said_at, retold=not is_quote) if self.tombstones else []
        by_words = bool(self.claims or self.exact or self._echoes)
        found = []
        for span in sentence_spans(text) if by_words or quoted else covered:
            sentence = text[span[0] : span[1]]
            anywhere = self._judge(sentence, place) if by_words else None
            if span in quoted:
                anywhere = anywhere or (quoted[span] and self.is_telling(sentence))
            if anywhere is not None or span in covered:
                found.append(Cut(sentence, place.said_at, bool(anywhere), place.project_id))
        return found

    def is_telling(self, sentence: str) -> bool:
        """Whether a quoted sentence means the same wherever it stands. "Yes, do that" does not."""
        said = words(sentence)
        stems = stems_in(said)
        return len(stems) >= 4 or (len(said) >= 3 and any(stem in self._by_stem for stem in stems - _FRAMING))

    def sieve(self) -> "Sieve":
        return Sieve(self)

    def _judge(self, sentence: str, place: Place) -> bool | None:
        """None if it stays, else whether it goes anywhere."""
        if equal := [cut for cut in self.exact.get(normalise(sentence), ()) if cut.anywhere or cut.matches(place)]:
            return any(cut.anywhere for cut in equal)
        stems = claim_of(sentence)
        if normalise(sentence) in self._spared or any(wider <= stems for wider in self._wider):
            return None
        if retold := self.retold_in(sentence, place.project_id):
            return any(None in self.claims[claim] for claim in retold)
        if echoes := [echo for echo in self._echoes.get(place.message_id or 0, ()) if echo.heard_in(stems)]:
            return any(echo.anywhere for echo in echoes) and self.is_telling(sentence)
        guards = self._guards.get(place.conversation_id or 0, ())
        return False if any(repeats(gist(sentence), guard) for guard in guards) else None

    def _possible(self, stems: Stems) -> list[Stems]:
        shared = Counter(claim for stem in stems & self._by_stem.keys() for claim in self._by_stem[stem])
        return [claim for claim, count in shared.items() if count >= needed(claim)]


class Sieve:
    """A quick test that lets through every text with a sentence to cut, and few others."""

    def __init__(self, wording: Wording) -> None:
        self._everything = wording.tombstones is not None
        self._messages = {*wording._quotes, *wording._echoes}
        self._conversations = set(wording._guards)
        # What must be there: enough of a claim's stems, or all of a sentence's. Its longest ones serve as needles.
        wanted = {claim: needed(claim) for claim in wording.claims}
        for sentence in wording.exact:
            stems = claim_of(sentence)
            wanted.setdefault(stems, len(stems))
        self._bare = [_folded(max(line.split(), key=len)) for line in wording.exact if not claim_of(line)]
        self._by_needle: dict[str, list[tuple[Stems, int]]] = defaultdict(list)
        for stems, count in wanted.items():
            for needle in sorted(stems, key=len, reverse=True)[: len(stems) - count + 1]:
                self._by_needle[needle].append((stems, count))
        self._needles = [_folded(needle) for needle in self._by_needle]

    def passes(self, text: str, message_id: int | None = None, conversation_id: int | None = None) -> bool:
        if self._everything or message_id in self._messages or conversation_id in self._conversations:
            return True
        folded = _folded(text)
        if any(word in folded for word in self._bare):
            return True
        if len(self._needles) <= _MOST_NEEDLES and not any(needle in folded for needle in self._needles):
            return False
        held = claim_of(text)
        return any(
            len(stems & held) >= count
            for needle in held & self._by_needle.keys()
            for stems, count in self._by_needle[needle]
        )


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else _marks().sub("", unicodedata.normalize("NFKD", text).casefold())


@cache
def _marks() -> re.Pattern[str]:
    return re.compile(f"[{''.join(filter(unicodedata.combining, map(chr, range(0x300, 0x3100))))}]")
