"""Brings one subject's pages up to date. Lines stay where they are; new ones go where there is room."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from afterword.accounts.addresses import address_of
from afterword.accounts.context import SyncContext
from afterword.accounts.entries import SharedItem
from afterword.accounts.errors import RefusedError, suppress_refusal
from afterword.accounts.known_pages import KnownPages
from afterword.accounts.lines import Line, coverage_of, line_for
from afterword.accounts.links import Links
from afterword.accounts.markdown import without_scheme
from afterword.accounts.outbox import OutdatedError
from afterword.accounts.page_text import FULL_LENGTH, NO_SUBJECT, PageText, introduction
from afterword.accounts.schemas import Created, Page, Shape, Written
from afterword.accounts.subjects import Subject, section_for
from afterword.domain.time import local_day, now
from afterword.store import account_lines, account_notes, account_pages
from afterword.store.account_lines import LineState
from afterword.store.database import Row
from afterword.text.display import counted

_MERGES = 5
_REMOVED = "Removed notes"
_ALLOWED = "address = ? AND consent = 'allowed'"
_HEAD_LENGTH = 200  # a title and an introduction, roughly
_LEAST_LINES = 3  # for a section's own page, when a subject is first divided


@dataclass(frozen=True, slots=True)
class _New:
    entry: SharedItem
    line: Line
    section: str


class PageWriter:
    """Lasts for one sync."""

    def __init__(self, sync: SyncContext, known: KnownPages, links: Links) -> None:
        self._sync = sync
        self._known = known
        self._links = links
        self.needing_consent: set[str] = set()

    async def write(self, subject_key: str, entries: list[SharedItem], pages_with_removals: Collection[str]) -> None:
        """Raises OutdatedError when it learns something that calls for a new plan."""
        assets = await self._links.assets() if any(entry.file for entry in entries) else {}
        new = [
            _New(entry, line_for(entry, assets[entry.file.sha256] if entry.file else None), section_for(entry.text))
            for entry in entries
        ]
        pages = await self._pages_of(subject_key)
        claims = {item.line.claim for item in new}
        for page in pages:
            if not claims.isdisjoint(json.loads(page["others"])) and (seen := await self._known.page(page["address"])):
                new = await self._not_yet_on(seen, new)
        new = _divided(new, pages)
        for page in sorted(pages, key=lambda page: page["address"] not in pages_with_removals):
            here = [item for item in new if item.section == page["section"]]
            has_room = any(page["length"] + len(item.line.markdown) < FULL_LENGTH for item in here)
            if page["consent"] != "refused" and (has_room or page["address"] in pages_with_removals):
                rest = {item.entry.item for item in await self._revise(page["address"], here)}
                new = [item for item in new if item.section != page["section"] or item.entry.item in rest]
        while new:
            new = await self._create(new)

    async def archive(self, address: str) -> None:
        """The server takes no revision for this, so look first: another computer may have written to it since."""
        await self._sync.outbox.confirm()
        row = await self._known.read(address) and await self._known.row(address)
        if not (row and row["emptied"]):
            return
        try:
            await self._sync.server.write_page(
                "archive_knowledge_page", Shape, "Nothing is left on it", address=address
            )
        except RefusedError as error:
            if error.code in ("resource_in_use", "resource_published"):
                async with self._sync.database.transaction() as tx:
                    await account_pages.give_up_archiving(tx, self._sync.account_id, address)
                return
            if error.code != "not_found":
                raise
        await self._known.note_gone(address)

    async def _revise(self, address: str, new: list[_New]) -> list[_New]:
        """Return what did not fit."""
        for merges_left in reversed(range(_MERGES)):
            if not (seen := await self._known.page(address)):
                return new
            new = await self._not_yet_on(seen, new)
            try:
                return await self._update(seen, new)
            except RefusedError as error:
                if error.code not in ("revision_conflict", "not_found") or not merges_left:
                    raise
                await self._known.read(address)
        return new

    async def _update(self, page: Page, new: list[_New]) -> list[_New]:
        _, stale, erased = await self._lines_on(page)
        kept = page.text.without({row["digest"] for row in stale} | erased)
        if page.published and not await self._sync.rows("account_pages", _ALLOWED, page.address):
            fitting, rest = _fit(kept, new)
            if fitting or stale or erased:
                self.needing_consent.add(page.address)
            return rest
        opened = kept.introduced(await self._introduction(new)) if new else kept
        fitting, rest = _fit(opened, new)
        if not (fitting or stale or erased):
            return rest
        text = opened.adding([item.line for item in fitting]) if fitting else kept.tidied()
        if not (text.lines or page.published or text.prose):
            # An archived page can still be read there, and its title may be a name that was forgotten.
            page = page.model_copy(update={"title": _REMOVED})
            text = PageText.new(_REMOVED).introduced(NO_SUBJECT).tidied()
        revision = page.revision_number
        await self._send(page, text, fitting, stale, len(erased), address=page.address, expectedRevisionNumber=revision)
        return rest

    async def _create(self, new: list[_New]) -> list[_New]:
        subject, pages = new[0].entry.subject, await self._pages_of(new[0].entry.subject.key)
        section = new[0].section
        others, new = [i for i in new if i.section != section], [i for i in new if i.section == section]
        is_further = any(page["section"] == section for page in pages)
        since = (new[0].entry.said_on or local_day(now())) if is_further else None
        title = without_scheme(subject.title(section, since))
        if since and (earlier := sum(page["address"].startswith(address_of("page", title)) for page in pages)):
            title += f" ({earlier + 1})"  # one day's notes fill more than a page
        await self._sync.outbox.confirm(item.entry for item in new)
        hits = await self._sync.server.search(title, "knowledge_page")
        await self._look_at(subject, [hit.address for hit in hits if subject.could_be(hit.title)])
        blank = Page.model_construct(address="", title=title, text=PageText.new(title), updated_at=datetime.now(UTC))
        opened = blank.text.introduced(await self._introduction(new))
        fitting, rest = _fit(opened, new)
        if not fitting:
            fitting, rest = new[:1], new[1:]
        send = partial(self._send, blank, opened.adding([item.line for item in fitting]), fitting, [], 0)
        is_taken = any(page["address"] == address_of("page", title) for page in pages)
        with suppress_refusal("page_title_conflict"):
            await (send(allowDuplicate=True) if is_taken else send())
            return rest + others
        # It is another computer's, or archived, or has a title that differs only where addresses do not.
        await self._look_at(subject, [address_of("page", title)])
        await send(allowDuplicate=True)
        return rest + others

    async def _send(
        self, page: Page, text: PageText, adding: list[_New], removing: list[Row], erased: int, **arguments: object
    ) -> None:
        """Give the page this text. One that has no address yet is created."""
        coverage = page.temporal_coverage
        if coverage == coverage_of(page.text.lines) != coverage_of(text.lines):  # any other is the owner's
            coverage = arguments["temporalCoverage"] = coverage_of(text.lines)
        tool, shape = ("update_knowledge_page", Written) if page.address else ("create_knowledge_page", Created)
        message = _change_message(len(adding), len(removing) + erased)
        await self._record_intent(page.address or None, adding, removing)
        try:
            reply = await self._sync.server.write_page(tool, shape, message, markdown=text.markdown, **arguments)
        except RefusedError:
            if not page.address:
                async with self._sync.database.transaction() as tx:
                    await account_lines.remove_unplaced(tx, self._sync.account_id, [item.entry.item for item in adding])
            raise
        page = page.model_copy(update=dict(reply) | {"text": text, "temporal_coverage": coverage})
        self._sync.report.written.add(page.address)
        await self._known.note(page, erased=bool(erased))

    async def _look_at(self, subject: Subject, addresses: list[str]) -> None:
        """A page on this subject that has appeared since the sync began changes the plan."""
        for address in addresses:
            if not await self._known.row(address) and await self._known.read(address):
                row = await self._known.row(address)
                if row and row["subject"] == subject.key:
                    raise OutdatedError

    async def _not_yet_on(self, page: Page, new: list[_New]) -> list[_New]:
        """Note the entries that the page already says, and return the others."""
        current, stale, erased = await self._lines_on(page)
        leaving = {row["digest"]: row for row in stale}
        staying = {line.claim: line for line in page.text.without(leaving.keys() | erased).lines}
        new = [item for item in new if item.entry.item not in current]
        # Such as a file that was imported again.
        same = [i for i in new if i.line.digest in leaving and leaving[i.line.digest]["dates"] == i.line.version]
        found = [item for item in new if item.line.claim in staying and item not in same]
        if not (same or found):
            return new
        async with self._sync.database.transaction() as tx:
            await account_lines.reassign(
                tx, [(i.entry.item, i.line.version, leaving[i.line.digest]["id"]) for i in same]
            )
            rows = [(i.entry.item, i.entry.dates, page.address, staying[i.line.claim].digest) for i in found]
            await account_lines.add(tx, self._sync.account_id, LineState.FOUND, rows)
        await self._known.note(page)
        noted = {item.entry.item for item in same + found}
        return [item for item in new if item.entry.item not in noted]

    async def _record_intent(self, address: str | None, adding: list[_New], removing: list[Row]) -> None:
        """Store what we are about to do, so that reading the page tells whether it happened."""
        await self._sync.outbox.confirm(entries := [item.entry for item in adding])
        notes = [(e.tag.id, e.memory_id, e.subject.project_mark, e.tag.said_at) for e in entries if e.tag]
        rows = [(item.entry.item, item.entry.dates, address, item.line.digest) for item in adding]
        async with self._sync.database.transaction() as tx:
            await account_lines.add(tx, self._sync.account_id, LineState.ADDING, rows)
            await account_notes.note_sent(tx, self._sync.account_id, notes)
            await account_lines.start_removing(tx, (row["id"] for row in removing))

    async def _introduction(self, new: list[_New]) -> str:
        for entry in (item.entry for item in new):
            if entry.tag and entry.tag.subject_kind:  # its subject is an entity
                await self._sync.outbox.confirm([entry])
                return introduction(entry.subject, await self._links.entity(entry.subject.name, entry.tag.subject_kind))
        return introduction(new[0].entry.subject, None)

    async def _pages_of(self, subject_key: str) -> list[Row]:
        return await self._sync.rows("account_pages", "subject = ? ORDER BY length(address), address", subject_key)

    async def _lines_on(self, page: Page) -> tuple[set[str], list[Row], set[str]]:
        """The items that are up to date there, our lines that must go, and the digests of others' that must."""
        rows, outbox = await self._sync.rows("account_lines", "page = ?", page.address), self._sync.outbox
        current = {row["item"] for row in rows if outbox.is_current(row)}
        stale = [row for row in rows if row["state"] == LineState.WRITTEN and outbox.is_stale(row)]
        return current, stale, {row["digest"] for row in await outbox.erasures(page.address)}


