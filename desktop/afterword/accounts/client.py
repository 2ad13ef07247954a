"""Context Use's tools, over MCP. Every failure leaves here as one of our errors."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError
from mcp.client.oauth import AuthorizationRequiredError, BearerAuth, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from pydantic import ValidationError

from afterword import __version__
from afterword.accounts import web
from afterword.accounts.addresses import endpoint
from afterword.accounts.errors import ToolFailedError, refused, signed_out, suppress_refusal, unreachable
from afterword.accounts.schemas import Guide, Hit, Hits, Item, Listing, Shape
from afterword.accounts.tokens import TokenKeeper
from afterword.domain.errors import AfterwordError

log = logging.getLogger(__name__)

Reply = TypeVar("Reply", bound=Shape)

_LIMIT = 50
_LISTING_PASSES = 3
_MAX_REPLY_BYTES = 2**24  # earlier servers hold pages of a million bytes, and send each twice
_GUIDE_REQUIRED = "hypermedia_curation_guide_required"


class ContextUse:
    def __init__(self, server: str, session: Client) -> None:
        self.server = server
        self._session = session
        self._guide: Guide | None = None

    async def read(self, tool: str, shape: type[Reply], address: str, **arguments: object) -> Reply | None:
        """None for what does not exist, or was archived."""
        with suppress_refusal("not_found"):
            return await self._call(tool, shape, {"address": address, **arguments})
        return None

    async def list_all(self, tool: str, shape: type[Listing[Item]]) -> list[Item]:
        """A cursor is an offset, so a write elsewhere can make a pass skip items. Then we make another."""
        found: dict[str, Item] = {}
        for _ in range(_LISTING_PASSES):
            seen: set[str] = set()
            arguments: dict[str, object] = {"limit": _LIMIT}
            while True:
                listing = await self._call(tool, shape, arguments)
                found |= {item.address: item for item in listing.items}
                seen |= {item.address for item in listing.items}
                if not listing.items or listing.next_cursor in (None, arguments.get("cursor")):
                    break
                arguments["cursor"] = listing.next_cursor
            if len(seen) >= listing.total:
                break
        return list(found.values())

    async def search(self, query: str, resource_type: str) -> list[Hit]:
        arguments = {"query": query, "resourceTypes": [resource_type], "limit": _LIMIT}
        return (await self._call("search_hypermedia", Hits, arguments)).results

    async def write(self, tool: str, shape: type[Reply], message: str, **arguments: object) -> Reply:
        """`message` shows in the owner's history for good, so it must give away no fact."""
        return await self._call(tool, shape, {**arguments, "changeMessage": message})

    async def write_page(self, tool: str, shape: type[Reply], message: str, **arguments: object) -> Reply:
        """Acknowledges the server's guide, which an upgrade may change at any time."""
        with suppress_refusal(_GUIDE_REQUIRED):
            return await self.write(tool, shape, message, guide_version=await self._guide_version(), **arguments)
        self._guide = None
        return await self.write(tool, shape, message, guide_version=await self._guide_version(), **arguments)

    async def _guide_version(self) -> str:
        self._guide = self._guide or await self._call("read_hypermedia_curation_guide", Guide, {})
        return self._guide.version

    async def _call(self, tool: str, shape: type[Reply], arguments: dict[str, Any]) -> Reply:
        with _translated(self.server, tool):
            result = await self._session.call_tool(tool, arguments)
        content = result.structured_content if isinstance(result.structured_content, dict) else {}
        if content.get("status") == "action_required":
            raise refused(str(content.get("code")), tool)
        if result.is_error:
            error = content.get("error")
            if isinstance(error, dict):
                raise refused(str(error.get("code")), tool, str(error.get("target", "")))
            if any(getattr(part, "text", "").startswith("Input validation error") for part in result.content):
                raise refused("invalid_input", tool)
            raise unreachable(self.server, ToolFailedError)
        try:
            return shape.model_validate(content)
        except ValidationError:
            log.warning("%s: a reply of an unknown form", tool)
            raise unreachable(self.server) from None


@asynccontextmanager
async def connected_to(server: str, keeper: TokenKeeper, *, prompt: bool) -> AsyncIterator[ContextUse]:
    tokens = partial(keeper.access_token, server, prompt=prompt)
    await tokens()
    failure: Exception | None = None
    with _translated(server, "connecting"):
        async with web.client(server, BearerAuth(tokens, on_unauthorized=tokens)) as http:
            transport = streamable_http_client(
                endpoint(server), http_client=http, max_sse_event_size=_MAX_REPLY_BYTES, keep_open_on_network_error=True
            )
            async with Client(
                transport,
                mode="legacy",
                read_timeout_seconds=3 * web.REQUEST_SECONDS,  # a request may first wait for the keyring
                client_info=Implementation(name="afterword", version=__version__),
                validate_tool_results=False,  # our shapes check what we use, and its schemas omit the refusals
            ) as session:
                try:
                    yield ContextUse(server, session)
                except Exception as error:  # the SDK's task groups would wrap it
                    failure = error
    if failure:
        raise failure


@contextmanager
def _translated(server: str, doing: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, AuthorizationRequiredError):
            raise signed_out(server) from None
        if isinstance(cause, OAuthError) and isinstance(cause.__cause__, AfterwordError):
            raise cause.__cause__ from None  # of getting a token
        if not isinstance(cause, MCPError | OAuthError | httpx2.HTTPError | OSError | RuntimeError | ValidationError):
            raise
        log.warning("%s: %s", doing, type(cause).__name__)
        raise unreachable(server) from None
