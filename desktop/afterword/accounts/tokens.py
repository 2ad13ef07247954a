"""The account's tokens, in the keyring. A refresh token works once, so one process refreshes at a time."""

import asyncio
import logging
from contextlib import suppress

from mcp.client.oauth import OAuthError, OAuthSteps, OAuthUnavailableError, ServerSettings, StepContext, Tokens

from afterword.accounts import web
from afterword.accounts.addresses import endpoint
from afterword.accounts.cancellation import stoppably, to_the_end
from afterword.accounts.errors import SignInMissingError, reconnect_advice, signed_out, unreachable
from afterword.system.keyring import ACCOUNT_SECRET, Keyring
from afterword.system.locks import hold
from afterword.system.paths import Home

log = logging.getLogger(__name__)

_LOCK = "tokens"
# After a lost reply, the server repeats it for 30 seconds. Any later, the old token cancels the sign-in.
_REFRESH_SECONDS = 8
_REFRESH_PAUSES = (0, 0.5, 2)


def step_context(server: str, redirect_uri: str | None = None) -> StepContext:
    settings = ServerSettings(
        redirect_uri=redirect_uri, scopes=("mcp", "offline_access"), token_timeout=_REFRESH_SECONDS
    )
    return StepContext(
        server_url=endpoint(server),
        settings=settings,
        client_name="Afterword",
        http_client_factory=lambda: web.client(server),
    )


class TokenKeeper:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._keyring = Keyring(home)
        self._held: Tokens | None = None
        self._unsaved_over: Tokens | None = None  # what the keyring still has, if it failed to take `_held`

    async def access_token(self, server: str, rejected: str | None = None, *, prompt: bool) -> str:
        tokens = self._held
        if tokens is None or self._unsaved_over or not _serves(tokens, server, rejected):
            async with hold(self._home, _LOCK):
                tokens = await self._renew(server, prompt, rejected)
        return tokens.access_token

    async def stored(self, *, prompt: bool = True) -> Tokens | None:
        record = await self._keyring.get(ACCOUNT_SECRET, prompt=prompt)
        with suppress(ValueError):
            return Tokens.model_validate_json(record) if record else None
        return None

    async def replace(self, tokens: Tokens | None) -> Tokens | None:
        """Store a new sign-in, or none, and return the one that it ends."""
        async with hold(self._home, _LOCK):
            old = await self.stored()
            if tokens:
                await self._keyring.set(ACCOUNT_SECRET, tokens.model_dump_json())
            else:
                await self._keyring.delete(ACCOUNT_SECRET)
            old = self._held if old and old == self._unsaved_over else old
            self._held, self._unsaved_over = tokens, None
            return old

    async def _renew(self, server: str, prompt: bool, rejected: str | None) -> Tokens:
        stored = await self.stored(prompt=prompt)
        if self._held and stored and stored == self._unsaved_over:
            await self._keyring.set(ACCOUNT_SECRET, self._held.model_dump_json(), prompt=prompt)
            stored = self._held
        self._held, self._unsaved_over = stored, None
        if stored is None or stored.resource != endpoint(server):
            raise SignInMissingError(f"The keyring holds no sign-in for {server}.", reconnect_advice(server))
        if _serves(stored, server, rejected):
            return stored
        return await to_the_end(self._rotate(server, stored, prompt))

    async def _rotate(self, server: str, old: Tokens, prompt: bool) -> Tokens:
        self._held = new = await _refresh(server, old)
        self._unsaved_over = old
        await self._keyring.set(ACCOUNT_SECRET, new.model_dump_json(), prompt=prompt)
        self._unsaved_over = None
        return new


async def revoke(tokens: Tokens | None) -> bool:
    """Return whether the server has heard that this sign-in is over."""
    if tokens is None or tokens.resource is None:
        return False
    try:
        return await stoppably(OAuthSteps().revoke(step_context(tokens.resource.removesuffix("/mcp")), tokens))
    except OAuthError as error:
        log.warning("revoking a sign-in: %s", error.reason)
        return error.error_code == "invalid_request"  # the server's answer for one that has ended already


def _serves(tokens: Tokens, server: str, rejected: str | None) -> bool:
    return tokens.resource == endpoint(server) and not tokens.expires_soon and tokens.access_token != rejected


async def _refresh(server: str, tokens: Tokens) -> Tokens:
    for pause in _REFRESH_PAUSES:
        await asyncio.sleep(pause)
        try:
            return await OAuthSteps().refresh(step_context(server), tokens)
        except OAuthError as error:
            log.warning("refreshing the sign-in: %s", error.reason)
            if error.error_code in ("invalid_grant", "invalid_client") or error.reason == "no_refresh_token":
                raise signed_out(server) from None
            if not isinstance(error, OAuthUnavailableError) or _rate_limited(error):
                break
    raise unreachable(server)


def _rate_limited(error: OAuthError) -> bool:
    return error.response is not None and error.response.status_code == 429
