import plistlib
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from afterword.capture.agents import KNOWN
from afterword.domain.errors import AfterwordError
from afterword.system import autostart
from afterword.system.autostart import variables
from afterword.system.autostart.launch_agent import LaunchAgent
from afterword.system.autostart.run_key import RunKey
from afterword.system.autostart.xdg import DesktopEntry
from afterword.system.paths import Home
from tests.support.desktop import wait_for
from tests.support.systems import WINDOWS, WINE
from tests.support.transcripts import ClaudeCodeSession


@pytest.fixture(params=[DesktopEntry, LaunchAgent, RunKey])
def entry(request, registry, monkeypatch):
    monkeypatch.setattr(autostart, "_system_entry", request.param)
    return request.param()


def switch_off_in_the_system(entry, registry):
    if isinstance(entry, RunKey):
        registry.values[r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run", "Afterword"] = b"\3"
    elif isinstance(entry, LaunchAgent):
        path = Path(entry.place)
        path.write_bytes(plistlib.dumps(plistlib.loads(path.read_bytes()) | {"Disabled": True}))
    else:
        Path(entry.place).write_text(Path(entry.place).read_text() + "Hidden=true\n")


def test_on_starts_this_home_quietly_and_off_leaves_nothing(entry, home):
    assert not autostart.state(home).enabled
    autostart.enable(home)
    assert autostart.state(home) == autostart.State(entry.place, enabled=True)
    assert entry.read().command[-3:] == ["--background", "--home", str(home.root)]
    assert [autostart.disable(home), autostart.disable(home), entry.read()] == [True, False, None]


def test_the_systems_own_switch_counts_until_the_person_turns_it_on_again(entry, home, registry):
    autostart.enable(home)
    switch_off_in_the_system(entry, registry)
    assert autostart.state(home) == autostart.State(entry.place, switched_off=True)
    autostart.enable(home)
    assert autostart.state(home).enabled


def test_another_homes_entry_is_named_and_left(entry, home, tmp_path):
    autostart.enable(home)
    assert autostart.state(Home(tmp_path)).other_home == home.root
    assert not autostart.disable(Home(tmp_path))
    assert autostart.state(home).enabled


def test_only_an_entry_whose_program_is_gone_is_repaired(entry, home, tmp_path):
    entry.write([sys.executable, "--home", str(home.root)])
    assert not autostart.repair(home)
    entry.write([str(tmp_path / "gone"), "--home", str(home.root)])
    assert autostart.repair(home)
    assert autostart.state(home) == autostart.State(entry.place, enabled=True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(" \t\n\"'`$%\\;&#~é/a", min_size=1), min_size=1, max_size=3))
def test_a_desktop_entry_holds_any_path(words):
    command = ["/" + word for word in words]
    DesktopEntry().write(command)
    assert DesktopEntry().read().command == command


def test_windows_gets_no_line_that_it_would_skip(registry):
    with pytest.raises(AfterwordError, match="shorter path"):
        RunKey().write(["C:/" + "long/" * 60])


@pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's folder")
def test_the_command(cli, user_home):
    (user_home / ".config").write_text("in the way")
    assert "cannot be written" in cli.run("autostart", "on", code=1).stderr
    (user_home / ".config").unlink()
    assert [cli.json("autostart", *switch)["enabled"] for switch in (["on"], [], ["off"])] == [True, True, False]


@pytest.mark.skipif(WINDOWS and not WINE, reason="there a command would change the real login")
def test_the_app_at_login_reads_an_agent_that_a_shell_variable_has_moved(cli, home, user_home):
    assert {name for agent in KNOWN.values() for name in agent.variables} <= set(variables.NAMES)
    ClaudeCodeSession(user_home / "elsewhere").user("I'm allergic to hazelnuts.", "2026-03-01T12:00:00Z")
    cli.run("sources", "on", "claude-code")
    cli.run("autostart", "on", env={"CLAUDE_CONFIG_DIR": str(user_home / "elsewhere" / ".claude")})
    with cli.start("--background") as app:
        try:
            wait_for(lambda: cli.json("jobs")["jobs"])
        finally:
            app.kill()
            cli.run("autostart", "off")  # Wine's registry outlasts the test
