"""What search knows of writing systems: how the index spells them, and what a word may have at either end."""

import re

# The same scripts, letters and spellings as in storage/migrations/003_search.sql.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\ud7af\U00020000-\U0002ffff"
_SPELLINGS = {"++": "plusplus ", "c#": "csharp ", "f#": "fsharp ", "ß": "ss", "\ufe0f": " "}
_PLAIN_LETTERS = str.maketrans(
    "øØłŁđĐıёЁάέήίόύώΆΈΉΊΌΎΏ\u0622\u0623\u0625\u0649",
    "oOlLdDiеЕαεηιουωΑΕΗΙΟΥΩ\u0627\u0627\u0627\u064a",
    "".join(map(chr, [*range(0x5B0, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x653)])),  # Hebrew and Arabic marks
)

_SPELLED = re.compile("|".join(map(re.escape, _SPELLINGS)), re.IGNORECASE)
_CYRILLIC_WORD = re.compile("([а-я]{4,}?)(?:[ая]ми|ого|ому|[ое][вм]|[ая]х|[аеийоуыьюя]{0,2})")
# "The", "in", "and" and "to" are written as part of the next word.
_JOINED_WORDS = {
    re.compile("(?:[وب]?ال|لل)?([\u0621-\u064a]{3,})"): ("", "ال", "بال", "وال", "لل"),
    re.compile("([\u05d0-\u05ea]{3,})"): ("", "ה", "ב", "ל", "מ", "ו"),
}


def spelled(text: str) -> str:
    return _SPELLED.sub(lambda match: _SPELLINGS[match.group().lower()], text).translate(_PLAIN_LETTERS)


def cyrillic_root(word: str) -> str | None:
    """A Cyrillic word without its ending, which changes with its place in a sentence."""
    match = _CYRILLIC_WORD.fullmatch(word)
    return match[1] if match else None


def joined_forms(word: str) -> list[str]:
    """An Arabic or Hebrew word, first bare and then after each small word that joins it. Others have one form."""
    for pattern, small_words in _JOINED_WORDS.items():
        if match := pattern.fullmatch(word):
            return [small + match[1] for small in small_words]
    return [word]
