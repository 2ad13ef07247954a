"""Text as it is shown to a person."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Drop what could steer a terminal or cannot be stored: control characters and lone surrogates."""
    return text if text.isprintable() else _CONTROL.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text.replace("\r", " ")).split())


def shorten(text: str, length: int) -> str:
    line = one_line(text)
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def counts(*kinds: tuple[int, str] | tuple[int, str, str]) -> list[str]:
    """`counted` for each kind of which there are any."""
    return [counted(*kind) for kind in kinds if kind[0]]


def file_size(size: int) -> str:
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= factor:
            return f"{size / factor:.1f}".removesuffix(".0") + f" {unit}"
    return counted(size, "byte")
