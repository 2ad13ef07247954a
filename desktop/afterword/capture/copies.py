"""Copies that lost their messages' ids: SpecStory's histories and DotClaw's archives. They are matched by text."""

import re
from collections import defaultdict

from afterword.capture.batches import Batch, Captured
from afterword.domain.messages import Role
from afterword.domain.sources import COPIES_SOURCE
from afterword.store.database import EACH, Queries, Row, each

_COMPARED = 1000  # characters; far fewer than an abridged copy keeps
_DISTINCTIVE = 40  # characters; a shorter text may stand in another message by chance
_PICTURE = re.compile(r"\[Image #\d+\] *")  # the agents' own readers take this out


async def held_elsewhere(db: Queries, batch: Batch) -> set[bytes]:
    """The fingerprints of messages that are stored already, as a copy or as its original.

    A copy has no pictures. So of a message with one, the picture stays in the batch, without the words.
    """
    return await _with_original(db, batch) | await _with_copy(db, batch) | await _abridged(db, batch)


async def _with_original(db: Queries, batch: Batch) -> set[bytes]:
    """All of such a copy stays out, since it may hold what was left out of the original."""
    query = "SELECT 1 FROM conversations WHERE external_id = ? AND source != ?"
    read_along = {thread.conversation for thread, _ in batch.messages if thread.source != COPIES_SOURCE}
    found: set[bytes] = set()
    for thread, messages in batch.messages:
        if thread.source == COPIES_SOURCE and (
            thread.conversation in read_along or await db.value(query, (thread.conversation, thread.source))
        ):
            found.update(message.fingerprint for message in messages)
    return found


async def _with_copy(db: Queries, batch: Batch) -> set[bytes]:
    """The copies' own fingerprints come too, so that taking their import back leaves what a source has read."""
    originals = [(thread.conversation, some) for thread, some in batch.messages if thread.source != COPIES_SOURCE]
    copies: dict[str, list[Row]] = defaultdict(list)
    for row in await db.all(
        f"""SELECT external_id, fingerprint, role, text, captured_at FROM conversations c
            CROSS JOIN messages m ON m.conversation_id = c.id WHERE external_id IN {EACH} AND source = ?""",
        (each({conversation for conversation, _ in originals}), COPIES_SOURCE),
    ):
        copies[row["external_id"]].append(row)
    found: set[bytes] = set()
    for conversation, messages in originals:
        for index, message in enumerate(messages) if conversation in copies else ():
            if copy := next((row for row in copies[conversation] if _holds(row, message, found)), None):
                found.add(copy["fingerprint"])
                if message.attachments:
                    messages[index] = message._replace(text="")
                else:
                    found.add(message.fingerprint)
    return found


def _holds(copy: Row, message: Captured, matched: set[bytes]) -> bool:
    """A copy may join a turn's replies. A second "yes" needs a second copy."""
    if message.action or copy["role"] != message.role:
        return False
    if not message.text or (message.said_at or 0) > copy["captured_at"]:
        return False
    text = _PICTURE.sub("", copy["text"]).strip() if message.attachments else copy["text"]
    if len(message.text) >= _DISTINCTIVE:
        return message.text in text
    if message.role == Role.ASSISTANT and message.text in text.split("\n"):
        return True
    return message.text == text and copy["fingerprint"] not in matched


async def _abridged(db: Queries, batch: Batch) -> set[bytes]:
    """Those whose message another conversation of their source holds."""
    found: set[bytes] = set()
    for source in {thread.source for thread, messages in batch.messages if messages[0].abridged}:
        rows = await db.all(
            """SELECT role, substr(text, 1, ?), external_id FROM conversations c
               CROSS JOIN messages m ON m.conversation_id = c.id WHERE source = ?""",
            (_COMPARED, source),
        )
        holders = {(role, start): conversation for role, start, conversation in rows}
        for thread, messages in batch.messages:
            for message in messages if thread.source == source else ():
                holder = holders.setdefault((message.role, message.text[:_COMPARED]), thread.conversation)
                if message.abridged and holder != thread.conversation:
                    found.add(message.fingerprint)
    return found
