"""The lines of a server's pages that stand for what we share. Each is stored before its request is sent."""

from collections.abc import Iterable
from enum import StrEnum

from afterword.store.database import EACH, Transaction, each


class LineState(StrEnum):
    ADDING = "adding"
    WRITTEN = "written"
    REMOVING = "removing"
    FOUND = "found"
    DROPPED = "dropped"


# A line's next state: if it is on the page, and if it is not. None deletes its row.
_NEXT: dict[str, tuple[LineState, LineState | None]] = {
    LineState.ADDING: (LineState.WRITTEN, None),
    LineState.REMOVING: (LineState.WRITTEN, None),
    LineState.WRITTEN: (LineState.WRITTEN, LineState.DROPPED),
    LineState.DROPPED: (LineState.WRITTEN, LineState.DROPPED),
    LineState.FOUND: (LineState.FOUND, None),
}


async def add(tx: Transaction, rows: Iterable[tuple[object, ...]]) -> None:
    await tx.run_many(
        "INSERT INTO account_lines (account_id, item, dates, page, digest, state) VALUES (?,?,?,?,?,?)", rows
    )


async def reassign(tx: Transaction, line_id: int, item: str, dates: str) -> None:
    await tx.update("account_lines", line_id, {"item": item, "dates": dates})


async def start_removing(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"UPDATE account_lines SET state = 'removing' WHERE id IN {EACH}", (each(ids),))


async def remove(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM account_lines WHERE id IN {EACH}", (each(ids),))


async def place(tx: Transaction, account_id: int, page: str, digests: Iterable[str]) -> None:
    """The page that these lines were meant for has been created."""
    await tx.run(
        f"UPDATE account_lines SET page = ? WHERE account_id = ? AND page IS NULL AND digest IN {EACH}",
        (page, account_id, each(digests)),
    )


async def remove_unplaced(tx: Transaction, account_id: int, items: Iterable[str] | None = None) -> None:
    """The page that these lines, or all that have none, were meant for was never created."""
    await tx.run(
        f"DELETE FROM account_lines WHERE account_id = ? AND page IS NULL AND (? OR item IN {EACH})",
        (account_id, items is None, each(items or ())),
    )


async def remove_placed(tx: Transaction, account_id: int) -> None:
    await tx.run("DELETE FROM account_lines WHERE account_id = ? AND page IS NOT NULL", (account_id,))


async def drop_page(tx: Transaction, account_id: int, page: str) -> None:
    """Archiving a page takes our lines off the server for good, as deleting each would."""
    on_page, where = "account_id = ? AND page = ?", (account_id, page)
    await tx.run(f"DELETE FROM account_lines WHERE {on_page} AND state NOT IN ('written', 'dropped')", where)
    await tx.run(f"UPDATE account_lines SET state = 'dropped', page = '' WHERE {on_page}", where)


async def reconcile(
    tx: Transaction, account_id: int, page: str, present: set[str], *, by_owner: bool
) -> tuple[set[str], bool]:
    """Go by the digests that the page has now. Returns those that are ours, and whether a removal has landed."""
    rows = await tx.all("SELECT * FROM account_lines WHERE account_id = ? AND page = ?", (account_id, page))
    outcomes = [(row, _NEXT[row["state"]][row["digest"] not in present]) for row in rows]
    gone = [row for row, state in outcomes if state is None]
    # If another computer may have withdrawn a line that we share, we write our own. The owner's word is final.
    dropped = {row["id"] for row in gone if by_owner and row["state"] == LineState.FOUND}
    await tx.run(f"UPDATE account_lines SET state = 'dropped', digest = '' WHERE id IN {EACH}", (each(dropped),))
    await remove(tx, {row["id"] for row in gone} - dropped)
    await tx.run_many(
        "UPDATE account_lines SET state = ? WHERE id = ?",
        [(state, row["id"]) for row, state in outcomes if state not in (None, row["state"])],
    )
    return {row["digest"] for row in rows} & present, any(row["state"] == LineState.REMOVING for row in gone)
