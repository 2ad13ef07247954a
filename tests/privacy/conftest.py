import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.privacy.driver import Computer
from tests.support.keyrings import KeyringControls
from tests.support.model_server import model_server

HERE = Path(__file__).parent


def pytest_collection_modifyitems(items):
    lines = (HERE / "unmended.txt").read_text(encoding="utf-8").splitlines()
    unmended = {line for line in lines if line and not line.startswith("#")}
    for item in items:
        if item.path.parent == HERE and f"{item.path.name}::{item.name}" in unmended:
            wrong_results = (AssertionError, pytest.fail.Exception)  # and not a driver that no longer fits
            item.add_marker(pytest.mark.xfail(reason="listed in unmended.txt", strict=False, raises=wrong_results))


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
