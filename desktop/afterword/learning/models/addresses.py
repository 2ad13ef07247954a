"""Where a model's server is when no setting says."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from afterword.domain.addresses import OLLAMA_URL, Address, parse_address
from afterword.domain.errors import UsageError

ANTHROPIC_URL = "https://api.anthropic.com"


def usual_url(kind: str) -> str:
    """What an empty curator.url stands for."""
    if kind == "openai":
        ollama = local_ollama()
        return ollama.origin + ollama.path if ollama else OLLAMA_URL
    return ANTHROPIC_URL if kind == "anthropic" else ""


def local_ollama() -> Address | None:
    """Where Ollama would listen. None if it is not installed, or its OLLAMA_HOST names another computer."""
    named = os.environ.get("OLLAMA_HOST", "")
    if not (named or shutil.which("ollama") or (Path.home() / ".ollama").is_dir()):
        return None
    host = named.strip().removeprefix("http://").rstrip("/")
    host = re.sub(r"^(?:0\.0\.0\.0|\[::\]|)(?=:\d+$|$)", "127.0.0.1", host)
    with_port = host if re.search(r":\d+$", host) else f"{host}:{urlsplit(OLLAMA_URL).port}"
    try:
        address = parse_address(f"http://{with_port}/v1")
    except UsageError:
        return None
    return address if address.is_loopback else None
