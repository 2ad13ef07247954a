"""API keys. Each is kept in the keyring under its server's origin, so it cannot reach another."""

import re

from afterword.domain.errors import UsageError
from afterword.learning.models.errors import UnansweredError
from afterword.store import model_servers
from afterword.store.database import Database
from afterword.system.keyring import Keyring, KeyringError
from afterword.system.paths import Home


class Keys:
    def __init__(self, home: Home, database: Database) -> None:
        self._keyring = Keyring(home)
        self._database = database

    async def has(self, server: str) -> bool:
        return bool(await self._database.value("SELECT 1 FROM model_keys WHERE server = ?", (server,)))

    async def get(self, server: str) -> str | None:
        """Never prompts: it runs in the background. A locked keyring is no reason to go on without the key."""
        if not await self.has(server):
            return None
        try:
            return await self._keyring.get(secret_name(server), prompt=False)
        except KeyringError as error:
            raise UnansweredError(f"The model's API key cannot be read. {error.title}", error.action) from None

    async def set(self, server: str, key: str) -> None:
        if not re.fullmatch(r"[!-~]{1,4000}", key):
            raise UsageError(
                "That is not an API key.", "A key is one line of letters, digits and signs, with no spaces."
            )
        await self._keyring.set(secret_name(server), key)
        async with self._database.transaction() as tx:
            await model_servers.note_key(tx, server, stored=True)

    async def remove(self, server: str) -> None:
        if await self.has(server):
            await self._keyring.delete(secret_name(server))
            async with self._database.transaction() as tx:
                await model_servers.note_key(tx, server, stored=False)

    async def remove_all(self) -> list[str]:
        """Returns their servers."""
        for server in (servers := await self._database.column("SELECT server FROM model_keys")):
            await self.remove(server)
        return servers


def secret_name(server: str) -> str:
    return f"model key {server}"
