"""One ledger for each conversation: what it has been sent, and how much of its budget that took."""

from collections.abc import Iterable
from dataclasses import dataclass

from afterword.domain.time import DAY, MINUTE, Moment, now
from afterword.store.database import Queries, Transaction

# A client that names no conversation is taken to have begun another after so long without a delivery.
UNNAMED_IDLE = 30 * MINUTE
_KEPT = 90 * DAY


@dataclass(frozen=True, slots=True)
class Ledger:
    agent: str
    conversation: str
    spent: int = 0
    used_up: bool = False
    sent: frozenset[str] = frozenset()
    stale: bool = False  # what is stored under this name is an earlier conversation's


async def read(db: Queries, agent: str, conversation: str) -> Ledger:
    row = await db.one("SELECT * FROM ledgers WHERE agent = ? AND conversation = ?", (agent, conversation))
    if row is None:
        return Ledger(agent, conversation)
    if row["heard_at"] is None and row["used_at"] < now() - UNNAMED_IDLE:
        return Ledger(agent, conversation, stale=True)
    sent = await db.column("SELECT key FROM ledger_entries WHERE ledger_id = ?", (row["id"],))
    return Ledger(agent, conversation, row["spent"], bool(row["used_up"]), frozenset(sent))


async def charge(tx: Transaction, ledger: Ledger, tokens: int, keys: Iterable[str], *, used_up: bool = False) -> None:
    """Charged before the reply leaves, since we never learn whether it arrived."""
    if ledger.stale:
        await start_afresh(tx, ledger.agent, ledger.conversation)
    ledger_id = await tx.value(
        """INSERT INTO ledgers (agent, conversation, spent, used_up, used_at) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET spent = spent + excluded.spent, used_up = excluded.used_up,
                                     used_at = excluded.used_at RETURNING id""",
        (ledger.agent, ledger.conversation, tokens, used_up, now()),
    )
    await tx.run_many("INSERT OR IGNORE INTO ledger_entries VALUES (?, ?)", [(ledger_id, key) for key in keys])


async def start_afresh(tx: Transaction, agent: str, conversation: str) -> None:
    await tx.run("DELETE FROM ledgers WHERE agent = ? AND conversation = ?", (agent, conversation))


async def is_briefing_due(db: Queries, agent: str, conversation: str) -> bool:
    due = "SELECT briefing_due FROM ledgers WHERE agent = ? AND conversation = ?"
    return bool(await db.value(due, (agent, conversation)))


async def hear(tx: Transaction, agent: str, conversation: str, client: int, *, briefing_due: bool = False) -> None:
    """A hook of this process spoke for the conversation."""
    await tx.run("DELETE FROM ledgers WHERE used_at < ?", (now() - _KEPT,))
    await tx.run(
        """INSERT INTO ledgers (agent, conversation, client, briefing_due, heard_at, used_at)
           VALUES (:agent, :conversation, :client, :due, :at, :at)
           ON CONFLICT DO UPDATE SET client = :client, briefing_due = :due, heard_at = :at, used_at = :at""",
        {"agent": agent, "conversation": conversation, "client": client, "due": briefing_due, "at": now()},
    )


async def leave_out(tx: Transaction, agent: str, conversation: str, at: Moment) -> None:
    """What was said or done at that moment is not to be kept."""
    await tx.run(
        "UPDATE ledgers SET left_out_at = max(ifnull(left_out_at, 0), ?) WHERE agent = ? AND conversation = ?",
        (at, agent, conversation),
    )


async def is_left_out(db: Queries, agent: str, conversation: str) -> bool:
    """Whether that is so of the turn that is under way."""
    since_prompt = "SELECT left_out_at >= heard_at FROM ledgers WHERE agent = ? AND conversation = ?"
    return bool(await db.value(since_prompt, (agent, conversation)))


async def was_heard_in_pause(db: Queries, agent: str, conversation: str) -> bool:
    """Whether the turn that is under way began during the present pause, so that capture has not read it."""
    query = """SELECT 1 FROM ledgers CROSS JOIN pauses
               WHERE agent = ? AND conversation = ? AND ended_at IS NULL AND heard_at >= started_at"""
    return bool(await db.value(query, (agent, conversation)))


async def conversation_of(db: Queries, agent: str, client: int, since: Moment) -> str | None:
    """Clients do not tell an MCP server which conversation calls, but the same process runs the hooks."""
    found: str | None = await db.value(
        "SELECT conversation FROM ledgers WHERE client = ? AND agent = ? AND heard_at >= ? ORDER BY heard_at DESC",
        (client, agent, since),
    )
    return found
