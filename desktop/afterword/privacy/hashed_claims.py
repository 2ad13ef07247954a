"""Knows a repeat of a claim whose words are not stored.

Each hash covers as many stems as a repeat needs, so no word of a longer claim can be confirmed alone, and all are under
the home's key, so a database or a backup confirms nothing. A record also has each stem's bucket, one of 64, which tells
what words of a sentence are worth trying together. Its form is `key's name:salt:buckets:hashes`.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from afterword.store.home_key import derived
from afterword.text.matching import enough_to_repeat
from afterword.text.sentences import sentences
from afterword.text.stems import gist, stems_of
from afterword.text.words import words

_BUCKETS = 64
_LARGEST = 9  # stems, or 84 hashes. A longer claim is kept in parts, and what repeats it repeats one of them
_WINDOW = 32  # stems of a sentence that are tried together, so that a pasted line takes no more than linear time


def hashed_claims(key: bytes, text: str, salt: str = "") -> list[str]:
    """The records of each of its sentences."""
    claims = ([_token(salt, stem) for stem in gist(sentence)] for sentence in sentences(text))
    return [record for tokens in claims for record in _records(key, salt, tokens)]


def from_format_10(key: bytes, record: str) -> list[str]:
    """That held a salt and the token of each stem, which a dictionary reverses."""
    salt, *tokens = record.split()
    return list(_records(key, salt, tokens))


def salt_of(record: str) -> str:
    return record.split(":", 2)[1]


def may_hold(key: bytes, records: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a stem has the bucket of one of theirs, as many other words do. Without their key any may."""
    parts = [record.split(":") for record in records]
    if any(name != key_name(key) for name, *_ in parts):
        return lambda _: True
    held = {(salt, bucket) for _, salt, buckets, _ in parts for bucket in bytes.fromhex(buckets)}
    salts = {salt for salt, _ in held}
    return lambda stem: any((salt, _bucket(key, _token(salt, stem))) in held for salt in salts)


def key_name(key: bytes) -> str:
    return derived(key, "name").hex()[:8]


class HashedClaims:
    def __init__(self, key: bytes, records: Iterable[str]) -> None:
        """Those under another home's key are left out."""
        self._key, name = key, key_name(key)
        self._hashes: set[str] = set()
        # By salt: the buckets of a claim, how many of them a repeat has at least, and how many stems.
        self._shapes: dict[str, set[tuple[int, int, int]]] = defaultdict(set)
        for _, salt, buckets, hashes in (record.split(":") for record in records if record.startswith(f"{name}:")):
            stems = bytes.fromhex(buckets)
            shape, size = sum({1 << bucket for bucket in stems}), enough_to_repeat(len(stems))
            self._shapes[salt].add((shape, max(1, size - len(stems) + shape.bit_count()), size))
            self._hashes.update(hashes.split())

    def __bool__(self) -> bool:
        return bool(self._hashes)

    def repeated_by(self, sentence: str) -> Iterator[Sequence[str]]:
        """The groups of its stems that repeat a claim."""
        stems = list(dict.fromkeys(stem for word in words(sentence) for stem in sorted(stems_of(word))))
        for salt, shapes in self._shapes.items():
            for start in range(0, max(1, len(stems) - _WINDOW // 2), _WINDOW // 2):
                tokens = {_token(salt, stem): stem for stem in stems[start : start + _WINDOW]}
                bits = {token: 1 << _bucket(self._key, token) for token in sorted(tokens)}
                held = sum(set(bits.values()))
                for shape, size in [(s, size) for s, least, size in shapes if (s & held).bit_count() >= least]:
                    for group in combinations([token for token, bit in bits.items() if bit & shape], size):
                        if _hash(self._key, group) in self._hashes:
                            yield [tokens[token] for token in group]


def _records(key: bytes, salt: str, tokens: Sequence[str]) -> Iterator[str]:
    parts = math.ceil(len(tokens) / _LARGEST)
    for part in (sorted(tokens)[number::parts] for number in range(parts)):
        buckets = bytes(sorted(_bucket(key, token) for token in part))
        hashes = sorted(_hash(key, group) for group in combinations(part, enough_to_repeat(len(part))))
        yield f"{key_name(key)}:{salt}:{buckets.hex()}:{' '.join(hashes)}"


@lru_cache(maxsize=50_000)
def _token(salt: str, stem: str) -> str:
    """Stands for a stem in every hash, since the tokens are all that is left of format 10's claims."""
    return hashlib.blake2b(stem.encode(), key=salt.encode(), digest_size=4).hexdigest()


@lru_cache(maxsize=50_000)
def _bucket(key: bytes, token: str) -> int:
    return hashlib.blake2b(token.encode(), key=key, person=b"bucket").digest()[0] % _BUCKETS


def _hash(key: bytes, tokens: Sequence[str]) -> str:
    return hashlib.blake2b(" ".join(tokens).encode(), key=key, digest_size=8, person=b"claim").hexdigest()
