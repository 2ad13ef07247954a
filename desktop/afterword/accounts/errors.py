"""How talking to a Context Use server fails. None of these quotes a token, or anything that the server said."""

from collections.abc import Iterator
from contextlib import contextmanager

from afterword.domain.errors import AfterwordError


class UnreachableError(AfterwordError):
    """Offline, or a server error. Whether a write took effect is unknown."""


class ToolFailedError(UnreachableError):
    """The server failed on one request, and may not on the next."""


class StoppedError(AfterwordError):
    """The person paused or disconnected in the middle of a sync."""


class SignedOutError(AfterwordError):
    """Only a new sign-in helps."""


class SignInMissingError(SignedOutError):
    """The keyring answers, but holds no sign-in. Another keyring that does may yet start."""


class SignInError(AfterwordError):
    """A sign-in did not finish. Nothing was changed."""


class RefusedError(AfterwordError):
    """One request was turned down. Others may succeed."""

    def __init__(self, title: str, action: str, code: str = "", target: str = "") -> None:
        super().__init__(title, action)
        self.code = code
        self.target = target  # the address that a link lacks


@contextmanager
def suppress_refusal(*codes: str) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        if error.code not in codes:
            raise


def unreachable(server: str, kind: type[UnreachableError] = UnreachableError) -> UnreachableError:
    return kind(
        f"{server} cannot be reached, or answers with an error.",
        "Check the connection, the server and its certificate. Nothing is lost: Afterword tries again.",
    )


def signed_out(server: str) -> SignedOutError:
    return SignedOutError(f"{server} no longer accepts Afterword's sign-in.", reconnect_advice(server))


def reconnect_advice(server: str) -> str:
    return f"Reconnect under Settings ▸ Account, or run `afterword connect {server}`. Nothing is lost meanwhile."


def refused(code: str, doing: str, target: str = "") -> RefusedError:
    known = code if code.isidentifier() and len(code) <= 48 else "error"
    title = f"The account's server refused {doing} ({known})."
    return RefusedError(title, "Afterword tries again. If it lasts, upgrade Afterword or the server.", known, target)
