"""What each system's way of starting a program at login has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Found:
    command: Sequence[str]  # empty if it cannot be made out
    switched_off: bool = False  # in the system's own list of what starts at login


class LoginEntry(Protocol):
    """Each method may raise OSError."""

    place: str  # where a person would find it

    def read(self) -> Found | None:
        """None if there is no entry."""

    def write(self, command: Sequence[str]) -> None:
        """Make the entry afresh, switched on."""

    def repoint(self, command: Sequence[str]) -> None:
        """Change the command, and keep whatever else the person or the system has set."""

    def remove(self) -> None:
        """There need not be one."""
