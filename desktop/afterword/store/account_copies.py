"""Other computers' lines, and the memories here that rest on them. Such a line is evidence, and goes as it does."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from afterword.domain.scope import PERSONAL, Scope
from afterword.domain.time import DAY
from afterword.store import job_outcomes, marks, memories
from afterword.store.compaction import owe_compaction
from afterword.store.database import EACH, Queries, Transaction, each
from afterword.store.evidence import remove_evidence
from afterword.store.projects import all_projects

# What leaves the server may have been forgotten. The whole file is not rewritten for each line, though.
COMPACTION_DELAY = DAY

# Tables: each line `c` with the memory `k` that says the same now.
HELD = "account_copies c CROSS JOIN memories k ON k.id = c.memory_id AND k.key = c.key"
# A condition on the memory `k`.
WAS_MOVED = "k.id IN (SELECT memory_id FROM decisions WHERE verb = 'moved' AND memory_id NOT NULL)"
PLACED = "placed copy "  # and a line's id: the name of a mark that holds a project's id, 0 if personal, or -1

_RECEIVED = "(SELECT id FROM received_memories)"
_ON_A_PAGE = f"(SELECT k.id FROM {HELD})"
_REPLACE_OUR_OWN = f"""(WITH RECURSIVE later (id) AS (
    SELECT replaced_by FROM memories WHERE replaced_by IS NOT NULL AND id NOT IN {_RECEIVED}
    UNION SELECT replaced_by FROM memories JOIN later USING (id) WHERE replaced_by IS NOT NULL
) SELECT id FROM later)"""
_REPLACED_ON_THE_SERVER = """(WITH RECURSIVE earlier (id) AS (
    SELECT memory_id FROM account_notes WHERE memory_id NOT NULL
    UNION SELECT older.id FROM earlier JOIN memories older ON older.replaced_by = earlier.id
) SELECT id FROM earlier)"""
# A copy whose line went because a memory of our own replaced it stays in that one's history, so that forgetting
# reaches all of it. So does an old wording, which hides what was edited out.
# One that is marked as forgotten is left for the purge.
_WITHOUT_LINE = f"""SELECT DISTINCT k.id FROM received_memories r CROSS JOIN memories k ON k.id = r.id
    JOIN accounts a ON a.id = r.account_id
    WHERE k.id NOT IN {_ON_A_PAGE} AND k.id NOT IN (
        SELECT n.memory_id FROM account_notes n CROSS JOIN memories m ON m.id = n.memory_id
        WHERE n.kept OR n.marked_at >= max(ifnull(m.said_at, 0), 1)
          AND n.account_id IN (SELECT id FROM accounts WHERE state != 'disconnected')
    ) AND (k.replaced_by IS NULL OR k.replaced_by IN {_RECEIVED} OR k.replaced_by NOT IN {_REPLACED_ON_THE_SERVER}
           AND NOT EXISTS (SELECT 1 FROM suppressions WHERE memory_id = k.id AND +cause = 'edited'))
    AND (k.id NOT IN {_REPLACE_OUR_OWN} OR k.replaced_by IS NULL AND a.state != 'disconnected')"""


class CopyState(StrEnum):
    HELD = "held"
    OUTDATED = "outdated"  # its memory has a later wording here
    WAITING = "waiting"  # not taken, as in an ignored project; it is looked at again
    EDITED = "edited"  # by hand, on the server
    FORGOTTEN = "forgotten"


async def put(tx: Transaction, account_id: int, page: str, digest: str, columns: Mapping[str, object]) -> None:
    row = {"account_id": account_id, "page": page, "digest": digest, **columns}
    await tx.run(
        f"REPLACE INTO account_copies ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )


async def keep_only(tx: Transaction, account_id: int, page: str, digests: Iterable[str]) -> None:
    change = f"DELETE FROM account_copies WHERE account_id = ? AND page = ? AND digest NOT IN {EACH}"
    await tx.run(change, (account_id, page, each(digests)))


async def remove_all(tx: Transaction) -> None:
    await tx.run("DELETE FROM account_copies")


async def note_forgotten(tx: Transaction, account_id: int, lines: Iterable[tuple[str, str]]) -> None:
    """Each is a page and a digest."""
    await tx.run_many(
        """UPDATE account_copies SET state = 'forgotten', memory_id = NULL, key = ''
           WHERE account_id = ? AND page = ? AND digest = ? AND state != 'forgotten'""",
        [(account_id, *line) for line in lines],
    )


async def are_withheld(db: Queries) -> bool:
    """Whether there are memories from an account that its setting keeps from agents."""
    return bool(await db.value("SELECT 1 FROM received_memories WHERE agents = 'none'"))


async def drop_vanished(tx: Transaction) -> None:
    """Take away what rests on lines that have gone: copies whole, and from our own memories only that evidence."""
    quotes = await tx.column(
        f"SELECT id FROM account_evidence WHERE memory_id NOT IN {_ON_A_PAGE} AND memory_id NOT IN {_RECEIVED}"
    )
    for row in await remove_evidence(tx, quotes) if quotes else ():
        await memories.redate(tx, row["memory_id"])
    while gone := await tx.column(_WITHOUT_LINE):
        replaced = await tx.column(f"SELECT id FROM memories WHERE replaced_by IN {EACH}", (each(gone),))
        await _note_placed(tx, gone)
        await job_outcomes.drop_requests(tx, gone)
        await memories.remove(tx, gone)
        await memories.show_if_current(tx, replaced)
        await owe_compaction(tx, within=COMPACTION_DELAY)


async def take_placed(tx: Transaction, note: str) -> Scope | None:
    """Where the person had put this line's copy before it last went. Private if that project has gone."""
    if (place := await marks.get(tx, PLACED + note)) is None:
        return None
    await marks.clear(tx, PLACED + note)
    return Scope.of((await all_projects(tx)).get(place)) if place else PERSONAL


async def _note_placed(tx: Transaction, memory_ids: Sequence[str]) -> None:
    """Its line may come back. A copy that a waiting request to forget hides then comes back private."""
    for note, place in await tx.all(
        f"""SELECT n.id, CASE
                WHEN k.scope = 'private' OR EXISTS (
                    SELECT 1 FROM changes c WHERE state = 'waiting' AND (
                        target_id = k.id OR c.id IN (SELECT change_id FROM suppressions WHERE memory_id = k.id))
                ) THEN -1
                WHEN {WAS_MOVED} THEN ifnull(k.project_id, 0) END AS place
            FROM account_notes n CROSS JOIN memories k ON k.id = n.memory_id WHERE k.id IN {EACH} AND place NOT NULL""",
        (each(memory_ids),),
    ):
        await marks.put(tx, PLACED + note, place)
