"""Splits text into sentences, which are the unit of hiding and erasing."""

import re

CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)

# It opens with one set of characters, which lets `re` skip to the next of them several times faster.
_BOUNDARY = re.compile(
    r"""[.!?…。！？\n](?:(?<=\n)|(?<=[。！？])[。！？]*[」』）]*|(?<![.!?…]{2})[.!?…]*+["'”’)\]]*+(?=\s))"""
)
_ABBREVIATION = re.compile(r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|approx|e\.g|i\.e)|^\s*\d{1,2})\.$", re.IGNORECASE)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence or line starts and ends, without the space around it."""
    spans, start = [], 0
    for end in [*(boundary.end() for boundary in _BOUNDARY.finditer(text)), len(text)]:
        if end < len(text) and text[end - 1] == "." and _ABBREVIATION.search(text[max(start, end - 8) : end]):
            continue
        piece = text[start:end]
        if sentence := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(sentence)))
        start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def spans_touching(text: str, quote: str) -> list[tuple[int, int]]:
    """The whole sentences that any occurrence of the quote overlaps."""
    found, at = [], 0
    while quote and (at := text.find(quote, at)) >= 0:
        found.append((at, at + len(quote)))
        at += len(quote)
    if not found:
        return []
    return [(start, end) for start, end in sentence_spans(text) if any(a < end and start < b for a, b in found)]


def without_spans(text: str, spans: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in sorted(set(spans)):
        kept.append(text[position:start].strip(" "))
        position = max(position, end)
    kept.append(text[position:].strip(" "))
    return " ".join(filter(None, kept)).strip()
