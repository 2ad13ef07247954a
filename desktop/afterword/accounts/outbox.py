"""The outbox: the difference between what is shared now and what we last wrote. Nothing is queued, so nothing is stale.

Replacing, editing, moving, unsharing, undoing and forgetting all come down to lines that should or should not be there.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from afterword.accounts.entries import SharedItem, entity_key, shared_entries
from afterword.accounts.errors import StoppedError
from afterword.store.account_lines import LineState
from afterword.store.accounts import Account, account_in_use
from afterword.store.database import Database, Row
from afterword.store.pauses import Pauses

NOT_OURS = (LineState.FOUND, LineState.DROPPED)


class OutdatedError(Exception):
    """What was about to be sent is no longer shared."""


@dataclass(frozen=True, slots=True)
class Pending:
    additions: list[SharedItem]
    removals: list[Row]  # of account_lines, each with its page's `subject`
    emptied_pages: list[str]
    unused_links: list[Row]  # of account_links
    unmatched: list[Row]  # of account_lines: others' lines that we no longer have a reason to know

    @property
    def count(self) -> int:
        """A line whose date has changed counts once."""
        lines = {entry.item for entry in self.additions} | {row["item"] for row in self.removals}
        return len(lines) + len(self.emptied_pages) + sum(not link["held"] for link in self.unused_links)


class Outbox:
    def __init__(self, database: Database, account: Account) -> None:
        self._database = database
        self._entries: dict[str, SharedItem] | None = None
        self.account = account  # as it was when the entries were read

    async def pending(self) -> Pending:
        entries, mine = await self._current_entries(), (self.account.id,)
        lines = await self._database.all(
            """SELECT l.*, p.subject, p.consent FROM account_lines l
               LEFT JOIN account_pages p ON p.account_id = l.account_id AND p.address = l.page
               WHERE l.account_id = ?""",
            mine,
        )
        current = {row["item"] for row in lines if self.is_current(row)}
        ours = [row for row in lines if row["state"] not in NOT_OURS and row["consent"] != "refused"]
        subjects = {entry.subject for entry in entries.values()}
        used = {entity_key(subject.name) for subject in subjects} | {e.file.sha256 for e in entries.values() if e.file}
        links = await self._database.all("SELECT * FROM account_links WHERE account_id = ?", mine)
        return Pending(
            additions=[entry for item, entry in entries.items() if item not in current],
            removals=[row for row in ours if self.is_stale(row)],
            emptied_pages=await self._database.column(
                "SELECT address FROM account_pages WHERE account_id = ? AND emptied", mine
            ),
            unused_links=[link for link in links if link["key"] not in used],
            unmatched=[row for row in lines if row["state"] in NOT_OURS and row["item"] not in entries],
        )

    def is_stale(self, line: Row) -> bool:
        entry = (self._entries or {}).get(line["item"])
        return entry is None or entry.dates != line["dates"]

    def is_current(self, line: Row) -> bool:
        """Whether its entry needs no writing."""
        return line["state"] in NOT_OURS or (line["state"] == LineState.WRITTEN and not self.is_stale(line))

    async def confirm(self, entries: Iterable[SharedItem] = ()) -> None:
        """Call it just before anything leaves the computer: a sync takes a while, and the person may have acted."""
        if await Pauses(self._database).current():
            raise StoppedError("Afterword is paused, so nothing is sent.", "Run `afterword resume`.")
        current = await self._current_entries()
        if any(entry.item not in current for entry in entries):
            raise OutdatedError

    async def _current_entries(self) -> dict[str, SharedItem]:
        account = await account_in_use(self._database)
        if account is None or account.id != self.account.id:
            raise disconnected()
        if self._entries is None or account.changes != self.account.changes:
            self._entries, self.account = await shared_entries(self._database, account), account
        return self._entries


def disconnected() -> StoppedError:
    return StoppedError("The account was disconnected during the sync.", "Connect it again to go on.")
