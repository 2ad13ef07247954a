"""Splits text into words. Stored keys and tombstones depend on `words`, so its results must not change."""

import re
import unicodedata

KANA_OR_HANZI = "[\u3040-\u30ff\u3400-\u9fff]"

_WORD = re.compile(r"\w+[+#]*")
_CHARACTER = re.compile(KANA_OR_HANZI)
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-ÞА-Я][^\W_]+")


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def word_spans(text: str) -> list[tuple[int, int]]:
    return [word.span() for word in _WORD.finditer(text)]


def word_pieces(text: str) -> list[str]:
    """As they are written, for finding a phrase in any punctuation. In Chinese and Japanese each character is one."""
    return [word.rstrip("+#") for word in _WORD.findall(_CHARACTER.sub(r" \g<0> ", text))]


def normalise(text: str) -> str:
    """The form in which two texts are equal when only case, spacing or punctuation differ."""
    return " ".join(words(text)) or text.strip()


def names(text: str) -> list[str]:
    """The words that have a capital inside a sentence."""
    return _NAME.findall(text)
