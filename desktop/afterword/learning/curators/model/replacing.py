"""Checks a model's claim that a new statement replaces a memory that it was shown."""

import re
from collections.abc import Sequence
from dataclasses import replace

from afterword.domain.memories import Memory, Statement
from afterword.learning.curators.model.answers import DroppedError
from afterword.learning.curators.model.schema import NONE
from afterword.store.memories import VERSION_OF
from afterword.text.stems import gist

_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|again|actually|new|switch\w*|chang\w+|mov\w+|replac\w+|stopped|quit|sold"
    r"|left|cancel\w+|postponed|correction|wrong)\b",
    re.IGNORECASE,
)


def named_memory(memory_id: str, known: Sequence[Memory]) -> Memory | None:
    """Raises DroppedError for one that the model was not shown."""
    if (memory_id := memory_id.strip()) in ("", NONE):
        return None
    if (memory := next((memory for memory in known if memory.id == memory_id), None)) is None:
        raise DroppedError("it names a memory that it was not shown")
    return memory


def replacing(statement: Statement, old: Memory, evidence: str) -> Statement:
    """Share a slot with the old memory, unless nothing but the model's word ties the two together."""
    was = old.statement
    if was.subject and not statement.subject and gist(was.subject) <= gist(statement.text):
        statement = replace(statement, subject=was.subject, subject_kind=was.subject_kind)
    related = gist(was.text) & gist(f"{statement.text} {evidence}") or _CHANGE.search(evidence)
    if not related or statement.key == was.key or statement.subject.lower() != was.subject.lower():
        return statement
    return replace(statement, slots=(*statement.slots, VERSION_OF + old.id))
