"""A way for the core to announce things without knowing who listens, and without Qt."""

from collections.abc import Callable


class Signal:
    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def connect(self, listener: Callable[[], object]) -> Callable[[], None]:
        """Returns the function that disconnects the listener again."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self) -> None:
        for listener in list(self._listeners):
            listener()
