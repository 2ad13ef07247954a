"""One entry as one line of a list: `- Moves to Porto (said 2026-03-01; from 2026-06-01)`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from afterword.accounts.entries import SharedItem
from afterword.accounts.markdown import escape, escape_label, plain_line
from afterword.accounts.subjects import digest
from afterword.text.display import shorten

_MAX_TEXT_LENGTH = 3000  # escaping can double a memory's length, and a page must hold it

_DAY = r"\d{4}-\d\d-\d\d"
_BULLET = re.compile(r"\s*[-*+]\s+(.*)", re.DOTALL)
_DATED = re.compile(
    rf"(?P<statement>.+) \((?:said (?P<said>{_DAY})|undated)"
    rf"(?:; (?P<period>on (?P<on>{_DAY})|from (?P<from>{_DAY})(?: to (?P<to>{_DAY}))?|until (?P<until>{_DAY})))?\)"
)
_ASSET = re.compile(r"(?<!\\)\]\((context-use://asset/[a-z0-9-]+)")


@dataclass(frozen=True, slots=True)
class Line:
    """Its hashes are of what a reader sees, so an editor that writes Markdown in another way changes nothing."""

    markdown: str
    digest: str
    claim: str  # a hash that leaves out when it was said
    statement: str
    period: str
    said_on: date | None
    starts_on: date | None
    ends_on: date | None


def line_for(entry: SharedItem, asset: str | None = None) -> Line:
    text = entry.text
    while len(escaped := escape(text)) > _MAX_TEXT_LENGTH:
        text = shorten(text, len(text) * 9 // 10)
    if entry.file:
        escaped = f"[{escape_label(shorten(entry.file.name, 160)) or 'File'}]({asset}), {escaped}"
    dates = [f"said {entry.said_on}" if entry.said_on else "undated", _period(entry.starts_on, entry.ends_on)]
    line = parse_line(f"- {escaped or '…'} ({'; '.join(filter(None, dates))})")
    assert line
    return line


def parse_line(markdown: str) -> Line | None:
    """None unless it has our form, whichever computer wrote it."""
    bullet = _BULLET.fullmatch(markdown)
    found = _DATED.fullmatch(plain_line(bullet[1])) if bullet else None
    if found is None:
        return None
    assets, period = _ASSET.findall(markdown), found["period"] or ""
    return Line(
        markdown=markdown,
        digest=digest(found[0], *assets),
        claim=digest(found["statement"], *assets),
        statement=found["statement"],
        period=period,
        said_on=_day(found["said"]),
        starts_on=_day(found["on"] or found["from"]),
        ends_on=_day(found["on"] or found["to"] or found["until"]),
    )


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
