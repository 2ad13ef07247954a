import pytest

from tests.support.keyrings import KeyringControls
from tests.support.model_server import model_server


@pytest.fixture
def server():
    with model_server() as running:
        yield running


@pytest.fixture
def keyring(user_home, tmp_path_factory, monkeypatch):
    return KeyringControls(tmp_path_factory.mktemp("keyring"), monkeypatch)
