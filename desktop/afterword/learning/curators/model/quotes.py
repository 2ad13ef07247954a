"""Finds a model's quote in the message that it is said to come from."""

import re
import unicodedata

from afterword.domain.proposals import Excerpt
from afterword.learning.curators.model.turns import GAP, Turn
from afterword.text.sentences import sentence_spans
from afterword.text.words import word_pieces

_LONGEST_QUOTE = 2000
_MARGIN = 300  # characters of a quote's own sentences on each side; more are no help to a reader


def find_quote(quote: str, turn: Turn) -> Excerpt | None:
    """The message's own sentences around a quote. Models change case and punctuation, and may leave off a "not".

    Of a quote that runs across something which the model was not shown, the longest side counts.
    """
    side = max(quote.split(GAP), key=len)
    pieces = word_pieces(side) or [sign for sign in side if unicodedata.category(sign) == "So"]  # a yes may be 👍
    if not pieces or len(quote) > _LONGEST_QUOTE:
        return None
    edge = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
    pattern = re.compile(r"\W{0,24}?".join(map(re.escape, pieces)).join(edge), re.IGNORECASE)
    searched = turn.own if turn.is_persons else turn.message.text
    if not pattern.search(turn.shown) or not (match := pattern.search(searched)):
        return None
    spans = [(start, end) for start, end in sentence_spans(searched) if start < match.end() and match.start() < end]
    start, end = max(spans[0][0], match.start() - _MARGIN), min(spans[-1][1], match.end() + _MARGIN)
    return Excerpt(turn.message.id, turn.message.text[start:end])
