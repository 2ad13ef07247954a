"""What every kind of language model can do: answer one prompt in one JSON schema."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from afterword.store.spending import Usage

SERVICE_CONTEXT = 32_000  # every hosted model holds at least this
TEXT, INTEGER = {"type": "string"}, {"type": "integer"}  # in a schema
ANTHROPIC_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")

_PIECE = re.compile(r"[A-Za-z]{1,6}|[^\sA-Za-z]|\s{2,8}|\n")
_TEMPLATE_TOKENS = 30  # what a server wraps around the messages
_MOST_REPLY_TOKENS = 8000


@dataclass(frozen=True, slots=True)
class Request:
    instructions: str  # ours. They may show in a list of processes, so they never hold the person's text
    text: str
    schema: Mapping[str, Any]

    @property
    def system_prompt(self) -> str:
        """The schema is spelled out too, because some servers enforce it without showing it, and some do neither."""
        return f"{self.instructions}\n\nAnswer with JSON alone, in this schema:\n{compact(self.schema)}"

    @property
    def tokens(self) -> int:
        return likely_tokens(self.system_prompt) + likely_tokens(self.text) + _TEMPLATE_TOKENS


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    usage: Usage | None = None  # None when the server does not say
    cut_off: bool = False
    refused: bool = False


class LanguageModel(Protocol):
    """Constructing one opens no connection and starts no process."""

    name: str
    destination: str  # where it runs, as the person reads it. Consent is for one destination
    leaves_computer: bool
    additions: str  # in words, what it sends besides our request
    context_tokens: int  # for the request and its answer together

    async def answer(self, request: Request) -> Answer:
        """Raise LearningError, or one of its kinds in `errors`, when there is no answer."""


def reply_tokens(context_tokens: int) -> int:
    """The part of the context that is kept free for the answer."""
    return min(context_tokens // 4, _MOST_REPLY_TOKENS)


def likely_tokens(text: str) -> int:
    """On the high side. Four bytes a token would be far too few for code, digits and most scripts."""
    return len(_PIECE.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


def usage_from(reported: object, input_names: tuple[str, ...], output_name: str) -> Usage | None:
    """Read a server's counts, of which the input may come in several parts."""
    if not isinstance(reported, dict):
        return None

    def count(name: str) -> int:
        value = reported.get(name)
        return value if type(value) is int and 0 < value < 10**9 else 0

    usage = Usage(sum(map(count, input_names)), count(output_name))
    return usage if usage.input_tokens else None


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def object_of(**properties: object) -> dict[str, Any]:
    """The schema of an object. Strict APIs want every property required, and no others allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(items: object) -> dict[str, Any]:
    return {"type": "array", "items": items}


def one_of(*values: str) -> dict[str, Any]:
    return {**TEXT, "enum": list(values)}
