"""Hiding text for a cause that no change or memory records by itself.

Nothing is written for a waiting or rejected change, a private memory, an edited proposal or a waiting change with a
`target_id`. Those are read from their own rows, so they begin, end and are restored with them.

With a `change_id`, a suppression holds only while that change waits: rejecting it shows the text again, an undo hides
it again, and deleting it deletes the suppression. Every function here is safe to repeat.
"""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from functools import lru_cache

from afterword.privacy.causes import Cause
from afterword.store.database import Queries, Row, Transaction
from afterword.store.suppressions import add_suppressions, note_claim, remove_suppressions
from afterword.text.sentences import sentences
from afterword.text.stems import gist

_KEY_BYTES = 16
_HASH_BYTES = 4


async def hide_sentences(
    tx: Transaction, cause: Cause, found: Iterable[tuple[int, str]], *, change_id: int | None = None
) -> None:
    """Each is a message's id and a sentence just as that message has it, or "" for all of it.

    The record goes if the sentence is erased.
    """
    holds = "SELECT 1 FROM messages WHERE id = ? AND instr(text, ?)"  # it may have been erased since it was read
    await add_suppressions(tx, cause, change_id, "message_id", [one for one in found if await tx.value(holds, one)])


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


async def hide_echoes(tx: Transaction, cause: Cause, text: str, *, said_in: str = "") -> None:
    """Whatever repeats a sentence of this text, now or later. Only keyed hashes of its stems are stored.

    `said_in` is the source's id of its conversation, where one distinctive word is enough to count as an echo.
    Short sentences such as "Fix the build" match widely, so pass only what is worth hiding.
    """
    known = await tx.value("SELECT hashes FROM suppressions WHERE hashes IS NOT NULL LIMIT 1")
    key = known.split()[0] if known else secrets.token_hex(_KEY_BYTES)
    claims = filter(None, map(gist, sentences(text)))
    rows = [(" ".join([key, *sorted(hashed(key, stem) for stem in claim)]), "") for claim in claims]
    await add_suppressions(tx, cause, None, "hashes", rows, said_in)


async def lift_forgotten(tx: Transaction, text: str) -> None:
    """For a statement that the person keeps now. If they once forgot it, its echoes need no longer be hidden."""
    rows = await tx.all(
        "SELECT id, hashes FROM suppressions WHERE cause = ? AND hashes IS NOT NULL", (Cause.FORGOTTEN,)
    )
    said, claims = gist(text), ((row["id"], *row["hashes"].split()) for row in rows)
    await remove_suppressions(
        tx, [row_id for row_id, key, *hashes in claims if set(hashes) == {hashed(key, stem) for stem in said}]
    )


async def portable(db: Queries) -> list[Row]:
    """What a restore must carry over: all that hangs on no change and cannot be worked out again."""
    return await db.all(
        """SELECT s.cause, m.fingerprint, s.sentence, s.hashes, s.said_in
           FROM suppressions s LEFT JOIN messages m ON m.id = s.message_id
           WHERE s.change_id IS NULL AND s.cause != ? AND (m.id IS NOT NULL OR s.hashes IS NOT NULL)""",
        (Cause.LIFE_FACT,),
    )


async def take_over(tx: Transaction, carried: Sequence[Row]) -> None:
    """Those about a message or a sentence that this database lacks are left out."""
    for cause, fingerprint, sentence, hashes, said_in in carried:
        if hashes:
            await add_suppressions(tx, cause, None, "hashes", [(hashes, "")], said_in)
        elif message_id := await tx.value(
            "SELECT id FROM messages WHERE fingerprint = ? AND instr(text, ?)", (fingerprint, sentence)
        ):
            await hide_sentences(tx, Cause(cause), [(message_id, sentence)])


@lru_cache(maxsize=50_000)
def hashed(key: str, stem: str) -> str:
    return hashlib.blake2b(stem.encode(), key=key.encode(), digest_size=_HASH_BYTES).hexdigest()
