"""Makes a proposal of an entry in a model's answer, or raises DroppedError if nothing that was said supports it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from afterword.domain.memories import Category, EvidenceKind, Memory, Statement, lesson_statement
from afterword.domain.proposals import Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.learning.checks import fault_of_statement
from afterword.learning.curators.model.answers import DroppedError, LessonEntry, MemoryEntry
from afterword.learning.curators.model.quotes import find_quote
from afterword.learning.curators.model.requests import Part
from afterword.learning.curators.model.schema import NONE
from afterword.learning.curators.model.support import SupportingText, lack_of_support, lack_of_support_for_lesson
from afterword.learning.curators.model.turns import Turn, holds_back, says_yes
from afterword.learning.statements import statement_of
from afterword.store.memories import VERSION_OF
from afterword.text.display import one_line
from afterword.text.stems import gist
from afterword.text.words import normalise

_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|again|actually|new|switch\w*|chang\w+|mov\w+|replac\w+|stopped|quit|sold"
    r"|left|cancel\w+|postponed|correction|wrong)\b",
    re.IGNORECASE,
)
_RULE_KINDS = (Category.PREFERENCE, Category.CONVENTION, Category.DECISION)


def memory_proposal(entry: MemoryEntry, part: Part) -> Proposal:
    text = one_line(entry.text)
    if text and (fault := fault_of_statement(Statement(text))):
        raise DroppedError(fault)
    replaced = _named_memory(entry.replaces, part.known)
    turn, excerpt, suggestion = _evidence(entry, text, part.turns)
    statement = _statement(text, entry, turn, part.known)
    if replaced and replaced.scope.kind is entry.scope:
        statement = _replacing(statement, replaced, excerpt.quote + (suggestion.quote if suggestion else ""))
    kind = EvidenceKind.ACCEPTED if suggestion else EvidenceKind.SAID
    return Proposal(statement, entry.scope, excerpt, kind, suggestion)


def _evidence(entry: MemoryEntry, text: str, turns: Sequence[Turn]) -> tuple[Turn, Excerpt, Excerpt | None]:
    """A short quote such as "yes" may stand in several turns: the latest that supports the statement is taken."""
    own_words = "\n".join(f"{turn.message.speaker} {turn.shown}" for turn in turns if turn.is_persons)
    about_work = entry.scope == ScopeKind.PROJECT or entry.kind in _RULE_KINDS
    fault = "its quote is not in the person's words"
    for index, turn in reversed(list(enumerate(turns))):
        if not turn.is_persons or not (excerpt := find_quote(entry.quote, turn)):
            continue
        before = turns[index - 1] if index and not turns[index - 1].is_persons else None
        # A correction leaves unsaid what the assistant has just done, or names in its reply.
        around = "\n".join(near.shown for near in turns[max(0, index - 1) : index + 2] if not near.is_persons)
        quote, done = f"{turn.message.speaker}\n{excerpt.quote}", before.shown if before else ""
        support = SupportingText(quote, own_words, around, about_work, done=done)
        lack = lack_of_support(text, support)
        if not lack and not (turn.message.picked and entry.suggestion.strip()):
            return turn, excerpt, None
        if not entry.suggestion.strip():
            fault = lack or fault
        elif not (offered := find_quote(entry.suggestion, before) if before else None):
            fault = "its suggestion is not what the assistant had just said"
        elif not turn.message.picked and (not says_yes(excerpt.quote) or holds_back(turn.own)):
            fault = "the person did not say yes to its suggestion"
        elif lack := lack_of_support(text, replace(support, suggestion=offered.quote)):
            fault = lack
        else:
            return turn, excerpt, offered
    raise DroppedError(fault)


def _statement(text: str, entry: MemoryEntry, turn: Turn, known: Sequence[Memory]) -> Statement:
    """Topic, slots and dates are worked out here, as for the built-in curator, so that a model cannot invent them."""
    message, about_project = turn.message, entry.scope == ScopeKind.PROJECT
    for memory in known:
        same = memory.scope.kind == entry.scope and normalise(memory.text) == normalise(text)
        if same and message.speaker in ("", memory.statement.subject):
            return memory.statement
    statement = statement_of(text, message.said_at, message.speaker, about_project=about_project)
    # What has an end is a plan, whatever the model says, and the person's words are no lesson.
    if entry.kind in tuple(Category) and entry.kind != Category.LESSON and not statement.ends_on:
        return replace(statement, category=Category(entry.kind))
    return statement


def lesson_proposal(entry: LessonEntry, part: Part) -> Proposal:
    if not part.with_lessons:
        raise DroppedError("no lesson was asked for")
    statement = lesson_statement(one_line(entry.text))
    if fault := fault_of_statement(statement):
        raise DroppedError(fault)
    replaced = _named_memory(entry.replaces, part.known)
    excerpt = _finding(entry.quote, part.turns)
    if lack := lack_of_support_for_lesson(statement.text, excerpt.quote, "\n".join(t.shown for t in part.turns)):
        raise DroppedError(lack)
    # The agent's words never retire a rule of the person's.
    if replaced and replaced.statement.is_lesson and replaced.scope.kind is ScopeKind.PROJECT:
        statement = _replacing(statement, replaced, excerpt.quote)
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


def _named_memory(memory_id: str, known: Sequence[Memory]) -> Memory | None:
    """Raises DroppedError for one that the model was not shown."""
    if (memory_id := memory_id.strip()) in ("", NONE):
        return None
    if (memory := next((memory for memory in known if memory.id == memory_id), None)) is None:
        raise DroppedError("it names a memory that it was not shown")
    return memory


def _replacing(statement: Statement, old: Memory, evidence: str) -> Statement:
    """Share a slot with the old memory, unless nothing but the model's word ties the two together."""
    was = old.statement
    if was.subject and not statement.subject and gist(was.subject) <= gist(statement.text):
        statement = replace(statement, subject=was.subject, subject_kind=was.subject_kind)
    related = gist(was.text) & gist(f"{statement.text} {evidence}") or _CHANGE.search(evidence)
    if not related or statement.key == was.key or statement.subject.lower() != was.subject.lower():
        return statement
    return replace(statement, slots=(*statement.slots, VERSION_OF + old.id))
