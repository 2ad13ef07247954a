"""A page's Markdown as a title, our introduction, our kind of lines, and everything else, which we never change."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from afterword.accounts.lines import Line, parse_line, plain_item
from afterword.accounts.markdown import escape_label, plain_blocks
from afterword.accounts.subjects import FORGOTTEN, Subject
from afterword.text.digests import digest

# The server takes 4,000 characters. The rest is left for the owner, who could not save an edit otherwise.
FULL_LENGTH = 3600
NO_SUBJECT = "Notes kept by Afterword."

_INTRODUCTION = re.compile(r"Notes (?:on .+, )?kept by Afterword(?: \(project (?P<mark>[0-9a-f]{16})\))?\.\s*")
_ENTITY_LINK = re.compile(r"\[((?:\\.|[^\\\]])+)\]\(context-use://entity/[a-z0-9-]+\)")


def introduction(subject: Subject, entity: str | None) -> str:
    if subject == FORGOTTEN:
        return "Notes on what you forgot, as random ids by which your computers all forget it, kept by Afterword."
    about = f"[{escape_label(subject.short_name)}]({entity})" if entity else "this subject"
    mark = f" (project {subject.project_mark})" if subject.project_mark else ""
    return f"Notes on {about}, where “I” is the account’s owner, kept by Afterword{mark}."


@dataclass(frozen=True)
class PageText:
    rows: tuple[Line | str, ...]

    @classmethod
    def parse(cls, markdown: str) -> "PageText":
        return cls(tuple(parse_line(row) or row for row in markdown.split("\n")))

    @classmethod
    def new(cls, title: str) -> "PageText":
        return cls((f"# {escape_label(title)}", ""))

    @property
    def markdown(self) -> str:
        return "\n".join(row if isinstance(row, str) else row.markdown for row in self.rows)

    @property
    def lines(self) -> list[Line]:
        return [row for row in self.rows if isinstance(row, Line)]

    @property
    def project_mark(self) -> str | None:
        """Empty if the introduction names no project, and None without one."""
        found = next(filter(None, map(_as_introduction, self.rows)), None)
        return (found["mark"] or "") if found else None

    @cached_property
    def prose(self) -> list[str]:
        """What others have written, without the title."""
        rest = (row if isinstance(row, str) and not _as_introduction(row) else "" for row in self.rows)
        return plain_blocks("\n".join(rest))[1:]

    def without(self, digests: Collection[str]) -> "PageText":
        return PageText(tuple(row for row in self.rows if not digests or _digest_of(row) not in digests))

    def untagged_items(self) -> dict[str, str]:
        """The words of each, by digest. One may be a line of ours that was edited."""
        said = {_digest_of(row): plain_item(row) for row in self.rows if isinstance(row, str)}
        said |= {line.digest: line.statement for line in self.lines if not (line.note or line.is_file)}
        return {key: words for key, words in said.items() if words}

    def introduced(self, text: str) -> "PageText":
        """Add the introduction if there is none, or if the one there lacks its link."""
        rows = list(self.rows)
        index = self._introduction_index()
        if index is None:
            return PageText((*rows, *([""] if rows[-1] != "" else []), text, "", ""))
        if _ENTITY_LINK.search(text) and not _ENTITY_LINK.search(str(rows[index])):
            rows[index] = text
        return PageText(tuple(rows))

    def adding(self, lines: Sequence[Line]) -> "PageText":
        """After our last line and whatever is indented under it, or else after the introduction."""
        rows = self.rows
        ends = [index + 1 for index, row in enumerate(rows) if isinstance(row, Line)]
        at = ends[-1] if ends else (self._introduction_index() or 0) + 1
        while ends and at < len(rows) and isinstance(row := rows[at], str) and row[:1].isspace() and row.strip():
            at += 1
        if ends:
            return PageText((*rows[:at], *lines, *rows[at:]))
        after = rows[at + 1 :] if rows[at : at + 2] == ("", "") else rows[at:]
        return PageText((*rows[:at], "", *lines, *after))

    def tidied(self) -> "PageText":
        """With no lines left, the introduction goes. Where the page needs it, as body or mark, only its link does."""
        index = self._introduction_index()
        if self.lines or index is None:
            return self
        rows = list(self.rows)
        owners = replace(self, rows=tuple(row for row in rows if not str(row).startswith("#") or row is rows[0]))
        if self.project_mark or not owners.prose:
            rows[index] = _ENTITY_LINK.sub(r"\1", str(rows[index]))
        else:
            del rows[index : index + 1 + (rows[index + 1 : index + 2] == [""])]
        return PageText.parse(PageText(tuple(rows)).markdown.rstrip("\n") + "\n")

    def _introduction_index(self) -> int | None:
        return next((index for index, row in enumerate(self.rows) if _as_introduction(row)), None)


def _digest_of(row: Line | str) -> str:
    return row.digest if isinstance(row, Line) else digest(plain_item(row))


def _as_introduction(row: Line | str) -> re.Match[str] | None:
    return _INTRODUCTION.fullmatch(row) if isinstance(row, str) else None
