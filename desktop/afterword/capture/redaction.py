"""Masks secrets before anything is stored, and knows a masked value again wherever it is repeated."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice

from afterword.capture import secret_places as places
from afterword.capture.secret_places import MASK, Span
from afterword.capture.secret_values import ValueKind, value_kind
from afterword.domain.errors import SettingsError, UsageError
from afterword.store.upgrades import MASKING_RULES
from afterword.system.options import parse_patterns

__all__ = ["MASK", "Masker", "has_new_values", "mask_secrets", "masked", "own_patterns"]

_EDGE = re.compile(r"[^A-Za-z\d]")
_SPOKEN = re.compile(r"(?i)\b(?:is|was|to) \W?$")
_LENGTHS = range(6, 256)  # of the values that are known again
_MOST_PLAIN_WORDS = 50_000
_MOST_CHANGES = 64

Turn = tuple[str, bool]  # a message's conversation, and whether it is a reply


class Masker:
    """It remembers values only as keyed hashes, each behind a byte with its length.

    `known` also holds a hash for each conversation whose last reply asked for a secret.
    """

    def __init__(self, patterns: Sequence[re.Pattern[str]] = (), key: bytes = b"", known: Iterable[bytes] = ()) -> None:
        self.patterns = patterns
        self._key = key  # without one, nothing is remembered from one text to the next
        self._known = set(known)
        self._lengths = {entry[0] for entry in self._known} - {0}
        self._changes: dict[bytes, bool] = {}
        self._plain: set[str] = set()  # words that need no second look, which is what makes masking quick
        self._cues: set[str] = set()  # and those that always do

    def mask(self, text: str, turn: Turn | None = None) -> str:
        return self._with_own_patterns(masked(text, self.spans(text, turn)))

    def variants(self, text: str, turn: Turn | None = None, *, widely: bool = False) -> list[str]:
        """How the text may have been masked before, when less was known. The last is how it is masked now.

        `widely` also tries the values near a cue that are no secrets, as an earlier version masked some of those.
        """
        spans = self.spans(text, turn)
        others = (
            [span for word in self._candidate_words(text) for span in places.values_at(text, *word)] if widely else []
        )
        texts = [text]
        if pool := sorted({*spans, *others}):
            changes = (some for size in range(1, len(pool) + 1) for some in combinations(pool, size))
            for some in islice(changes, min(_MOST_CHANGES, 2**23 // len(text))):
                texts += [masked(text, _apart(text, chosen)) for chosen in (some, {*spans} ^ {*some})]
            texts += [*(masked(text, some) for some in self._by_earlier_rules(text, spans)), masked(text, spans)]
        texts = [self._with_own_patterns(one, count) for count in range(len(self.patterns) + 1) for one in texts]
        return [*reversed(dict.fromkeys(reversed(texts)))]

    def _by_earlier_rules(self, text: str, spans: Sequence[Span]) -> Iterator[list[Span]]:
        words = [*self._candidate_words(text)]
        *earlier, now = (
            {span for word in words for span in places.secrets_at(text, *word, edition)}
            for edition in range(1, MASKING_RULES + 1)
        )
        for before in earlier:
            later = {text[a:b] for a, b in now} - {text[a:b] for a, b in before}
            yield _apart(text, [*before, *((a, b) for a, b in spans if text[a:b] not in later)])

    def _with_own_patterns(self, text: str, count: int | None = None) -> str:
        for pattern in self.patterns[:count]:
            text = MASK.join(pattern.sub(lambda match: match[0] and MASK, piece) for piece in text.split(MASK))
        return text

    def changes(self) -> dict[bytes, bool]:
        """The hashes that were added (True) or removed since the last call."""
        changes, self._changes = self._changes, {}
        return changes

    def _take_turn(self, text: str, conversation: str, is_reply: bool) -> bool:
        question = b"\0" + self._hash(conversation)[1:]
        was_asked = question in self._known
        asks = is_reply and places.asks_for_secret(text, set(text[-200:].split()) - self._plain)
        if asks != was_asked:
            self._note(question, asks)
        return was_asked and not is_reply

    def spans(self, text: str, turn: Turn | None = None) -> list[Span]:
        words = [*self._candidate_words(text)]
        is_answer = self._take_turn(text, *turn) if turn and text else False
        if not (words or is_answer):
            return []
        spans = [*places.secrets_in_answer(text)] if is_answer else []
        memory = self
        if spans := _apart(text, spans + [span for word in words for span in places.secrets_at(text, *word)]):
            memory = self if self._key else Masker(key=b"for this text alone")
            for start, end in spans:
                memory._learn(text[start:end], is_spoken=bool(_SPOKEN.search(text, max(0, start - 6), start)))
            words = [*memory._candidate_words(text)]
        spans = _apart(text, spans + [span for a, b in words for span in memory._repeats(text[a:b], a)])
        # A mask may be shorter than its value, and so bring another value within reach of a cue.
        closer = self.spans(masked(text, spans)) if spans else []
        return _apart(text, spans + [(_before_masking(a, spans), _before_masking(b, spans)) for a, b in closer])

    def _candidate_words(self, text: str) -> Iterator[Span]:
        words = text.split()
        if self._plain.issuperset(words):
            return
        fresh = set(words) - self._plain
        new = {word for word in fresh - self._cues if places.may_matter(word) or any(self._repeats(word))}
        candidates = new | (fresh & self._cues)
        if len(self._plain) + len(self._cues) > _MOST_PLAIN_WORDS:
            self._plain, self._cues = set(), set()
        self._cues.update(word for word in new if len(word) < 100)
        self._plain.update(word for word in fresh - candidates if len(word) < 100)
        end = 0
        for word in filter(candidates.__contains__, words):
            start = text.find(word, end)
            while (
                text[start - 1 : start] + text[start + len(word) : start + len(word) + 1]
            ).strip():  # in another word
                start = text.find(word, start + len(word))
            yield start, (end := start + len(word))

    def _learn(self, value: str, *, is_spoken: bool) -> None:
        """A plain word after `PASSWORD=` is too often "postgres" or "admin" to be masked everywhere."""
        kind = value_kind(value)
        is_own = kind >= ValueKind.MIXED or (kind > ValueKind.CODE and (is_spoken or bool(re.search(r"\d\d", value))))
        if is_own and len(value) in _LENGTHS and (entry := self._hash(value)) not in self._known:
            self._note(entry, True)
            self._lengths.add(len(value))
            self._plain = {word for word in self._plain if value not in word}

    def _repeats(self, word: str, offset: int = 0) -> Iterator[Span]:
        if word.isascii() and word.isalnum() and len(word) not in self._lengths:
            return
        if self._lengths and len(word) >= _LENGTHS.start:
            edges = [edge.start() for edge in _EDGE.finditer(word)]
            ends = {*edges, len(word)}
            for start in (0, *(edge + 1 for edge in edges)):
                for length in self._lengths:
                    if start + length in ends and self._hash(word[start : start + length]) in self._known:
                        yield offset + start, offset + start + length

    def _note(self, entry: bytes, is_known: bool) -> None:
        (self._known.add if is_known else self._known.discard)(entry)
        self._changes[entry] = is_known

    def _hash(self, value: str) -> bytes:
        digest = hashlib.blake2b(value.encode(errors="replace"), key=self._key, digest_size=11).digest()
        return bytes([len(value) % 256]) + digest


mask_secrets = Masker().mask


def has_new_values(changes: dict[bytes, bool]) -> bool:
    return any(entry[0] for entry in changes)


def own_patterns(setting: str) -> tuple[re.Pattern[str], ...]:
    """The person's own regular expressions, one a line."""
    try:
        return parse_patterns(setting)
    except UsageError as error:  # the file was edited by hand
        action = "Correct it with `afterword config set capture.secret_patterns PATTERN`. Until then nothing is read."
        raise SettingsError(error.title, action) from error


def _apart(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap joined, and without those that are masked already."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif start < end and MASK[:-1] not in text[start:end] and MASK not in text[max(0, start - 1) : end + 1]:
            joined.append((start, end))
    return joined


def _before_masking(position: int, spans: Sequence[Span]) -> int:
    for start, end in spans:
        if position > start:
            position += end - start - len(MASK)
    return position


def masked(text: str, spans: Sequence[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
