"""Keyed hashes of the values that were masked, by which a masker knows their repeats."""

from collections.abc import Mapping

from afterword.store.database import Transaction


async def save_changes(tx: Transaction, changes: Mapping[bytes, bool]) -> None:
    if changes:
        await tx.run_many("INSERT OR IGNORE INTO known_secrets VALUES (?)", [(h,) for h in changes if changes[h]])
        await tx.run_many("DELETE FROM known_secrets WHERE hash = ?", [(h,) for h in changes if not changes[h]])
