"""What the account's service tells its callers."""

from dataclasses import dataclass

from afterword.domain.errors import AfterwordError
from afterword.store.accounts import Account
from afterword.text.display import counted


@dataclass(frozen=True, slots=True)
class AccountState:
    account: Account
    waiting: int  # changes in the outbox
    shared: int  # memories and attachments that are on the server
    cached_pages: int
    asking: tuple[str, ...]  # the ids of published pages that wait for the person's consent
    refused: tuple[str, ...]  # those that the person told us to leave alone
    held: int  # entities and assets that we would archive, were they not published

    @property
    def condition(self) -> str:
        if self.account.signed_out:
            return "signed out" + (f" with {counted(self.waiting, 'change')} to send" if self.waiting else "")
        if self.waiting:
            return f"{counted(self.waiting, 'change')} to send"
        if self.account.failures:
            return "the last sync failed"
        return "up to date" if self.account.synced_at else "not synced yet"

    @property
    def contents(self) -> str:
        parts = [f"{counted(self.shared, 'item')} sent", f"{counted(self.cached_pages, 'page')} read back"]
        if self.held:
            parts.append(f"{self.held:,} to be archived once unpublished")
        return ", ".join(parts)

    @property
    def summary(self) -> str:
        return f"{self.account.host}, {self.condition}; sharing {self.account.choices.shared}"


@dataclass(frozen=True, slots=True)
class SyncReport:
    pages_written: int = 0
    pages_read: int = 0
    uploaded: int = 0
    waiting: int = 0
    errors: tuple[AfterwordError, ...] = ()

    @property
    def summary(self) -> str:
        pages, files = counted(self.pages_written, "page"), counted(self.uploaded, "attachment")
        left = f" Still to send: {counted(self.waiting, 'change')}." if self.waiting else ""
        return f"Wrote {pages}, read {self.pages_read:,}, and uploaded {files}.{left}"


@dataclass(frozen=True, slots=True)
class Disconnected:
    server: str
    revoked: bool
    unsent: int
