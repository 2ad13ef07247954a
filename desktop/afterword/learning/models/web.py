"""Talking to one model server over HTTP, and what each kind of failure means."""

import asyncio
import json
import math
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

import httpx

from afterword.domain.addresses import Address
from afterword.domain.errors import LearningError
from afterword.learning.models.errors import (
    AGAIN,
    AGAIN_OR_CHANGE,
    BusyError,
    SetupError,
    UnansweredError,
    too_long,
    unknown_model,
    unreadable,
)
from afterword.learning.models.keys import Keys
from afterword.learning.models.protocol import SERVICE_CONTEXT, Answer, Request
from afterword.store.spending import Usage
from afterword.system.proxies import spell_out_socks

MAX_REPLY_BYTES = 4 * 2**20

_CONNECT_SECONDS = 10
_LARGEST_PAGE = 1000
_USUAL_WAIT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 24 * 3600
_NEED_A_KEY = ("https://api.openai.com", "https://api.anthropic.com")
_SET_KEY = "Enter it in Settings, or with `afterword config set curator.key`."
_SPEND_LIMIT = re.compile(r"reached your [a-z ]*api usage limits|(?:spend|organization_usage|billing_hard)_limit_")
_LIMIT_ENDS = re.compile(r"regain access on (\d{4}-\d\d-\d\d)")
_NO_CREDIT = re.compile(r"insufficient_quota|credit[ _]balance|billing_error")
_BAD_SCHEMA = re.compile(r"invalid (?:json )?schema|response_schema\.properties|format\.schema")
_BAD_KEY = re.compile(r"(?:invalid|incorrect|valid)[ _]api[ _]key|api[ _]key[ _](?:is )?(?:not valid|invalid)")
_NO_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|no such) model|\bmodel: "
    r"|model.{0,200}(?:not found|not exist|not a valid|no longer available)|no models? (?:is |are )?loaded"
)
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|prompt is too long|too many tokens")

_trusted = cache(httpx.create_ssl_context)


class RejectedError(UnansweredError):
    """The server turned the request down, for no reason that is known here."""


@dataclass(frozen=True, slots=True)
class HttpReply:
    status: int
    body: bytes
    retry_after: str
    had_key: bool  # the request

    @property
    def complaint(self) -> str:
        """The start of the body, for matching errors. Never show it: it may quote the key or the conversation."""
        return self.body[:4000].decode(errors="replace").lower()

    @property
    def refuses_schema(self) -> bool:
        """The server takes schemas, but not this one."""
        return self.status in (400, 422) and bool(_BAD_SCHEMA.search(self.complaint))


