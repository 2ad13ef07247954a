"""The HTTP client for an account's server: certificates, proxies and timeouts."""

import logging
import ssl
from functools import cache

import httpx2

from afterword.domain.addresses import parse_address
from afterword.system.proxies import spell_out_socks

REQUEST_SECONDS = 60
_CONNECT_SECONDS = 10


@cache
def _prepare() -> ssl.SSLContext:
    logging.getLogger("mcp.client").addHandler(logging.NullHandler())  # or it would print pages to stderr
    return httpx2.create_ssl_context()


def client(server: str, auth: httpx2.Auth | None = None) -> httpx2.AsyncClient:
    """It follows no redirect, and uses no proxy for this computer, which plain http must not leave."""
    spell_out_socks()
    timeout = httpx2.Timeout(REQUEST_SECONDS, connect=_CONNECT_SECONDS)
    return httpx2.AsyncClient(
        auth=auth, verify=_prepare(), timeout=timeout, trust_env=not parse_address(server).is_loopback
    )
