"""Models that think before they answer. Thought and answer share one limit of tokens."""

import json
import re

from afterword.learning.models.protocol import Answer, Request, likely_tokens, reply_tokens

_MOST_TOKENS = 16_000  # of thought and answer together
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


def ran_out_thinking(answer: Answer, context_tokens: int) -> bool:
    """Whether thought took the room that the answer needed. Some servers hide the thought, but all count it."""
    if not answer.cut_off or answer.refused:
        return False
    text = without_thought(answer.text)
    written = answer.usage.output_tokens if answer.usage else likely_tokens(answer.text)
    return not text or written - likely_tokens(text) > reply_tokens(context_tokens) // 4


def room_to_think(request: Request, context_tokens: int) -> int:
    """The limit for a model that ran out. A context of 0 is an unknown one."""
    if not context_tokens:
        return _MOST_TOKENS
    return min(max(context_tokens - request.tokens, reply_tokens(context_tokens)), _MOST_TOKENS)


def without_thought(text: str) -> str:
    """What follows a thought in <think> tags, out of its code fence. Some templates write the opening tag."""
    if not is_json(text):  # JSON may quote the tags
        _, closed, rest = text.partition("</think>")
        if closed or text.lstrip().startswith("<think>"):
            text = rest
    return _unfenced(text)


def is_json(text: str) -> bool:
    try:
        json.loads(_unfenced(text))
    except (ValueError, RecursionError):
        return False
    return True


def _unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.strip())
    return (fenced[1] if fenced else text).strip()
