"""An assistant's offer to remember something, and the person's plain yes."""

import re

from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Excerpt
from afterword.text.sentences import sentences

_YES = re.compile(
    r"(?:(?:yes|yep|yeah|sure|ok|okay|please|do|do that|go ahead|agreed|thanks)[,.! ]{0,3}){1,4}", re.IGNORECASE
)
_OFFER = re.compile(
    r"(?:shall i|should i|(?:do you want|would you like|want) me to) "
    r"(?:(?:remember|make a note) that (?P<fact>.{5,300})|(?P<rule>(?:always|never) .{5,300}"
    r"|.{5,300} (?:from now on|going forward)))\?",
    re.IGNORECASE,
)
_TURNED_ROUND = (
    (r"\b(to|for|with|give|show|ask|tell|call|warn|remind|send) you\b", r"\1 me"),
    (r"\byou(?: are|'re)\b", "I'm"),
    (r"\byou\b", "I"),
    (r"\byour\b", "my"),
)


def accepted_suggestion(offer: Message | None, answer: Message) -> tuple[str, Excerpt] | None:
    """As the person would have put it, and as it was offered. A yes to one of several questions accepts nothing."""
    if offer is None or offer.role is not Role.ASSISTANT or not _YES.fullmatch(answer.text.strip()):
        return None
    closing = sentences(offer.text[-1000:])
    asks_once = sum(line.endswith("?") for line in closing) == 1
    found = _OFFER.fullmatch(closing[-1].replace("’", "'")) if asks_once else None
    if not found or " or " in found[0]:  # nor does a yes to a choice
        return None
    suggestion = found["fact"] or found["rule"]
    for pattern, replacement in _TURNED_ROUND:
        suggestion = re.sub(pattern, replacement, suggestion, flags=re.IGNORECASE)
    return suggestion, Excerpt(offer.id, closing[-1])
