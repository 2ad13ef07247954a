"""Remembering, hiding and forgetting a message, or a part of one."""

from dataclasses import dataclass

from afterword.capture.known_secrets import KnownSecrets
from afterword.conversations.listing import Overview
from afterword.conversations.turns import Turn
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.memories import MAX_STATEMENT_LENGTH, Evidence, EvidenceKind, lesson_statement
from afterword.domain.messages import Message, Role
from afterword.domain.review import Origin
from afterword.domain.scope import Scope
from afterword.domain.time import now
from afterword.learning.checks import fault_of_statement, with_speaker
from afterword.learning.manual_edits import described, keep_by_hand
from afterword.learning.prose import own_prose
from afterword.privacy.causes import UNHIDDEN, Cause
from afterword.privacy.erasing.targets import Target
from afterword.privacy.suppressions import hide_sentences
from afterword.privacy.visibility import Span
from afterword.store.database import EACH, Database, Queries, Row, each
from afterword.store.decisions import record_decision
from afterword.store.messages import note_unhidden
from afterword.store.suppressions import remove_suppressions
from afterword.system.threads import in_daemon_thread
from afterword.text.sentences import sentence_spans, sentences
from afterword.text.stems import gist

_PART = "Part of a conversation"


@dataclass(frozen=True, slots=True)
class TextSelection:
    turn: Turn
    span: Span | None = None  # None: the whole message

    @property
    def text(self) -> str:
        return self.turn.message.text[slice(*self.span)] if self.span else self.turn.message.text

    @property
    def is_hidden_by_hand(self) -> bool:
        """Wholly or in part."""
        hidden, text = self.turn.hidden_by_hand, self.turn.message.text
        if self.span is None or "" in hidden:
            return bool(hidden)
        start, end = self.span
        return any(text.find(one, max(0, start - len(one) + 1), end + len(one) - 1) >= 0 for one in hidden)

    @property
    def is_taken_for_forgotten(self) -> bool:
        """All of it, so that one who means to hide a whole message does not show a part instead."""
        text = self.turn.message.text
        echoes = {text[start:end] for (start, end), cause in self.turn.hidden if cause is Cause.FORGOTTEN}
        return bool(echoes) and echoes.issuperset(self.each_sentence())

    @property
    def can_be_unhidden(self) -> bool:
        return self.is_hidden_by_hand or self.is_taken_for_forgotten

    def each_sentence(self) -> list[str]:
        """As `sentences`, with a whole message spelled out."""
        return self.sentences() if self.span else sentences(self.turn.message.text)

    def sentences(self) -> list[str]:
        """Those that it touches, since hiding and erasing go by sentence. "" stands for the whole message."""
        if self.span is None:
            return [""]
        (start, end), text = self.span, self.turn.message.text
        first = text.rfind("\n", 0, start) + 1
        lines = text[first : max(end, text.find("\n", end) % (len(text) + 1))]
        return [lines[a:b] for a, b in sentence_spans(lines) if first + a < end and start < first + b]


class Selections:
    def __init__(self, database: Database, known_secrets: KnownSecrets) -> None:
        self._database = database
        self._secrets = known_secrets

    async def remember(self, selection: TextSelection, text: str, scope: Scope, origin: Origin) -> str:
        """What the agent wrote becomes a lesson, which agents get as an agent's finding and never as the person's."""
        message = selection.turn.message
        masker = await self._secrets.masker()
        statement = await in_daemon_thread(lambda: described(text, masker, message.said_at))
        is_agents = message.role is Role.ASSISTANT
        statement = lesson_statement(statement.text) if is_agents else with_speaker(statement, message)
        if fault := fault_of_statement(statement):
            raise UsageError(f"That cannot be a memory: {fault}.", "Reword it.")
        quote = await in_daemon_thread(lambda: _quote_for(statement.text, selection.text))
        kind = await in_daemon_thread(lambda: _whose(message, quote))
        async with self._database.transaction() as tx:
            row = await _stored(tx, message)
            evidence = Evidence(kind, quote, message.said_at, row["source"], row["external_id"], message.id)
            return await keep_by_hand(tx, statement, scope, evidence, origin)

    async def hide(self, selection: TextSelection, origin: Origin) -> None:
        message = selection.turn.message
        async with self._database.transaction() as tx:
            await _stored(tx, message)
            await hide_sentences(tx, Cause.BY_HAND, [(message.id, sentence) for sentence in selection.sentences()])
            await record_decision(tx, "hidden", origin, detail=_PART)

    async def unhide(self, selection: TextSelection, origin: Origin) -> None:
        """What another cause hides stays hidden."""
        message = selection.turn.message
        async with self._database.transaction() as tx:
            if selection.is_taken_for_forgotten:
                await hide_sentences(tx, UNHIDDEN, [(message.id, sentence) for sentence in selection.each_sentence()])
            ids = await tx.column(
                f"""SELECT id FROM suppressions WHERE message_id = ? AND +cause = ?
                    AND (? OR sentence = '' OR sentence IN {EACH})""",
                (message.id, Cause.BY_HAND, selection.span is None, each(selection.sentences())),
            )
            await remove_suppressions(tx, ids)
            await note_unhidden(tx, message.id, now())
            await record_decision(tx, "unhidden", origin, detail=_PART)

    async def target(self, selection: TextSelection) -> Target:
        """For the purge."""
        fingerprint = (await _stored(self._database, selection.turn.message))["fingerprint"].hex()
        return Target(excerpts=tuple((fingerprint, sentence) for sentence in selection.sentences()))

    async def whole(self, conversation: Overview) -> Target:
        """By its rows where another source has a conversation of the same id, and by that id otherwise."""
        rows = await self._database.all(
            """SELECT id, source = ? FROM conversations c WHERE external_id = ?
               AND (source = ?1 OR EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id))""",
            (conversation.source, conversation.external_id),
        )
        if all(is_its_own for _, is_its_own in rows):
            return Target(conversation=conversation.external_id)
        return Target(conversation_ids=tuple(row_id for row_id, is_its_own in rows if is_its_own))


async def _stored(db: Queries, message: Message) -> Row:
    row = await db.one(
        """SELECT m.fingerprint, c.source, c.external_id FROM messages m
           CROSS JOIN conversations c ON c.id = m.conversation_id WHERE m.id = ? AND m.text = ?""",
        (message.id, message.text),
    )
    if row is None:
        raise NotFoundError("That message has just been changed or forgotten.", "Select it again.")
    return row


def _whose(message: Message, quote: str) -> EvidenceKind:
    """What the person pasted is not what they said."""
    if message.role is Role.ASSISTANT:
        return EvidenceKind.FOUND
    if message.picked:
        return EvidenceKind.ACCEPTED
    start = message.text.find(quote)
    is_own = own_prose(message.text, doubtful_rules=True)[start : start + len(quote)].strip()
    return EvidenceKind.SAID if is_own else EvidenceKind.IMPORTED


def _quote_for(statement: str, words: str) -> str:
    """The run of sentences that the statement draws on, since agents may be given the quote with it."""
    words, stems = words[: 50 * MAX_STATEMENT_LENGTH], gist(statement)
    shared = {span: len(stems & gist(words[slice(*span)])) for span in sentence_spans(words)}
    most = max(shared.values(), default=0)
    used = [span for span, count in shared.items() if 2 * count >= most]
    if used and used[-1][1] - used[0][0] > MAX_STATEMENT_LENGTH:
        used = [max(used, key=shared.__getitem__)]
    return words[used[0][0] : used[-1][1]][:MAX_STATEMENT_LENGTH] if used else ""
