"""Cuts the tagged context that a client puts into a prompt."""

import re


def without_elements(text: str, *tags: str) -> str:
    """Cut out `<tag …>…</tag …>`. One that opens a line and is never closed takes the rest."""
    for tag in tags:
        kept, position = [], 0
        opening = re.compile(rf"<{tag}(?P<attributes>\s[^<>\n]{{0,300}})?>") if f"<{tag}" in text else None
        closed = True
        while opening and (found := opening.search(text, position)):
            end = _closing(text, tag, found) if closed else None
            closed = end is not None
            if end is None and text[max(0, found.start() - 1) : found.start()] in ("", "\n"):
                end = len(text)
            kept.append(text[position : found.start()] + "\n" if end else text[position : found.end()])
            position = end or found.end()
        text = "".join([*kept, text[position:]])
    return text


def _closing(text: str, tag: str, opening: re.Match[str]) -> int | None:
    """Where the closing tag repeats an id, a paste that quotes the plain one cannot end it early."""
    for closing in (f"</{tag}{opening['attributes'] or ''}>", f"</{tag}>"):
        if (start := text.find(closing, opening.end())) >= 0:
            return start + len(closing)
    return None
