"""What a page is about. Its address is permanent, so its title names a subject and never a fact."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

from afterword.text.digests import digest
from afterword.text.display import one_line, printable, shorten
from afterword.text.stems import gist
from afterword.text.words import normalise

# In the title of every page about a project, and so in its address.
IN_PROJECT = " in project "
UNKNOWN_PROJECT = "unknown"

_NAME_LENGTH = 50
# How a subject that outgrows its page is divided. The list is fixed, so that no title repeats a memory's words.
_SECTIONS = {
    "Testing": "test pytest jest vitest fixture mock flaky coverage e2e",
    "Version control": "git commit branch merge rebase pr review changelog",
    "Data": "database sql postgres sqlite redis migration schema query table cache",
    "Builds and releases": "build deploy release ci docker pipeline production staging compile",
    "Dependencies": "dependency package npm pnpm yarn pip uv install upgrade library",
    "Interfaces": "api endpoint http request webhook route client server",
    "Design": "ui css component button layout screen colour color font",
    "Security": "auth login token secret permission password certificate",
    "Code style": "lint format comment naming indent type import refactor function",
    "Writing": "docs documentation readme answer reply tone explain write",
    "Work": "job work team meeting office colleague manager company",
    "Food": "eat food cook drink coffee tea meal restaurant",
    "Travel": "travel trip flight fly visit holiday hotel train",
    "Leisure": "play music game read book film sport run garden",
}
_DIVIDED = re.compile(
    rf"(?:: (?P<section>{'|'.join(_SECTIONS)}))?(?:, from \d{{4}}-\d\d-\d\d(?: \(\d+\))?|,? part \d+)?$"
)
_stems = cache(gist)


def subject_key(title: str, project_mark: str) -> str:
    """Equal for all the pages of one subject, on any computer."""
    return digest(project_mark, normalise(_DIVIDED.sub("", title)))


def section_in(title: str) -> str:
    found = _DIVIDED.search(title)
    return (found["section"] or "") if found else ""


def section_for(text: str) -> str:
    """The one with most of its words, or none."""
    stems = gist(text)
    shared = {section: len(stems & _stems(words)) for section, words in _SECTIONS.items()}
    return max(shared, key=shared.__getitem__) if any(shared.values()) else ""


def project_name_in(title: str) -> str:
    name = _DIVIDED.sub("", title).partition(IN_PROJECT)[2]
    return shorten(one_line(printable(name)), _NAME_LENGTH) or "Unnamed project"


@dataclass(frozen=True)
class Subject:
    name: str
    project_name: str = ""
    project_mark: str = ""

    @property
    def short_name(self) -> str:
        return shorten(self.name, _NAME_LENGTH)

    def title(self, section: str = "", since: date | None = None) -> str:
        place = IN_PROJECT + shorten(self.project_name, _NAME_LENGTH) if self.project_mark else ""
        return self.short_name + place + (f": {section}" if section else "") + (f", from {since}" if since else "")

    def could_be(self, title: str) -> bool:
        return subject_key(title, self.project_mark) == self.key

    @cached_property
    def key(self) -> str:
        return subject_key(self.title(), self.project_mark)


FORGOTTEN = Subject("Forgotten notes")
