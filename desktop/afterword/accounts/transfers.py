"""The bytes of assets, which travel beside MCP to addresses that work once."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any, BinaryIO

import httpx2

from afterword.accounts import web
from afterword.accounts.errors import RefusedError, ToolFailedError, refused, unreachable
from afterword.accounts.schemas import Asset, Transfer

CHUNK_BYTES = 2**19

# Hears how many bytes have gone, and may raise to stop the rest.
OnSent = Callable[[int], Awaitable[None]]


async def upload(server: str, transfer: Transfer, file: BinaryIO, size: int, on_sent: OnSent) -> Asset:
    async def chunks() -> Any:
        sent = 0
        while chunk := await asyncio.to_thread(file.read, min(CHUNK_BYTES, size - sent)):
            await on_sent(sent)
            yield chunk
            sent += len(chunk)

    headers = {**transfer.required_headers, "content-length": str(size)}
    async with aclosing(chunks()) as body, _request(server, "PUT", transfer.url, headers, body) as response:
        await response.aread()
    try:
        if response.is_success:
            return Asset.model_validate_json(response.content)
        code = str(response.json()["error"]["code"])
    except (ValueError, LookupError, TypeError):  # a proxy's page, perhaps
        if response.status_code != 413:
            raise unreachable(server, ToolFailedError) from None
        code = "asset_too_large"
    raise refused(code, "an attachment")


async def sha256_of(server: str, transfer: Transfer, size: int) -> str:
    digest = hashlib.sha256()
    async with _request(server, "GET", transfer.url, transfer.required_headers) as response:
        if not response.is_success:
            raise unreachable(server, ToolFailedError)
        async for chunk in response.aiter_bytes():
            digest.update(chunk)
            if (size := size - len(chunk)) < 0:
                break
    return digest.hexdigest()


@asynccontextmanager
async def _request(
    server: str, method: str, url: str, headers: dict[str, str], body: AsyncIterator[bytes] | None = None
) -> AsyncIterator[httpx2.Response]:
    if not _on_origin(server, url):
        raise _elsewhere()
    try:
        async with web.client(server) as http, http.stream(method, url, headers=headers, content=body) as reply:
            if 300 <= reply.status_code < 400:
                raise _elsewhere()
            if reply.is_server_error:
                raise unreachable(server, ToolFailedError)
            yield reply
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError):
        raise unreachable(server, ToolFailedError) from None


def _on_origin(server: str, url: str) -> bool:
    try:
        ours, theirs = httpx2.URL(server), httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return (ours.scheme, ours.host, ours.port) == (theirs.scheme, theirs.host, theirs.port) and not theirs.userinfo


def _elsewhere() -> RefusedError:
    return RefusedError(
        "The account's server pointed a file transfer to another address, and Afterword refused to follow.",
        "Check the server's BASE_URL, and any proxy in front of it.",
        "another_origin",
    )
