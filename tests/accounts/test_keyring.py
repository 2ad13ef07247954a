import asyncio
import shutil
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest

from afterword.domain.review import Origin
from afterword.system import keyring as keyring_module
from afterword.system.keyring import Keyring, KeyringError, NoKeyringError
from afterword.system.paths import Home
from tests.support.accounts import connect, files_holding, keep, problems, synced, tokens_of
from tests.support.keyrings import FolderKeyring
from tests.support.talk import eventually

OLD, NEW = "old 😀 " * 300, "new" * 900

# With no service folders, the bus starts nothing by itself.
BUS = """<busconfig><type>session</type><listen>unix:path={path}</listen><policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"""


@pytest.mark.parametrize("value", ["", "short", OLD], ids=len)
async def test_a_secret_of_any_length_is_kept_for_one_home(home, keyring, tmp_path, value):
    await Keyring(home).set("key", NEW)
    await Keyring(home).set("key", value)
    assert (await Keyring(home).get("key"), await Keyring(Home(tmp_path)).get("key")) == (value, None)
    await Keyring(home).delete("key")
    assert keyring.entries() == []


async def test_a_crash_at_any_write_leaves_the_old_secret_or_the_new(home, keyring):
    secrets, seen = Keyring(home), []
    for writes in count():
        await secrets.set("key", OLD)
        keyring.fail_after(writes)
        try:
            await secrets.set("key", NEW)
            break
        except KeyringError:
            keyring.mend()
        seen.append(await secrets.get("key"))
        await secrets.delete("key")
        assert keyring.entries() == []
    assert list(dict.fromkeys(seen)) == [OLD, NEW]


async def test_a_keyring_that_hangs_holds_up_nothing(home, monkeypatch):
    answered = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(keyring_module, "QUIET_SECONDS", 0.05)
        patch.setattr(FolderKeyring, "get_password", lambda *_: answered.wait(30) and None)
        with pytest.raises(KeyringError, match="does not answer"):
            await Keyring(home).get("key", prompt=False)
    answered.set()
    assert await Keyring(home).get("key") is None


@pytest.fixture
def start_gnome_keyring(user_home, monkeypatch):
    """Gives this test a session bus of its own, with no keyring on it yet."""
    if missing := [name for name in ("dbus-daemon", "gnome-keyring-daemon") if not shutil.which(name)]:
        pytest.skip(f"not installed: {', '.join(missing)}")
    with ExitStack() as stack:

        def start(*argv):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(argv, text=True, **pipes))
            stack.callback(process.kill)
            return process

        def start_keyring():
            with start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets").stdin as password:
                password.write("password")

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bus-")))
        (folder / "bus.conf").write_text(BUS.format(path=folder / "bus"))
        monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={folder / 'bus'}")
        start("dbus-daemon", f"--config-file={folder / 'bus.conf'}", "--print-address").stdout.readline()
        yield start_keyring


async def test_with_a_real_gnome_keyring_that_starts_late_and_is_locked(app, server, start_gnome_keyring, user_home):
    import secretstorage

    async def is_ready():
        try:
            return not await Keyring(app.home).check(prompt=False)
        except KeyringError:
            return await asyncio.sleep(0.1)

    with pytest.raises(NoKeyringError, match="gnome-keyring"):
        await connect(app, server)
    start_gnome_keyring()
    await eventually(is_ready)
    await connect(app, server)
    await keep(app, "Lives in Porto.")
    server.authority.expire_access_tokens()
    await synced(app)

    with closing(secretstorage.dbus_init()) as bus:
        collection = secretstorage.Collection(bus)
        stored = "".join(item.get_secret().decode() for item in collection.get_all_items())
        assert any(piece in stored for piece in tokens_of(server))
        assert not files_holding(user_home, *tokens_of(server))
        await app.accounts.disconnect(Origin.SCRIPT)
        assert list(collection.get_all_items()) == []

        await connect(app, server)
        collection.lock()
    server.authority.expire_access_tokens()
    await app.accounts.step()
    account = await app.accounts.current()
    assert (account.failures, account.signed_out, await problems(app)) == (1, False, [])
