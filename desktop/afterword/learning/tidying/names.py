"""Finds the names that several memories of one scope hold. Each is in those memories' own words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from afterword.domain.memories import Memory
from afterword.learning.tidying.likeness import CALENDAR
from afterword.text.sentences import sentences
from afterword.text.stems import gist

_WORD = re.compile(r"[^\W\d_][\w-]*")
_LONGEST = 60


def shared_names(memories: Sequence[Memory]) -> set[tuple[str, str]]:
    """Blocking. Each memory's id with each name. Any sentence starts with a capital, so that alone makes no name."""
    holders: dict[tuple[object, str], set[str]] = defaultdict(set)
    sure: set[tuple[object, str]] = set()
    for memory in memories:
        subject = [(memory.statement.subject, True)] if memory.statement.subject else []
        for name, is_sure in [*subject, *_capitalised(memory.text)]:
            holders[memory.scope, name].add(memory.id)
            if is_sure:
                sure.add((memory.scope, name))
    return {(memory_id, key[1]) for key in sure if len(holders[key]) > 1 for memory_id in holders[key]}


def _capitalised(text: str) -> Iterator[tuple[str, bool]]:
    """Each run of capitalised words, and whether it is surely a name."""
    for sentence in sentences(text):
        runs: list[list[re.Match[str]]] = []
        for word in _WORD.finditer(sentence):
            if word[0][0].isupper() and word[0].lower() not in CALENDAR and gist(word[0]):
                if runs and sentence[runs[-1][-1].end() : word.start()] == " ":
                    runs[-1].append(word)
                else:
                    runs.append([word])
        for run in runs:
            opens = run[0].start() == 0
            if len(name := " ".join(word[0] for word in run)) <= _LONGEST:
                yield name, not opens
                if opens and len(run) > 1:  # "Visits Marta"
                    yield name.partition(" ")[2], True
