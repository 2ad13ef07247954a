"""What was forgotten, as keyed hashes in a file beside the database, so that it stays out. The file holds no text.

A tombstone covers what was said up to the moment of forgetting, and what is undated. So the person can say it again.
Hashes of ids are under a key in the file, so they hold wherever a backup is restored. Hashes of words could confirm a
guess, so they are under the home's key.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from afterword.domain.errors import StorageError
from afterword.domain.memories import Statement
from afterword.domain.time import SECOND, Moment, now
from afterword.store.home_key import derived, home_key
from afterword.store.released_stems import released_stems_of
from afterword.store.tombstone_file import TombstoneSet, decode, encode
from afterword.system.files import private_folder, write_atomically
from afterword.system.paths import Home
from afterword.text.matching import retells, surely_retells
from afterword.text.sentences import sentence_spans, without_spans
from afterword.text.stems import Stems, stems_of
from afterword.text.words import normalise, words

FILE_NAME = "tombstones"
FORGOTTEN_QUOTE = "[forgotten]"  # stands for a quote that went with another memory

_UNDER_HOME_KEY = b"under home key: "  # begins the `key` of such a set
_LEAST_WORDS_OF_A_COPY = 4  # a shorter message, such as "go on", is not known again by its text


@dataclass
class NewTombstones:
    """Tombstones to be added."""

    at: Moment = field(default_factory=now)
    ids: dict[str, Moment] = field(default_factory=dict)
    words: dict[str, Moment] = field(default_factory=dict)
    claims: set[Stems] = field(default_factory=set)

    def memory(self, memory_id: str) -> None:
        self.ids[f"memory {memory_id}"] = self.at

    def statement(self, key: str, said_at: Moment | None) -> None:
        self._until_now(self.words, f"statement {key}", said_at)

    def claim(self, claim: Stems) -> None:
        if claim:
            self.claims.add(claim)
            self.words[f"sure {_claim_name(claim)}"] = self.at

    def sentence(self, sentence: str, said_at: Moment | None, *, anywhere: bool) -> None:
        """Unless `anywhere`, only the sentence that was said at that very moment is covered."""
        name = f"sentence {normalise(sentence)}"
        if anywhere:
            self._until_now(self.words, name, said_at)
        elif said_at is not None:
            self.words[f"{said_at} {name}"] = said_at

    def part(self, fingerprint: bytes, sentence: str) -> None:
        """Of an undated message, in which no moment tells it from an equal sentence elsewhere."""
        self.words[_part_name(fingerprint, sentence)] = self.at

    def message(self, fingerprint: bytes, text: str, said_at: Moment | None) -> None:
        self.ids[f"message {fingerprint.hex()}"] = self.at
        if said_at is not None and len(text.split(maxsplit=_LEAST_WORDS_OF_A_COPY)) >= _LEAST_WORDS_OF_A_COPY:
            self.words[_copy_name(text, said_at)] = said_at + SECOND

    def conversation(self, source: str, external_id: str) -> None:
        self.ids[f"conversation {source}\n{external_id}"] = self.at

    def document(self, address: str) -> None:
        self.ids[f"document {address}"] = self.at

    def attachment(self, sha256: str, said_at: Moment | None) -> None:
        self._until_now(self.ids, f"attachment {sha256}", said_at)

    def _until_now(self, names: dict[str, Moment], name: str, said_at: Moment | None) -> None:
        names[name] = self.at
        if said_at is not None and said_at > self.at:  # by a clock that is ahead
            names[f"{said_at} {name}"] = said_at


class Tombstones:
    """Reads the file again whenever it has changed. If it and its spare are damaged, every question raises."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.path = home.root / FILE_NAME
        self.spare = home.backups / FILE_NAME
        self._loaded: tuple[object, list[TombstoneSet]] = ((None, None), [])
        self._compared: tuple[object, bool] = ((None, None), True)

    def covers_memory(self, memory_id: str) -> bool:
        return _covers(self._sets(), f"memory {memory_id}", None)

    def forgotten_at(self, memory_id: str) -> Moment | None:
        return max(filter(None, (one.until(f"memory {memory_id}") for one in self._sets())), default=None)

    def covers_statement(self, statement: Statement, said_at: Moment | None) -> bool:
        return any(self.covers_key(key, said_at) for key in statement.keys)

    def covers_key(self, key: str, said_at: Moment | None) -> bool:
        return _covers(self._sets(), f"statement {key}", said_at)

    def message_test(self) -> Callable[[bytes], bool]:
        """Whether a fingerprint is covered, for many messages at once, without a look at the file for each."""
        sets = self._sets()
        return lambda fingerprint: _covers(sets, f"message {fingerprint.hex()}", None)

    def memory_test(self) -> Callable[[str, str, Moment | None], bool]:
        """Likewise for a memory's id, its key and when it was said."""
        sets = self._sets()
        return lambda memory, key, at: _covers(sets, f"memory {memory}", None) or _covers(sets, f"statement {key}", at)

    def covers_conversation(self, source: str, external_id: str, said_at: Moment | None) -> bool:
        return _covers(self._sets(), f"conversation {source}\n{external_id}", said_at)

    def covers_document(self, address: str) -> bool:
        return _covers(self._sets(), f"document {address}", None)

    def covers_attachment(self, sha256: str, said_at: Moment | None) -> bool:
        return _covers(self._sets(), f"attachment {sha256}", said_at)

    def scrub(self, text: str, said_at: Moment | None) -> str:
        """The text without its forgotten sentences. Nothing is left of a forgotten message from another source."""
        if not (sets := self._sets_for(said_at)):
            return text
        if said_at is not None and _covers(sets, _copy_name(text, said_at), None):
            return ""
        spans = self.forgotten_spans(text, said_at)
        return without_spans(text, spans) if spans else text

    def forgotten_spans(self, text: str, said_at: Moment | None, *, retold: bool = True) -> list[tuple[int, int]]:
        """With `retold`, also the sentences that say a forgotten claim in other words."""
        sets = self._sets_for(said_at)
        spans = sentence_spans(text) if sets else []
        return [(a, b) for a, b in spans if _covers_sentence(sets, text[a:b], said_at, retold=retold)]

    def forgotten_parts(self, fingerprints: Sequence[bytes], text: str) -> list[tuple[int, int]]:
        """The sentences that were cut from the undated message with one of these fingerprints."""
        sets = [one for one in self._sets() if one.secret]
        spans = sentence_spans(text) if sets else []
        return [
            (a, b) for a, b in spans if any(_covers(sets, _part_name(one, text[a:b]), None) for one in fingerprints)
        ]

    def is_empty(self) -> bool:
        return not self._sets()

    def lack_their_key(self) -> bool:
        """Whether some came from another home, and so know no words here."""
        return any(one.key.startswith(_UNDER_HOME_KEY) and not one.secret for one in self._sets())

    def matches_spare(self) -> bool:
        """False if the file or its spare is missing, damaged or behind. `add` writes both again."""
        version = (_version(self.path), _version(self.spare))
        if version != self._compared[0]:
            self._compared = (version, _read(self.path) == _read(self.spare))
        return self._compared[1]

    def add(self, new: NewTombstones) -> None:
        """Blocks. Call it, and `merge`, with the forgetting lock held."""
        sets = {one.key: one for one in self._sets()}
        of_ids = next((one for one in sets.values() if not one.key.startswith(_UNDER_HOME_KEY)), TombstoneSet())
        sets[of_ids.key] = of_ids.adding(new.ids, ())
        if new.words:
            empty = self._under_home_key()
            sets[empty.key] = sets.get(empty.key, empty).adding(new.words, new.claims)
        self._write(list(sets.values()))

    def merge(self, content: bytes) -> None:
        """Take in what `to_bytes` gave, here or on another computer."""
        sets = {one.key: one for one in self._sets()}
        for other in decode(content):
            sets[other.key] = sets[other.key].merged(other) if other.key in sets else other
        if sets:
            self._write(list(sets.values()))

    def are_within(self, content: bytes | None) -> bool:
        """Whether those tombstones, as `to_bytes` gave them, include all of these."""
        theirs = decode(content) if content else []
        return all(one in theirs for one in self._sets())

    def to_bytes(self) -> bytes:
        return encode(self._sets())

    def _write(self, sets: list[TombstoneSet]) -> None:
        content = encode(sets)
        for path in (self.spare, self.path):
            private_folder(path.parent)
            write_atomically(path, content)

    def _under_home_key(self) -> TombstoneSet:
        secret = derived(home_key(self._home), "tombstones")
        return TombstoneSet((_UNDER_HOME_KEY + derived(secret, "name"))[:32], secret=secret)

    def _sets_for(self, said_at: Moment | None) -> list[TombstoneSet]:
        return [one for one in self._sets() if said_at is None or said_at <= one.latest]

    def _sets(self) -> list[TombstoneSet]:
        version = (_version(self.path), _version(self.spare))
        if version != self._loaded[0]:
            self._loaded = (version, self._load())
        return self._loaded[1]

    def _load(self) -> list[TombstoneSet]:
        damaged = False
        for path in (self.path, self.spare):
            try:
                sets, ours = decode(path.read_bytes()), self._under_home_key()
                return [replace(one, secret=ours.secret) if one.key == ours.key else one for one in sets]
            except FileNotFoundError:
                continue
            except (OSError, ValueError):
                damaged = True
        if damaged:
            raise StorageError(
                f"The record of what you forgot, {self.path}, cannot be read, so nothing new is taken in.",
                f"Put back a copy of it. Or delete it and {self.spare}, and accept that what you forgot can come back.",
            )
        return []


