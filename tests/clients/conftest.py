"""Real clients, in a home whose path has spaces. `packaging/test-clients` installs them and runs these tests."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from afterword.system import channel
from tests.support.clients import Clients, until
from tests.support.scripted_model import scripted_model


@pytest.fixture(autouse=True)
def user_home(user_home, monkeypatch):
    if not os.environ.get("AFTERWORD_TEST_CLIENTS"):
        pytest.skip("run packaging/test-clients for the tests with real clients")
    spaced = user_home / "Ana Sá's home"
    spaced.mkdir()
    monkeypatch.setenv("HOME", str(spaced))
    monkeypatch.setenv("AFTERWORD_HOME", str(spaced / "my memory"))
    return spaced


@pytest.fixture
def model():
    with scripted_model() as running:
        yield running


@pytest.fixture
def clients(user_home, model):
    project = user_home / "shop"
    subprocess.run(["git", "init", "--quiet", str(project)], check=True)
    yield Clients(os.environ["AFTERWORD_TEST_CLIENTS"], user_home, project, model.url)
    stop_clines_hub(user_home.parent)


def stop_clines_hub(folder):
    """On a terminal Cline detaches one, whatever it is told. Its file of process ids may come after the test's end."""
    listed = subprocess.run(["ps", "-Aww", "-o", "pid=,args="], capture_output=True, errors="replace", check=True)
    for line in listed.stdout.splitlines():
        if f"--cline-hub-daemon --cwd {folder}/" in line:
            with suppress(ProcessLookupError):
                os.kill(int(line.split()[0]), signal.SIGKILL)


@pytest.fixture
def terminal(clients):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        yield lambda name, *arguments: clients.terminal(name, Path(folder, name), *arguments)


@pytest.fixture
def tray(cli):
    """The real app, running."""
    with cli.start(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            until(lambda: channel.tell(cli.home, "ping"))
            yield
        finally:
            process.terminate()
