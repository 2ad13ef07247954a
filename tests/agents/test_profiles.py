"""Each profile of an agent is a source and a grant of its own."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from afterword.agents.setup.service import Setup
from afterword.capture.agents import protocol
from afterword.domain.errors import SettingsError, UsageError
from afterword.domain.review import Origin
from afterword.domain.time import HOUR
from afterword.privacy.erasing.targets import Target
from afterword.store.grants import Grant
from tests.support.agents import hours_ago
from tests.support.captured import scan, texts
from tests.support.systems import link
from tests.support.transcripts import ClaudeCodeSession

WORK = "claude-code.work"


@pytest.fixture
async def work(app, user_home):
    ClaudeCodeSession(user_home, session_id="at-work").user("Ship the invoice service.")
    (user_home / ".claude").rename(folder := user_home / ".claude-work")
    ClaudeCodeSession(user_home).user("Plan the garden.")
    assert [one.name for one in app.capture.profiles.suggestions()] == [WORK]
    await Setup(app).add_profile("claude-code", "Work", folder, Origin.SCRIPT)
    return folder


async def test_each_is_read_only_when_it_is_on_even_from_the_others_shell(app, work, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(work))
    await scan(app, "claude-code")
    assert await texts(app) == ["Plan the garden."]
    await scan(app, WORK)
    assert [(s.title, s.conversations) for s in await app.capture.sources() if s.enabled] == [
        ("Claude Code", 1),
        ("Claude Code (work)", 1),
    ]
    assert not (await app.capture.import_paths([work])).new_messages


async def test_what_is_forgotten_in_a_profile_does_not_come_back_by_import(app, work):
    await scan(app, WORK)
    await app.purge.forget(Target(source=WORK), Origin.SCRIPT)
    await app.capture.import_paths([work])
    assert not any(await texts(app))


async def test_each_is_wired_under_its_own_name_and_removed_alone(app, work, user_home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(work))
    setup = Setup(app)
    for name in ("claude-code", WORK):
        await setup.add(Grant(name), Origin.SCRIPT)
    for state, name in ((user_home / ".claude.json", "claude-code"), (work / ".claude.json", WORK)):
        assert json.loads(state.read_text())["mcpServers"]["afterword"]["args"][-1] == name
    assert f" {WORK} " in (work / "settings.json").read_text()
    await setup.remove_profile(WORK, Origin.SCRIPT)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert [state.name for state in await setup.states() if state.wired] == ["claude-code"]
    assert not (work / "settings.json").exists()


async def test_profiles_that_share_their_settings_cannot_have_two_grants(app, work, user_home):
    await Setup(app).add(Grant("claude-code"), Origin.SCRIPT)
    link(work / "settings.json", user_home / ".claude" / "settings.json")
    with pytest.raises(UsageError, match="share"):
        await Setup(app).add(Grant(WORK), Origin.SCRIPT)


@pytest.mark.parametrize("copied_first", [True, False])
async def test_copied_settings_do_not_bring_the_grant(app, user_home, copied_first):
    setup, folder = Setup(app), user_home / "work"
    await setup.add(Grant("claude-code"), Origin.SCRIPT)
    folder.mkdir()
    if not copied_first:
        await setup.add_profile("claude-code", "work", folder, Origin.SCRIPT)
    copies = [Path(shutil.copy(user_home / name, folder)) for name in (".claude/settings.json", ".claude.json")]
    if copied_first:
        await setup.add_profile("claude-code", "work", folder, Origin.SCRIPT)
    else:
        await setup.rename_copied_entries()
    assert [set(re.findall(r"claude-code[.\w]*", path.read_text())) for path in copies] == [{WORK}, {WORK}]
    await setup.remove_profile(WORK, Origin.SCRIPT)
    assert not any(path.exists() and "claude-code" in path.read_text() for path in copies)
    assert [state.name for state in await setup.states() if state.wired] == ["claude-code"]


@pytest.mark.parametrize("broken", [0, 1])
async def test_a_copied_file_loses_the_grant_even_if_another_cannot_be_parsed(app, user_home, broken):
    setup, folder = Setup(app), user_home / "work"
    await setup.add(Grant("claude-code"), Origin.SCRIPT)
    folder.mkdir()
    await setup.add_profile("claude-code", "work", folder, Origin.SCRIPT)
    copies = [Path(shutil.copy(user_home / name, folder)) for name in (".claude/settings.json", ".claude.json")]
    copies.pop(broken).write_text("{")
    await setup.rename_copied_entries()
    assert WORK in copies[0].read_text()


async def test_settings_that_are_a_link_stay_the_connected_profiles(app, user_home):
    setup, folder = Setup(app), user_home / "work"
    await setup.add(Grant("claude-code"), Origin.SCRIPT)
    folder.mkdir()
    link(folder / "settings.json", user_home / ".claude" / "settings.json")
    await setup.add_profile("claude-code", "work", folder, Origin.SCRIPT)
    assert await setup.remove(WORK, Origin.SCRIPT) == (False, [])
    await setup.remove_profile(WORK, Origin.SCRIPT)
    assert [state.name for state in await setup.states() if state.wired] == ["claude-code"]


@pytest.mark.parametrize("is_read", [True, False])
async def test_a_profile_that_gets_no_memory_is_told_apart(app, work, user_home, is_read):
    for name in ("claude-code", WORK):
        await Setup(app).add(Grant(name), Origin.SCRIPT)
    async with app.database.transaction() as tx:
        await tx.run("UPDATE grants SET granted_at = granted_at - ?", (2 * HOUR,))
    shutil.rmtree(usual := user_home / ".claude" / "projects")
    ClaudeCodeSession(user_home, session_id="later").user("Hello.", hours_ago(1))
    shutil.copytree(usual, work / "projects", dirs_exist_ok=True)
    shutil.rmtree(usual)
    if is_read:
        await scan(app, WORK)
    assert [state.name for state in await Setup(app).states() if state.silent] == [WORK]


async def test_another_home_folder_is_a_profile(app, tmp_path):
    ClaudeCodeSession(tmp_path).user("From the other home.")
    await Setup(app).add_profile("claude-code", "wsl", tmp_path, Origin.SCRIPT)
    await scan(app, "claude-code.wsl")
    await Setup(app).add(Grant("claude-code.wsl"), Origin.SCRIPT)
    assert await texts(app) == ["From the other home."]
    assert (tmp_path / ".claude.json").exists()


def test_an_agent_in_wsl_starts_the_windows_program_by_its_path_there(home, monkeypatch):
    monkeypatch.setattr(protocol, "own_command", lambda script, _: [rf"C:\Program Files\Afterword\{script}.exe"])
    monkeypatch.setattr(sys, "platform", "win32")
    launch = protocol.Launch(home, "claude-code.wsl", from_wsl=True)
    (hook,) = launch.hooks(["Stop"])
    assert hook.handler["command"].startswith("'/mnt/c/Program Files/Afterword/afterword-hook.exe' claude-code.wsl ")
    assert "AFTERWORD_HOME" in launch.env["WSLENV"]


@pytest.mark.parametrize(
    ("agent", "label", "folder", "cause"),
    [
        ("claude", "two", "", "no agent"),
        ("claude-code", "two", "missing", "no folder"),
        ("claude-code", "a/b", "", "name"),
        ("claude-code", "work", "", "already a profile"),
        ("claude-code", "two", ".claude", "already the folder"),
        ("claude-code", "two", ".claude-work", "already the folder"),
        ("cursor", "two", ".claude", "holds nothing"),
    ],
)
async def test_a_bad_profile_says_why(app, work, user_home, agent, label, folder, cause):
    with pytest.raises(UsageError, match=cause):
        await Setup(app).add_profile(agent, label, user_home / folder, Origin.SCRIPT)
    assert list(app.capture.profiles.all()) == [WORK]


@pytest.mark.parametrize("damage", [('profiles = "(.*)"', r'profiles = ["\1"]'), ("DIR=", "DIR = ")])
async def test_a_damaged_list_does_not_hand_a_profile_to_the_usual_one(app, work, tmp_path, monkeypatch, damage):
    app.home.settings.write_text(damaged := re.sub(*damage, app.home.settings.read_text()))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(work))
    with pytest.raises(SettingsError):
        await scan(app, "claude-code")
    with pytest.raises(SettingsError):
        await Setup(app).add(Grant("claude-code"), Origin.SCRIPT)
    with pytest.raises(SettingsError):
        await Setup(app).add_profile("codex", "two", tmp_path, Origin.SCRIPT)
    assert (await texts(app), app.home.settings.read_text()) == ([], damaged)
    assert any("agents.profiles" in problem.title for problem in (await app.health()).problems)


async def test_a_new_profile_is_off_even_if_one_of_its_name_was_on(app, work, tmp_path):
    await app.capture.switch(WORK, True, Origin.SCRIPT)
    app.home.settings.unlink()  # as after a restore on another computer
    await Setup(app).add_profile("claude-code", "work", tmp_path, Origin.SCRIPT)
    assert await app.capture.enabled() == []
