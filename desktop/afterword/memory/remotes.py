"""The name of a git remote: its host and path, the same for each of the addresses that reach it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

_URL = re.compile(r"[a-z][a-z+]*://(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d*)?/(?P<path>[^?#]+)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@\\]{2,}):(?!//)(?P<path>.+)")
_SSH_OPTION = re.compile(r"^[ \t]*(host|hostname|match|include)[ \t=]+([^#\r\n]+)", re.IGNORECASE | re.MULTILINE)
_MAX_FILE = 2**20
_MAX_INCLUDE_DEPTH = 3
_TUNNELS = ("localhost", "127.0.0.1", "::1")  # only the port tells such servers apart
_REWRITES = (
    (r"^([^/]+\.(?:com|org|net|io))[-_][^/.]+/", r"\1/"),  # github.com-work can only be an alias
    (r"^(?:www|ssh|altssh)\.(?=[^/]+\.)", ""),
    (r"^(?:dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+/[^/]+)/", r"dev.azure.com/\1/_git/"),
    (r"^([^/.]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/_git/\2"),  # a repository named as its project
    (r"^(?!gitlab\.com/)([^/]+)/(?:bitbucket/)?scm/([^/]+/[^/]+)$", r"\1/\2"),  # Bitbucket Data Center over https
)


def remote_name(url: str) -> str | None:
    """As it is written, without scheme, credentials or port. None for a folder."""
    match = _URL.match(url) or _SCP.match(url)
    return f"{match['host']}/{match['path'].strip('/').removesuffix('.git')}".lower() if match else None


def canonical_name(name: str) -> str:
    """Blocks. It takes a `remote_name`, so that stored ones can be compared too."""
    host, _, path = name.partition("/")
    name = f"{_ssh_host(host)}/{unquote(path).lower()}"
    for pattern, replacement in _REWRITES:
        name = re.sub(pattern, replacement, name)
    return name


def config_text(path: Path) -> str:
    """Empty if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_MAX_FILE).decode("utf-8-sig", "replace").replace("\0", "")
    return ""


def _ssh_host(alias: str) -> str:
    applies = True
    for option, values in _ssh_options(Path.home() / ".ssh" / "config", _MAX_INCLUDE_DEPTH):
        if option in ("host", "match"):
            matching = [value for value in values if fnmatchcase(alias, value.lower().removeprefix("!"))]
            applies = option == "host" and bool(matching) and not any(value[0] == "!" for value in matching)
        elif applies and values:
            return alias if values[0] in _TUNNELS else values[0].lower().replace("%h", alias)
    return alias


def _ssh_options(path: Path, depth: int) -> Iterator[tuple[str, list[str]]]:
    for option, rest in _SSH_OPTION.findall(config_text(path)):
        values = rest.replace('"', "").split()
        if option.lower() != "include":
            yield option.lower(), values
            continue
        for value in values if depth else ():
            pattern = Path.home() / value[2:] if value.startswith("~/") else Path.home() / ".ssh" / value
            with suppress(OSError, ValueError):
                for included in sorted(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor)))):
                    yield from _ssh_options(included, depth - 1)
