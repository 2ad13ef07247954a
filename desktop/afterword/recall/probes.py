"""What is sent to the child process for a search by meaning, and what comes back."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

_MOST_PIECES = 12


class Probe(NamedTuple):
    """What to compare with, and where to look."""

    text: str
    places: Sequence[str]
    memories: int  # how many of the nearest are wanted
    passages: int
    known: Sequence[int] | None = None  # a second round compares these items too,
    leaders: Sequence[int] = ()  # and seeks more that are like these


class Likeness(NamedTuple):
    """Each is 0 for texts with nothing in common, and 1 for equal ones."""

    closeness: float  # of the whole text, and of its best piece
    pieces: list[float]
    to_leaders: float


Meaning = Callable[[Probe], Awaitable[dict[int, Likeness]]]  # by item. It gives nothing when there is no model


async def no_meaning(_: Probe) -> dict[int, Likeness]:
    return {}


def sentences_per_piece(count: int) -> int:
    """A passage gets a vector for each sentence, or for each few if it has many."""
    return max(1, -(-count // _MOST_PIECES))
