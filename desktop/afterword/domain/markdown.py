"""Writing a person's text into CommonMark, such that it stays text."""

import re

from afterword.text.display import one_line

# An underscore inside a word, and an ampersand that starts no entity, mean nothing. Sparing them keeps pages readable.
_MARKUP = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]|#$")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def escape_line(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))
