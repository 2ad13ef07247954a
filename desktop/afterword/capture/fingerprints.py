"""What identifies a message, wherever and however often it is read."""

import errno
import hashlib
import sqlite3

from afterword.capture.items import Match, Said
from afterword.domain.time import Moment

SIZE = 16
_SEAL_SIZE = 4
_COUNTS_IN_MEMORY = 50_000


def digest(*parts: object, size: int = SIZE) -> bytes:
    """Stored fingerprints depend on this staying as it is."""
    content = "".join([f"{len(text)}:{text}" for text in map(str, parts)])
    return hashlib.blake2b(content.encode(errors="replace"), digest_size=size).digest()


def exported_id(fingerprint: bytes, conversation: str, role: str, text: str) -> str:
    """Carries the fingerprint through an export. The seal breaks if the record is edited, which makes it a new one."""
    return (fingerprint + digest(fingerprint.hex(), conversation, role, text, size=_SEAL_SIZE)).hex()


def fingerprint_in(record_id: str, conversation: str, role: str, text: str) -> bytes:
    """Empty unless the id is one of `exported_id`."""
    if len(record_id) != 2 * (SIZE + _SEAL_SIZE):
        return b""
    try:
        fingerprint = bytes.fromhex(record_id)[:SIZE]
    except ValueError:
        return b""
    return fingerprint if exported_id(fingerprint, conversation, role, text) == record_id else b""


class Fingerprinter:
    """For the messages of one file, in their order. Close it afterwards."""

    def __init__(self) -> None:
        self._counts: dict[bytes, int] = {}
        self._spells: dict[str, tuple[Moment | None, int]] = {}
        self._overflow: sqlite3.Connection | None = None

    def fingerprints(self, source: str, said: Said, stages: list[str]) -> list[bytes]:
        """One for each stage of masking. Only the last may be stored, since the others would confirm a guess.

        The others find a message that was stored before one of its secrets was known as such.
        """
        if said.fingerprint:
            return [said.fingerprint]
        if said.match is Match.IDENTITY:
            return [digest(source, *said.identity)]
        # An image with no words is told from the next by its bytes.
        files = [hashlib.sha256(attached.content).hexdigest() for attached in said.attachments if not stages[-1]]
        found = [digest(source, *said.identity, said.role, said.speaker, text, *files) for text in stages]
        if said.match is Match.OCCURRENCE and (earlier := self._occurrences(found[-1], said)):
            return [digest(fingerprint.hex(), earlier) for fingerprint in found]
        return found

    def close(self) -> None:
        if self._overflow:
            self._overflow.close()

    def _occurrences(self, fingerprint: bytes, said: Said) -> int:
        """Counted while its conversation's time stands still. If that time comes back, the file repeats itself."""
        time, spell = self._spells.get(said.conversation, (said.said_at, 0))
        spell += None not in (time, said.said_at) and time != said.said_at
        self._spells[said.conversation] = (said.said_at or time, spell)
        try:
            return self._count(fingerprint + (spell if said.said_at else 0).to_bytes(5))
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
