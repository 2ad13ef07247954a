"""What is sent to the child process for a search by meaning, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Probe:
    """What to compare with, and where to look."""

    database: Path
    text: str
    places: tuple[str, ...]
    memories: int  # how many of the nearest are wanted
    passages: int


class Likeness(NamedTuple):
    """Each is 0 for texts with nothing in common, and 1 for equal ones."""

    closeness: float  # of the whole text, and of its best piece
    pieces: list[float]
    to_leaders: float
