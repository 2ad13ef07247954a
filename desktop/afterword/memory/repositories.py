"""Which git repository a folder belongs to, read from the files: git may be absent, and a config can run commands."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SECTION = re.compile(r'\s*\[\s*(?:remote\s+"(?P<remote>.*)")?', re.IGNORECASE)
_URL_LINE = re.compile(r'\s*url\s*=\s*"?(?P<url>[^"]+?)"?(?:\s+[#;].*)?\s*$', re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z+]*://(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d*)?/(?P<path>[^?#]+)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@\\]{2,}):(?!//)(?P<path>.+)")
_MAX_FILE = 2**20


@dataclass(frozen=True, slots=True)
class Repository:
    root: Path  # of this worktree
    git_folder: Path  # the one that all its worktrees share
    remote: str | None  # host and path alone
    cloned_from: "Repository | None" = None  # when the remote is a folder on this computer

    @property
    def main_root(self) -> Path:
        return self.git_folder.parent if self.git_folder.name == ".git" else self.root


def repository_of(folder: Path) -> Repository | None:
    """A repository in the home folder, as for dotfiles, does not make one project of everything below it."""
    home = real(Path.home())
    for root in (folder, *folder.parents):
        if root != folder and root in (home, root.parent):
            return None
        if git_folder := _git_folder(root / ".git"):
            return _described(root, git_folder, hops=3)
    return None


def remote_name(url: str) -> str | None:
    """The same for https and ssh, and without credentials."""
    match = _URL.match(url) or _SCP.match(url)
    return f"{match['host']}/{match['path'].strip('/').removesuffix('.git')}".lower() if match else None


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _described(root: Path, git_folder: Path, hops: int) -> Repository:
    url = _remote_url(_text(git_folder / "config"))
    remote = remote_name(url)
    if url and not remote and hops:
        origin = real(root / url.removeprefix("file://"))
        origin_git = _git_folder(origin / ".git") or origin
        return Repository(root, git_folder, None, _described(origin, origin_git, hops - 1))
    return Repository(root, git_folder, remote)


def _git_folder(entry: Path) -> Path | None:
    """In a worktree or a submodule, `.git` is a file that points to the folder."""
    with suppress(OSError):
        if entry.is_dir():
            return real(entry)
    pointer = _text(entry)
    if not pointer.startswith("gitdir:"):
        return None
    own = real(entry.parent / pointer.removeprefix("gitdir:").strip())
    if common := _text(own / "commondir").strip():
        return real(own / common)
    return own.parents[1] if own.parent.name == "worktrees" else own


def _remote_url(config: str) -> str:
    urls: dict[str, str] = {}
    remote = None
    for line in config.splitlines():
        if section := _SECTION.match(line):
            remote = section["remote"]
        elif remote and (entry := _URL_LINE.match(line)):
            urls.setdefault(remote, entry["url"])
    return urls.get("origin") or next(iter(urls.values()), "")


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_MAX_FILE).decode("utf-8-sig", "replace").replace("\0", "")
    return ""
