"""Sentences, comparable forms and token counts: one definition of each for the whole app."""

import re
import unicodedata

BYTES_PER_TOKEN = 4

_BOUNDARY = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)\]]*+(?=\s)|[。！？]+[」』）]*|\n""")
_ABBREVIATION = re.compile(r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|approx|e\.g|i\.e)|^\s*\d{1,2})\.$", re.IGNORECASE)
_WORD = re.compile(r"\w+[+#]*")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def count_tokens(text: str) -> int:
    """The unit of every budget: four UTF-8 bytes, rounded up."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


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


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def normalise(text: str) -> str:
    """The form in which two texts are equal when only case, spacing or punctuation differ."""
    return " ".join(words(text)) or text.strip()


def printable(text: str) -> str:
    """Drop what could steer a terminal or cannot be stored: control characters and lone surrogates."""
    return _CONTROL.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text.replace("\r", " ")).split())


def shorten(text: str, length: int) -> str:
    line = one_line(text)
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def file_size(size: int) -> str:
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= factor:
            return f"{size / factor:.1f}".removesuffix(".0") + f" {unit}"
    return counted(size, "byte")
