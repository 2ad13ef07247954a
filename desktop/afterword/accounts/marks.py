"""Forgetting across computers. A mark on the server names a line's random id and a moment, and nothing else.

Any tool on the account can write one. So it reaches only a memory that was on the server under that id, and was last
said before that moment. What would erase much, or something private, is hidden and waits for the person.
"""

from collections.abc import Collection, Sequence

from afterword.domain.memories import Evidence, EvidenceKind
from afterword.domain.progress import Progress
from afterword.domain.review import Origin
from afterword.domain.scope import PRIVATE
from afterword.domain.time import DAY, Moment, now
from afterword.learning import changes
from afterword.privacy.erasing.purge import Purge
from afterword.privacy.erasing.targets import Target
from afterword.store import marks
from afterword.store.account_notes import spared_by_marks
from afterword.store.accounts import Account
from afterword.store.conversations import conversation_row
from afterword.store.database import Database
from afterword.store.jobs import open_job, to_review
from afterword.store.memory_reader import Memories

MOST_A_DAY = 20  # memories with evidence on this computer
_MOST_SENTENCES = 200  # of conversations, at once

_DAY, _COUNT = "day of forgetting for the account", "forgotten for the account"
_ASKING = "This is marked as forgotten on the account. Approve to erase it here too."
# Copies that went with their lines. A first wording has the line's id, and a later one the memory's.
_GONE_BEFORE_THE_MARK = """SELECT DISTINCT one.value FROM account_notes n, json_each(json_array(n.id, n.memory_id)) one
    WHERE n.account_id = ? AND n.received AND NOT n.sent AND n.marked_at >= max(n.said_at, 1)
      AND n.memory_id NOT IN (SELECT id FROM memories) AND one.value NOT IN (SELECT id FROM memories)"""


async def obey_marks(database: Database, purge: Purge, account: Account, progress: Progress) -> tuple[int, int]:
    """Returns how many memories were erased, and how many wait for the person.

    Not under the sync's lock: a restore takes that one while it holds the purge's.
    """
    await purge.forget_in_backups(await database.column(_GONE_BEFORE_THE_MARK, (account.id,)))
    rows = await database.all(
        """SELECT k.id, max(n.marked_at) FROM account_notes n CROSS JOIN memories k ON k.id = n.memory_id
           WHERE n.account_id = ? AND n.marked_at >= max(ifnull(k.said_at, 0), 1)
             AND NOT EXISTS (SELECT 1 FROM changes c WHERE c.target_id = k.id AND EXISTS (
                 SELECT 1 FROM evidence WHERE change_id = c.id AND source = ? AND said_at >= ifnull(k.said_at, 0)))
           GROUP BY k.id""",
        (account.id, account.host),
    )
    if not (marked := {row[0]: row[1] for row in rows}):
        return 0, 0
    progress("Forgetting what another computer forgot", 0, None)
    received = set(await database.column("SELECT id FROM received_memories"))
    copies = {memory_id: at for memory_id, at in marked.items() if memory_id in received}
    erased: dict[str, Moment] = {}
    for some in (marked, *([copies] if 0 < len(copies) < len(marked) else ())):
        if await _erase_if_little(database, purge, some, received):
            erased = some
            break
    rest = [memory_id for memory_id in marked if memory_id not in erased]
    return len(erased), await _ask(database, account, rest) if rest else 0


async def _erase_if_little(database: Database, purge: Purge, marked: dict[str, Moment], received: set[str]) -> bool:
    preview, today = await purge.preview(await _target(database, marked, max(marked.values()))), now() // DAY
    own = [memory for memory in preview.memories if memory.id not in received]
    going = {memory.id for memory in own}
    count = sum(memory.replaced_by not in going for memory in own)  # earlier versions go with theirs
    so_far = (await marks.get(database, _COUNT) or 0) if await marks.get(database, _DAY) == today else 0
    if (
        (count and so_far + count > MOST_A_DAY)
        or len(preview.sentences) > _MOST_SENTENCES
        or any(memory.scope == PRIVATE for memory in own)
    ):
        return False
    async with database.transaction() as tx:
        await marks.put(tx, _DAY, today)
        await marks.put(tx, _COUNT, so_far + count)
    for moment in sorted(set(marked.values())):  # one by one, since what was said after each mark is kept
        memories = await Memories(database).get_many([memory_id for memory_id, at in marked.items() if at == moment])
        if memories:
            await purge.forget(await _target(database, [memory.id for memory in memories], moment), Origin.RULE)
    return True


async def _target(database: Database, memory_ids: Collection[str], as_of: Moment) -> Target:
    return Target(memories=tuple(memory_ids), as_of=as_of, spared=await spared_by_marks(database, memory_ids))


async def _ask(database: Database, account: Account, memory_ids: Sequence[str]) -> int:
    async with database.transaction() as tx:
        if memories := await Memories(tx).get_many(memory_ids):
            job_id = await open_job(tx, await conversation_row(tx, account.host, "forgotten", None), now())
            for memory in memories:
                request = Evidence(EvidenceKind.IMPORTED, _ASKING, now(), account.host)
                await changes.submit_forget(tx, job_id, memory, request)
            for change_id in await tx.column("SELECT change_id FROM evidence WHERE job_id = ?", (job_id,)):
                await changes.reopen(tx, change_id)  # the person may have rejected an earlier request
            await to_review(tx, job_id)
    return len(memories)
