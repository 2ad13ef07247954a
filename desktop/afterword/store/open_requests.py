"""The `open_requests` table: requests in a conversation that cover messages which are still to come."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from afterword.domain.time import DAY, Moment, now
from afterword.store.database import EACH, Queries, Transaction, each

REPLY = "reply"  # to words that a request covers
UNSTORED_REPLY = "unstored reply"  # to a message with a private part

Conversation = tuple[str, str]  # a source, and its own id

_IN_FORCE = "(change_id IS NULL OR (SELECT state FROM changes WHERE id = change_id) = 'waiting')"


class OpenRequest(NamedTuple):
    speaker: str
    reach: str  # one of the two above, or the request's extent
    since: Moment | None
    change_id: int | None = None

    def covers(self, said_at: Moment | None) -> bool:
        return self.since is None or said_at is None or said_at >= self.since


async def by_conversation(db: Queries, *, unstored: bool = False) -> dict[Conversation, list[OpenRequest]]:
    found: dict[Conversation, list[OpenRequest]] = {}
    for source, conversation, *request in await db.all(
        f"SELECT * FROM open_requests WHERE (reach = ?) = ? AND {_IN_FORCE}", (UNSTORED_REPLY, unstored)
    ):
        found.setdefault((source, conversation), []).append(OpenRequest(*request))
    return found


async def replace(
    tx: Transaction, conversation: Conversation, requests: Iterable[OpenRequest], *, unstored: bool = False
) -> None:
    await tx.run(
        "DELETE FROM open_requests WHERE source = ? AND conversation = ? AND (reach = ?) = ?",
        (*conversation, UNSTORED_REPLY, unstored),
    )
    await tx.run_many("INSERT INTO open_requests VALUES (?, ?, ?, ?, ?, ?)", [(*conversation, *r) for r in requests])


async def confirm(tx: Transaction, change_ids: Sequence[int]) -> None:
    """These requests were approved, so from now on they erase."""
    await tx.run(f"UPDATE open_requests SET change_id = NULL WHERE change_id IN {EACH}", (each(change_ids),))


async def stretches(db: Queries) -> list[Conversation]:
    """The conversations that are off the record. One that has been silent for a day is left out until it goes on."""
    rows = await db.all(
        f"""SELECT DISTINCT source, conversation FROM open_requests o WHERE reach = 'onward' AND {_IN_FORCE}
            AND EXISTS (SELECT 1 FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
                        WHERE c.source = o.source AND c.external_id = o.conversation AND m.said_at > ?)""",
        (now() - DAY,),
    )
    return [(source, conversation) for source, conversation in rows]
