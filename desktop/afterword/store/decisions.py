"""The record of what was decided, and where."""

from collections.abc import Iterable
from dataclasses import dataclass

from afterword.domain.review import Origin
from afterword.domain.time import Moment, now
from afterword.store.attachment_listing import Attachments
from afterword.store.database import Queries, Row, Transaction


@dataclass(frozen=True, slots=True)
class Decision:
    at: Moment
    verb: str
    origin: Origin
    about: str  # empty once its text has been forgotten or erased


async def record_decision(
    tx: Transaction,
    verb: str,
    origin: Origin,
    *,
    job_id: int | None = None,
    change_id: int | None = None,
    attachment_id: int | None = None,
    memory_id: str | None = None,
    detail: str = "",
) -> None:
    """`verb` is shown as it is, such as "approved". `detail` must not hold the person's text."""
    await tx.run(
        """INSERT INTO decisions (at, verb, origin, job_id, change_id, attachment_id, memory_id, detail)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (now(), verb, origin, job_id, change_id, attachment_id, memory_id, detail),
    )


async def copy_decisions(tx: Transaction, rows: Iterable[Row], memory_id: str) -> None:
    """About a memory, from another copy of the database."""
    await tx.run_many(
        """INSERT INTO decisions (at, verb, origin, memory_id) SELECT ?1, ?2, ?3, ?4
           WHERE NOT EXISTS (SELECT 1 FROM decisions WHERE memory_id = ?4 AND at = ?1 AND verb = ?2)""",
        [(row["at"], row["verb"], row["origin"], memory_id) for row in rows],
    )


async def latest_forgetting(db: Queries) -> int | None:
    """Its decision's id, which is recorded before anything is erased."""
    found: int | None = await db.value("SELECT id FROM decisions WHERE verb = 'forgot' ORDER BY id DESC LIMIT 1")
    return found


async def redirect_decisions(tx: Transaction, old_memory: str, new_memory: str) -> None:
    await tx.run("UPDATE decisions SET memory_id = ? WHERE memory_id = ?", (new_memory, old_memory))


async def past_decisions(db: Queries, limit: int, offset: int = 0) -> list[Decision]:
    rows = await db.all(
        """SELECT d.at, d.verb, d.origin, d.attachment_id, coalesce(c.text, m.text) AS text,
                  coalesce('Job j' || d.job_id, d.detail) AS other
           FROM decisions d
           LEFT JOIN changes c ON c.id = d.change_id
           LEFT JOIN memories m ON m.id = d.memory_id
           ORDER BY d.id DESC LIMIT ? OFFSET ?""",
        (limit, offset),
    )
    files = await Attachments(db).get_many(filter(None, (row["attachment_id"] for row in rows)))
    names = {file.id: file.name for file in files}
    return [
        Decision(at, verb, Origin(origin), names.get(attachment_id, other) if text is None else text)
        for at, verb, origin, attachment_id, text, other in rows
    ]


async def has_been_used(db: Queries) -> bool:
    """Whether the person has begun, in the window or with commands."""
    tables = ("decisions", "sources", "conversations", "memories")
    return bool(await db.value("SELECT " + " OR ".join(f"EXISTS (SELECT 1 FROM {table})" for table in tables)))
