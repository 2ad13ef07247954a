"""Turns a batch into requests that fit a model's context. The same batch always gives the same requests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from afterword.domain.memories import Category, Memory
from afterword.domain.proposals import Batch
from afterword.domain.text import sentence_spans
from afterword.domain.time import day_label
from afterword.learning.curators.model.turns import Turn, may_hold_a_memory, turns_of
from afterword.learning.models.errors import SetupError
from afterword.learning.models.protocol import Request, compact, likely_tokens, reply_tokens
from afterword.system.paths import resource

# A small model that has begun an entry cannot take it back, so it may say that the entry is not worth keeping.
PASSING_KINDS = ("task", "question", "remark")

_LEAST_ROOM = 400  # tokens of conversation, below which a request is all instructions
_KNOWN_SHARE = 5  # related memories get at most one part in five


@dataclass(frozen=True, slots=True)
class Part:
    """One request, and what it shows."""

    request: Request
    turns: tuple[Turn, ...]
    known: tuple[Memory, ...]


def parts_of(batch: Batch, context_tokens: int) -> list[Part]:
    """None at all if the batch cannot hold a memory."""
    turns = turns_of(batch)
    if not may_hold_a_memory(turns):
        return []
    room = room_in(context_tokens)
    known = _fitting(batch.known, room // _KNOWN_SHARE)
    room = context_tokens - reply_tokens(context_tokens) - _request([], known).tokens
    return [Part(_request(run, known), tuple(run), known) for run in _runs(turns, room) if may_hold_a_memory(run)]


def room_in(context_tokens: int) -> int:
    """What the instructions and the answer leave of a context."""
    room = context_tokens - reply_tokens(context_tokens) - bare_request_tokens()
    if room < _LEAST_ROOM:
        raise SetupError(
            f"A context of {context_tokens:,} tokens is too small to learn in.",
            "Give the model at least 2,048, and set curator.context_tokens to match.",
        )
    return room


def bare_request_tokens() -> int:
    return _request([], ()).tokens


@cache
def _instructions() -> str:
    return resource("prompts", "curator.md").read_text(encoding="utf-8").strip()


def _request(turns: Sequence[Turn], known: Sequence[Memory]) -> Request:
    # As JSON, so that no text can pass for another speaker's, or for the end of the record.
    listed = {"known": map(_known_line, known), "conversation": map(_turn_line, turns)}
    text = ",\n".join(f'"{name}":[' + ",".join(f"\n{line}" for line in lines) + "]" for name, lines in listed.items())
    return Request(_instructions(), f"{{{text}}}", _schema(known))


def _schema(known: Sequence[Memory]) -> dict[str, Any]:
    text = {"type": "string"}
    # The quote comes first, so that the model words a statement with its evidence in view.
    memory = _object(
        quote=text,
        kind=text | {"enum": [*PASSING_KINDS, *(category.value for category in Category)]},
        suggestion=text,
        text=text,
        scope=text | {"enum": ["personal", "project"]},
        replaces=text | {"enum": ["", *(memory.id for memory in known)]},
    )
    return _object(memories={"type": "array", "items": memory})


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _known_line(memory: Memory) -> str:
    return compact({"id": memory.id, "scope": memory.scope.kind, "text": memory.text})


def _turn_line(turn: Turn) -> str:
    message = turn.message
    if not turn.is_persons:
        return compact({"from": "assistant", "text": turn.shown})
    named = {"name": message.speaker[:60]} if message.speaker else {}
    return compact({"from": "person", **named, "on": day_label(message.said_at), "text": turn.shown})


def _fitting(known: Sequence[Memory], room: int) -> tuple[Memory, ...]:
    fitting = []
    for memory in known:
        if (size := likely_tokens(_known_line(memory) + compact(memory.id)) + 3) <= room:
            fitting.append(memory)
            room -= size
    return tuple(fitting)


def _size(turn: Turn) -> int:
    return likely_tokens(_turn_line(turn)) + 3  # its comma and line break


def _runs(turns: Sequence[Turn], room: int) -> Iterator[list[Turn]]:
    run: list[Turn] = []
    used = 0
    for exchange in _exchanges(turns, room):
        size = sum(map(_size, exchange))
        if run and used + size > room:
            yield run
            run, used = [], 0
        run += exchange
        used += size
    if run:
        yield run


def _exchanges(turns: Sequence[Turn], room: int) -> Iterator[list[Turn]]:
    """Each fits the room. An answer stays with what it answers, which gives up its start if it must."""
    asked: list[Turn] = []
    for turn in turns:
        if not turn.is_persons:
            while _size(turn) > room // 2 and turn.shown:
                turn = replace(turn, shown=turn.shown[len(turn.shown) // 8 + 1 :])
            asked = [turn]
            continue
        for piece in _pieces(turn, room - sum(map(_size, asked))):
            yield [*asked, piece]
            asked = []


def _pieces(turn: Turn, room: int) -> Iterator[Turn]:
    """Halve a long message until it fits, between sentences where it has any."""
    text = turn.shown
    if _size(turn) <= room or len(text) < 2:
        yield turn
        return
    starts = [start for start, _ in sentence_spans(text)[1:]]
    middle = len(text) // 2
    cut = min(starts, key=lambda start: abs(start - middle), default=text.rfind(" ", middle // 2, middle) + 1 or middle)
    for half in (text[:cut], text[cut:]):
        yield from _pieces(replace(turn, shown=half), room)
