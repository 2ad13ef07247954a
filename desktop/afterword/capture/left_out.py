"""What follows from words that are never stored: the reply to them is left out, and their later echoes are hidden."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from afterword.capture.batches import Captured, Thread
from afterword.domain.messages import Role
from afterword.privacy.causes import Cause
from afterword.privacy.suppressions import hide_echoes
from afterword.store import open_requests
from afterword.store.database import Queries, Transaction
from afterword.store.home_key import key_beside
from afterword.store.open_requests import UNSTORED_REPLY, Conversation, OpenRequest


@dataclass
class PrivateReplies:
    """The replies to a private part, or to what an ignored folder held. A reply may come with a later scan."""

    tx: Transaction
    awaited: dict[Conversation, list[OpenRequest]]

    @classmethod
    async def read(cls, tx: Transaction) -> "PrivateReplies":
        return cls(tx, await open_requests.by_conversation(tx, unstored=True))

    async def among(self, thread: Thread, messages: Sequence[Captured], ignored: Set[bytes]) -> set[bytes]:
        """The fingerprints of those that reply to a private part, or follow an `ignored` action in its turn."""
        before = awaited = self.awaited.get(thread[:2], [])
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
            self.awaited[thread[:2]] = awaited
            await open_requests.replace(self.tx, thread[:2], awaited, unstored=True)
        return found


class UnstoredClaims:
    """What the person said in words that are left out, by conversation."""

    def __init__(self) -> None:
        self._said: dict[str, list[str]] = defaultdict(list)

    def add(self, thread: Thread, messages: Iterable[Captured], *, tagged: bool = False) -> None:
        """With `tagged`, their private parts alone."""
        for message in messages:
            from afterword.privacy.request_phrases import claims_in  # late: its patterns take a while to compile

            if message.role == Role.USER:
                self._said[thread.conversation] += [message.private] if tagged else claims_in(message.text)

    async def hide_echoes(self, tx: Transaction) -> None:
        """Once the other messages are stored, so that those are compared with the words themselves."""
        for said_in, claims in self._said.items():
            await hide_echoes(tx, key_beside(tx), Cause.NEVER_STORED, "\n".join(claims), said_in)


async def goes_on_elsewhere(db: Queries, thread: Thread, places: Mapping[Conversation, int]) -> bool:
    """Whether the conversation also has messages outside the ignored folder. If not, no trace of it is kept."""
    return places[thread[:2]] > 1 or bool(
        await db.value("SELECT 1 FROM conversations WHERE source = ? AND external_id = ?", thread[:2])
    )
