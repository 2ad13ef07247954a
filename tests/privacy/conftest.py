import shutil
from contextlib import ExitStack

import pytest

from tests.privacy.driver import Computer
from tests.support.keyrings import KeyringControls
from tests.support.model_server import model_server


@pytest.fixture
def start_computer(home, empty_database, tmp_path_factory, monkeypatch):
    with ExitStack() as cleanup:

        def start():
            KeyringControls(tmp_path_factory.mktemp("keyring"), monkeypatch)
            shutil.copy(empty_database, home.database)
            return Computer(home, cleanup.enter_context(model_server()), cleanup)

        yield start


@pytest.fixture
def computer(start_computer):
    return start_computer()
