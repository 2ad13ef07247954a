"""A stand-in has no text. Its fingerprint names a fixed wording, which only the reading of requests sees."""

from enum import StrEnum


class StandIn(StrEnum):
    """Their order is stored, so add only at the end."""

    NOTHING = ""
    PREVIOUS = "Don't keep that."  # it asks first, since the message that it meant may be gone
    MAYBE_NEXT = "Don't keep my next message."
    NEXT = "Don't remember my next message."
    MAYBE_ONWARD = "Let's talk off the record."
    ONWARD = "We're off the record."
    MAYBE_BACK = "Back to work."
    BACK = "Back on the record."
    CONVERSATION = "Don't remember this conversation."

    def fingerprint(self, digest: bytes) -> bytes:
        return _PREFIXES[self] + digest[_PREFIX_SIZE:]


_PREFIXES = {one: b"standin" + bytes([number]) for number, one in enumerate(StandIn)}
_PREFIX_SIZE = 8
_BY_PREFIX = {prefix: one for one, prefix in _PREFIXES.items()}


def wording_of(fingerprint: bytes) -> str:
    """Empty for a real message."""
    return _BY_PREFIX.get(fingerprint[:_PREFIX_SIZE], StandIn.NOTHING).value
