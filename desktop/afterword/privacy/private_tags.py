"""What the person puts between `<private>` and `</private>` is never stored."""

import re

# In backticks the tag is being talked about. So is one that is never closed, in "a <private> tag" or "List<private>".
_TAGGED = re.compile(
    r"`<private>`|<private>(?P<closed>.*?(?:</private>(?:(?!<private>).)*?)*)</private>"
    r"|(?:^|(?<=[.!?] )|(?<=\s)(?=<private>[\w\n]))<private>(?P<unclosed>.*)",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)


def split_private(text: str) -> tuple[str, str]:
    """The text without its private parts, and those parts."""
    parts: list[str] = []

    def take(found: re.Match[str]) -> str:
        if not found.lastgroup:
            return found[0]
        parts.append(found[found.lastgroup])
        return ""

    rest = _TAGGED.sub(take, text) if "<private>" in text.lower() else text
    return (rest.strip(), "\n".join(parts).strip()) if parts else (text, "")
