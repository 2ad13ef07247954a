"""The outbox: the difference between what is shared now and what we last wrote. Nothing is queued, so nothing is stale.

Replacing, editing, moving, unsharing, undoing and forgetting all come down to lines that should or should not be there.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from afterword.accounts.entries import SharedItem, entity_key, mark_entries, shared_entries
from afterword.accounts.errors import StoppedError
from afterword.domain.time import Moment
from afterword.store.account_copies import CopyState
from afterword.store.account_lines import LineState
from afterword.store.accounts import Account, account_in_use
from afterword.store.database import Database, Queries, Row
from afterword.store.pauses import Pauses
from afterword.store.tombstones import Tombstones

NOT_OURS = (LineState.FOUND, LineState.DROPPED)


class OutdatedError(Exception):
    """What was about to be sent is no longer shared."""


@dataclass(frozen=True, slots=True)
class Pending:
    additions: list[SharedItem]
    removals: list[Row]  # of account_lines, each with its page's `subject`
    erasures: list[Row]  # of account_copies, likewise: others' lines that were forgotten
    emptied_pages: list[str]
    unused_links: list[Row]  # of account_links
    unmatched: list[Row]  # of account_lines: others' lines that we no longer have a reason to know
    deleted: dict[int, SharedItem]  # by the id in account_lines: memories whose lines were deleted or edited there

    @property
    def count(self) -> int:
        """A line whose date has changed counts once."""
        lines = {entry.item for entry in self.additions} | {row["item"] for row in self.removals}
        links = sum(not link["held"] for link in self.unused_links)
        return len(lines) + len(self.erasures) + len(self.emptied_pages) + links


class Outbox:
    def __init__(self, database: Database, tombstones: Tombstones, account: Account) -> None:
        self._database = database
        self._tombstones = tombstones
        self._entries: dict[str, SharedItem] | None = None
        self._withheld: list[SharedItem] = []
        self.forgotten: dict[str, Moment] = {}  # the ids that we owe a mark for
        self.account = account  # as it was when the entries were read

    def invalidate(self) -> None:
        """After reading pages, which changes what is known of ids."""
        self._entries = None

    async def pending(self) -> Pending:
        entries, mine = await self._current_entries(), (self.account.id,)
        lines = await self._database.all(
            """SELECT l.*, p.subject, p.consent FROM account_lines l
               LEFT JOIN account_pages p ON p.account_id = l.account_id AND p.address = l.page
               WHERE l.account_id = ?""",
            mine,
        )
        current = {row["item"] for row in lines if self.is_current(row)}
        deleted = self._deleted([row for row in lines if row["state"] == LineState.DROPPED])
        ours = [row for row in lines if row["state"] not in NOT_OURS and row["consent"] != "refused"]
        current |= {entry.item for entry in deleted.values()}
        subjects = {entry.subject for entry in entries.values()}
        used = {entity_key(subject.name) for subject in subjects} | {e.file.sha256 for e in entries.values() if e.file}
        links = await self._database.all("SELECT * FROM account_links WHERE account_id = ?", mine)
        return Pending(
            additions=[entry for item, entry in entries.items() if item not in current],
            removals=[row for row in ours if self.is_stale(row)],
            erasures=[row for row in await self.erasures() if row["consent"] != "refused"],
            emptied_pages=await self._database.column(
                "SELECT address FROM account_pages WHERE account_id = ? AND emptied", mine
            ),
            unused_links=[link for link in links if link["key"] not in used],
            unmatched=[
                row
                for row in lines
                if row["state"] in NOT_OURS and row["id"] not in deleted
                if not (row["item"] in entries and self.is_current(row))
            ],
            deleted=deleted,
        )

    def _deleted(self, dropped: list[Row]) -> dict[int, SharedItem]:
        """A memory is still known by its tag when its subject has changed, as it does with its project's name."""
        entries = [entry for entry in (*(self._entries or {}).values(), *self._withheld) if dropped and entry.tag]
        known = {name: entry for entry in entries for name in (entry.item, entry.dates)}
        return {row["id"]: one for row in dropped if (one := known.get(row["item"]) or known.get(row["dates"]))}

    async def erasures(self, page: str | None = None) -> list[Row]:
        """Lines of what was forgotten, whoever wrote or edited them."""
        rows = await self._database.all(
            f"""SELECT c.page, c.digest, c.note, c.said_at, c.state, c.memory_id, p.subject, p.consent,
                       k.id AS held, max(n.forgotten_at, n.marked_at) AS until
                FROM account_copies c JOIN account_pages p ON p.account_id = c.account_id AND p.address = c.page
                LEFT JOIN account_notes n ON n.account_id = c.account_id AND n.id = c.note
                LEFT JOIN memories k ON k.id = c.memory_id
                WHERE c.account_id = ?1 AND {"c.page = ?2" if page else "?2 IS NULL"} AND (k.id IS NULL OR until)""",
            (self.account.id, page),
        )
        return [
            row
            for row in rows
            if row["state"] == CopyState.FORGOTTEN
            or max(row["until"] or 0, self.forgotten.get(row["note"], 0)) >= max(row["said_at"] or 0, 1)
            or (row["memory_id"] and not row["held"] and self._tombstones.covers_memory(row["memory_id"]))
        ]

    def is_stale(self, line: Row) -> bool:
        entry = (self._entries or {}).get(line["item"])
        return entry is None or entry.dates != line["dates"]

    def is_current(self, line: Row) -> bool:
        """Whether its entry needs no writing. A mark that someone deleted is put back."""
        if line["state"] == LineState.DROPPED and (entry := (self._entries or {}).get(line["item"])):
            return not entry.forgotten_at
        return line["state"] in NOT_OURS or (line["state"] == LineState.WRITTEN and not self.is_stale(line))

    async def confirm(self, entries: Iterable[SharedItem] = ()) -> None:
        """Call it just before anything leaves the computer: a sync takes a while, and the person may have acted."""
        if await Pauses(self._database).current():
            raise StoppedError("Afterword is paused, so nothing is sent.", "Run `afterword resume`.")
        current = await self._current_entries()
        if any(entry.item not in current for entry in entries):
            raise OutdatedError

    async def _current_entries(self) -> dict[str, SharedItem]:
        account = await still_connected(self._database, self.account.id)
        if self._entries is None or account.changes != self.account.changes:
            self.forgotten = await self._forgotten()
            marks = {entry.item: entry for entry in mark_entries(self.forgotten)}
            shared = await shared_entries(self._database, account)
            self._withheld = [shared.pop(item) for item, entry in list(shared.items()) if entry.withheld]
            self._entries, self.account = marks | shared, account
        return self._entries

    async def _forgotten(self) -> dict[str, Moment]:
        """Only a tombstone calls for a mark. A memory that was taken back, or lost in a restore, has none."""
        found = {}
        for note in await self._database.all(
            """SELECT n.id, n.memory_id, n.said_at, n.forgotten_at,
                      k.id IS NULL AND max(n.forgotten_at, n.marked_at) < max(n.said_at, 1) AS unexplained
               FROM account_notes n LEFT JOIN memories k ON k.id = n.memory_id
               WHERE n.account_id = ? AND (n.forgotten_at OR unexplained)""",
            (self.account.id,),
        ):
            if note["unexplained"] and (at := self._tombstones.forgotten_at(note["memory_id"])):
                found[note["id"]] = max(at, note["said_at"])
            elif note["forgotten_at"]:
                found[note["id"]] = note["forgotten_at"]
        return found


async def still_connected(db: Queries, account_id: int) -> Account:
    if account := await account_in_use(db, account_id):
        return account
    raise StoppedError("The account was disconnected during the sync.", "Connect it again to go on.")
