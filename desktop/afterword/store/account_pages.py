"""A server's pages as last seen, and the person's consent to changing one while it is published."""

from collections.abc import Collection, Iterable

from afterword.store.database import EACH, Transaction, each

_THESE = f"account_id = ? AND address IN {EACH}"


async def put(tx: Transaction, account_id: int, address: str, *columns: object) -> None:
    """The other columns come in the table's order."""
    await tx.run("REPLACE INTO account_pages VALUES (?,?,?,?,?,?,?,?,?,?)", (account_id, address, *columns))


async def remove(tx: Transaction, account_id: int, address: str) -> bool:
    """Whether it was known."""
    where = (account_id, address)
    return bool(await tx.all("DELETE FROM account_pages WHERE account_id = ? AND address = ? RETURNING 1", where))


async def keep_only_ours(tx: Transaction, account_id: int) -> None:
    """Ours stay known, so that what is forgotten meanwhile leaves them if the person connects again."""
    await tx.run(
        """DELETE FROM account_pages WHERE account_id = ?1 AND NOT emptied
           AND address NOT IN (SELECT page FROM account_lines WHERE account_id = ?1 AND page NOT NULL)""",
        (account_id,),
    )


async def give_up_archiving(tx: Transaction, account_id: int, address: str) -> None:
    await tx.run("UPDATE account_pages SET emptied = 0 WHERE account_id = ? AND address = ?", (account_id, address))


async def read_again(tx: Transaction, account_id: int, addresses: Iterable[str]) -> None:
    await tx.run(f"UPDATE account_pages SET revision = 0 WHERE {_THESE}", (account_id, each(addresses)))


async def read_all_again(tx: Transaction) -> None:
    await tx.run("UPDATE account_pages SET revision = 0")


async def ask(tx: Transaction, account_id: int, needing: Collection[str], written: Iterable[str]) -> None:
    """Consent covers one sync: the next change to that page is asked about again."""
    await tx.run(
        f"""UPDATE account_pages SET consent = NULL WHERE account_id = ?
            AND ((consent = 'asked' AND address NOT IN {EACH}) OR (consent = 'allowed' AND address IN {EACH}))""",
        (account_id, each(needing), each(written)),
    )
    await tx.run(
        f"UPDATE account_pages SET consent = 'asked' WHERE {_THESE} AND consent IS NULL", (account_id, each(needing))
    )


async def change_consent(tx: Transaction, account_id: int, addresses: Iterable[str], consent: str | None) -> bool:
    """Only on pages that the person has been asked about. Returns whether there were any."""
    change = f"UPDATE account_pages SET consent = ? WHERE {_THESE} AND consent NOT NULL RETURNING 1"
    return bool(await tx.all(change, (consent, account_id, each(addresses))))
