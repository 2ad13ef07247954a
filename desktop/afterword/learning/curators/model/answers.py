"""Reads a model's answer, and makes a proposal of each entry that the conversation bears out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from afterword.domain.echo import gist
from afterword.domain.memories import Category, EvidenceKind, Memory, Statement
from afterword.domain.proposals import Excerpt, Proposal
from afterword.domain.scope import ScopeKind
from afterword.domain.text import normalise, one_line, sentence_spans
from afterword.learning.checks import fault_of_statement
from afterword.learning.curators.model.requests import PASSING_KINDS, Part
from afterword.learning.curators.model.support import lack_of_support
from afterword.learning.curators.model.turns import GAP, Turn, holds_back, says_yes
from afterword.learning.statements import statement_of
from afterword.memory.keeping import VERSION_OF

_MOST_ENTRIES = 300
_LONGEST_QUOTE = 2000
_LONGEST_SENTENCES = 600  # around a quote; beyond that they are no help to a reader
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|again|actually|new|switch\w*|chang\w+|mov\w+|replac\w+|stopped|quit|sold"
    r"|left|cancel\w+|postponed|correction|wrong)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One memory, as the model gave it."""

    quote: str
    text: str
    scope: str
    kind: str = ""
    suggestion: str = ""
    replaces: str = ""


class DroppedError(Exception):
    """Its message is the reason, which is safe to log."""


def entries_in(answer: object) -> list[Entry]:
    """Raises ValueError if the answer is not in the schema: a broken answer must not pass for an empty one."""
    listed = answer.get("memories") if isinstance(answer, dict) else None
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise ValueError("no list of memories")
    if len(listed) > _MOST_ENTRIES:
        raise ValueError("more memories than any request holds")
    entries = []
    for item in listed:
        given = {field.name: item[field.name] for field in fields(Entry) if item.get(field.name) is not None}
        if not {"quote", "text"} <= given.keys() or not all(isinstance(value, str) for value in given.values()):
            raise ValueError("a memory lacks a field")
        if given.get("scope") not in (ScopeKind.PERSONAL, ScopeKind.PROJECT):
            raise ValueError("a memory has no scope")
        entries.append(Entry(**given))
    return [entry for entry in entries if entry.kind not in PASSING_KINDS]


def proposal_of(entry: Entry, part: Part) -> Proposal:
    """Raises DroppedError."""
    text = one_line(entry.text)
    if text and (fault := fault_of_statement(Statement(text))):
        raise DroppedError(fault)
    replaced = next((memory for memory in part.known if memory.id == entry.replaces.strip()), None)
    if entry.replaces.strip() and replaced is None:
        raise DroppedError("it names a memory that it was not shown")
    turn, quote, suggestion = _evidence(entry, text, part.turns)
    scope = ScopeKind(entry.scope)
    statement = _statement(text, entry, turn, part.known)
    if replaced and replaced.scope.kind is scope:
        statement = _replacing(statement, replaced, quote + (suggestion.quote if suggestion else ""))
    kind = EvidenceKind.ACCEPTED if suggestion else EvidenceKind.SAID
    return Proposal(statement, scope, Excerpt(turn.message.id, quote), kind, suggestion)


def _evidence(entry: Entry, text: str, turns: Sequence[Turn]) -> tuple[Turn, str, Excerpt | None]:
    """A short quote such as "yes" may stand in several turns: the latest that bears the statement out is taken."""
    context = "\n".join(f"{turn.message.speaker} {turn.shown}" for turn in turns if turn.is_persons)
    fault = "its quote is not in the person's words"
    for before, turn in reversed(list(zip([None, *turns], turns, strict=False))):
        if not turn.is_persons or not (quote := _found(entry.quote, turn, turn.own)):
            continue
        spoken = f"{turn.message.speaker}\n{quote}"
        if not (lack := lack_of_support(text, spoken, context=context)):
            return turn, quote, None
        fault = lack
        if not entry.suggestion.strip():
            continue
        offered = _found(entry.suggestion, before, before.message.text) if before and not before.is_persons else None
        if not before or not offered:
            fault = "its suggestion is not what the assistant had just said"
        elif not says_yes(quote) or holds_back(turn.own):
            fault = "the person did not say yes to its suggestion"
        elif lack := lack_of_support(text, spoken, offered, context):
            fault = lack
        else:
            return turn, quote, Excerpt(before.message.id, offered)
    raise DroppedError(fault)


def _found(quote: str, turn: Turn, searched: str) -> str | None:
    """The message's own sentences around a quote. Models change case and punctuation, and may leave off a "not"."""
    pieces = re.findall(r"\w+|[^\w\s\x00-\x7f’‘“”…—–]", quote.replace(GAP, " "))
    if not pieces or len(quote) > _LONGEST_QUOTE:
        return None
    edge = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
    pattern = re.compile(r"\W{0,12}?".join(map(re.escape, pieces)).join(edge), re.IGNORECASE)
    if not pattern.search(turn.shown) or not (match := pattern.search(searched)):
        return None
    spans = [(start, end) for start, end in sentence_spans(searched) if start < match.end() and match.start() < end]
    start = max(spans[0][0], match.start() - _LONGEST_SENTENCES // 2)
    end = min(spans[-1][1], match.end() + _LONGEST_SENTENCES // 2)
    return turn.message.text[start:end]


def _statement(text: str, entry: Entry, turn: Turn, known: Sequence[Memory]) -> Statement:
    """Topic, slots and dates are worked out here, as for the built-in curator, so that a model cannot invent them."""
    message, about_project = turn.message, entry.scope == ScopeKind.PROJECT
    for memory in known:
        same = memory.scope.kind == entry.scope and normalise(memory.text) == normalise(text)
        if same and message.speaker in ("", memory.statement.subject):
            return memory.statement
    statement = statement_of(text, message.said_at, message.speaker, about_project=about_project)
    if entry.kind in tuple(Category) and not statement.ends_on:  # what has an end is a plan, whatever the model says
        return replace(statement, category=Category(entry.kind))
    return statement


def _replacing(statement: Statement, old: Memory, evidence: str) -> Statement:
    """Share a slot with the old memory, unless nothing but the model's word ties the two together."""
    was = old.statement
    if was.subject and not statement.subject and gist(was.subject) <= gist(statement.text):
        statement = replace(statement, subject=was.subject, subject_kind=was.subject_kind)
    related = gist(was.text) & gist(f"{statement.text} {evidence}") or _CHANGE.search(evidence)
    if not related or statement.key == was.key or statement.subject.lower() != was.subject.lower():
        return statement
    return replace(statement, slots=(*statement.slots, VERSION_OF + old.id))
