"""One sign-in: discovery, registration, the browser's round trip, and the exchange of its code for tokens."""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qs, urlsplit

from mcp.client.oauth import OAuthError, OAuthSteps, OAuthUnavailableError, PendingAuthorization, Tokens

from afterword.accounts.addresses import endpoint
from afterword.accounts.cancellation import stoppably, to_the_end
from afterword.accounts.errors import SignInError
from afterword.accounts.loopback import STRAY, Answer, listening
from afterword.accounts.tokens import step_context
from afterword.domain.errors import AfterwordError, UsageError

log = logging.getLogger(__name__)

SIGN_IN_SECONDS = 600

_AGAIN = "Connect again."
_CONNECTED = Answer("Afterword is connected", "You can close this tab.")


class SignIn:
    def __init__(self, server: str, pending: PendingAuthorization, keep: Callable[[Tokens], Awaitable[None]]) -> None:
        self._server = server
        self._keep = keep
        self.pending = pending
        self._callback: asyncio.Future[str] = asyncio.Future()
        self._outcome: asyncio.Future[Answer] = asyncio.Future()

    def paste(self, address: str) -> None:
        """For a browser on another computer, which cannot reach our listener."""
        if not self._offer(address.strip()):
            raise UsageError(
                "That is not the address at which this sign-in ended.",
                "Approve it in the browser, then copy the whole address that starts with http://127.0.0.1.",
            )

    async def finish(self) -> None:
        try:
            async with asyncio.timeout(SIGN_IN_SECONDS):
                callback = await self._callback
        except TimeoutError:
            raise SignInError("The sign-in was not finished within ten minutes.", _AGAIN) from None
        try:
            await to_the_end(self._keep(await stoppably(self._redeem(callback))))
        except AfterwordError as error:
            self.tell_browser(Answer("Afterword is not connected", f"{error} You can close this tab."))
            raise
        self.tell_browser(_CONNECTED)

    def _offer(self, address: str) -> bool:
        """Only the callback that repeats our `state` counts. The SDK checks the rest, `iss` among it."""
        with suppress(ValueError):
            parts = urlsplit(address)
            state = parse_qs(parts.query).get("state", [""])[0]
            is_ours = secrets.compare_digest(state.encode(), self.pending.state.encode())
            if is_ours and parts.path == urlsplit(self.pending.redirect_uri).path:
                if not self._callback.done():
                    self._callback.set_result(address)
                return True
        return False

    async def answer(self, target: str) -> Answer:
        return await asyncio.shield(self._outcome) if self._offer(target) else STRAY

    def tell_browser(self, answer: Answer) -> None:
        if not self._outcome.done():
            self._outcome.set_result(answer)

    async def _redeem(self, callback: str) -> Tokens:
        try:
            return await OAuthSteps().finish_authorization(step_context(self._server), self.pending, callback)
        except OAuthError as error:
            log.warning("finishing a sign-in: %s", error.reason)
            if error.reason == "access_denied":
                raise SignInError("The sign-in was declined.", "Connect again, and approve it.") from None
            if error.reason in ("iss_mismatch", "iss_missing"):
                raise SignInError(f"The answer did not come from {self._server}, so it was refused.", _AGAIN) from None
            raise SignInError(f"The sign-in failed ({error.error_code or error.reason}).", _AGAIN) from None


@asynccontextmanager
async def signing_in(server: str, keep: Callable[[Tokens], Awaitable[None]]) -> AsyncIterator[SignIn]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        redirect_uri = f"http://127.0.0.1:{listener.getsockname()[1]}/{{issuer_hash}}/callback"
        sign_in = SignIn(server, await stoppably(_start(server, redirect_uri)), keep)
        async with listening(listener, sign_in.answer):
            try:
                yield sign_in
            finally:
                sign_in.tell_browser(Answer("The sign-in was cancelled", "You can close this tab."))


async def _start(server: str, redirect_uri: str) -> PendingAuthorization:
    steps, context = OAuthSteps(), step_context(server, redirect_uri)
    try:
        discovery = await steps.discover(context)
        if discovery.resource != endpoint(server):
            raise OAuthError(reason="resource_mismatch")
        scopes = await steps.select_scopes(context, discovery)
        client = await steps.get_client(context, discovery, scopes)
        return await steps.start_authorization(context, discovery, client, scopes)
    except OAuthUnavailableError as error:
        log.warning("starting a sign-in: %s", error.reason)
        raise SignInError(
            f"{server} cannot be reached, or answers with an error.",
            "Check the address, the connection and the server's certificate, then try again.",
        ) from None
    except OAuthError as error:
        raise SignInError(
            f"{server} does not offer Context Use's sign-in ({error.reason}).",
            "Give the address at which you open Context Use in a browser.",
        ) from None
