"""What the parts of one sync share."""

from dataclasses import dataclass

from afterword.accounts.client import ContextUse
from afterword.accounts.outbox import Outbox
from afterword.accounts.reports import SyncReport
from afterword.capture.redaction import Masker
from afterword.domain.progress import Progress
from afterword.store.database import Database, Row
from afterword.store.tombstones import Tombstones


@dataclass(frozen=True, slots=True)
class SyncContext:
    database: Database
    tombstones: Tombstones
    masker: Masker
    outbox: Outbox
    server: ContextUse
    progress: Progress
    report: SyncReport

    @property
    def account_id(self) -> int:
        return self.outbox.account.id

    async def rows(self, table: str, condition: str, *parameters: object) -> list[Row]:
        """Those of this account."""
        query = f"SELECT * FROM {table} WHERE account_id = ? AND {condition}"
        return await self.database.all(query, (self.account_id, *parameters))