class ServerModel:
    """A subclass speaks one API, through `send` and `read`."""

    additions = ""

    def __init__(self, address: Address, name: str, context: int, keys: Keys) -> None:
        self.address, self.name = address, name
        self.destination, self.leaves_computer = address.destination_of(name)
        self.context_tokens = context or SERVICE_CONTEXT
        self._given_context = context
        self._keys = keys
        self._thinks_long = False  # as its replies have shown

    def headers(self, key: str | None) -> Mapping[str, str]:
        raise NotImplementedError

    async def answer(self, request: Request) -> Answer:
        raise NotImplementedError

    async def send(self, endpoint: str, body: Mapping[str, object] | None = None) -> HttpReply:
        """POST, or GET without a body. The caller sets the time limit."""
        origin, key = self.address.origin, await self._keys.get(self.address.origin)
        if not key and origin in _NEED_A_KEY:
            raise SetupError(f"{origin} needs an API key.", _SET_KEY)
        try:
            async with (
                await self._client() as client,
                client.stream(
                    "GET" if body is None else "POST", self.address.url(endpoint), json=body, headers=self.headers(key)
                ) as response,
            ):
                content = bytearray()
                async for piece in response.aiter_bytes():
                    content += piece
                    if len(content) > MAX_REPLY_BYTES:
                        raise unreadable(origin)
                wait = response.headers.get("retry-after", "")
                return HttpReply(response.status_code, bytes(content), wait, had_key=bool(key))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self._unreachable(error) from None
        except httpx.HTTPError:
            raise LearningError(f"The connection to {origin} broke off.", AGAIN_OR_CHANGE) from None

    async def read(self, reply: HttpReply) -> dict[str, Any]:
        """The JSON object of a successful reply."""
        if reply.status != 200:
            raise self._failure(reply)
        try:
            found = json.loads(reply.body)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise unreadable(self.address.origin)
        return found

    async def model_names(self) -> list[str]:
        """Both APIs list their models alike, but Anthropic's does it in pages."""
        names: set[str] = set()
        endpoint = "models"
        while True:
            page = await self.read(await self.send(endpoint))
            listed = page.get("data", "") or []  # Ollama's none is null
            if not isinstance(listed, list):
                raise unreadable(self.address.origin)
            ids = [entry["id"] for entry in listed if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
            if not page.get("has_more") or names.issuperset(ids):  # a gateway may give the first page again
                return sorted(names.union(ids))
            names.update(ids)
            endpoint = f"models?{urlencode({'after_id': ids[-1], 'limit': _LARGEST_PAGE}, errors='replace')}"

    async def _client(self) -> httpx.AsyncClient:
        spell_out_socks()
        is_encrypted = self.address.origin.startswith("https:")
        try:
            return httpx.AsyncClient(
                # Plain http needs no certificates, and loading them takes a while.
                verify=await asyncio.to_thread(_trusted) if is_encrypted else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                follow_redirects=False,
                # A proxy would take text off this computer, or read it, with no consent for that.
                trust_env=is_encrypted and not self.address.is_loopback,
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL):
            raise SetupError(
                "The proxy or the certificates that the environment names cannot be used.",
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
            ) from None

    def _unreachable(self, error: Exception) -> LearningError:
        origin = self.address.origin
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return UnansweredError(
                f"The certificate of {origin} is not trusted.",
                f"{AGAIN} For a server of your own, name its certificate in SSL_CERT_FILE.",
            )
        advice = (
            "Start the model server, such as with `ollama serve`" if self.address.is_loopback else "Check the network"
        )
        return UnansweredError(f"Nothing answers at {origin}.", f"{advice}, or correct curator.url. {AGAIN}")

    def _failure(self, reply: HttpReply) -> LearningError:
        origin, status, complaint = self.address.origin, reply.status, reply.complaint
        if 300 <= status < 400:
            return SetupError(
                f"{origin} redirects to another address, and Afterword follows none.",
                "Set curator.url to the address that really answers.",
            )
        if status < 500 and _SPEND_LIMIT.search(complaint):
            ends = _LIMIT_ENDS.search(complaint)
            return SetupError(
                f"The account at {origin} has reached its spend limit.",
                f"Raise the limit there, or wait until {ends[1] if ends else 'it resets'}. Then retry.",
            )
        if status == 402 or (status < 500 and _NO_CREDIT.search(complaint)):
            return SetupError(f"The account at {origin} has no credit left.", "Add some, then retry.")
        if status == 429 or (status >= 500 and reply.retry_after):
            return BusyError(f"{origin} asks Afterword to wait.", AGAIN, _seconds_in(reply.retry_after))
        if status >= 500 or status in (408, 409, 425):
            return UnansweredError(f"{origin} failed with status {status}.", AGAIN_OR_CHANGE)
        if status in (401, 403) or _BAD_KEY.search(complaint):
            return SetupError(f"{origin} {'refused the' if reply.had_key else 'needs an'} API key.", _SET_KEY)
        if reply.refuses_schema:
            return SetupError(f"{origin} refuses the schema of Afterword's answers.", "Choose another model or server.")
        if status == 413 or _TOO_LONG.search(complaint):
            return too_long(origin)
        if self.name and _NO_MODEL.search(complaint):
            return unknown_model(origin, self.name)
        if status in (404, 405):
            return SetupError(
                f"{origin} has no such model or API there.",
                "Check curator.model, curator.kind and curator.url, which usually ends in /v1.",
            )
        return RejectedError(f"{origin} turned the request down with status {status}.", AGAIN_OR_CHANGE)


def added(first: Usage | None, second: Usage | None) -> Usage | None:
    """The cost of an answer that took two requests."""
    if first and second:
        return Usage(first.input_tokens + second.input_tokens, first.output_tokens + second.output_tokens)
    return first or second


def _seconds_in(retry_after: str) -> float:
    """The header holds seconds, or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
        except (ValueError, OverflowError):
            seconds = math.nan
    return _USUAL_WAIT_SECONDS if math.isnan(seconds) else min(max(seconds, 1), _LONGEST_WAIT_SECONDS)
