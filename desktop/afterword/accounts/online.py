"""All that needs the server or the keyring. Importing it takes over a second and 50 MB, so the tray app never does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

from mcp.client.oauth import Tokens

from afterword.accounts import connection, outcomes
from afterword.accounts.cancellation import stoppably
from afterword.accounts.client import connected_to
from afterword.accounts.errors import RefusedError, StoppedError
from afterword.accounts.marks import obey_marks
from afterword.accounts.outbox import Outbox
from afterword.accounts.reports import SyncReport
from afterword.accounts.sign_in import SignIn
from afterword.accounts.sync import RefusedFiles, Sync
from afterword.accounts.tokens import TokenKeeper, revoke
from afterword.capture.known_secrets import KnownSecrets
from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress
from afterword.domain.review import Origin
from afterword.memory.mirror import Mirror
from afterword.privacy.erasing.purge import Purge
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
        settings = Settings(home.settings)
        self._secrets = KnownSecrets(home, database, settings)
        self._purge = Purge(home, database, settings, self._tombstones, self._files, Mirror(home, database, settings))
        self.session = Session(TokenKeeper(home))

    @asynccontextmanager
    async def signing_in(self, server: str, choices: Choices, origin: Origin) -> AsyncIterator[SignIn]:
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

        async with SignIn(server, keep).waiting() as sign_in:
            yield sign_in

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

    async def sync(self, by_hand: bool, progress: Progress) -> SyncReport:
        """One that the person starts waits for any other, and may ask them to unlock the keyring."""
        if by_hand:
            self.session.refused_files.clear()
        account, report = await self._sync_once(by_hand, progress)
        obeyed = await obey_marks(self._database, self._purge, account, progress)
        if obeyed.forgotten and not report.errors:
            with suppress(StoppedError):
                if (await Outbox(self._database, self._tombstones, account).pending()).count:  # what went with them
                    report = report.then((await self._sync_once(by_hand, progress))[1])
        await compact_if_due(self._database, 0, early=by_hand)
        return replace(report, forgotten=obeyed.forgotten, asked=obeyed.asked)

    async def _sync_once(self, by_hand: bool, progress: Progress) -> tuple[Account, SyncReport]:
        if by_hand:
            progress("Waiting for any other sync to end", 0, None)
        async with hold(self._home, SYNC_LOCK, wait=None if by_hand else 0):
            account = connection.required(await account_in_use(self._database))
            return account, await stoppably(self._sync(account, progress, prompt=by_hand))

    async def _sync(self, account: Account, progress: Progress, *, prompt: bool) -> SyncReport:
        database, tombstones, session = self._database, self._tombstones, self.session
        outbox, sync, error = Outbox(database, tombstones, account), None, None
        try:
            progress("Connecting", 0, None)
            async with connected_to(account.server, session.keeper, prompt=prompt) as client:
                masker = await self._secrets.masker()
                sync = Sync(database, tombstones, masker, self._files, outbox, client, progress, session.refused_files)
                await sync.run()
        except AfterwordError as failure:
            error = failure
        except Exception as bug:
            async with database.transaction() as tx:
                await outcomes.note_failure(tx, account, unexpected("Syncing", bug))
            raise
        return await self._conclude(account, outbox, sync, error)

    async def _conclude(
        self, account: Account, outbox: Outbox, sync: Sync | None, error: AfterwordError | None
    ) -> SyncReport:
        failures = sync.failures if sync else {}
        refusals = {key: failure for key, failure in failures.items() if isinstance(failure, RefusedError)}
        error = error or next((failure for key, failure in failures.items() if key not in refusals), None)
        async with self._database.transaction() as tx:
            if error is None:
                await outcomes.note_success(tx, outbox.account, next(iter(refusals.values()), None))
                await connection.rescope(tx)
            elif not isinstance(error, StoppedError):
                await outcomes.note_failure(tx, account, error)
        report = SyncReport(len(sync.writer.written), sync.known.pages_read, sync.uploaded) if sync else SyncReport()
        with suppress(StoppedError):
            report = replace(report, waiting=(await outbox.pending()).count)
            if isinstance(error, StoppedError) and not report.waiting:
                error = None
        errors = [error, *refusals.values(), await outcomes.question_about_published(self._database, account)]
        return replace(report, errors=tuple({found.title: found for found in errors if found}.values()))
