"""What a proposal must pass before the person sees it. No curator is trusted."""

from collections.abc import Mapping
from dataclasses import replace

from afterword.capture.redaction import MASK, mask_secrets
from afterword.domain.memories import MAX_STATEMENT_LENGTH, EvidenceKind, Statement, SubjectKind
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Proposal
from afterword.domain.text import one_line


def fault_of(proposal: Proposal, messages: Mapping[int, Message]) -> str | None:
    """Why the proposal must be dropped, in words that are safe to log."""
    message = messages.get(proposal.excerpt.message_id)
    quote = proposal.excerpt.quote
    if message is None:
        return "it cites a message that is not in the job"
    # Another tool's notes are nobody's words. A model's answer has no way to choose that kind.
    is_citable = message.role is Role.USER or proposal.kind is EvidenceKind.IMPORTED
    if not is_citable or not quote.strip() or quote not in message.text:
        return "its quote is not in the person's words"
    if proposal.kind is EvidenceKind.ACCEPTED or proposal.suggestion:
        suggestion = proposal.suggestion
        offer = messages.get(suggestion.message_id) if suggestion else None
        if not suggestion or not offer or offer.role is not Role.ASSISTANT or offer.id > message.id:
            return "it has a yes, but no suggestion before it"
        if not suggestion.quote.strip() or suggestion.quote not in offer.text:
            return "its suggestion is not in the assistant's words"
    return fault_of_statement(proposal.statement)


def fault_of_statement(statement: Statement) -> str | None:
    text = one_line(statement.text)
    if not text:
        return "it is empty"
    if len(text) > MAX_STATEMENT_LENGTH:
        return f"it is longer than {MAX_STATEMENT_LENGTH:,} characters"
    if MASK in text or mask_secrets(text) != text:
        return "it holds a secret, such as a key or a password"
    if statement.starts_on and statement.ends_on and statement.ends_on < statement.starts_on:
        return "it ends before it starts"
    return None


def tidied(statement: Statement, speaker: str) -> Statement:
    """One line, and about the speaker where the history names them and the statement names nobody else."""
    statement = replace(statement, text=one_line(statement.text), subject=one_line(statement.subject))
    if speaker and not statement.subject:
        return replace(statement, subject=speaker, subject_kind=SubjectKind.PERSON)
    return statement
