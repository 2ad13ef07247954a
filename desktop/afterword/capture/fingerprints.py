"""What identifies a message, wherever and however often it is read."""

import errno
import hashlib
import secrets
import sqlite3

from afterword.capture.items import LocalTime, Match, Said
from afterword.domain.time import MINUTE, Moment

SIZE = 16
_CHECKSUM_SIZE = 4
_COUNTS_IN_MEMORY = 50_000
_ZONE_OFFSETS = (*range(-660, 841, 60), -570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825)  # minutes


def digest(*parts: object, size: int = SIZE) -> bytes:
    """Stored fingerprints depend on this staying as it is."""
    content = "".join([f"{len(text)}:{text}" for text in map(str, parts)])
    return hashlib.blake2b(content.encode(errors="replace"), digest_size=size).digest()


def exported_id(fingerprint: bytes, conversation: str, role: str, text: str) -> str:
    """Carries the fingerprint through an export. An edited record fails the checksum, and counts as new."""
    return (fingerprint + digest(fingerprint.hex(), conversation, role, text, size=_CHECKSUM_SIZE)).hex()


def fingerprint_in(record_id: str, conversation: str, role: str, text: str) -> bytes:
    """Empty unless the id is one of `exported_id`."""
    if len(record_id) != 2 * (SIZE + _CHECKSUM_SIZE):
        return b""
    try:
        fingerprint = bytes.fromhex(record_id)[:SIZE]
    except ValueError:
        return b""
    return fingerprint if exported_id(fingerprint, conversation, role, text) == record_id else b""


def _identities(said: Said, any_zone: bool) -> list[tuple[object, ...]]:
    """A time with no zone counts by what the clock showed, which is the same wherever the file is read."""
    if not isinstance(time := said.said_at, LocalTime) or time not in said.identity:
        return [said.identity]
    instants = {int(time), *(time.clock - minutes * MINUTE for minutes in _ZONE_OFFSETS if any_zone)}
    readings = (*instants, f"local {time.clock}")
    return [tuple(reading if part == time else part for part in said.identity) for reading in readings]


class Fingerprinter:
    """For the messages of each file, in their order. Close it afterwards."""

    def __init__(self) -> None:
        self._periods: dict[str, tuple[Moment | None, int]] = {}
        self._counts: dict[bytes, int] = {}
        self._overflow: sqlite3.Connection | None = None
        self._salt = secrets.token_bytes(SIZE)

    def begin_file(self) -> None:
        self.close()
        self._periods, self._counts, self._overflow = {}, {}, None

    def fingerprints(self, source: str, said: Said, stages: list[str], *, any_zone: bool = False) -> list[bytes]:
        """One for each way of masking it. Only the last may be stored, since the others would confirm a guess.

        The others find a message that was stored before one of its secrets was known as such, or by an instant where
        it now counts by its clock: in this time zone, or with `any_zone` in any.
        """
        if said.fingerprint:
            return [said.fingerprint]
        identities = _identities(said, any_zone)
        if said.match is Match.IDENTITY:
            return [digest(source, *identity) for identity in identities]
        # An image with no words is told from the next by its bytes.
        files = [hashlib.sha256(attached.content).hexdigest() for attached in said.attachments if not stages[-1]]
        fingerprints = []
        for text in stages:
            found = [digest(source, *identity, said.role, said.speaker, text, *files) for identity in identities]
            earlier = said.match is Match.OCCURRENCE and self._occurrences(found[-1], said)
            fingerprints += [digest(fingerprint.hex(), earlier) for fingerprint in found] if earlier else found
        return fingerprints

    def close(self) -> None:
        if self._overflow:
            self._overflow.close()

    def _occurrences(self, fingerprint: bytes, said: Said) -> int:
        """How many equal messages came before it since its conversation's timestamp last changed."""
        time, period = self._periods.get(said.conversation, (said.said_at, 0))
        period += None not in (time, said.said_at) and time != said.said_at
        self._periods[said.conversation] = (said.said_at or time, period)
        # Salted, since it may reach the disk, and may be of a text with a secret or a private part still in it.
        key = hashlib.blake2s(self._salt + fingerprint + (period if said.said_at else 0).to_bytes(5)).digest()[:SIZE]
        try:
            return self._count(key)
        except sqlite3.OperationalError as error:
            raise OSError(errno.ENOSPC, "There is no room in the folder for temporary files") from error

    def _count(self, key: bytes) -> int:
        """How often the key came before. Counts move to a temporary database, so memory stays flat."""
        earlier = self._counts.get(key, 0)
        if not earlier and self._overflow:
            (earlier,) = self._overflow.execute("SELECT count FROM counts WHERE key = ?", (key,)).fetchone() or (0,)
        self._counts[key] = earlier + 1
        if len(self._counts) >= _COUNTS_IN_MEMORY:
            if not self._overflow:
                self._overflow = sqlite3.connect("", check_same_thread=False)
                self._overflow.execute("CREATE TABLE counts (key BLOB PRIMARY KEY, count INTEGER) WITHOUT ROWID")
            with self._overflow:
                self._overflow.executemany("REPLACE INTO counts VALUES (?, ?)", sorted(self._counts.items()))
            self._counts.clear()
        return earlier
