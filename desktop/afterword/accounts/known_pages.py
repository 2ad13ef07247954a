"""What we know of the server's pages. Each that we read or write passes here, to find which lines are ours."""

import json

from afterword.accounts import cache
from afterword.accounts.addresses import address_of, readable_id
from afterword.accounts.context import SyncContext
from afterword.accounts.errors import ToolFailedError
from afterword.accounts.lines import Line
from afterword.accounts.outbox import still_connected
from afterword.accounts.receiving import PageReceiver
from afterword.accounts.schemas import Listing, Page, PageSummary
from afterword.accounts.subjects import FORGOTTEN, IN_PROJECT, UNKNOWN_PROJECT, section_in, subject_key
from afterword.store import account_copies, account_lines, account_links, account_pages
from afterword.store.account_copies import COMPACTION_DELAY
from afterword.store.account_lines import LineState, Seen
from afterword.store.compaction import owe_compaction
from afterword.store.database import Row, Transaction, each

_ROW = "SELECT * FROM account_pages WHERE account_id = ? AND address = ?"
_PROJECT_IN_ADDRESS = f"-{readable_id(address_of('page', IN_PROJECT))}-"


class KnownPages:
    """Lasts for one sync."""

    def __init__(self, sync: SyncContext) -> None:
        self._sync = sync
        self._seen: dict[str, Page] = {}
        self._restored = False  # the server has gone back to a backup of its own

    async def catch_up(self) -> ToolFailedError | None:
        """Read every page that has changed, or on which a write of ours may or may not have landed.

        One page that the server fails on does not stop the sync. Its error is returned.
        """
        listed = {p.address: p for p in await self._sync.server.list_all("list_knowledge_pages", Listing[PageSummary])}
        await self._start_afresh_if_wiped(list(listed))
        failure = await self._read_changed(listed, waiting=True)
        if failure is None:
            async with self._sync.database.transaction() as tx:
                await account_copies.drop_vanished(tx)  # only now is it known that a line has gone, and not moved
            # A line may have waited behind a later wording that has just gone.
            failure = await self._read_changed(listed, waiting=False)
        async with self._sync.database.transaction() as tx:
            if failure is None:
                await account_lines.remove_unplaced(tx, self._sync.account_id)
            unpublished = [address for address, page in listed.items() if not page.published]
            await account_pages.change_consent(tx, self._sync.account_id, unpublished, None)
        return failure

    async def _read_changed(self, listed: dict[str, PageSummary], *, waiting: bool) -> ToolFailedError | None:
        rows = await self._sync.database.all(
            """SELECT address, revision, address IN (
                   SELECT page FROM account_lines WHERE account_id = ?1 AND state IN ('adding', 'removing') AND ?2
                   UNION SELECT page FROM account_copies WHERE account_id = ?1
                   AND (state = 'waiting' AND ?2 OR memory_id NOT IN (SELECT id FROM memories) AND memory_id NOT NULL)
               ) AS uncertain FROM account_pages WHERE account_id = ?1""",
            (self._sync.account_id, waiting),
        )
        due = [row["address"] for row in rows if row["uncertain"]]
        if waiting:
            known = {row["address"]: row["revision"] for row in rows}
            due += [address for address, page in listed.items() if known.get(address) != page.revision_number]
            due += [address for address in known if address not in listed]
            older = {address for address, page in listed.items() if page.revision_number < known.get(address, 0)}
            self._restored = bool(older)
            # Marks come first. What shows a restored server comes last, so that it still does after a kill.
            due = sorted(
                dict.fromkeys(due),
                key=lambda a: (a in older, not (a in listed and FORGOTTEN.could_be(listed[a].title))),
            )
        failure = None
        for done, address in enumerate(due):
            self._sync.progress("Reading pages", done, len(due))
            try:
                await self.read(address)
            except ToolFailedError as error:
                failure = error
        self._restored = False
        return failure

    async def row(self, address: str) -> Row | None:
        return await self._sync.database.one(_ROW, (self._sync.account_id, address))

    async def page(self, address: str) -> Page | None:
        return self._seen.get(address) or await self.read(address)

    async def read(self, address: str) -> Page | None:
        page = await self._sync.server.read("read_knowledge_page", Page, address)
        if page is None:
            await self.note_gone(address)
            return None
        self._sync.report.pages_read += 1
        await self.note(page)
        return page

    async def note(self, page: Page, *, erased: bool = False) -> None:
        """`erased`: we have just removed others' lines from it."""
        text = page.text
        async with self._sync.database.transaction() as tx:
            account = await still_connected(tx, self._sync.account_id)
            before = await tx.one(_ROW, (account.id, page.address))
            present = {line.digest: Seen(line.version, bool(line.note)) for line in text.lines}
            if before is None:
                await account_lines.place(tx, account.id, page.address, present)
            by_owner = bool(before and page.only_owner_edited_since(before["revision"]))
            known, removed_any = await account_lines.reconcile(
                tx, account.id, page.address, present, by_owner=by_owner, lost=self._restored
            )
            if self._restored:
                known |= await self._adopt(tx, page, [line for line in text.lines if line.digest not in known])
            others = [line for line in text.lines if line.digest not in known]
            if before and set(json.loads(before["others"])) - {line.claim for line in text.lines}:
                await owe_compaction(tx, within=COMPACTION_DELAY)
            mark = _project_mark(page, before)
            was_emptied = removed_any or erased or bool(before and before["emptied"])
            values = (
                page.revision_number,
                before["subject"] if before and known else subject_key(page.title, mark),  # it may have been retitled
                mark,
                len(text.markdown),
                each(line.claim for line in others),
                was_emptied and not text.lines and not text.prose and not page.published,
                before["consent"] if before and page.published else None,
                section_in(page.title),
            )
            await account_pages.put(tx, account.id, page.address, *values)
            foreign = [line for line in text.lines if known.get(line.digest) is not LineState.WRITTEN]
            taken = await PageReceiver(tx, self._sync, page, mark).receive(foreign)
            rest = [line for line in others if line.digest not in taken]
            await cache.cache_page(tx, self._sync, account, page, mark, rest)
        self._seen[page.address] = page

    async def note_gone(self, address: str) -> None:
        self._seen.pop(address, None)
        async with self._sync.database.transaction() as tx:
            await account_lines.drop_page(tx, self._sync.account_id, address, lost=self._restored)
            await account_copies.keep_only(tx, self._sync.account_id, address, ())
            if await account_pages.remove(tx, self._sync.account_id, address):
                await owe_compaction(tx, within=COMPACTION_DELAY)
            await cache.uncache_page(tx, address)

    async def _adopt(self, tx: Transaction, page: Page, lines: list[Line]) -> dict[str, LineState]:
        """Lines that we had withdrawn, and that came back with the server's backup, are ours again."""
        query = "SELECT id FROM account_notes WHERE account_id = ? AND sent AND NOT received"
        sent = set(await tx.column(query, (self._sync.account_id,)))
        ours = [line for line in lines if line.note in sent and line.is_intact]
        rows = [(line.digest, line.version, page.address, line.digest) for line in ours]
        await account_lines.add(tx, self._sync.account_id, LineState.WRITTEN, rows)
        return {line.digest: LineState.WRITTEN for line in ours}

    async def _start_afresh_if_wiped(self, listed: list[str]) -> None:
        """A new sign-in that finds none of our pages has reached a new server at the old address."""
        if self._sync.outbox.account.synced_at is not None:
            return
        ours = {line["page"] for line in await self._sync.rows("account_lines", "state = 'written'")}
        if ours and ours.isdisjoint(listed):
            async with self._sync.database.transaction() as tx:
                await account_lines.remove_placed(tx, self._sync.account_id)
                await account_links.remove_answered(tx, self._sync.account_id)


def _project_mark(page: Page, before: Row | None) -> str:
    """A page stays about its project though the introduction that says so is edited away."""
    if mark := page.text.project_mark or (before and before["project"]):
        return str(mark)
    return UNKNOWN_PROJECT if page.text.project_mark is None and _PROJECT_IN_ADDRESS in page.address else ""
