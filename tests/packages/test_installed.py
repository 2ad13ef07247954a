"""What `packaging/build.py` left in dist/, installed as a user would, far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from afterword.system import channel
from afterword.system.paths import Home
from tests.support.accounts import address_printed_by, fetch
from tests.support.attachments import pdf, screenshot, with_file
from tests.support.context_use.server import StandIn
from tests.support.desktop import desktop, missing_programs, wait_for
from tests.support.talk import turn, write_history

ROOT = Path(__file__).parents[2]
INSTALLING = dict(os.environ)  # before the fixtures take away how to reach the package index

pytestmark = [
    pytest.mark.skipif(not os.environ.get("AFTERWORD_TEST_PACKAGES"), reason="AFTERWORD_TEST_PACKAGES is not set"),
    pytest.mark.timeout(900),
]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's desktop")


def install(tool, source, folder):
    """Returns the folder of the programs."""
    places = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "PIPX_HOME": "tools", "PIPX_BIN_DIR": "bin"}
    places |= {"PIPX_MAN_DIR": "man", "HOME": "", "USERPROFILE": ""}
    command = {"uv": ["uv", "tool", "install"], "pipx": ["pipx", "install"]}[tool]
    environment = INSTALLING | {name: str(folder / part) for name, part in places.items()}
    subprocess.run([*command, "--python", sys.executable, source], env=environment, cwd=folder, check=True)
    return folder / "bin"


def unpacked(folder):
    (archive,) = (ROOT / "dist").glob("afterword-*-*-*[!l]")
    takes_filter = archive.suffix != ".zip" and hasattr(tarfile, "tar_filter")  # from Python 3.11.4
    shutil.unpack_archive(archive, folder, **({"filter": "tar"} if takes_filter else {}))
    return folder / "afterword" / ("Afterword.app/Contents/MacOS" if sys.platform == "darwin" else "")


@pytest.fixture(scope="module", params=["wheel", "git", "frozen"])
def programs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"the {request.param}")
    if request.param == "frozen":
        return unpacked(folder)
    if request.param == "git":
        return install("uv", f"git+{ROOT.as_uri()}", folder)
    return install("pipx", next((ROOT / "dist").glob("*.whl")), folder)


def runner(programs, folder):
    def afterword(*arguments):
        command = [shutil.which("afterword", path=programs), *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)

    return afterword


@pytest.fixture
def afterword(programs, user_home):
    return runner(programs, user_home)


def hook_says(user_home):
    """Runs the line that the agent would."""
    hooks = json.loads((user_home / ".claude" / "settings.json").read_text())["hooks"]
    event = {"hook_event_name": "SessionStart", "session_id": os.urandom(4).hex(), "cwd": str(user_home)}
    line, patient = hooks["SessionStart"][0]["hooks"][0]["command"], os.environ | {"AFTERWORD_HOOK_SECONDS": "30"}
    return subprocess.check_output(line, shell=True, input=json.dumps(event), text=True, env=patient, cwd=user_home)


def test_the_demo(afterword):
    tour = afterword("demo")
    assert tour["approved"]
    assert all(recall["text"] for recall in tour["recalls"])


def test_a_hook_and_the_mcp_server(afterword, user_home):
    afterword("remember", "Keeps bees")
    added = afterword("agents", "add", "claude-code")
    assert "Keeps bees" in hook_says(user_home)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(added["command"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=server.stdin)
        server.stdin.flush()
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]


def test_child_processes_read_a_large_file_and_fetch_and_run_the_model(afterword, user_home, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(user_home / "models"))
    filler = [turn(f"Step {n}. {'Done. ' * 2000}", role="assistant") for n in range(400)]
    afterword("import", write_history(user_home / "talk.jsonl", [turn("I'm allergic to hazelnuts."), *filler]))
    afterword("learn", "--approve")
    assert afterword("status")["search"]["mode"] == "hybrid"
    assert "hazelnuts" in afterword("recall", "what food must I avoid?")["text"]


def test_attachments_are_read_and_only_the_frozen_build_comes_with_ocr(afterword, user_home, request):
    turns = [
        with_file("Look.", screenshot("Connection refused by upstream"), "image/png"),
        with_file("Read it.", pdf("The warehouse closes in May."), "application/pdf"),
    ]
    afterword("import", write_history(user_home / "talk.jsonl", turns))
    assert "warehouse" in afterword("attachments", "show", "a2")["text"]
    picture = afterword("attachments", "show", "a1")
    is_frozen = request.node.callspec.id == "frozen"
    assert ("upstream" in picture["text"], picture["reading"] == "no-ocr") == (is_frozen, not is_frozen)


@on_linux
@pytest.mark.skipif(bool(missing_programs()), reason=f"not installed: {missing_programs()}")
def test_the_app_starts_at_login_and_uses_the_keyring(afterword, programs, user_home):
    afterword("remember", "Keeps bees")
    entry = afterword("autostart", "on")["entry"]
    with desktop(user_home) as screen, StandIn() as server:
        screen.start_keyring()
        screen.log_in(entry)
        wait_for(screen.has_tray_icon)
        program, home = str(programs / "afterword"), ("--home", str(Home.find().root))
        sharing = ("connect", server.url, "--no-browser", "--share", "all")
        connecting = screen.start(program, *home, *sharing, stderr=subprocess.PIPE)
        fetch(address_printed_by(connecting))
        wait_for(lambda: "Keeps bees" in server.text)
        screen.run(program, *home)
        wait_for(screen.windows)
        assert json.loads(screen.run(program, *home, "uninstall", "--data", "--yes", "--json"))["data_erased"]
        assert not screen.secrets()


@on_linux
def test_a_frozen_build_that_was_moved_repairs_its_entries_and_joins_the_menu(user_home):
    first = unpacked(user_home / "first")
    for arguments in (("remember", "Keeps bees"), ("agents", "add", "claude-code"), ("autostart", "on")):
        runner(first, user_home)(*arguments)
    moved = first.rename(user_home / "my programs")
    elsewhere = os.environ | {"TMPDIR": str(user_home / "first")}  # a copy in the temporary folder repairs nothing
    with subprocess.Popen([moved / "afterword"], env=elsewhere) as app:
        try:
            wait_for(lambda: not runner(moved, user_home)("autostart")["moved"])
            assert "Keeps bees" in hook_says(user_home)
        finally:
            channel.tell(Home.find(), "quit", timeout=30)
    assert app.returncode == 0
    subprocess.run([moved / "add-to-menu"], check=True)
    subprocess.run(["desktop-file-validate", *user_home.glob(".local/share/applications/*")], check=True)
    assert runner(user_home / ".local" / "bin", user_home)("status")["memories"] == 1
    subprocess.run([moved / "add-to-menu", "--remove"], check=True)
    assert not [path for path in user_home.glob(".local/**/*") if not path.is_dir()]
