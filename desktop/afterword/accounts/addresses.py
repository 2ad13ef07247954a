"""A server's address, and the addresses of what it holds."""

import re
import unicodedata
from urllib.parse import urlsplit

from afterword.domain.addresses import parse_address
from afterword.domain.errors import UsageError

SCHEME = "context-use://"

_MAX_ID_LENGTH = 120
_EXAMPLE = "Give the server's address alone, such as https://notes.example.org."


def parse_server(typed: str) -> str:
    """The origin of what was typed, in the one form in which we store it. Errors never repeat it: it may be secret."""
    text = typed.strip()
    url = text if "://" in text else f"https://{text}"
    try:
        address = parse_address(url)
    except UsageError:
        raise UsageError("That is not a web address, or it has a user name or a query.", _EXAMPLE) from None
    if urlsplit(url).path not in ("", "/", "/mcp"):
        raise UsageError("The address must have no path.", _EXAMPLE)
    if address.origin.startswith("http:") and not address.is_loopback:
        raise UsageError("Plain http is only for a server on this computer.", "Use its https address.")
    return address.origin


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
