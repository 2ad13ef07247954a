"""The lines of a server's pages that stand for what we share. Each is stored before its request is sent."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from afterword.store.database import EACH, Transaction, each


class LineState(StrEnum):
    ADDING = "adding"
    WRITTEN = "written"
    REMOVING = "removing"
    FOUND = "found"
    DROPPED = "dropped"


class Seen(NamedTuple):
    version: str
    tagged: bool


async def add(tx: Transaction, account_id: int, state: LineState, lines: Iterable[tuple[object, ...]]) -> None:
    """Each is an item, its dates, a page and a digest."""
    change = "INSERT INTO account_lines (account_id, state, item, dates, page, digest) VALUES (?,?,?,?,?,?)"
    await tx.run_many(change, [(account_id, state, *line) for line in lines])


async def reassign(tx: Transaction, lines: Iterable[tuple[str, str, int]]) -> None:
    """Each is an item, its dates, and the id of the line that now stands for it."""
    change = "UPDATE account_lines SET item = ?1, dates = ?2 WHERE id = ?3 AND (item, dates) != (?1, ?2)"
    await tx.run_many(change, list(lines))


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


async def drop_page(tx: Transaction, account_id: int, page: str, *, lost: bool) -> None:
    """Archiving a page takes our lines off the server for good, as deleting each would. `lost` ones are sent again."""
    await reconcile(tx, account_id, page, {}, by_owner=False, lost=lost)
    await tx.run("UPDATE account_lines SET page = '' WHERE account_id = ? AND page = ?", (account_id, page))


async def reconcile(
    tx: Transaction, account_id: int, page: str, present: Mapping[str, Seen], *, by_owner: bool, lost: bool
) -> tuple[dict[str, LineState], bool]:
    """Go by the digests that the page has now. Returns the state of those that we know, and whether a removal landed.

    With `lost`, what is missing was not deleted by anyone: the server has gone back to a backup.
    """
    states: dict[str, LineState] = {}
    removed_any = False
    for row in await tx.all("SELECT * FROM account_lines WHERE account_id = ? AND page = ?", (account_id, page)):
        was, seen = LineState(row["state"]), present.get(row["digest"])
        if seen and was is LineState.FOUND:
            states[row["digest"]] = was
        # A line that has lost its tag is still ours. One with another tag is another computer's.
        elif seen and (seen.version == row["dates"] or not (seen.tagged or was is LineState.ADDING)):
            states[row["digest"]] = LineState.WRITTEN
            if (was, row["dates"]) != (LineState.WRITTEN, seen.version):
                await tx.update("account_lines", row["id"], {"state": LineState.WRITTEN, "dates": seen.version})
        # If another computer may have withdrawn a line that we share, we write our own. The owner's word is final.
        elif was is LineState.FOUND and by_owner:
            await tx.update("account_lines", row["id"], {"state": LineState.DROPPED, "digest": ""})
        elif was is LineState.WRITTEN and not (seen or lost):
            await tx.update("account_lines", row["id"], {"state": LineState.DROPPED})
        elif seen or was is not LineState.DROPPED:
            await remove(tx, [row["id"]])
            removed_any |= was is LineState.REMOVING
    return states, removed_any
