"""One sync: read what has changed, then send the outbox. Any step may be killed and repeated."""

import logging
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from afterword.accounts.context import SyncContext
from afterword.accounts.entries import File, SharedItem
from afterword.accounts.errors import RefusedError, ToolFailedError
from afterword.accounts.known_pages import KnownPages
from afterword.accounts.links import Links
from afterword.accounts.outbox import OutdatedError
from afterword.accounts.page_writer import PageWriter
from afterword.accounts.subjects import FORGOTTEN
from afterword.domain.time import HOUR, Moment, now
from afterword.store import account_copies, account_lines, account_notes, account_pages
from afterword.store.account_copies import HELD
from afterword.store.account_lines import LineState
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.compaction import empty_log

log = logging.getLogger(__name__)

_ROUNDS = 6
_SERVER_FAILURES = 3  # after so many, it is the server rather than what we sent
_REST_AFTER_REFUSAL = 6 * HOUR  # or a file that a proxy turns down would be sent whole at every sync

# By SHA-256: why it was refused, and until when that stands.
RefusedFiles = dict[str, tuple[RefusedError, Moment]]


@dataclass
class _Work:
    additions: list[SharedItem] = field(default_factory=list)
    pages_with_removals: set[str] = field(default_factory=set)


class Sync:
    def __init__(self, sync: SyncContext, files: AttachmentFiles, refused_files: RefusedFiles) -> None:
        self._sync = sync
        self._files = files
        self._refused_files = refused_files
        self._links, self._known = Links(sync), KnownPages(sync)
        self._writer = PageWriter(sync, self._known, self._links)

    async def run(self) -> None:
        await self._note_forgotten()
        if failure := await self._known.catch_up():
            self._sync.report.failures["reading"] = failure
        self._sync.outbox.invalidate()
        await self._note_found()
        await self._sync.outbox.confirm()
        # Files come last, so that a long upload delays no memory and no forgetting.
        await self._write_pages()
        await self._tidy()
        if await self._upload_files():
            await self._write_pages()
        async with self._sync.database.transaction() as tx:
            await account_pages.ask(tx, self._sync.account_id, self._writer.needing_consent, self._sync.report.written)

    async def _write_pages(self) -> None:
        """Reading a page can show more to do, so plan again until a plan holds nothing new."""
        tried: dict[str, object] = {}
        for _ in range(_ROUNDS):
            plan = {key: work for key, work in (await self._plan()).items() if tried.get(key) != work}
            if not plan:
                return
            for done, (key, work) in enumerate(plan.items()):
                self._sync.progress("Writing pages", done, len(plan))
                async with self._attempt(key):
                    await self._writer.write(key, work.additions, work.pages_with_removals)
                    tried[key] = work

    async def _plan(self) -> dict[str, _Work]:
        """By subject. Marks come first, so that no line seems merely to vanish, and then what has to be removed."""
        pending, assets = await self._sync.outbox.pending(), await self._links.assets()
        plan: dict[str, _Work] = defaultdict(_Work)
        if any(entry.forgotten_at for entry in pending.additions):
            plan[FORGOTTEN.key] = _Work()
        for row in [*pending.removals, *pending.erasures]:
            if row["subject"]:
                plan[row["subject"]].pages_with_removals.add(row["page"])
        for entry in pending.additions:
            if entry.file is None or entry.file.sha256 in assets:
                plan[entry.subject.key].additions.append(entry)
        return {key: work for key, work in plan.items() if key not in self._sync.report.failures}

    async def _tidy(self) -> None:
        pending = await self._sync.outbox.pending()
        for address in pending.emptied_pages:
            async with self._attempt(address):
                await self._writer.archive(address)
        left_alone = await self._sync.rows("account_pages", "consent = 'refused'")
        for link in pending.unused_links:
            async with self._attempt(link["key"]):
                await self._sync.outbox.confirm()
                await self._links.release(link, lines_remain=bool(pending.removals or pending.erasures or left_alone))
        if pending.emptied_pages or pending.unused_links:
            await empty_log(self._sync.database, 0)  # their addresses name what may have been forgotten

    async def _upload_files(self) -> bool:
        assets = await self._links.assets()
        additions = (await self._sync.outbox.pending()).additions
        due = [(entry, entry.file) for entry in additions if entry.file and entry.file.sha256 not in assets]
        total, before = sum(file.size for _, file in due), 0
        for entry, file in due:
            async with self._attempt(file.sha256):
                await self._upload(entry, file, before, total)
            before += file.size
        return bool(due)

    async def _upload(self, entry: SharedItem, file: File, before: int, total: int) -> None:
        async def on_sent(sent: int) -> None:
            await self._sync.outbox.confirm([entry])
            self._sync.progress(f"Uploading {file.name}", before + sent, total)

        await on_sent(0)
        path = self._files.path(file.sha256)
        if not path.is_file() or path.stat().st_size != file.size:
            raise RefusedError(
                "An approved attachment is missing from Afterword's data folder, so it cannot be uploaded.",
                "Restore a backup that holds it, or forget the conversation that it came from.",
                "file_missing",
            )
        if (known := self._refused_files.get(file.sha256)) and known[1] > now():
            raise known[0]
        try:
            self._sync.report.uploaded += await self._links.upload(file, path, on_sent)
        except RefusedError as error:
            self._refused_files[file.sha256] = (error, now() + _REST_AFTER_REFUSAL)
            raise

    @asynccontextmanager
    async def _attempt(self, key: str) -> AsyncIterator[None]:
        """What fails for one subject or file does not hold up the others."""
        failures = self._sync.report.failures
        try:
            yield
        except OutdatedError:
            pass
        except RefusedError as error:
            log.warning("syncing: refused with %s", error.code)
            if error.code != "link_target_not_found" or not await self._links.note_missing(error.target):
                failures[key] = error
            else:
                await self._known.catch_up()
        except ToolFailedError as error:
            failures[key] = error
            if sum(isinstance(failure, ToolFailedError) for failure in failures.values()) >= _SERVER_FAILURES:
                raise

    async def _note_forgotten(self) -> None:
        """Before reading, so that no line brings it back."""
        pending, account_id = await self._sync.outbox.pending(), self._sync.account_id
        async with self._sync.database.transaction() as tx:
            await account_notes.note_forgotten(tx, account_id, self._sync.outbox.forgotten)
            await account_copies.note_forgotten(
                tx, account_id, [(row["page"], row["digest"]) for row in pending.erasures]
            )
            edited = [row["page"] for row in pending.unmatched if row["state"] == LineState.DROPPED]
            await account_pages.read_again(tx, account_id, edited)

    async def _note_found(self) -> None:
        """A memory needs no line of ours while another computer's says the same, in whatever words."""
        pending, account_id = await self._sync.outbox.pending(), self._sync.account_id
        rewritten = {row["item"] for row in pending.removals}
        erased = {(row["page"], row["digest"]) for row in pending.erasures}
        async with self._sync.database.transaction() as tx:
            await account_lines.remove(tx, (row["id"] for row in pending.unmatched))
            await account_lines.reassign(tx, [(one.item, one.dates, line) for line, one in pending.deleted.items()])
            rows = await tx.all(f"SELECT k.id, c.page, c.digest FROM {HELD} WHERE c.account_id = ?", (account_id,))
            lines = {memory_id: (page, digest) for memory_id, page, digest in rows if (page, digest) not in erased}
            found = [entry for entry in pending.additions if entry.memory_id in lines and entry.item not in rewritten]
            placed = [(entry.item, entry.dates, *lines[entry.memory_id]) for entry in found]
            await account_lines.add(tx, account_id, LineState.FOUND, placed)
