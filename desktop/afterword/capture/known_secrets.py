"""What a `Masker` remembers between scans. Its key stays out of the database, so no backup can confirm a guess."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.capture.redaction import Masker, own_patterns
from afterword.store.database import Database
from afterword.system.files import write_atomically
from afterword.system.options import SECRET_PATTERNS
from afterword.system.paths import Home
from afterword.system.settings import Settings

_KEY_SIZE = 32


@dataclass(frozen=True, slots=True)
class KnownSecrets:
    """For text that is stored without being captured: memories and reminders that someone writes."""

    home: Home
    database: Database
    settings: Settings

    async def masker(self) -> Masker:
        """Call it outside a transaction."""
        return await load_masker(self.home, self.database, own_patterns(self.settings.get(SECRET_PATTERNS)))


async def load_masker(home: Home, database: Database, patterns: Sequence[re.Pattern[str]] = ()) -> Masker:
    if not home.masking_key.exists():
        async with database.transaction():  # so that two processes do not each make one
            if not home.masking_key.exists():
                write_atomically(home.masking_key, secrets.token_bytes(_KEY_SIZE))
    key = home.masking_key.read_bytes()[:_KEY_SIZE].ljust(_KEY_SIZE)
    return Masker(patterns, key, await database.column("SELECT hash FROM known_secrets"))
