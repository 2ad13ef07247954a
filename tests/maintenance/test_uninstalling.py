import pytest

from afterword.agents.setup.service import Setup
from afterword.app import open_app
from afterword.backups.restoring import begin_anew
from afterword.capture.agents import KNOWN
from afterword.domain.review import Origin
from afterword.maintenance.uninstalling import uninstall
from afterword.store.backup_folder import Kind
from afterword.store.grants import Grant
from afterword.system import autostart, channel
from afterword.system.options import CURATOR_KIND, MIRROR_FOLDER
from afterword.system.paths import Home
from tests.support.accounts import attach, connect
from tests.support.agents import keep, run_hook
from tests.support.context_use.server import StandIn
from tests.support.damage import DAMAGES
from tests.support.desktop import wait_for
from tests.support.forgetting import forget


def files_in(folder, *, but=None):
    found = (path for path in folder.rglob("*") if path.is_file() and not (but and path.is_relative_to(but)))
    return {path: path.read_bytes() for path in found}


@pytest.fixture
async def before(home, user_home, keyring):
    """Sets up all that can be. Returns the user's files as they were."""
    (user_home / ".claude").mkdir()
    (user_home / ".claude" / "settings.json").write_text('{\n\t"theme": "dark"\n}\n')
    files = files_in(user_home, but=home.root)
    with StandIn() as server:
        async with open_app(home) as app:
            for name in (*KNOWN, "my-editor"):
                await Setup(app).add(Grant(name), Origin.SCRIPT)
            await connect(app, server)
            app.settings.set(CURATOR_KIND, "anthropic")
            await app.models.set_key("a-key")
            await keep(app, "Keeps bees")
            await attach(app, b"a plan")
            await app.backups.make(Kind.MANUAL)
        autostart.enable(home)
        assert keyring.entries()
        yield files


async def test_everything_outside_goes_and_the_data_stays(home, user_home, before, keyring):
    outcome = await uninstall(home, Origin.SCRIPT, data=False)
    assert (outcome.faults, keyring.entries(), files_in(user_home, but=home.root)) == ([], [], before)
    async with open_app(home) as app:
        assert await app.memories.count() == 1
        assert (await app.grants.all(), await app.accounts.current()) == ([], None)
    assert (await uninstall(home, Origin.SCRIPT, data=False)).done == []


async def test_with_data_only_the_persons_own_files_are_left(home, user_home, before):
    async with open_app(home) as app:
        await keep(app, "Sails")
        await forget(app, "Sails")
        app.settings.set(MIRROR_FOLDER, str(user_home / "notes"))
        await app.mirror.update()
    for own in (home.root / "thesis.txt", home.backups / "photos.db", user_home / "notes" / "mine.md"):
        own.write_bytes(b"mine")
        before[own] = b"mine"
    assert (await uninstall(home, Origin.SCRIPT, data=True)).data_erased
    assert files_in(user_home) == before


@pytest.mark.parametrize("recovered", [False, True])
async def test_it_works_with_a_database_that_is_or_was_damaged(home, user_home, before, keyring, recovered):
    DAMAGES["overwritten"](home.database)
    run_hook(home, b"no JSON")
    if recovered:
        await begin_anew(home, Origin.SCRIPT)
    await uninstall(home, Origin.SCRIPT, data=True)
    run_hook(home, b"no JSON")  # of an agent that is still open
    assert (keyring.entries(), files_in(user_home), home.root.exists()) == ([], before, False)


async def test_after_a_fault_the_data_stays_and_a_second_run_finishes(home, user_home, before, keyring):
    hooks = user_home / ".codex" / "hooks.json"
    whole = hooks.read_bytes()
    hooks.write_bytes(whole[:-5])
    keyring.lock()
    outcome = await uninstall(home, Origin.SCRIPT, data=True)
    assert (len(outcome.faults), outcome.data_erased, autostart.state(home).enabled) == (2, False, False)
    keyring.mend()
    hooks.write_bytes(whole)
    await uninstall(home, Origin.SCRIPT, data=True)
    assert (keyring.entries(), files_in(user_home)) == ([], before)


async def test_the_entries_of_another_data_folder_stay(home, user_home, before):
    installed = files_in(user_home)
    outcome = await uninstall(Home(user_home / "never used"), Origin.SCRIPT, data=True)
    assert (outcome.done, outcome.faults, files_in(user_home)) == ([], [], installed)


def test_the_command_asks_first_and_ends_the_running_app(cli, home):
    with cli.start() as running:
        try:
            wait_for(lambda: channel.tell(home, "ping"))
            assert "--yes" in cli.run("uninstall", code=2).stderr
            assert cli.json("uninstall", "--data", "--yes")["data_erased"]
            assert running.wait(30) == 0
        finally:
            running.kill()
    assert not home.root.exists()


async def test_it_names_a_markdown_folder_whose_drive_is_away(home, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    async with open_app(home) as app:
        app.settings.set(MIRROR_FOLDER, str(drive / "vault"))
        await app.mirror.update()
    drive.rename(tmp_path / "away")
    assert str(drive / "vault") in "".join((await uninstall(home, Origin.SCRIPT, data=True)).done)


async def test_it_finds_the_entries_from_a_shell_that_moves_the_agents_folder(home, user_home, monkeypatch):
    async with open_app(home) as app:
        await Setup(app).add(Grant("codex"), Origin.SCRIPT)
    monkeypatch.setenv("CODEX_HOME", str(user_home / "moved"))
    await uninstall(home, Origin.SCRIPT, data=True)
    assert files_in(user_home) == {}
