"""Makes a proposal of a model's lesson, if the assistant's words support it."""

from collections.abc import Sequence

from afterword.domain.memories import EvidenceKind, lesson_statement
from afterword.domain.proposals import Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.checks import fault_of_statement
from afterword.learning.curators.model.answers import DroppedError, LessonEntry
from afterword.learning.curators.model.quotes import find_quote
from afterword.learning.curators.model.replacing import named_memory, replacing
from afterword.learning.curators.model.requests import Part
from afterword.learning.curators.model.support import lack_of_support_for_lesson
from afterword.learning.curators.model.turns import Turn
from afterword.text.display import one_line


def lesson_proposal(entry: LessonEntry, part: Part) -> Proposal:
    """Raises DroppedError."""
    if not part.with_lessons:
        raise DroppedError("no lesson was asked for")
    statement = lesson_statement(one_line(entry.text))
    if fault := fault_of_statement(statement):
        raise DroppedError(fault)
    replaced = named_memory(entry.replaces, part.known)
    excerpt = _finding(entry.quote, part.turns)
    if lack := lack_of_support_for_lesson(statement.text, excerpt.quote, "\n".join(t.shown for t in part.turns)):
        raise DroppedError(lack)
    # The agent's words never retire a rule of the person's.
    if replaced and replaced.statement.is_lesson and replaced.scope.kind is ScopeKind.PROJECT:
        statement = replacing(statement, replaced, excerpt.quote)
    return Proposal(statement, ScopeKind.PROJECT, excerpt, EvidenceKind.FOUND, more=_choice(entry, excerpt, part.turns))


def _finding(quote: str, turns: Sequence[Turn]) -> Excerpt:
    for turn in reversed(turns):
        if not turn.is_persons and (excerpt := find_quote(quote, turn)):
            return excerpt
    raise DroppedError("its quote is not in the assistant's words")


def _choice(entry: LessonEntry, finding: Excerpt, turns: Sequence[Turn]) -> tuple[Excerpt, ...]:
    """The person's words that settled it. A short "yes" may stand in several turns: the nearest is taken."""
    found = filter(None, (find_quote(entry.choice, turn) for turn in turns if turn.is_persons))
    return tuple(sorted(found, key=lambda choice: abs(choice.message_id - finding.message_id - 0.5))[:1])
