"""What follows from words that are never stored: the reply to them is left out, and their later echoes are hidden."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set

from afterword.capture.batches import Batch, Captured, Thread
from afterword.domain.messages import Role
from afterword.privacy.causes import Cause
from afterword.privacy.suppressions import hide_echoes
from afterword.store import open_requests
from afterword.store.database import Transaction
from afterword.store.home_key import key_beside
from afterword.store.open_requests import UNSTORED_REPLY, Conversation, OpenRequest


class Unstored:
    """For one batch. A reply may come with a later scan, so those that are `awaited` are kept in the database."""

    def __init__(self, tx: Transaction, batch: Batch, awaited: dict[Conversation, list[OpenRequest]]) -> None:
        self._tx = tx
        self._awaited = awaited
        self._places = Counter(thread[:2] for thread in {thread for thread, _ in batch.messages})
        self._claims: dict[str, list[str]] = defaultdict(list)  # the person's, by conversation

    async def replies_among(self, thread: Thread, messages: Sequence[Captured], ignored: Set[bytes]) -> set[bytes]:
        """The fingerprints of those that reply to a private part, or follow an `ignored` action in its turn."""
        before = awaited = self._awaited.get(thread[:2], [])
        found = set()
        for message in messages:
            if message.fingerprint in ignored and not any(request.covers(message.said_at) for request in awaited):
                awaited = [OpenRequest("", UNSTORED_REPLY, message.said_at)]
            is_awaited = any(request.covers(message.said_at) for request in awaited)
            if message.role != Role.USER or message.picked:
                found |= {message.fingerprint} if is_awaited else set()
            elif message.private:
                awaited = [OpenRequest("", UNSTORED_REPLY, message.said_at)]
            elif is_awaited and not message.recoverable:  # words typed during a turn do not end its reply
                awaited = []
        if awaited != before:
            self._awaited[thread[:2]] = awaited
            await open_requests.replace(self._tx, thread[:2], awaited, unstored=True)
        return found

    def add(self, thread: Thread, messages: Iterable[Captured], *, tagged: bool = False) -> None:
        """With `tagged`, their private parts alone."""
        for message in messages:
            from afterword.privacy.request_phrases import claims_in  # late: its patterns take a while to compile

            if message.role == Role.USER:
                self._claims[thread.conversation] += [message.private] if tagged else claims_in(message.text)

    async def add_ignored(self, thread: Thread, messages: Iterable[Captured]) -> None:
        """Only if the conversation also has messages outside the ignored folder. If not, no trace of it is kept."""
        stored = "SELECT 1 FROM conversations WHERE source = ? AND external_id = ?"
        if self._places[thread[:2]] > 1 or await self._tx.value(stored, thread[:2]):
            self.add(thread, messages)

    async def hide_echoes(self) -> None:
        """Once the other messages are stored, so that those are compared with the words themselves."""
        for said_in, claims in self._claims.items():
            await hide_echoes(self._tx, key_beside(self._tx), Cause.NEVER_STORED, "\n".join(claims), said_in)
