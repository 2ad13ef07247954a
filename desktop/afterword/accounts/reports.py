"""What the account's service tells its callers."""

from dataclasses import dataclass, field

from afterword.domain.errors import AfterwordError
from afterword.store.accounts import Account
from afterword.text.display import counted


@dataclass(frozen=True, slots=True)
class AccountState:
    account: Account
    waiting: int  # changes in the outbox
    shared: int  # memories and attachments that are on the server
    received: int  # memories that rest on the account alone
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
        parts = [f"{counted(self.shared, 'item')} sent", f"{counted(self.received, 'memory', 'memories')} received"]
        if self.cached_pages:
            parts.append(f"{counted(self.cached_pages, 'page')} copied for search")
        if self.held:
            parts.append(f"{self.held:,} to be archived once unpublished")
        return ", ".join(parts)

    @property
    def summary(self) -> str:
        return f"{self.account.host}, {self.condition}; sharing {self.account.choices.shared}"


@dataclass(slots=True)
class SyncReport:
    """Filled in as the sync goes."""

    written: set[str] = field(default_factory=set)  # pages
    pages_read: int = 0
    uploaded: int = 0
    waiting: int = 0
    errors: tuple[AfterwordError, ...] = ()
    forgotten: int = 0  # memories, because another computer forgot them
    asked: int = 0  # likewise, but hidden until the person decides
    # By subject, page or file, which is not tried again.
    failures: dict[str, AfterwordError] = field(default_factory=dict)

    @property
    def pages_written(self) -> int:
        return len(self.written)

    @property
    def summary(self) -> str:
        pages, files = counted(self.pages_written, "page"), counted(self.uploaded, "attachment")
        forgotten, asked = (counted(count, "memory", "memories") for count in (self.forgotten, self.asked))
        parts = (
            f"Wrote {pages}, read {self.pages_read:,}, and uploaded {files}.",
            self.forgotten and f"Forgot {forgotten} that another computer forgot.",
            self.asked and f"Hid {asked} that another computer forgot: approve in the inbox to erase.",
            self.waiting and f"Still to send: {counted(self.waiting, 'change')}.",
        )
        return " ".join(part for part in parts if part)


@dataclass(frozen=True, slots=True)
class Disconnected:
    server: str
    revoked: bool
    unsent: int
