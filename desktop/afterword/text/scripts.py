"""Writing systems: how the search indexes spell them, and which small words join the next one."""

import re
import unicodedata

# The same scripts, letters and spellings as in store/migrations/003_search.sql.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\ud7af\U00020000-\U0002ffff"
_SPELLINGS = {"++": "plusplus ", "c#": "csharp ", "f#": "fsharp ", "ß": "ss", "\ufe0f": " "}
_PLAIN_LETTERS = str.maketrans(
    "øØłŁđĐıёЁάέήίόύώΆΈΉΊΌΎΏ\u0622\u0623\u0625\u0649",
    "oOlLdDiеЕαεηιουωΑΕΗΙΟΥΩ\u0627\u0627\u0627\u064a",
    "".join(map(chr, [*range(0x5B0, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x653)])),  # Hebrew and Arabic marks
)

_SPELLED = re.compile("|".join(map(re.escape, _SPELLINGS)), re.IGNORECASE)
_ACCENT = re.compile("[\u0300-\u036f]")
# "The", "in", "and" and "to" are written as part of the next word.
_JOINED_WORDS = {
    re.compile("(?:[وب]?ال|لل)?([\u0621-\u064a]{3,})"): ("", "ال", "بال", "وال", "لل"),
    re.compile("([\u05d0-\u05ea]{3,})"): ("", "ה", "ב", "ל", "מ", "ו"),
}


def spelled(text: str) -> str:
    return _SPELLED.sub(lambda match: _SPELLINGS[match.group().lower()], text).translate(_PLAIN_LETTERS)


def folded(text: str) -> str:
    if text.isascii():
        return (spelled(text) if "+" in text or "#" in text else text).lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", spelled(text)))).lower()


def joined_forms(word: str) -> list[str]:
    """An Arabic or Hebrew word, first bare and then after each small word that joins it. Others have one form."""
    for pattern, small_words in _JOINED_WORDS.items():
        if match := pattern.fullmatch(word):
            return [small + match[1] for small in small_words]
    return [word]
