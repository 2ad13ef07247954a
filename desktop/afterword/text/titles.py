"""What to call a conversation that has no title."""

import re
from collections.abc import Iterable

from afterword.text.display import one_line
from afterword.text.sentences import sentence_spans

REQUESTS_TRIED = 3

_TELLING_WORDS = 3  # "hi" and "/clear" say nothing of a conversation
_MARKUP = re.compile(
    r"```\w*|^[ \t]*(?:#+|>|[-*]) +|\*\*|`|\[Image[^\]]*\]|(?:\| ?:?-+:? ?)+\||[-=_─━═]{4,}", re.MULTILINE
)
_HEADING = re.compile(r"^(#+ .*\w)(?=\n+\w)", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<!\w)\*(\w[\w ]*)\*(?!\w)")
_CELL_EDGES = re.compile(r"(?:^| )\|(?: \|)*(?: |$)")
_SHORTEST_TITLE = 30  # characters: a shorter first sentence takes the next one along


def plain_line(markdown: str) -> str:
    bare = _MARKUP.sub("", _HEADING.sub(r"\1:", markdown))
    return _CELL_EDGES.sub(" · ", one_line(_EMPHASIS.sub(r"\1", bare))).strip(" ·")


def title_from(requests: Iterable[str | None], opening: str | None) -> str:
    """The start of the first of its opening requests that tells something, or else of its `opening` message."""
    lines = [line for request in requests if (line := plain_line(request or ""))]
    telling = [line for line in lines if len(line.split()) >= _TELLING_WORDS or not line.isascii()]
    request = [*telling, *lines, plain_line(opening or "")][0]
    return request[: next((end for _, end in sentence_spans(request) if end >= _SHORTEST_TITLE), None)]