def _divided(new: list[_New], pages: list[Row]) -> list[_New]:
    """Sections count only once a subject outgrows its first page."""
    sections = {page["section"] for page in pages}
    length = (pages[0]["length"] if pages else _HEAD_LENGTH) + sum(len(item.line.markdown) + 1 for item in new)
    if len(pages) > 1 or length > FULL_LENGTH:
        least = 1 if len(pages) > 1 else _LEAST_LINES
        sections |= {name for name, count in Counter(item.section for item in new).items() if count >= least}
    return [item if item.section in sections else replace(item, section="") for item in new]


def _fit(text: PageText, new: list[_New]) -> tuple[list[_New], list[_New]]:
    """Those that the page has room for, and the rest. Equal lines never share a page, where we could not tell them."""
    room, taken = FULL_LENGTH - len(text.markdown), {line.digest for line in text.lines}
    fitting, rest = [], []
    for item in new:
        if len(item.line.markdown) < room and item.line.digest not in taken:
            room -= len(item.line.markdown) + 1
            taken.add(item.line.digest)
            fitting.append(item)
        else:
            rest.append(item)
    return fitting, rest


def _change_message(added: int, removed: int) -> str:
    parts = [f"{verb} {counted(count, 'note')}" for verb, count in (("added", added), ("removed", removed)) if count]
    return f"Afterword {' and '.join(parts)}"
