"""One entry as one line of a list: `- Moves to Porto (said 2026-03-01; from 2026-06-01)`, and a memory's tag."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from afterword.accounts import tags
from afterword.accounts.entries import SharedItem, version_of
from afterword.accounts.markdown import escape, escape_label, plain_line
from afterword.domain.time import Moment, from_datetime, start_of, to_iso
from afterword.text.digests import digest
from afterword.text.display import shorten

_MAX_LENGTH = 3200  # escaping can double a memory's length, and a page must hold it with its tag

_DAY = r"\d{4}-\d\d-\d\d"
_BULLET = re.compile(r"\s*[-*+]\s+(.*)", re.DOTALL)
_DATED = re.compile(
    rf"(?P<statement>.+) \((?:said (?P<said>{_DAY})|undated)"
    rf"(?:; (?P<period>on (?P<on>{_DAY})|from (?P<from>{_DAY})(?: to (?P<to>{_DAY}))?|until (?P<until>{_DAY})))?\)"
)
_MARK = re.compile(rf"(?P<ids>{tags.ID}(?:, {tags.ID})*) \(forgotten (?P<at>{_DAY}T[\d:.]+\+00:00)\)")
_ASSET = re.compile(r"(?<!\\)\]\((context-use://asset/[a-z0-9-]+)")


@dataclass(frozen=True, slots=True)
class Line:
    """Its hashes are of what a reader sees, so an editor that writes Markdown in another way changes nothing."""

    markdown: str
    digest: str
    claim: str  # a hash that leaves out when it was said
    version: str  # a hash of its dates and its tag
    statement: str
    period: str = ""
    said_on: date | None = None
    starts_on: date | None = None
    ends_on: date | None = None
    is_file: bool = False
    note: str | None = None  # its tag's id, even if the rest of that cannot be read
    tag: tags.Tag | None = None
    is_intact: bool = True  # its words are those that its tag was written for
    forgets: tuple[str, ...] = ()  # a mark's ids
    forgotten_at: Moment = 0

    @property
    def said_at(self) -> Moment | None:
        """Some systems have no local time for years outside this range."""
        if self.tag:
            return self.tag.said_at
        return start_of(self.said_on) if self.said_on and 1970 < self.said_on.year < 3000 else None


def line_for(entry: SharedItem, asset: str | None = None) -> Line:
    line = parse_line(
        f"- {entry.text} (forgotten {to_iso(entry.forgotten_at)})" if entry.forgotten_at else _said(entry, asset)
    )
    assert line
    return line


def _said(entry: SharedItem, asset: str | None) -> str:
    text, fields = entry.text, entry.tag.fields if entry.tag else ""
    while len(escaped := escape(text)) + len(fields) > _MAX_LENGTH:
        text = shorten(text, len(text) * 9 // 10)
    if entry.file:
        escaped = f"[{escape_label(shorten(entry.file.name, 160)) or 'File'}]({asset}), {escaped}"
    dates = [f"said {entry.said_on}" if entry.said_on else "undated", _period(entry.starts_on, entry.ends_on)]
    shown = f"{escaped or '…'} ({'; '.join(filter(None, dates))})"
    return f"- {shown}" + (f" <!-- aw {fields} {digest(plain_line(shown))[:4]} -->" if fields else "")


def parse_line(markdown: str) -> Line | None:
    """None unless it has our form or our tag, whichever computer wrote it."""
    comment, bullet = tags.COMMENT.search(markdown), _BULLET.fullmatch(markdown)
    if not (comment or bullet):
        return None
    shown = plain_line(tags.COMMENT.sub("", bullet[1] if bullet else markdown))
    assets, found = _ASSET.findall(markdown), _DATED.fullmatch(shown)
    seen = digest(shown, *assets)
    if comment is None and found is None:
        mark = _MARK.fullmatch(shown)
        with suppress(ValueError):
            if mark and (at := from_datetime(datetime.fromisoformat(mark["at"]))) > 0:
                forgets = tuple(mark["ids"].split(", "))
                return Line(markdown, seen, seen, version_of(None, None, None), "", forgets=forgets, forgotten_at=at)
        return None
    part = found.groupdict("") if found else defaultdict(str, statement=shown)
    days = _day(part["said"]), _day(part["on"] or part["from"]), _day(part["on"] or part["to"] or part["until"])
    tag = tags.parse_tag(comment["fields"]) if comment else None
    return Line(
        markdown,
        seen,
        digest(part["statement"], *assets),
        version_of(*days, comment["fields"] if comment else ""),
        part["statement"],
        part["period"],
        *days,
        is_file=bool(assets),
        note=comment["id"] if comment else None,
        tag=tag,
        is_intact=comment is None or bool(tag and found and comment["check"] == seen[:4]),
    )


def plain_item(markdown: str) -> str:
    """What a reader sees of a list's item. Empty for any other row."""
    bullet = _BULLET.fullmatch(markdown)
    return plain_line(bullet[1]) if bullet else ""


def coverage_of(lines: list[Line]) -> str | None:
    """The time that the dated lines span, as the server writes it. It has no form for an unknown start."""
    dated = [line for line in lines if line.starts_on or line.ends_on]
    days = [day for line in dated for day in (line.starts_on, line.ends_on) if day]
    if not days:
        return None
    if any(line.ends_on is None for line in dated):
        return f"{min(days)}/.."
    return str(days[0]) if min(days) == max(days) else f"{min(days)}/{max(days)}"


def _period(starts_on: date | None, ends_on: date | None) -> str:
    if starts_on and ends_on:
        return f"on {starts_on}" if starts_on == ends_on else f"from {starts_on} to {ends_on}"
    return f"from {starts_on}" if starts_on else f"until {ends_on}" if ends_on else ""


def _day(text: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text or "")
    return None
