"""What a page is about. Its address is permanent, so its title names a subject and never a fact."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from afterword.store.database import Queries
from afterword.text.display import shorten
from afterword.text.words import normalise

# In the title of every page about a project, and so in its address.
IN_PROJECT = " in project "
UNKNOWN_PROJECT = "unknown"

_NAME_LENGTH = 50
_PART = re.compile(r" part \d+$")


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


def subject_key(title: str, project_mark: str) -> str:
    """Equal for all the pages of one subject, on any computer."""
    return digest(project_mark, _PART.sub("", normalise(title)))


@dataclass(frozen=True)
class Subject:
    name: str
    project_name: str = ""
    project_mark: str = ""

    @property
    def short_name(self) -> str:
        return shorten(self.name, _NAME_LENGTH)

    @property
    def place(self) -> str:
        return IN_PROJECT + shorten(self.project_name, _NAME_LENGTH) if self.project_mark else ""

    def title(self, part: int = 1) -> str:
        return self.short_name + self.place + (f", part {part}" if part > 1 else "")

    def could_be(self, title: str) -> bool:
        return subject_key(title, self.project_mark) == self.key

    @cached_property
    def key(self) -> str:
        return subject_key(self.title(), self.project_mark)


async def project_marks(db: Queries) -> dict[int, list[str]]:
    """The marks by which another computer knows each project again: hashes of its remotes, then of its folder."""
    marks = defaultdict(list)
    for project_id, key in await db.all(
        """SELECT project_id, key FROM (
               SELECT project_id, key, 0 AS rank, rowid AS age FROM project_keys WHERE key GLOB 'remote:*'
               UNION ALL SELECT id, 'folder:' || folder, 1, 0 FROM projects
           ) ORDER BY rank, age"""
    ):
        marks[project_id].append(digest(key))
    return dict(marks)
