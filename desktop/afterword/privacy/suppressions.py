"""Hiding text for a cause that no change or memory records by itself.

Nothing is written for a waiting or rejected change, a private memory, an edited proposal or a waiting change with a
`target_id`. Those are read from their own rows, so they begin, end and are restored with them.

With a `change_id`, a suppression holds only while that change waits: rejecting it shows the text again, an undo hides
it again, and deleting it deletes the suppression. Every function here is safe to repeat.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from afterword.domain.time import Moment, now
from afterword.privacy.causes import UNHIDDEN, Cause, unstored
from afterword.privacy.echoes import EchoIndex, UnstoredEchoes
from afterword.privacy.hashed_claims import from_format_10, hashed_claims, salt_of
from afterword.store.database import EACH, Database, Queries, Row, Transaction, each
from afterword.store.home_key import key_beside
from afterword.store.messages import message_with
from afterword.store.suppressions import (
    add_hashes,
    add_suppressions,
    note_claim,
    remove_sentences,
    remove_suppressions,
    replace_hashes,
)
from afterword.text.sentences import sentences

_PAGE = 2000  # messages
_OPPOSITES: dict[str, str] = {Cause.FORGOTTEN: UNHIDDEN, UNHIDDEN: Cause.FORGOTTEN}  # of the two, the later holds


async def hide_sentences(
    tx: Transaction, cause: str, found: Iterable[tuple[int, str]], *, change_id: int | None = None
) -> None:
    """Each is a message's id and a sentence just as that message has it, or "" for all of it.

    The record goes if the sentence is erased.
    """
    holds = "SELECT 1 FROM messages WHERE id = ? AND instr(text, ?)"  # it may have been erased since it was read
    held = [one for one in found if await tx.value(holds, one)]
    if opposite := _OPPOSITES.get(cause):
        await remove_sentences(tx, opposite, held)
    await add_suppressions(tx, cause, change_id, "message_id", held)


async def hide_life_facts(tx: Transaction, found: Iterable[tuple[int, str, str]]) -> None:
    """As `hide_sentences`, each with the part of it that tells the fact."""
    for message_id, sentence, claim in found:
        await hide_sentences(tx, Cause.LIFE_FACT, [(message_id, sentence)])
        await note_claim(tx, Cause.LIFE_FACT, message_id, sentence, claim)


async def hide_conversation(
    tx: Transaction, cause: Cause, conversation_id: int, *, change_id: int | None = None
) -> None:
    """All its messages, later ones too, its title, and the echoes of what the person says of themselves there."""
    await add_suppressions(tx, cause, change_id, "conversation_id", [(conversation_id, "")])


async def hide_memories(
    tx: Transaction, cause: Cause, memory_ids: Iterable[str], *, change_id: int | None = None
) -> None:
    """With their earlier versions, their quotes and their echoes."""
    await add_suppressions(tx, cause, change_id, "memory_id", ((memory_id, "") for memory_id in memory_ids))


async def hide_echoes(tx: Transaction, key: bytes, cause: Cause, text: str, said_in: str) -> None:
    """Whatever repeats a sentence of this text, now or later. None of its words is stored.

    `said_in` is the source's id of its conversation, where one distinctive word is enough to count as an echo.
    Short sentences such as "Fix the build" match widely, so pass only what is worth hiding.
    """
    if not (records := await asyncio.to_thread(hashed_claims, key, text)):
        return
    found, latest = await echoes_in(tx, text, said_in)
    await hide_sentences(tx, cause, found)
    await add_hashes(tx, cause, records, said_in, min(latest, now()))


async def echoes_in(db: Queries, text: str, said_in: str) -> tuple[list[tuple[int, str]], Moment]:
    """The sentences of that conversation that take this text up, and when its last message was said."""
    stored = await db.all(
        """SELECT m.id, m.role, m.text, m.said_at FROM conversations c
           CROSS JOIN messages m ON m.conversation_id = c.id WHERE c.external_id = ?""",
        (said_in,),
    )
    index = EchoIndex.of_text(text, said_in)
    found = await asyncio.to_thread(_matching, stored, lambda text, reply: index.is_echo(text, said_in, None, reply))
    return found, max((row["said_at"] or 0 for row in stored), default=0)


async def record_echoes(copy: Database, key: bytes) -> None:
    """Hide by their places the sentences that only hashes hide, for a copy that may be opened without the key."""
    if claims := await unstored(copy):
        echoes = UnstoredEchoes(key, claims)
        async for rows in copy.pages("SELECT id, role, text FROM messages WHERE id > ? ORDER BY id", _PAGE):
            found = await asyncio.to_thread(_matching, rows, echoes.repeats)
            async with copy.transaction() as tx:
                await hide_sentences(tx, Cause.FORGOTTEN, found)


async def lift_forgotten(tx: Transaction, text: str) -> None:
    """For a statement that the person keeps now. If they once forgot it, its echoes need no longer be hidden."""
    forgotten = f"FROM suppressions WHERE hashes IS NOT NULL AND +cause = '{Cause.FORGOTTEN}'"
    salts = {salt_of(record) for record in await tx.column(f"SELECT hashes {forgotten}")}
    records = [record for salt in salts for record in hashed_claims(key_beside(tx), text, salt)]
    await remove_suppressions(tx, await tx.column(f"SELECT id {forgotten} AND hashes IN {EACH}", (each(records),)))


async def rehash_format_10(tx: Transaction, key: bytes) -> None:
    for row_id, record in await tx.all("SELECT id, hashes FROM suppressions WHERE hashes NOT LIKE '%:%'"):
        await replace_hashes(tx, row_id, from_format_10(key, record))


async def carry_over(live: Queries, staged: Transaction) -> None:
    """For a restore: all that hangs on no change and cannot be worked out again."""
    for cause, fingerprint, sentence, hashes, said_in, checked_until in await live.all(
        """SELECT s.cause, m.fingerprint, s.sentence, s.hashes, s.said_in, s.checked_until
           FROM suppressions s LEFT JOIN messages m ON m.id = s.message_id
           WHERE s.change_id IS NULL AND s.cause NOT IN (?, ?) AND (m.id IS NOT NULL OR s.hashes IS NOT NULL)""",
        (Cause.LIFE_FACT, Cause.BY_HAND),  # by_hand.py carries the second
    ):
        if hashes:
            await add_hashes(staged, cause, [hashes], said_in, checked_until)
        elif message_id := await message_with(staged, fingerprint):
            await hide_sentences(staged, cause, [(message_id, sentence)])


def _matching(messages: Sequence[Row], is_echo: Callable[[str, bool], bool]) -> list[tuple[int, str]]:
    return [
        (row["id"], sentence)
        for row in messages
        for sentence in sentences(row["text"])
        if is_echo(sentence, row["role"] == "assistant")
    ]
