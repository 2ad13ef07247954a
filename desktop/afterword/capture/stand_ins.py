"""Messages that take the place of some that a conversation lacks, so that its requests cover what they were meant to.

Those are too old, were left out, or are stored under the conversation that this one was forked from.
"""

from collections.abc import Iterator, Sequence, Set
from itertools import groupby, pairwise
from typing import NamedTuple

from afterword.capture.batches import Captured
from afterword.capture.fingerprints import digest
from afterword.privacy.request_phrases import Extent, end_of_stretch, may_end_stretch, requests_in
from afterword.privacy.stand_ins import StandIn
from afterword.store.open_requests import Conversation

# A wording that asks first, and one that is sure.
_FORWARD = {Extent.ONWARD: (StandIn.MAYBE_ONWARD, StandIn.ONWARD), Extent.NEXT: (StandIn.MAYBE_NEXT, StandIn.NEXT)}


class Typed(NamedTuple):
    """One of the person's messages, as a batch has left it."""

    message: Captured
    holder: Conversation | None  # which stores it
    is_new: bool
    rejected: Set[str]  # the extents of its requests that the person has rejected


def still_open(before: str, text: str, rejected: Set[str] = frozenset()) -> StandIn:
    """The stand-in for what covers the person's next message, given the one for what covered this."""
    if before == StandIn.CONVERSATION:
        return StandIn.CONVERSATION
    after = StandIn.NOTHING
    if before in _FORWARD[Extent.ONWARD] and Extent.ONWARD not in rejected and end_of_stretch(text) is None:
        after = StandIn.MAYBE_ONWARD if may_end_stretch(text) else StandIn(before)
    for request in [one for one in requests_in(text) if one.extent not in rejected]:
        if request.extent is Extent.CONVERSATION:
            return StandIn.CONVERSATION
        if request.extent in _FORWARD and end_of_stretch(request.covers) is None:
            after = after or _FORWARD[request.extent][request.sure]
    return after


def stand_ins(
    here: Conversation, typed: Sequence[Typed], *, follows_stored: bool
) -> Iterator[tuple[Conversation, Captured]]:
    """Each with the conversation that is to store it."""
    # What comes before a message that was read earlier is settled.
    start = max((at + 1 for at, one in enumerate(typed) if one.holder == here and not one.is_new), default=0)
    follows_stored |= start > 0
    for is_here, run in groupby(typed[start:], lambda one: one.holder == here):
        follows_stored |= is_here
        for message, wording in () if is_here else _in_place_of(list(run), follows_stored=follows_stored):
            yield here, _stand_in(here, message, wording)
    # A request may be stored apart from the message that it means, or may have been read before that was.
    for meant, asking in pairwise(typed):
        is_apart = asking.holder == here and (meant.holder != here or (meant.is_new and not asking.is_new))
        if meant.holder and is_apart and (wording := _about_previous(asking)):
            just_after = meant.message._replace(said_at=(meant.message.said_at or 0) + 1)
            yield meant.holder, _stand_in(meant.holder, just_after, wording)


def _in_place_of(lacking: Sequence[Typed], *, follows_stored: bool) -> Iterator[tuple[Captured, StandIn]]:
    if follows_stored:
        # Even an empty one matters, as the "previous" or the "next" message.
        yield lacking[0].message, _about_previous(lacking[0])
        if ending := next((one for one in lacking if end_of_stretch(one.message.text) is not None), None):
            yield ending.message, StandIn.BACK
        elif ending := next((one for one in lacking if may_end_stretch(one.message.text)), None):
            yield ending.message, StandIn.MAYBE_BACK
    wording = StandIn.NOTHING
    for one in lacking:
        wording = still_open(wording, one.message.text, one.rejected)
    if wording:
        yield lacking[-1].message, wording


def _about_previous(typed: Typed) -> StandIn:
    extents = {request.extent for request in requests_in(typed.message.text)} - typed.rejected
    return StandIn.PREVIOUS if Extent.PREVIOUS in extents else StandIn.NOTHING


def _stand_in(holder: Conversation, like: Captured, wording: StandIn) -> Captured:
    fingerprint = wording.fingerprint(digest("stand-in", holder[1], like.said_at))
    return Captured(fingerprint, (), like.role, like.speaker, "", like.said_at, None, (), recoverable=True)
