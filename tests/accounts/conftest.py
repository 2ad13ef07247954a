import shutil

import pytest

from afterword.app import open_app
from afterword.system.paths import Home
from tests.support.accounts import connect, synced
from tests.support.context_use.server import StandIn
from tests.support.keyrings import KeyringControls


@pytest.fixture(autouse=True)
def keyring(user_home, tmp_path_factory, monkeypatch):
    return KeyringControls(tmp_path_factory.mktemp("keyring"), monkeypatch)


@pytest.fixture
def home(home, empty_database):
    shutil.copy(empty_database, home.database)
    return home


@pytest.fixture
def server():
    with StandIn() as running:
        yield running


@pytest.fixture(params=["earlier", "later"])
def either_server(request):
    with StandIn(request.param) as running:
        yield running


@pytest.fixture
async def other(home, empty_database):
    """The same person's second computer."""
    second = Home(home.root.with_name("second"))
    second.root.mkdir(mode=0o700)
    second.settings.write_text(home.settings.read_text())
    shutil.copy(empty_database, second.database)
    async with open_app(second) as opened:
        yield opened


@pytest.fixture
async def both(app, other, server):
    """Connects both computers, and gives a function that syncs them."""
    for computer in (app, other):
        await connect(computer, server, agents="matching")

    async def sync():
        for computer in (app, other, app):
            await synced(computer)

    return sync
