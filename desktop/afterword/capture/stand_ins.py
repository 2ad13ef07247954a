"""Messages that take the place of some that a conversation lacks, so that its requests cover what they were meant to.

Those are too old, were left out, or are stored under the conversation that this one was forked from.
A stand-in is empty, or a fixed wording of a request.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby, pairwise

from afterword.capture.batches import Captured
from afterword.capture.fingerprints import digest
from afterword.privacy.request_phrases import (
    Extent,
    end_of_stretch,
    goes_back_on_record,
    may_end_stretch,
    requests_in,
)
from afterword.store.open_requests import Conversation

_ONWARD, _MAYBE_ONWARD = "We're off the record.", "Let's talk off the record."
_CONVERSATION = "Don't remember this conversation."
# A wording that asks first, and one that is sure.
_FORWARD = {
    Extent.ONWARD: (_MAYBE_ONWARD, _ONWARD),
    Extent.NEXT: ("Don't keep my next message.", "Don't remember my next message."),
}


def still_open(before: str, text: str) -> str:
    """The stand-in for what covers the person's next message, given the one for what covered this."""
    if before != _CONVERSATION and (before in _FORWARD[Extent.NEXT] or (before and end_of_stretch(text) is not None)):
        before = ""
    elif before == _ONWARD and may_end_stretch(text):
        before = _MAYBE_ONWARD
    for request in requests_in(text):
        if request.extent is Extent.CONVERSATION:
            return _CONVERSATION
        if request.extent in _FORWARD and end_of_stretch(request.covers) is None:
            before = before or _FORWARD[request.extent][request.sure]
    return before


def stand_ins(
    here: Conversation,
    typed: Sequence[Captured],
    held: Sequence[tuple[Conversation | None, bool]],
    *,
    follows_stored: bool,
) -> Iterator[tuple[Conversation, Captured]]:
    """`held` has the conversation that stores each of the person's messages, and whether it is new there."""
    found: list[tuple[Conversation, Captured, str]] = []
    # What comes before a message that was read earlier is settled.
    start = max((at + 1 for at, state in enumerate(held) if state == (here, False)), default=0)
    follows_stored |= start > 0
    for is_here, run in groupby(range(start, len(typed)), lambda at: held[at][0] == here):
        follows_stored |= is_here
        if not (lacking := [] if is_here else [typed[at] for at in run]):
            continue
        if follows_stored:  # even an empty one matters, as the "previous" or the "next" message
            found.append((here, lacking[0], _about_previous(lacking[0])))
            found += [(here, one, "Back on the record.") for one in lacking if goes_back_on_record(one.text)][:1]
        if request := reduce(still_open, (one.text for one in lacking), ""):
            found.append((here, lacking[-1], request))
    # A request may be stored apart from the message that it means, or may have been read before that was.
    for (meant, (holder, is_new)), (asking, (its_holder, is_new_too)) in pairwise(zip(typed, held, strict=True)):
        is_apart = its_holder == here and (holder != here or (is_new and not is_new_too))
        if holder and is_apart and (request := _about_previous(asking)):
            found.append((holder, meant._replace(said_at=(meant.said_at or 0) + 1), request))
    for holder, one, text in found:
        fingerprint = digest("stand-in", holder[1], one.said_at, text)
        yield holder, Captured(fingerprint, (), one.role, one.speaker, text, one.said_at, None, (), recoverable=True)


def _about_previous(message: Captured) -> str:
    """It always asks first, since the message that it meant may be gone."""
    return "Don't keep that." if any(one.extent is Extent.PREVIOUS for one in requests_in(message.text)) else ""
