"""Between a person's text and CommonMark, such that the text stays text."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from afterword.domain.markdown import escape_line
from afterword.text.display import one_line

_PARSER = MarkdownIt("commonmark")
_SCHEME = re.compile("(?:context-use:)+", re.IGNORECASE)


def escape(text: str) -> str:
    """The server refuses its own scheme in prose, escaped or not, but takes it as code."""
    return _SCHEME.sub(r"`\g<0>`", escape_line(text))


def escape_label(text: str) -> str:
    """For a title or a link's label, where code is no way out."""
    return escape_line(without_scheme(text))


def without_scheme(text: str) -> str:
    return one_line(_SCHEME.sub(lambda found: found[0].replace(":", " "), one_line(text)))


def plain_line(markdown: str) -> str:
    """What a reader sees of one line."""
    if not re.search(r"[\\`*_\[<&]", markdown):
        return one_line(markdown)
    return one_line("".join(_texts(_PARSER.parseInline(markdown))))


def plain_blocks(markdown: str) -> list[str]:
    """What a reader sees of a document: its headings, paragraphs, list items and code."""
    return [text for block in _PARSER.parse(markdown) if (text := "".join(_texts([block])).strip())]


def _texts(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if token.children:
            yield from _texts(token.children)
        elif token.type in ("softbreak", "hardbreak"):
            yield " "
        elif token.type in ("text", "text_special", "code_inline", "code_block", "fence"):
            yield token.content