def _covers(sets: list[TombstoneSet], name: str, said_at: Moment | None) -> bool:
    for one in sets:
        until = one.until(name)
        if until is not None and (said_at is None or said_at <= until or one.until(f"{said_at} {name}") is not None):
            return True
    return False


def _covers_sentence(sets: list[TombstoneSet], sentence: str, said_at: Moment | None, *, retold: bool) -> bool:
    said = words(sentence)
    name = f"sentence {' '.join(said) or sentence}"
    if _covers(sets, name, said_at) or (said_at is not None and _covers(sets, f"{said_at} {name}", None)):
        return True
    return retold and any(
        (_covers([one], f"sure {_claim_name(claim)}", said_at) and surely_retells(sentence, claim))
        # A claim that format 9 stored has no hidden echoes, so it covers every likely retelling.
        or (_covers([one], _claim_name(claim), said_at) and retells(said, claim, stemmer))
        for one in sets
        if one.shapes
        for stemmer in (stems_of, released_stems_of)
        for claim in one.possible_claims(frozenset().union(*map(stemmer, said)))
    )


def _claim_name(claim: Stems) -> str:
    return f"claim {' '.join(sorted(claim))}"


def _part_name(fingerprint: bytes, sentence: str) -> str:
    return f"part {fingerprint.hex()} {normalise(sentence)}"


def _copy_name(text: str, said_at: Moment) -> str:
    return f"text {said_at // SECOND} {' '.join(text.split())}"


def _version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
