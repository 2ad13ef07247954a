"""How asking a model fails. No message repeats a server's words, which may quote the key or the conversation."""

from afterword.domain.errors import LearningError
from afterword.domain.time import Moment

AGAIN = "It is tried again by itself."
AGAIN_OR_CHANGE = f"{AGAIN} If it lasts, choose another model, or use the built-in curator for these jobs."


class UnansweredError(LearningError):
    """The model never worked on the request, so it cost nothing."""


class BusyError(UnansweredError):
    """The server wants no request at all for a while."""

    def __init__(self, title: str, action: str, seconds: float) -> None:
        super().__init__(title, action)
        self.seconds = seconds


class SetupError(UnansweredError):
    """Every request would fail like this until the person acts, as with a bad key or an unknown model."""


class HeldError(LearningError):
    """The model was not asked, through no fault of the job. Without `until`, it takes an act of the person."""

    def __init__(self, title: str, action: str = "", until: Moment | None = None) -> None:
        super().__init__(title, action)
        self.until = until


class CappedError(HeldError):
    """The daily cap of tokens is reached."""


class WithdrawnError(LearningError):
    """Nothing allows this text to be sent now: there is no consent, or a pause, or the text has changed."""


def unknown_model(destination: str, name: str) -> SetupError:
    return SetupError(
        f"{destination} has no model called {name}." if name else f"{destination} does not know its model.",
        "Choose another in Settings, or with `afterword config set curator.model NAME`.",
    )


def too_long(destination: str) -> SetupError:
    return SetupError(
        f"The model at {destination} holds less text than Afterword sends at once.",
        "Give its real context size with `afterword config set curator.context_tokens NUMBER`.",
    )


def unreadable(destination: str) -> LearningError:
    return LearningError(
        f"The reply of {destination} is not in the form of its API.",
        f"{AGAIN} If it lasts, check curator.kind and curator.url.",
    )
