"""Paths as they are typed. On Windows no shell expands `~` or `*` for us."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from afterword.system.paths import expanded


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
