"""All that needs the server or the keyring. Importing it takes over a second and 50 MB, so the tray app never does."""

from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from mcp.client.oauth import Tokens

from afterword.accounts import connection, outcomes
from afterword.accounts.cancellation import stoppably
from afterword.accounts.client import connected_to
from afterword.accounts.context import SyncContext
from afterword.accounts.errors import RefusedError, StoppedError
from afterword.accounts.outbox import Outbox
from afterword.accounts.reports import SyncReport
from afterword.accounts.sign_in import SignIn, signing_in
from afterword.accounts.sync import RefusedFiles, Sync
from afterword.accounts.tokens import TokenKeeper, revoke
from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress
from afterword.domain.review import Origin
from afterword.store.accounts import Account, Choices, account_in_use, store_connection
from afterword.store.attachment_files import AttachmentFiles
from afterword.store.compaction import compact_if_due
from afterword.store.database import Database
from afterword.store.tombstones import Tombstones
from afterword.system.chores import unexpected
from afterword.system.keyring import Keyring, NoKeyringError
from afterword.system.locks import SYNC_LOCK, hold
from afterword.system.paths import Home
from afterword.system.settings import Settings


@dataclass
class Session:
    """What lasts from one sync to the next, and is never written to disk."""

    keeper: TokenKeeper
    refused_files: RefusedFiles = field(default_factory=dict)


class Online:
    def __init__(self, home: Home, database: Database) -> None:
        self._home = home
        self._database = database
        self._tombstones, self._files = Tombstones(home), AttachmentFiles(home.attachments)
        self._secrets = KnownSecrets(home, database, Settings(home.settings))
        self._sign_ins: dict[int, SignIn] = {}
        self._listeners: dict[int, AsyncExitStack] = defaultdict(AsyncExitStack)
        self.session = Session(TokenKeeper(home))

    async def begin_sign_in(self, number: int, server: str, choices: Choices, origin: Origin) -> str:
        """Returns the address to open in a browser. Several may overlap, so each has a number."""
        await Keyring(self._home).check()

        async def keep(tokens: Tokens) -> None:
            try:
                ended = await self.session.keeper.replace(tokens)
            except AfterwordError:
                await revoke(tokens)
                raise
            async with self._database.transaction() as tx:
                if (before := await account_in_use(tx)) and before.server != server:
                    await connection.end(tx, before, origin)
                await store_connection(tx, server, choices)
                await outcomes.clear_problems(tx)
                await connection.note_choice(tx, "connected", origin)
            await revoke(ended)

        self._sign_ins[number] = await self._listeners[number].enter_async_context(signing_in(server, keep))
        return self._sign_ins[number].pending.url

    async def paste(self, number: int, address: str) -> None:
        self._sign_ins[number].paste(address)

    async def finish_sign_in(self, number: int) -> None:
        await self._sign_ins[number].finish()

    async def end_sign_in(self, number: int) -> None:
        self._sign_ins.pop(number, None)
        await self._listeners.pop(number, AsyncExitStack()).aclose()

    async def sign_out(self, origin: Origin) -> bool:
        """Returns whether the server has heard."""
        ended = None
        with suppress(NoKeyringError):
            ended = await self.session.keeper.replace(None)
        async with self._database.transaction() as tx:
            if account := await account_in_use(tx):
                await connection.end(tx, account, origin)
        return await revoke(ended)

    async def check(self, server: str) -> None:
        async def connect() -> None:
            async with connected_to(server, self.session.keeper, prompt=False):
                pass

        await stoppably(connect())

    async def sync(self, report: SyncReport, by_hand: bool, progress: Progress) -> SyncReport:
        """Adds to `report`. One that the person starts waits for any other, and may ask them to unlock the keyring."""
        if by_hand:
            self.session.refused_files.clear()
            progress("Waiting for any other sync to end", 0, None)
        async with hold(self._home, SYNC_LOCK, wait=None if by_hand else 0):
            account = await connection.required(self._database)
            await stoppably(self._sync(account, report, progress, prompt=by_hand))
        await compact_if_due(self._database, 0, early=by_hand)
        return report

    async def _sync(self, account: Account, report: SyncReport, progress: Progress, *, prompt: bool) -> None:
        outbox, error = Outbox(self._database, self._tombstones, account), None
        try:
            progress("Connecting", 0, None)
            async with connected_to(account.server, self.session.keeper, prompt=prompt) as server:
                masker = await self._secrets.masker()
                context = SyncContext(self._database, self._tombstones, masker, outbox, server, progress, report)
                await Sync(context, self._files, self.session.refused_files).run()
        except AfterwordError as failure:
            error = failure
        except Exception as bug:
            async with self._database.transaction() as tx:
                await outcomes.note_failure(tx, account, unexpected("Syncing", bug))
            raise
        refusals = [failure for failure in report.failures.values() if isinstance(failure, RefusedError)]
        error = error or next((failure for failure in report.failures.values() if failure not in refusals), None)
        async with self._database.transaction() as tx:
            if error is None:
                await outcomes.note_success(tx, outbox.account, next(iter(refusals), None))
                await connection.rescope(tx)
            elif not isinstance(error, StoppedError):
                await outcomes.note_failure(tx, account, error)
        with suppress(StoppedError):
            report.waiting = (await outbox.pending()).count
            if isinstance(error, StoppedError) and not report.waiting:
                error = None
        errors = [error, *refusals, await outcomes.question_about_published(self._database, account)]
        report.errors = tuple({found.title: found for found in errors if found}.values())
