"""What the disk says about a working folder, as the keys by which its project is known.

folder:PATH          a folder without git
root:PATH            the top of a clone or worktree
git:PATH             a git folder
created:PATH@MOMENT  the repository that was made in that git folder at that moment
remote:HOST/PATH     a remote
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from afterword.memory.remotes import canonical_name
from afterword.memory.repositories import (
    Repository,
    described,
    is_home,
    recorded_worktrees,
    remote_names,
    repository_of,
)
from afterword.system.paths import expanded
from afterword.system.platform_traits import PATHS_HAVE_DRIVES
from afterword.system.spelling import real
from afterword.text.display import printable

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_HOME_ELSEWHERE = re.compile(r"/root|/(?:home|users)/[^/]+|[a-z]:(?:[\\/]users[\\/][^\\/]+)?|", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Place:
    folder: str
    keys: tuple[str, ...]  # a project is known by these from now on
    clues: tuple[str, ...]  # the keys to look for, the best first
    paths: tuple[str, ...] = ()  # the working folder and its repository's. A rule on a folder above any covers it
    local: tuple[str, ...] = ()  # those of its keys that pass to whichever repository is in the folder now
    origins: tuple[str, ...] = ()  # the keys of all that its repository is a clone of
    created: str = ""  # its `created:` key
    superproject: "Place | None" = None
    is_worktree: bool = False
    is_gone: bool = False
    is_home: bool = False
    working_folder: str = ""  # as the agent noted it

    @property
    def name(self) -> str:
        return PureWindowsPath(self.folder).name or self.folder  # takes either kind of slash


def locate(folder: str, remote_url: str = "") -> Place:
    """Blocks. `remote_url` is what an agent noted at the time, and stands in for a repository that has gone."""
    folder, noted = _as_typed(printable(folder)), _keys("remote", remote_names(remote_url))
    if is_foreign(folder):
        return _plain(folder.rstrip("\\/"), (), noted)
    typed = expanded(folder)
    path = real(typed)
    former = _keys("root", [part for part in (path, *path.parents) if not os.path.isdir(part)])  # noqa: PTH112
    if repository := repository_of(path):
        place = _of_repository(repository)
        if not noted or set(noted) & set(place.origins):
            place = replace(place, clues=(*former, *place.clues))
        elif repository.first_remote():  # another repository has been cloned there since
            place = Place(place.folder, noted, noted[::-1])
        else:
            place = replace(place, clues=(*former, *noted[::-1], *place.clues))
    else:
        place = replace(_plain(printable(str(path)), former, noted if former else ()), is_gone=bool(former))
    paths = map(folder_key, (str(path), os.path.abspath(typed), *place.paths))  # noqa: PTH100 - a link keeps its name
    return replace(place, paths=tuple(dict.fromkeys(paths)), is_home=is_home_folder(str(path)), working_folder=folder)


def removed_worktree(place: Place, git_folders: Iterable[str]) -> Place | None:
    """Blocks. The place as a worktree of one of these repositories or of a neighbour, if git's records list it."""
    folder = Path(place.folder)
    for git_folder in map(Path, [*git_folders, *values_of("git", git_keys_in([str(folder.parent)]))]):
        for root in filter(folder.is_relative_to, recorded_worktrees(git_folder)):
            found = _of_repository(described(root, git_folder))
            return replace(found, paths=(*place.paths, *found.paths))
    return None


def git_keys_in(folders: Iterable[str]) -> set[str]:
    """Blocks. The `git:` keys of the repositories that may lie directly in these folders."""
    keys: set[str] = set()
    for folder in map(Path, folders):
        with suppress(OSError):
            if not is_home(folder):  # macOS would ask for leave to look into Documents and Desktop
                keys.update(_keys("git", [child / ".git" for child in folder.iterdir()]))
    return keys


def is_foreign(folder: str) -> bool:
    """A full path from another kind of system, which this one would take for a relative one."""
    return folder.startswith("/") if PATHS_HAVE_DRIVES else bool(_WINDOWS_PATH.match(folder))


def is_home_folder(folder: str) -> bool:
    """The person's, one on another computer, or the top of a disk."""
    if not is_foreign(folder) and os.path.isdir(folder):  # noqa: PTH112 - never raises
        return is_home(Path(folder))
    return bool(_HOME_ELSEWHERE.fullmatch(folder))


def folder_key(folder: Path | str) -> str:
    return printable(str(folder) if is_foreign(str(folder)) else os.path.normcase(folder))


def values_of(kind: str, keys: Iterable[str]) -> list[str]:
    return [key.removeprefix(f"{kind}:") for key in keys if key.startswith(f"{kind}:")]


def canonical_key(key: str) -> str:
    """Blocks. Equal for two keys of one remote."""
    names = values_of("remote", [key])
    return _keys("remote", [canonical_name(names[0].replace(os.sep, "/"))])[0] if names else key


def _as_typed(folder: str) -> str:
    """On Windows, `Path` turns the slashes of a folder from WSL or another computer."""
    path = PureWindowsPath(folder)
    is_turned = PATHS_HAVE_DRIVES and folder.startswith("\\") and not path.drive and not os.path.isdir(folder)  # noqa: PTH112
    return path.as_posix() if is_turned else folder


def _plain(folder: str, former: tuple[str, ...], remote: tuple[str, ...]) -> Place:
    own, root = _keys("folder", [folder]), _keys("root", [folder])
    keys, clues = (*root, *remote) if remote else own, (*remote[::-1], *own, *root, *former)
    return Place(folder, keys, clues, (folder_key(folder),), is_home=is_home_folder(folder))


def _of_repository(repository: Repository) -> Place:
    chain = [repository]
    while origin := chain[-1].cloned_from:
        chain.append(origin)
    git, *upstream = _keys("git", [each.git_folder for each in chain])
    remote, root = _keys("remote", chain[-1].remote), _keys("root", [repository.root])
    moment = repository.created_at()
    created = _keys("created", [f"{repository.git_folder}@{moment}"] if moment else [])
    before_git = _keys("folder", [repository.root, repository.main_root])
    outer = repository.superproject()
    return Place(
        printable(str(repository.main_root)),
        keys=(git, *upstream, *remote, *root, *created),
        clues=(*created, git, *upstream, *remote[::-1], *root, *before_git),
        paths=tuple(folder_key(each.main_root) for each in chain),
        local=(git, *root, *created),
        origins=(*upstream, *remote, *_keys("remote", repository.all_remotes())),
        created="".join(created),
        superproject=_of_repository(outer) if outer else None,
        is_worktree=repository.root != repository.main_root or repository.git_folder.suffix == ".git",
    )


def _keys(kind: str, values: Iterable[Path | str]) -> tuple[str, ...]:
    """A remote's is the same on every system, since an account's pages name projects by it."""
    return tuple(f"{kind}:{printable(str(value)) if kind == 'remote' else folder_key(value)}" for value in values)
