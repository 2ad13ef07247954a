"""A server's address, and the addresses of what it holds."""

import re
import unicodedata
from urllib.parse import urlsplit

from afterword.domain.errors import UsageError

SCHEME = "context-use://"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MAX_ID_LENGTH = 120
_EXAMPLE = "Give the server's address alone, such as https://notes.example.org."


def parse_server(typed: str) -> str:
    """The origin of what was typed, in the one form in which we store it. Errors never repeat it: it may be secret."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise UsageError("That is not a web address.", _EXAMPLE) from None
    if parts.scheme not in _DEFAULT_PORTS or not re.fullmatch(r"[\w.:-]+", host) or port == 0:
        raise UsageError("That is not a web address.", _EXAMPLE)
    if "@" in parts.netloc or parts.query or parts.fragment or parts.path not in ("", "/", "/mcp"):
        raise UsageError("The address must have no user name, path or query.", _EXAMPLE)
    if parts.scheme == "http" and host not in _LOOPBACK:
        raise UsageError("Plain http is only for a server on this computer.", "Use its https address.")
    shown_host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{shown_host}" + (f":{port}" if port not in (None, _DEFAULT_PORTS[parts.scheme]) else "")


def is_loopback(server: str) -> bool:
    return urlsplit(server).hostname in _LOOPBACK


def endpoint(server: str) -> str:
    return f"{server}/mcp"


def address_of(kind: str, name: str) -> str:
    """The address that the server gives the first page, entity or asset of that name."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.category(c).startswith("M"))
    readable = re.sub(r"[^a-z0-9]+", "-", re.sub("['’]", "", bare.lower())).strip("-")
    if not readable:
        readable = "u-" + "-".join(f"{ord(c):x}" for c in unicodedata.normalize("NFKC", name).strip())
    return f"{SCHEME}{kind}/{readable[:_MAX_ID_LENGTH].strip('-')}"


def readable_id(address: str) -> str:
    return address.rpartition("/")[2]
