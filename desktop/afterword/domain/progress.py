"""How long work tells its caller how far it is."""

from collections.abc import Callable

# (what is being done, units done, units in all or None when unknown)
Progress = Callable[[str, int, int | None], None]


def no_progress(label: str, done: int, total: int | None) -> None:
    """For callers that show none."""
