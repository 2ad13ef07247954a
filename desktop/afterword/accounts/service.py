"""The account, as the window and the commands use it."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, cast

from afterword.accounts import cache, connection, outcomes
from afterword.accounts.addresses import SCHEME, parse_server, readable_id
from afterword.accounts.cancellation import to_the_end
from afterword.accounts.connection import required
from afterword.accounts.errors import StoppedError
from afterword.accounts.in_child import OnlineInChild
from afterword.accounts.outbox import Outbox
from afterword.accounts.reports import AccountState, Disconnected, SyncReport
from afterword.accounts.schedule import Burst, seconds_until_due
from afterword.accounts.subjects import FORGOTTEN
from afterword.domain.errors import NotFoundError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.review import Origin
from afterword.store import account_pages, accounts
from afterword.store.accounts import Account, AgentAccess, Choices, account_in_use, note_change, store_choices
from afterword.store.database import Database
from afterword.store.decisions import record_decision
from afterword.store.pauses import Pauses
from afterword.store.tombstones import Tombstones
from afterword.system.child import Child
from afterword.system.paths import Home
from afterword.system.signals import Signal

if TYPE_CHECKING:
    from afterword.accounts.online import Online
    from afterword.privacy.erasing.purge import Purge


class SigningIn(NamedTuple):
    """Open `url` in a browser, then await `finish`."""

    url: str
    paste: Callable[[str], Awaitable[None]]
    finish: Callable[[], Coroutine[None, None, None]]


class Accounts:
    def __init__(
        self, home: Home, database: Database, tombstones: Tombstones, purge: Callable[[], Purge], child: Child | None
    ) -> None:
        """With a `child`, all that needs the server runs there. The purge is built only for a sync."""
        self._home = home
        self._database = database
        self._tombstones = tombstones
        self._purge = purge
        self._burst = Burst()
        self._sign_ins = count()
        self._loaded = cast("Online", OnlineInChild(home, database, child)) if child else None
        self.activity: tuple[str, int, int | None] | None = None  # of the sync that this process has started
        self.progressed = Signal()

    async def current(self) -> Account | None:
        return await account_in_use(self._database)

    async def state(self) -> AccountState | None:
        """From the database alone."""
        account, db = await self.current(), self._database
        if account is None:
            return None
        try:
            pending = await Outbox(db, self._tombstones, account).pending()
        except StoppedError:
            return None
        return AccountState(
            account=account,
            waiting=pending.count,
            shared=await db.value(
                """SELECT count(*) FROM account_lines l JOIN account_pages p ON p.account_id = l.account_id
                   WHERE p.address = l.page AND p.account_id = ? AND p.subject != ?
                     AND state IN ('written', 'found')""",
                (account.id, FORGOTTEN.key),
            ),
            received=await db.value(
                """SELECT count(DISTINCT k.id) FROM received_memories r CROSS JOIN memories k ON k.id = r.id
                   WHERE r.account_id = ? AND k.replaced_by IS NULL""",
                (account.id,),
            ),
            cached_pages=await cache.count_cached(db),
            asking=await outcomes.pages_with_consent(db, account, "asked"),
            refused=await outcomes.pages_with_consent(db, account, "refused"),
            held=sum(link["held"] for link in pending.unused_links),
        )

    async def note_on(self, memory_id: str) -> str:
        """For the person, on a memory that rests on an account alone."""
        row = await self._database.one("SELECT origin, agents FROM received_memories WHERE id = ?", (memory_id,))
        if row is None:
            return ""
        if row["agents"] == AgentAccess.NONE:
            return f"From {row['origin']}. No agent gets it unless you allow that under Settings ▸ Account."
        return f"From {row['origin']}. Agents in its scope get it as a record, not as an order."

    @asynccontextmanager
    async def signing_in(self, address: str, choices: Choices, origin: Origin) -> AsyncIterator[SigningIn]:
        """Nothing changes unless `finish` succeeds. It then takes the place of any account in use."""
        server, online, number = parse_server(address), await self._online(), next(self._sign_ins)
        try:
            url = await online.begin_sign_in(number, server, choices, origin)
            yield SigningIn(url, partial(online.paste, number), partial(online.finish_sign_in, number))
        finally:
            await to_the_end(online.end_sign_in(number))

    async def choose(self, choices: Choices, origin: Origin) -> None:
        """What is no longer shared leaves the server at the next sync."""
        async with self._database.transaction() as tx:
            await store_choices(tx, (await required(tx)).id, choices)
            await connection.note_choice(tx, "changed sharing with", origin)

    async def answer(self, page: str, origin: Origin, *, allow: bool) -> None:
        """Allow the changes that wait for a published page, or have it left alone for as long as it is published."""
        answer = "allowed" if allow else "refused"
        async with self._database.transaction() as tx:
            account = await required(tx)
            if not await account_pages.change_consent(tx, account.id, [f"{SCHEME}page/{readable_id(page)}"], answer):
                raise NotFoundError(f"No published page {page!r} waits for an answer.", "Run `afterword account`.")
            await note_change(tx)
            await outcomes.ask_about_published(tx, account)
            await record_decision(tx, answer, origin, detail="Changing a published page")

    async def disconnect(self, origin: Origin) -> Disconnected | None:
        """Our pages stay on the server. A locked keyring raises, and nothing is changed."""
        if not await self._database.value("SELECT 1 FROM accounts"):
            return None
        state = await self.state()
        revoked = await (await self._online()).sign_out(origin)
        return Disconnected(state.account.server, revoked, state.waiting) if state else None

    async def sync(self, progress: Progress = no_progress) -> SyncReport:
        """Now, whatever the schedule says. While paused it only reads."""
        return await self._sync(await required(self._database), progress, by_hand=True)

    async def check(self) -> None:
        """Raise unless the server takes our sign-in. Nothing is sent or read."""
        server = (await required(self._database)).server
        await (await self._online()).check(server)

    async def step(self) -> float | None:
        """The app's chore."""
        account = await self.current()
        if account is None or account.signed_out or await Pauses(self._database).current():
            return None
        wait = seconds_until_due(account)
        if wait > 0:
            if account.retry_at is not None or account.changes == account.synced_changes:
                return wait
            if burst_left := self._burst.seconds_until_over(account.changes):
                return burst_left
            if await self._nothing_to_do(account):
                return wait
        with suppress(NotFoundError):  # it was disconnected just now
            await self._sync(account, no_progress, by_hand=False)
        return 0

    async def _nothing_to_do(self, account: Account) -> bool:
        """Most changes are to things that are not shared, and those need no server."""
        outbox = Outbox(self._database, self._tombstones, account)
        unread = "SELECT 1 FROM account_pages WHERE account_id = ? AND revision = 0"  # as after a restore
        with suppress(StoppedError):
            pending = await outbox.pending()
            if pending.count or pending.unmatched or await self._database.value(unread, (account.id,)):
                return False
            async with self._database.transaction() as tx:
                await accounts.note_nothing_to_send(tx, outbox.account)
                await connection.rescope(tx)
        return True

    async def _sync(self, account: Account, progress: Progress, *, by_hand: bool) -> SyncReport:
        from afterword.accounts.marks import obey_marks  # late: `status` needs no purge

        def show(label: str, done: int, total: int | None) -> None:
            self.activity = (label, done, total)
            self.progressed.emit()
            progress(label, done, total)

        try:
            show("Connecting", 0, None)
            online = await self._online()
            report = await online.sync(SyncReport(), by_hand, progress=show)
            report.forgotten, report.asked = await obey_marks(self._database, self._purge(), account, show)
            if report.forgotten and not report.errors and (state := await self.state()) and state.waiting:
                return await online.sync(report, by_hand, progress=show)  # what went with them
            return report
        finally:
            self.activity = None
            self.progressed.emit()

    async def _online(self) -> Online:
        if self._loaded is None:
            online = await asyncio.to_thread(importlib.import_module, "afterword.accounts.online")
            self._loaded = self._loaded or online.Online(self._home, self._database)
        return self._loaded
