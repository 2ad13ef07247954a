"""The one rule for what a reader other than the person gets. Stored text stays whole, and is filtered as it is read.

A reader of memories adds `SHOWN_MEMORY` to its query. A reader of messages or passages selects `ORIGIN` beside the
text, and passes both to `Visibility.shown`. tests/privacy/test_readers.py finds a module that does neither.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from afterword.domain.scope import Reach
from afterword.domain.time import Moment
from afterword.privacy.causes import (
    ANSWERED,
    HIDDEN_MEMORIES,
    REQUESTED,
    UNHIDDEN,
    UNSHARED_MEMORIES,
    Cause,
    Echoes,
    Suppression,
    Unstored,
    decided,
    suppressed,
    unstored,
)
from afterword.privacy.echoes import EchoIndex, UnstoredEchoes, action_words, cached_gist, in_force
from afterword.store.database import EACH, Queries, Row, Transaction, each
from afterword.store.home_key import key_beside
from afterword.system.threads import in_daemon_thread
from afterword.text.display import printable
from afterword.text.sentences import sentence_spans, sentences, spans_touching, without_spans

Span = tuple[int, int]

# A condition on a memory. Format it with the table's alias.
SHOWN_MEMORY = f"{{0}}.id NOT IN {HIDDEN_MEMORIES}"
# The same for an account, whatever agents get of it.
SHARED_MEMORY = f"{{0}}.id NOT IN ({UNSHARED_MEMORIES})"
# The same for an attachment, which is hidden while a request to forget covers a message that it came with,
# or the person hides all of that message.
SHOWN_ATTACHMENT = f"""NOT EXISTS (SELECT 1 FROM message_attachments ma CROSS JOIN {REQUESTED}
                                   AND m.id = ma.message_id AND ma.attachment_id = {{0}}.id)
    AND NOT EXISTS (SELECT 1 FROM message_attachments ma CROSS JOIN suppressions s ON s.message_id = ma.message_id
                    WHERE ma.attachment_id = {{0}}.id AND +s.cause = '{Cause.BY_HAND}' AND s.sentence = '')"""
# Columns of the message `m` and its conversation `c`, for `Origin.of`. Both may be NULL, as they are for a document.
ORIGIN = f"""m.id AS origin_message, c.external_id AS origin_conversation, m.role AS origin_role,
            m.said_at AS origin_said_at,
            m.job_id IN (SELECT job_id FROM unscreened) AS origin_unscreened, {ANSWERED} AS origin_answers"""

_FEW = 300  # suppressions, which are indexed in a few milliseconds
_MAY_BE_CUT = 1500  # characters: a passage may hold only a piece of so long a sentence


class Origin(NamedTuple):
    """Where a text was said."""

    message_id: int | None = None
    conversation: str = ""  # the source's own id
    by_assistant: bool = False
    answers: int | None = None  # the person's message that it replies to
    unscreened: bool = False
    said_at: Moment | None = None

    @classmethod
    def of(cls, row: Row) -> "Origin":
        return cls(
            row["origin_message"],
            row["origin_conversation"] or "",
            row["origin_role"] == "assistant",
            row["origin_answers"],
            bool(row["origin_unscreened"]),
            row["origin_said_at"],
        )


class Visibility:
    """What was hidden at one moment. While that stays the same, `visibility_for` returns the same object."""

    def __init__(
        self,
        suppressions: tuple[Suppression, ...],
        claims: tuple[Unstored, ...] = (),
        key: bytes = b"",
        *,
        is_person: bool = False,
    ) -> None:
        self._is_person = is_person
        self._unhidden = {(one.message_id, one.quote) for one in suppressions if one.cause == UNHIDDEN}
        hiding = [one for one in suppressions if one.cause != UNHIDDEN]
        self._suppressions = in_force(hiding, (claim.said_in for claim in claims))
        self._echoes = EchoIndex(self._suppressions)
        self._unstored = UnstoredEchoes(key, claims)
        self._hides_nothing = not (self._suppressions or claims)
        self._by_message: dict[int | None, list[Suppression]] = defaultdict(list)
        for one in self._suppressions:
            if one.message_id and one.quote:
                self._by_message[one.message_id].append(one)

    def shown(self, text: str, origin: Origin) -> str:
        """The text without its hidden sentences."""
        return without_spans(text, hidden) if (hidden := self.hidden(text, origin)) else text

    def hidden(self, text: str, origin: Origin) -> list[Span]:
        """Whole sentences, in order."""
        if origin.unscreened and not self._is_person:
            return sentence_spans(text)
        if self._hides_nothing:
            return []
        own = {span for one in self._by_message.get(origin.message_id, ()) for span in _own_words(text, one)}
        return [
            (start, end)
            for start, end in sentence_spans(text)
            if (start, end) in own
            or self._echoes.is_echo(text[start:end], origin.conversation, origin.answers, origin.by_assistant)
            or (
                self._unstored.is_echo(text[start:end], origin.conversation, origin.said_at, origin.by_assistant)
                and (origin.message_id, text[start:end]) not in self._unhidden
            )
        ]

    def hides_action(self, text: str, prompt: Origin) -> bool:
        """A path or a command names a thing by one word, in any later turn. Hashes cannot tell a single word."""
        words = action_words(text)
        reply = prompt._replace(message_id=None, by_assistant=True, answers=prompt.message_id)
        return (
            prompt.conversation in self._unstored.conversations
            or self._echoes.is_mentioned(words, prompt.conversation)
            or bool(self.hidden(f"{words}\n{text}", reply))
        )

    def causes(self, text: str, origin: Origin) -> list[tuple[Span, Cause]]:
        """Each hidden sentence with one reason, to tell the person. What no stored words explain was forgotten."""
        reasons: dict[Span, Cause] = {}
        hidden = self.hidden(text, origin)
        for cause, alone in self._by_cause if hidden else ():
            reasons = dict.fromkeys(alone.hidden(text, origin), cause) | reasons
        return [(span, reasons.get(span, Cause.FORGOTTEN)) for span in hidden]

    @cached_property
    def _by_cause(self) -> list[tuple[Cause, "Visibility"]]:
        own = {cause: tuple(one for one in self._suppressions if one.cause == cause) for cause in reversed(Cause)}
        return [(cause, Visibility(suppressions)) for cause, suppressions in own.items() if suppressions]

    def title(self, title: str, conversation: str, *, unscreened: bool = False) -> str:
        """A title may sum a conversation up in any words, so it goes with anything personal that is hidden there."""
        origin = Origin(None, conversation, unscreened=unscreened)
        return "" if conversation in self._untitled or self.hidden(title, origin) else title

    @cached_property
    def _untitled(self) -> set[str]:
        about_work = (Cause.UNAPPROVED, Echoes.NONE)
        personal = {one.said_in for one in self._suppressions if one.said_in and (one.cause, one.echoes) != about_work}
        return personal.union(self._unstored.conversations)


_WHOLE = Visibility((), is_person=True)
_built = lru_cache(maxsize=4)(Visibility)
_built_of_decisions = lru_cache(maxsize=1)(Visibility)
_last_read: WeakKeyDictionary[Queries, tuple[object, tuple[Suppression, ...], tuple[Unstored, ...]]] = (
    WeakKeyDictionary()
)


async def visibility_for(db: Queries, reach: Reach, *, seconds: float | None = None) -> Visibility:
    """As of now. The causes are read again after any commit but a ledger's, so no decision has to announce itself.

    Indexing thousands of claims takes a while the first time. Raises TimeoutError if that takes over `seconds`.
    """
    if reach.withheld:
        return _WHOLE
    started = time.monotonic()
    version = (reach, await db.version())
    read_at, found, claims = _last_read.get(db, (None, (), ()))
    if read_at != version or isinstance(db, Transaction):
        _last_read[db] = _, found, claims = version, await suppressed(db, reach), await unstored(db)
    key = key_beside(db) if claims else b""
    if len(found) + len(claims) < _FEW:
        return _built(found, claims, key)
    left = None if seconds is None else seconds - (time.monotonic() - started)
    return await asyncio.wait_for(in_daemon_thread(lambda: _built(found, claims, key)), left)


async def changes_kept_back(db: Queries, change_ids: Sequence[int]) -> set[int]:
    """Those that would give agents something that the person has hidden, rejected, forgotten or kept out."""
    rows = await db.all(
        f"""SELECT h.id, h.text, e.quote, e.conversation, {ORIGIN}
            FROM changes h CROSS JOIN evidence e ON e.change_id = h.id
            LEFT JOIN messages m ON m.id = e.message_id LEFT JOIN conversations c ON c.id = m.conversation_id
            WHERE h.id IN {EACH} AND h.scope != 'private' AND e.copy_of IS NULL""",
        (each(change_ids),),
    )
    if not rows:
        return set()
    found, claims = await decided(db), await unstored(db)

    def hidden() -> Iterator[int]:
        visibility = _built_of_decisions(found, claims, key_beside(db) if claims else b"")
        for row in rows:
            origin = Origin.of(row)._replace(conversation=row["conversation"] or "", unscreened=False)
            if visibility.hidden(row["quote"], origin) or visibility.hidden(row["text"], Origin()):
                yield row["id"]

    return await asyncio.to_thread(set, hidden())


def _own_words(text: str, one: Suppression) -> list[Span]:
    if one.quote == text and one.cause != Cause.EDITED:  # seeking each sentence of a long message would take minutes
        return sentence_spans(text)
    spans = [span for quote in sentences(printable(one.quote)) for span in spans_touching(text, quote)]
    if not spans or len(one.quote) > _MAY_BE_CUT:
        spans += [(a, b) for a, b in sentence_spans(text) if b - a > _MAY_BE_CUT]
    if len(one.quote) > _MAY_BE_CUT:
        spans += [(a, b) for a, b in sentence_spans(text) if text[a:b] in one.quote]
    if one.cause != Cause.EDITED:
        return spans
    detail = cached_gist(one.claim) - cached_gist(one.approved)
    return [(a, b) for a, b in spans if detail & cached_gist(text[a:b])]
