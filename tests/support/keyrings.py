"""A keyring that several processes can share without D-Bus. It is as small as Windows's, and can lock or fail."""

import os
from pathlib import Path
from urllib.parse import quote

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked, PasswordDeleteError, PasswordSetError

VARIABLE = "AFTERWORD_TEST_KEYRING"


class FolderKeyring(KeyringBackend):
    priority = 0.1  # too low to be chosen unasked

    def get_password(self, service, username):
        path = _path(service, username)
        return path.read_text(encoding="utf-8") if path.exists() else None

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560:
            raise PasswordSetError(f"too long: {password}")
        _spend_a_write()
        _path(service, username).write_text(password, encoding="utf-8")

    def delete_password(self, service, username):
        if not _path(service, username).exists():
            raise PasswordDeleteError
        _spend_a_write()
        _path(service, username).unlink()


class KeyringControls:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        (folder / "entries").mkdir()
        monkeypatch.setenv(VARIABLE, str(folder))
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"{__name__}.FolderKeyring")
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

    def entries(self):
        return list((self.folder / "entries").iterdir())

    def lock(self):
        (self.folder / "locked").touch()

    def fail_after(self, writes):
        (self.folder / "writes-left").write_text(str(writes))

    def mend(self):
        for name in ("locked", "writes-left"):
            (self.folder / name).unlink(missing_ok=True)


def _path(service, username):
    folder = Path(os.environ[VARIABLE])
    if (folder / "locked").exists():
        raise KeyringLocked
    return folder / "entries" / quote(f"{service} {username}", safe="")


def _spend_a_write():
    counter = Path(os.environ[VARIABLE]) / "writes-left"
    if counter.exists():
        if (left := int(counter.read_text())) == 0:
            raise PasswordSetError
        counter.write_text(str(left - 1))
