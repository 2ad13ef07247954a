"""What the person hid in the reader. A restore undoes neither that nor a later unhiding."""

from afterword.privacy.causes import Cause
from afterword.privacy.suppressions import hide_sentences
from afterword.store.database import Queries, Transaction
from afterword.store.messages import message_with, note_unhidden
from afterword.store.suppressions import PLACES, add_pending_hides, remove_suppressions, take_pending_hides


async def carry_over(live: Queries, staged: Transaction) -> None:
    """A hide that only the backup has may be another computer's, so it goes only for an unhiding that came later."""
    last_hidden = await staged.value("SELECT ifnull(max(at), 0) FROM decisions WHERE verb = 'hidden'")
    for fingerprint, at in await live.all("SELECT fingerprint, unhidden_at FROM messages WHERE unhidden_at > 0"):
        if message_id := await message_with(staged, fingerprint):
            await note_unhidden(staged, message_id, at)
            if at >= last_hidden:
                hides = "SELECT id FROM suppressions WHERE message_id = ? AND +cause = ?"
                await remove_suppressions(staged, await staged.column(hides, (message_id, Cause.BY_HAND)))
    hidden = await live.all(f"{PLACES} WHERE s.cause = ? UNION ALL SELECT * FROM pending_hides", (Cause.BY_HAND,))
    # The words that these echo are gone, so they would not be found again in a message that comes back.
    echoes = await live.all(f"{PLACES} WHERE s.cause IN (?, ?)", (Cause.FORGOTTEN, Cause.NEVER_STORED))
    await add_pending_hides(staged, [*hidden, *[row for row in echoes if not await message_with(staged, row[0])]])
    await hide_arrived(staged)


async def hide_arrived(tx: Transaction) -> None:
    """After messages are stored. One that a restore took away is hidden again as it comes back."""
    await hide_sentences(tx, Cause.BY_HAND, await take_pending_hides(tx))
