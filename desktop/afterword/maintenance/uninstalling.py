"""Taking Afterword out of other programs' settings, the login, the menu and the keyring, damaged database or not."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from afterword.agents.hook import HOOK_LOG
from afterword.agents.setup.wiring import Wiring
from afterword.app import App, open_app
from afterword.backups.files import SHA256
from afterword.capture.profiles import Profiles
from afterword.domain.addresses import parse_address
from afterword.domain.errors import AfterwordError, SettingsError, StorageError, UsageError
from afterword.domain.review import Origin
from afterword.learning.models.addresses import usual_url
from afterword.learning.models.keys import secret_name
from afterword.memory.mirror import mirror_record, move_mirror
from afterword.store import backup_folder
from afterword.store.pauses import periods_file
from afterword.store.tombstones import Tombstones
from afterword.system import autostart, channel, menu_entry
from afterword.system.chores import as_failure
from afterword.system.files import PARTIAL_SUFFIX
from afterword.system.keyring import ACCOUNT_SECRET, Keyring, KeyringError, NoKeyringError
from afterword.system.locks import APP_LOCK, LockBusyError, hold
from afterword.system.logs import log_file
from afterword.system.options import CURATOR_KIND, CURATOR_URL
from afterword.system.paths import Home
from afterword.system.settings import Settings

_QUITTING_SECONDS = 30
_UNHEARD = " The server could not be told, so revoke Afterword in its settings too."


@dataclass
class UninstallReport:
    done: list[str] = field(default_factory=list)
    faults: list[AfterwordError] = field(default_factory=list)
    data_erased: bool = False

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Record a failure, and go on with the next step."""
        try:
            yield
        except (AfterwordError, OSError) as error:
            self.faults.append(as_failure("Removing", error))


async def uninstall(home: Home, origin: Origin, *, data: bool) -> UninstallReport:
    """If any step fails the data is kept, since it records what is left to remove."""
    outcome = UninstallReport()
    async with AsyncExitStack() as stack:
        app = None
        if home.root.is_dir():
            await stack.enter_async_context(_app_ended(home))
        if home.database.exists():
            with suppress(StorageError):
                app = await stack.enter_async_context(_opened(home))
        await _remove_agents(home, app, origin, outcome)
        with outcome.trying():
            if autostart.disable(home):
                outcome.done.append("Removed the login entry.")
        with outcome.trying():
            if place := menu_entry.remove(home):
                outcome.done.append(f"Removed {place}.")
        with outcome.trying():
            if app:
                await _sign_out(app, origin, outcome)
            if home.root.is_dir():
                await _remove_likely_secrets(home, outcome, insist=home.database.exists() and app is None)
    if data and not outcome.faults:
        with outcome.trying():
            for folder in await asyncio.to_thread(move_mirror, home, None):
                outcome.done.append(f"Could not reach {folder}. Delete the Markdown pages there yourself.")
            await asyncio.to_thread(_erase_data, home)
            outcome.data_erased = True
            if home.root.exists():
                outcome.done.append(f"Left the files in {home.root} that Afterword did not write or name.")
    return outcome


@asynccontextmanager
async def _app_ended(home: Home) -> AsyncIterator[None]:
    await asyncio.to_thread(channel.tell, home, "quit", timeout=channel.PING_SECONDS)
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(hold(home, APP_LOCK, wait=_QUITTING_SECONDS))
        except LockBusyError:
            raise AfterwordError("Afterword is running, and did not quit.", "End it, then try again.") from None
        yield


@asynccontextmanager
async def _opened(home: Home) -> AsyncIterator[App]:
    """The app, opened only if the tables that uninstalling needs can be read."""
    async with open_app(home) as app:
        for table in ("grants", "accounts", "model_keys", "decisions", "problems"):
            await app.database.all(f"SELECT count(*) FROM {table} NOT INDEXED")
        yield app


async def _remove_agents(home: Home, app: App | None, origin: Origin, outcome: UninstallReport) -> None:
    grants = app.grants if app else None
    granted = [grant.agent for grant in await grants.all()] if grants else []
    for name in dict.fromkeys((*Profiles(Settings(home.settings)).agents(), *granted)):
        with outcome.trying():
            wiring = Wiring(home, name, await grants.places(name) if grants else {})
            if grants and name in granted:
                await grants.revoke(name, origin)
            if not wiring.is_known:
                outcome.done.append(f"Revoked the grant of {name}. Take Afterword out of its settings yourself.")
            else:
                edits = wiring.unwire(only_own=not _is_ours(home, wiring, was_granted=name in granted))
                outcome.done += [f"Took Afterword out of {edit.path}." for edit in edits]


def _is_ours(home: Home, wiring: Wiring, *, was_granted: bool) -> bool:
    """Entries for another data folder stay. So does a file that cannot be parsed, which matters if it may name us."""
    try:
        return (was_granted and wiring.launch.from_wsl) or any(target.serves(home) for target in wiring.targets())
    except AfterwordError:
        return was_granted or wiring.was_changed_by_us()


async def _sign_out(app: App, origin: Origin, outcome: UninstallReport) -> None:
    if await app.accounts.current() or await app.database.value("SELECT 1 FROM model_keys"):
        await Keyring(app.home).check()  # or its entries would stay without a word
    if farewell := await app.accounts.disconnect(origin):
        outcome.done.append(f"Signed out of {farewell.server}.{'' if farewell.revoked else _UNHEARD}")
    outcome.done += [f"Removed the API key of {server}." for server in await app.models.keys.remove_all()]


async def _remove_likely_secrets(home: Home, outcome: UninstallReport, *, insist: bool) -> None:
    """A keyring cannot be listed, and a damaged or restored database does not know all our entries."""
    keyring, settings = Keyring(home), Settings(home.settings)
    with suppress(NoKeyringError if insist else KeyringError):
        if await keyring.get(ACCOUNT_SECRET, prompt=insist):
            from afterword.accounts.tokens import TokenKeeper, revoke

            revoked = await revoke(await TokenKeeper(home).replace(None))
            outcome.done.append(f"Removed an earlier sign-in.{'' if revoked else _UNHEARD}")
        with suppress(SettingsError, UsageError):
            if url := settings.get(CURATOR_URL) or usual_url(settings.get(CURATOR_KIND)):
                await keyring.delete(secret_name(parse_address(url).origin), prompt=insist)


def _erase_data(home: Home) -> None:
    """Only what we wrote: the person may have chosen a folder that holds other things."""
    for copy in backup_folder.listed(home):
        backup_folder.remove(copy.path)
    if home.unfinished.exists():
        shutil.rmtree(home.unfinished)
    tombstones = Tombstones(home)
    folders = (home.attachments, home.backups, home.logs, home.locks, home.missed_briefings, home.root)
    for path in [
        *(path for path in home.attachments.glob("*") if SHA256.fullmatch(path.name)),
        *(path for folder in folders for path in folder.glob(f".*{PARTIAL_SUFFIX}")),
        *(Path(f"{home.database}{suffix}") for suffix in ("-wal", "-shm", "-journal", "")),
        *(home.settings, home.exports, home.model_failure, home.window_geometry, home.login_variables),
        *(mirror_record(home), periods_file(home.database), channel.address(home)),
        *(tombstones.spare, tombstones.path, home.masking_key),
        *(path for name in (log_file(home).name, HOOK_LOG) for path in home.logs.glob(f"{name}*")),
        *home.locks.glob("*.lock"),
        *home.missed_briefings.glob("*"),
    ]:
        path.unlink(missing_ok=True)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
