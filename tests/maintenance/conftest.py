import pytest

from tests.support.keyrings import KeyringControls


@pytest.fixture(autouse=True)
def keyring(user_home, tmp_path_factory, monkeypatch):
    return KeyringControls(tmp_path_factory.mktemp("keyring"), monkeypatch)
