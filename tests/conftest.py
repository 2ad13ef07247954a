"""Every test gets a throwaway HOME, so that none can see this computer's agents or settings."""

import asyncio
import builtins
import gc
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from pathlib import Path

import pytest
from hypothesis import settings

from afterword.app import App, open_app
from afterword.memory.encoder import Encoder
from afterword.store.schema import open_database
from afterword.system.autostart import run_key
from afterword.system.paths import Home
from afterword.system.programs import find_program
from tests.support.commands import CommandLine
from tests.support.encoder import SameProcess
from tests.support.forking import Forker
from tests.support.registry import Registry

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":  # offscreen, Qt finds no fonts there by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Downloaded models are shared between tests, and with earlier runs.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"))

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

_KEPT = ("PATH", "LANG", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR")
_KEPT += ("COMSPEC", "PATHEXT", "SYSTEMDRIVE", "WINDIR", "USERNAME")  # Windows's programs expect these
_KEPT_PREFIXES = ("HF_", "ORT_", "QT_QPA_", "PYTEST_", "OPENBLAS_", "AFTERWORD_TEST_", "WINE")


def _is_kept(variable):
    return variable in _KEPT or variable.startswith(_KEPT_PREFIXES)


def pytest_configure():
    """The commands that tests start do not inherit the variable, so they run as they do for people."""
    if sys.platform == "win32" and not sys.flags.utf8_mode:
        raise pytest.UsageError("The tests write their files in UTF-8. Set PYTHONUTF8=1, then run them again.")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and tests live to the end, so looking for garbage among them only takes time."""
    # PySide's import hook reads the source of each module. The app takes it out too.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    gc.disable()
    try:
        return (yield)
    finally:
        gc.collect()
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch, request):
    """Like `tmp_path`, it is kept only if the test fails."""
    folder, failures = tmp_path_factory.mktemp("user"), request.session.testsfailed
    for name in list(os.environ):
        if not _is_kept(name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("AFTERWORD_HOME", str(folder / "afterword"))
    yield folder
    if request.session.testsfailed == failures:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def _no_agents_of_this_machine(user_home, monkeypatch):
    """A `claude` or `codex` on the developer's PATH would add a question to the wizard and the inbox."""

    def find_in_home(name):
        return found if (found := find_program(name)) and Path(found[0]).is_relative_to(user_home) else None

    monkeypatch.setattr("afterword.maintenance.own_agent.find_program", find_in_home)


@pytest.fixture(autouse=True)
def _one_encoder(monkeypatch):
    """Or each app that a test opens would start a child and load the model again. Commands still do."""
    encoder = cached_property(lambda _: Encoder(SameProcess()))
    encoder.__set_name__(App, "encoder")
    monkeypatch.setattr(App, "encoder", encoder)


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    made = Registry()
    monkeypatch.setattr(run_key, "_open_registry", lambda: made)
    return made


@pytest.fixture
def home(user_home):
    """The embedding model is off, for speed. A test of it switches it on."""
    found = Home.find()
    found.root.mkdir(mode=0o700)
    found.settings.write_text('[recall]\nmodel = "off"\n')
    found.settings.chmod(0o600)
    found.masking_key.write_bytes(b"the same in each run")  # it decides which other words are hidden with a name
    found.masking_key.chmod(0o600)
    return found


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying a database is quicker than migrating one."""

    async def make(home):
        async with open_database(home):
            return home.database

    with ThreadPoolExecutor() as pool:  # the test that asks may have a loop of its own
        return pool.submit(asyncio.run, make(Home(tmp_path_factory.mktemp("empty")))).result()


@pytest.fixture
async def app(home, empty_database):
    if not home.database.exists():
        shutil.copy(empty_database, home.database)
    async with open_app(home) as opened:
        yield opened


@pytest.fixture(scope="session")
def forker(tmp_path_factory):
    kept = {name: value for name, value in os.environ.items() if _is_kept(name)}
    with closing(Forker(kept | {"HOME": str(tmp_path_factory.mktemp("forker"))})) as made:
        yield made


@pytest.fixture
def cli(home, forker):
    return CommandLine(home, forker)


@pytest.fixture
def samples():
    """The folder of recorded transcripts and benchmark data, which is not part of the project."""
    folder = os.environ.get("AFTERWORD_TEST_SAMPLES")
    if not folder:
        pytest.skip("AFTERWORD_TEST_SAMPLES is not set")
    return Path(folder)
