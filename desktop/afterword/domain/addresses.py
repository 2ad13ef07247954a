"""The address of a model's server."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from afterword.domain.errors import UsageError

OLLAMA_URL = "http://127.0.0.1:11434/v1"

_DEFAULT_PORTS = {"http": 80, "https": 443}
_EXAMPLE = f"Give one such as {OLLAMA_URL}."


@dataclass(frozen=True, slots=True)
class Address:
    origin: str  # scheme, host and port, in one spelling
    path: str
    is_loopback: bool

    def url(self, endpoint: str) -> str:
        """People give the bare server, its base address, or a whole endpoint."""
        base = re.sub(r"/(?:chat/completions|messages)$", "", self.path) or "/v1"
        return f"{self.origin}{base}/{endpoint}"

    def destination_of(self, model: str) -> tuple[str, bool]:
        """Where this model runs, and whether that is another computer. Ollama relays its cloud models' prompts."""
        if self.is_loopback and model.lower().endswith((":cloud", "-cloud")):
            return f"Ollama's cloud, through {self.origin}", True
        return self.origin, not self.is_loopback


def parse_address(typed: str) -> Address:
    """Errors never repeat it, since a key may have been pasted there."""
    try:
        parts = urlsplit(typed.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise UsageError("curator.url is not a web address.", _EXAMPLE) from None
    plain = re.fullmatch(r"[\w.:-]+", host) and re.fullmatch(r"[\w./~%@:+-]*", parts.path)
    if parts.scheme not in _DEFAULT_PORTS or not plain or port == 0:
        raise UsageError("curator.url is not a web address that starts with http:// or https://.", _EXAMPLE)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError(
            "curator.url must have no user name, password or query.",
            "Store a key with `afterword config set curator.key`.",
        )
    shown_host = f"[{host}]" if ":" in host else host
    shown_port = "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return Address(f"{parts.scheme}://{shown_host}{shown_port}", parts.path.rstrip("/"), _is_loopback(host))


def _is_loopback(host: str) -> bool:
    """By its spelling alone: what another name stands for can change after we have looked."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
