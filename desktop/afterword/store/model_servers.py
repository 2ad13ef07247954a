"""Which servers have a key in the keyring, and since when each agent's provider has had each address."""

from afterword.domain.time import Moment
from afterword.store.database import Transaction


async def note_key(tx: Transaction, server: str, *, stored: bool) -> None:
    change = (
        "INSERT OR IGNORE INTO model_keys (server) VALUES (?)" if stored else "DELETE FROM model_keys WHERE server = ?"
    )
    await tx.run(change, (server,))


async def note_address(tx: Transaction, agent: str, provider: str, address: str, since: Moment) -> None:
    await tx.run("INSERT OR REPLACE INTO provider_addresses VALUES (?, ?, ?, ?)", (agent, provider, address, since))
