"""Turns a batch into requests that fit a model's context. The same batch always gives the same requests."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from afterword.domain.memories import Memory
from afterword.domain.proposals import Batch, WaitingLesson
from afterword.domain.time import day_label
from afterword.learning.curators.model.schema import answer_schema
from afterword.learning.curators.model.turns import Turn, may_hold_a_memory, turns_of
from afterword.learning.models.errors import SetupError
from afterword.learning.models.protocol import Request, compact, likely_tokens, reply_tokens
from afterword.system.paths import resource
from afterword.text.sentences import sentence_spans
from afterword.text.stems import gist

LESSONS_CONTEXT = 4096  # a smaller one has no room for their instructions and the assistant's prose

_LEAST_ROOM = 250  # tokens of conversation, below which a request is all instructions
_KNOWN_SHARE = 5  # related memories get at most one part in five
_WAITING_SHARE = 8
_MOST_TOUCHED, _LEAST_TOUCHED = 10, 0.25


@dataclass(frozen=True, slots=True)
class Part:
    """One request, and what it shows."""

    turns: tuple[Turn, ...]
    known: tuple[Memory, ...]
    with_lessons: bool
    waiting_room: int = 0  # tokens that are kept free for `waiting`
    waiting: tuple[WaitingLesson, ...] = ()

    @property
    def request(self) -> Request:
        # As JSON, so that no text can pass for another speaker's, or for the end of the record.
        listed = {"known": [_known_line(memory) for memory in self.known]}
        if self.waiting:
            listed["waiting"] = [self._waiting_line(index, lesson) for index, lesson in enumerate(self.waiting)]
        listed["conversation"] = [_turn_line(turn) for turn in self.turns]
        text = ",\n".join(f'"{name}":[' + ",".join(f"\n{x}" for x in lines) + "]" for name, lines in listed.items())
        schema = answer_schema([memory.id for memory in self.known], with_lessons=self.with_lessons)
        return Request(_instructions(with_lessons=self.with_lessons), f"{{{text}}}", schema)

    def after(self, lessons: Sequence[WaitingLesson]) -> "Part":
        """This part, showing those that fit: its own conversation's newest, then the others that it touches most."""
        own = [lesson for lesson in reversed(lessons) if lesson.same_conversation]
        others = _touched([lesson for lesson in lessons if not lesson.same_conversation], self.turns)
        shown, room = [], self.waiting_room - likely_tokens('"waiting":[],\n')
        for lesson in own + others:
            if (room := room - likely_tokens(self._waiting_line(len(lessons), lesson)) - 3) < 0:
                break
            shown.append(lesson)
        return replace(self, waiting=tuple(reversed(shown)))

    def _waiting_line(self, index: int, lesson: WaitingLesson) -> str:
        is_later = not lesson.same_conversation and (lesson.said_at or 0) > (self.turns[-1].message.said_at or 0)
        return compact({"id": waiting_id(index), "found": "later" if is_later else "earlier", "text": lesson.text})


def parts_of(batch: Batch, context_tokens: int) -> list[Part]:
    """Empty if the batch cannot hold a memory. Lessons belong to a project, and are asked for only in one."""
    with_lessons = batch.project is not None and context_tokens >= LESSONS_CONTEXT
    turns = turns_of(batch, for_lessons=with_lessons)
    if not may_hold_a_memory(turns, for_lessons=with_lessons):
        return []
    room = _room(context_tokens, Part((), (), with_lessons))
    if room < _LEAST_ROOM:
        raise SetupError(
            f"A context of {context_tokens:,} tokens is too small to learn in.",
            "Give the model at least 2,048, and set curator.context_tokens to match.",
        )
    waiting_room = room // _WAITING_SHARE if with_lessons else 0
    empty = Part((), _fitting(batch.known, room // _KNOWN_SHARE), with_lessons, waiting_room)
    runs = _runs(turns, _room(context_tokens, empty) - waiting_room)
    return [replace(empty, turns=tuple(run)) for run in runs if may_hold_a_memory(run, for_lessons=with_lessons)]


def bare_request_tokens(*, with_lessons: bool) -> int:
    return Part((), (), with_lessons).request.tokens


def waiting_id(index: int) -> str:
    return f"w{index + 1}"


def _room(context_tokens: int, empty: Part) -> int:
    return context_tokens - reply_tokens(context_tokens) - empty.request.tokens


@cache
def _instructions(*, with_lessons: bool) -> str:
    names = ("curator.md", "lessons.md") if with_lessons else ("curator.md",)
    return "\n\n".join(resource("prompts", name).read_text(encoding="utf-8").strip() for name in names)


def _known_line(memory: Memory) -> str:
    return compact({"id": memory.id, "scope": memory.scope.kind, "text": memory.text})


def _touched(lessons: Sequence[WaitingLesson], turns: Sequence[Turn]) -> list[WaitingLesson]:
    """By the share of a lesson's words that the turns hold, in which words that few lessons have count most."""
    said = gist(" ".join(turn.shown for turn in turns)) if lessons else frozenset()
    stems = {lesson: gist(lesson.text) for lesson in lessons}
    holders = Counter(stem for own in stems.values() for stem in own)

    def weight(some: frozenset[str]) -> float:
        return math.fsum(1 / holders[stem] for stem in some)

    shares = {lesson: weight(own & said) / weight(own) for lesson, own in stems.items() if own}
    closest = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_TOUCHED]
    return [lesson for lesson in closest if shares[lesson] >= _LEAST_TOUCHED]


def _turn_line(turn: Turn) -> str:
    message = turn.message
    if not turn.is_persons:
        return compact({"from": "assistant", "text": turn.shown})
    named = {"name": message.speaker[:60]} if message.speaker else {}
    picked = {"picked_from_options": True} if message.picked else {}
    return compact({"from": "person", **named, **picked, "on": day_label(message.said_at), "text": turn.shown})


def _fitting(known: Sequence[Memory], room: int) -> tuple[Memory, ...]:
    fitting = []
    for memory in known:
        if (size := likely_tokens(_known_line(memory) + 2 * compact(memory.id)) + 4) <= room:
            fitting.append(memory)
            room -= size
    return tuple(fitting)


def _size(turn: Turn) -> int:
    return likely_tokens(_turn_line(turn)) + 3  # its comma and line break


def _runs(turns: Sequence[Turn], room: int) -> Iterator[list[Turn]]:
    run: list[Turn] = []
    used = 0
    for group in _groups(turns, room):
        size = sum(map(_size, group))
        if run and used + size > room:
            yield run
            run, used = [], 0
        run += group
        used += size
    if run:
        yield run


def _groups(turns: Sequence[Turn], room: int) -> Iterator[list[Turn]]:
    """Each fits the room. An answer stays with the end of what it answers."""
    before: list[Turn] = []
    for turn in turns:
        if turn.is_persons:
            for piece in _pieces(turn, room - sum(map(_size, before))):
                yield [*before, piece]
                before = []
            continue
        for piece in _pieces(turn, room // 2):
            yield from filter(None, [before])
            before = [piece]
    yield from filter(None, [before])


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
