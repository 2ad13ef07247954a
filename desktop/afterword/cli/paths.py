"""Paths as they are typed. On Windows no shell expands `~` or `*` for us."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from afterword.domain.errors import AfterwordError, NotFoundError
from afterword.system.paths import Home, expanded


class TypedPath(click.Path):
    def __init__(self, **checks: Any) -> None:
        super().__init__(path_type=Path, **checks)

    def convert(self, value: str | os.PathLike[str], param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(value and expanded(os.fspath(value)), param, ctx)


def with_matches(paths: Iterable[Path]) -> list[Path]:
    """Only `*` and `?` are wild, and only in a name that no file has. A pattern that matches nothing stays."""
    found = []
    for path in paths:
        matches = [] if os.path.lexists(path) else glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207
        found += sorted(map(Path, matches)) or [path]
    return found


def check_output(home: Home, path: Path) -> Path:
    """For a file to write. Returns the real path, so that a link is written through and not replaced."""
    path = path.resolve()
    if path.is_dir():
        raise AfterwordError(f"{path} is a folder.", "Give the name of a file.")
    if path.exists() and not path.is_file():
        raise AfterwordError(f"{path} is not an ordinary file.", "Give the name of a file.")
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent}.", "Make it, or give another path.")
    if path.is_relative_to(home.root.resolve()):
        raise AfterwordError(
            f"{path} is inside Afterword's own folder, where it could overwrite data or outlast forgetting.",
            "Give a path outside it.",
        )
    return path
