"""The entities and assets that our pages link to. A row is stored before the request that creates one."""

from afterword.store.database import Transaction


async def put(tx: Transaction, account_id: int, kind: str, key: str, likeness: str, address: str | None) -> None:
    """With no address, we are about to ask for it to be created, which makes it ours."""
    await tx.run(
        """INSERT INTO account_links (account_id, kind, key, likeness, address, ours) VALUES (?,?,?,?,?,?)
           ON CONFLICT DO UPDATE
           SET likeness = excluded.likeness, address = excluded.address, ours = ours OR excluded.ours""",
        (account_id, kind, key, likeness, address, address is None),
    )


async def release(tx: Transaction, account_id: int, kind: str, key: str, *, held: bool) -> None:
    """Nothing of ours uses it any more. A `held` one cannot be archived yet, so its row stays."""
    change = "UPDATE account_links SET held = 1" if held else "DELETE FROM account_links"
    await tx.run(f"{change} WHERE account_id = ? AND kind = ? AND key = ?", (account_id, kind, key))


async def remove_answered(tx: Transaction, account_id: int, address: str | None = None) -> bool:
    """The server no longer has the one at this address, or has none at all. Returns whether we knew of any."""
    change = "DELETE FROM account_links WHERE account_id = ? AND address = ifnull(?, address) RETURNING 1"
    return bool(await tx.all(change, (account_id, address)))
