import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from afterword.agents.setup import json_text
from afterword.agents.setup.files import backup_of
from afterword.agents.setup.service import Setup
from afterword.app import open_app
from afterword.capture.agents import KNOWN
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.store.grants import Grant
from afterword.system.paths import Home
from tests.support.agents import context_of, event, keep
from tests.support.systems import WINDOWS, bare_environment, has_mode, link

THEIR_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "say hello"}]}
CODEX = ["# mine", 'model = "x" # y', "[mcp_servers.other]", 'command = "o"', "", "# z", "[tui]", "a = 1"]
THEIRS = {
    ".claude/settings.json": json.dumps({"model": "é", "hooks": {"SessionStart": [THEIR_HOOK], "Stop": []}}, indent=4),
    ".claude.json": '{"numStartups":3,"ratio":0.10,"mcpServers":{},"env":{"TOKEN":"ghp_' + "a1B2c3" * 6 + '"}}',
    ".codex/config.toml": "\r\n".join(CODEX),
    ".gemini/settings.json": '\ufeff{\r\n  // mine\r\n  "mcp": {"allowed": ["other"]} // why\r\n}\r\n',
    ".config/opencode/opencode.jsonc": '{\n\t/* mine */\n\t"mcp": {\n\t\t"other": {},\n\t},\n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "say done"}]}} // mine',
    ".cursor/mcp.json": '{\n  // mine\n  "mcpServers": {"other": {"command": "o"}},\n}',
    ".copilot/mcp-config.json": '{"mcpServers": {}}',
    ".cline/data/settings/cline_mcp_settings.json": '{\n  "mcpServers": {}\n}',
    ".openclaw/openclaw.json": "// mine\n{\n  plugins: { allow: ['other'] }, // why\n}\n",
}


@pytest.fixture
def setup(app):
    return Setup(app)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and folder / "afterword" not in path.parents)
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in found}


async def add(setup, name):
    return await setup.add(Grant(name), Origin.SCRIPT)


async def state_of(setup, name):
    return next(state for state in await setup.states() if state.name == name)


@pytest.mark.parametrize("files", [THEIRS, {}, dict.fromkeys(THEIRS, "")], ids=["their own", "none", "empty"])
@pytest.mark.parametrize("name", KNOWN)
async def test_adding_twice_changes_nothing_and_removing_leaves_the_same_bytes(setup, user_home, name, files):
    write(user_home, files)

    assert await add(setup, name)
    added = files_in(user_home)
    assert await add(setup, name) == []
    assert files_in(user_home) == added
    assert (await state_of(setup, name)).wired

    await setup.remove(name, Origin.SCRIPT)
    assert files_in(user_home) == files
    assert await setup.grants.all() == []


async def test_their_settings_and_comments_stay_and_are_backed_up(setup, user_home):
    write(user_home, THEIRS)
    edits = [edit for name in KNOWN for edit in await add(setup, name)]

    now = files_in(user_home)
    for name, text in THEIRS.items():
        remaining = iter(now[name])
        assert all(character in remaining for character in text), name
        assert now[backup_of(user_home / name).relative_to(user_home).as_posix()] == text
    assert json.loads(now[".claude/settings.json"])["hooks"]["SessionStart"][0] == THEIR_HOOK
    assert json_text.loads(now[".openclaw/openclaw.json"])["plugins"]["allow"] == ["other", "afterword"]
    assert set(tomllib.loads(now[".codex/config.toml"])) == {"model", "mcp_servers", "tui"}  # and no trust entry
    assert now[".codex/config.toml"].startswith(THEIRS[".codex/config.toml"])
    assert not any("ghp_" in edit.diff for edit in edits)


async def test_what_they_change_afterwards_survives_removal(setup, user_home):
    await add(setup, "claude-code")
    await add(setup, "codex")
    settings, config = user_home / ".claude/settings.json", user_home / ".codex/config.toml"
    changed = json.loads(settings.read_text())
    changed["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    settings.write_text(json.dumps(changed | {"theme": "dark"}))
    config.write_text(config.read_text() + '\n# about the next table\n[tui]\ntheme = "dark"\n')

    await setup.remove("claude-code", Origin.SCRIPT)
    await setup.remove("codex", Origin.SCRIPT)

    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
    assert json.loads(settings.read_text()) == {"hooks": hooks, "theme": "dark"}
    assert config.read_text().strip() == '# about the next table\n[tui]\ntheme = "dark"'


@pytest.mark.parametrize("text", ['mcp_servers = { other = { command = "o" } }\n', 'mcp_servers.other.command = "o"\n'])
async def test_other_ways_to_write_toml_take_our_entry_too(setup, user_home, text):
    write(user_home, {".codex/config.toml": text})
    await add(setup, "codex")
    assert set(tomllib.loads(files_in(user_home)[".codex/config.toml"])["mcp_servers"]) == {"other", "afterword"}
    await setup.remove("codex", Origin.SCRIPT)
    assert files_in(user_home) == {".codex/config.toml": text}


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("claude-code", ".claude.json", '{"half": '),
        ("claude-code", ".claude/settings.json", "[]"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "say done"}}'),
        ("gemini-cli", ".gemini/settings.json", '{"mcpServers": 7}'),
        ("codex", ".codex/config.toml", "model = "),
        ("cursor", ".cursor/hooks.json", '{"version": 2, "hooks": {}}'),
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {"stop": {}}}'),
        ("copilot-cli", ".copilot/mcp-config.json", "{half"),
    ],
)
async def test_a_file_that_cannot_be_parsed_stops_everything(setup, user_home, name, path, text):
    write(user_home, {path: text})

    with pytest.raises(AfterwordError, match=f"{re.escape(str(Path(path)))} cannot be parsed .* left alone"):
        await add(setup, name)

    assert files_in(user_home) == {path: text}
    assert await setup.grants.all() == []


async def test_the_grant_is_revoked_even_if_a_file_cannot_be_cleaned(setup, user_home):
    await add(setup, "claude-code")
    write(user_home, {".claude/settings.json": "{broken"})

    with pytest.raises(AfterwordError, match="gets no more memory, but"):
        await setup.remove("claude-code", Origin.SCRIPT)

    assert await setup.grants.all() == []
    assert files_in(user_home) == {".claude/settings.json": "{broken"}


async def test_a_link_stays_a_link_and_the_mode_stays(setup, user_home):
    write(user_home, {"dotfiles/gemini.json": "{}\n"})
    real, linked = user_home / "dotfiles/gemini.json", user_home / ".gemini/settings.json"
    real.chmod(0o664)
    linked.parent.mkdir()
    link(linked, real)

    await add(setup, "gemini-cli")

    assert linked.is_symlink()
    assert "afterword" in real.read_text()
    assert has_mode(real, 0o664)
    real.chmod(0o444)
    with pytest.raises(AfterwordError, match="read-only"):
        await setup.remove("gemini-cli", Origin.SCRIPT)


async def test_a_moved_settings_folder_is_found_again_without_its_variable(setup, user_home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user_home / "elsewhere"))
    await add(setup, "claude-code")
    assert set(files_in(user_home)) == {"elsewhere/settings.json", "elsewhere/.claude.json"}
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")

    assert (await state_of(setup, "claude-code")).wired
    await setup.remove("claude-code", Origin.SCRIPT)
    assert files_in(user_home) == {}


async def test_an_agent_is_found_by_its_folder_with_no_program_on_path(setup, user_home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (user_home / ".codex").mkdir()
    assert [state.name for state in await setup.states() if state.installed] == ["codex"]


async def test_the_hook_that_we_write_works_at_login_and_a_moved_home_is_repaired(setup, user_home, tmp_path):
    await add(setup, "claude-code")
    async with open_app(Home(tmp_path / ("Ana's & co" if WINDOWS else "Ana's $HOME & co"))) as moved:
        await keep(moved, "I keep bees.")
        await add(Setup(moved), "claude-code")
    ((group,),) = [json.loads(files_in(user_home)[".claude/settings.json"])["hooks"]["SessionStart"]]

    done = subprocess.run(
        group["hooks"][0]["command"],
        shell=True,
        input=json.dumps(event("SessionStart", tmp_path)).encode(),
        env=bare_environment() | {"AFTERWORD_HOOK_SECONDS": "30"},
        capture_output=True,
    )

    assert "bees" in context_of(done.stdout)
    assert not (await state_of(setup, "claude-code")).wired


async def test_granting_memory_turns_no_source_on(app, setup):
    await add(setup, "claude-code")
    assert not any(source.enabled for source in await app.capture.sources())


async def test_a_removal_that_failed_is_tried_again_where_the_settings_had_been_moved(setup, user_home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(user_home / "moved"))
    await add(setup, "codex")
    monkeypatch.delenv("CODEX_HOME")
    hooks = user_home / "moved" / "hooks.json"
    whole = hooks.read_text()
    hooks.write_text(whole + "oops")
    with pytest.raises(AfterwordError, match="cannot be parsed"):
        await setup.remove("codex", Origin.SCRIPT)

    hooks.write_text(whole)
    await setup.remove("codex", Origin.SCRIPT)

    assert files_in(user_home) == {}


@pytest.mark.parametrize("field", ["folder", "mailbox"])
def test_a_folder_whose_name_cannot_be_stored_is_refused(field, tmp_path):
    with pytest.raises(AfterwordError, match="not plain text"):
        Grant("my-editor", **{field: tmp_path / "caf\udce9"})


async def test_an_openclaw_profile_is_wired_where_it_is_read(app, user_home, monkeypatch):
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    edits = await Setup(app).add(Grant("openclaw"), Origin.SCRIPT)
    assert all(edit.path.is_relative_to(user_home / ".openclaw-work") for edit in edits)
    assert [source.name for source in await app.capture.sources() if source.found] == ["openclaw"]


async def test_removing_leaves_the_entries_of_another_data_folder(setup, user_home, tmp_path):
    await add(setup, "openclaw")
    async with open_app(Home(tmp_path / "second")) as second:
        await add(Setup(second), "openclaw")
    wired = files_in(user_home)
    assert await setup.remove("openclaw", Origin.SCRIPT) == (True, [])
    assert files_in(user_home) == wired
    (tmp_path / "second").rename(tmp_path / "moved")
    await setup.remove("openclaw", Origin.SCRIPT)
    assert files_in(user_home) == {}


@pytest.mark.parametrize("added_there", [True, False])
async def test_removing_from_a_shell_that_moves_its_folder_cleans_both(setup, user_home, monkeypatch, added_there):
    await add(setup, "codex")
    monkeypatch.setenv("CODEX_HOME", str(user_home / "moved"))
    if added_there:
        await add(setup, "codex")
    await setup.remove("codex", Origin.SCRIPT)
    assert files_in(user_home) == {}


async def test_two_agents_that_share_a_linked_file_cannot_have_two_grants(setup, user_home):
    await add(setup, "cursor")
    (user_home / ".copilot").mkdir()
    link(user_home / ".copilot/mcp-config.json", user_home / ".cursor/mcp.json")
    with pytest.raises(AfterwordError, match="separate grants"):
        await setup.add(Grant("copilot-cli", archive=True), Origin.SCRIPT)
    await setup.remove("copilot-cli", Origin.SCRIPT)
    assert (await state_of(setup, "cursor")).wired


@pytest.mark.parametrize("command", ["~/bin/log-afterword-hook", "~/afterword-hooks/say.sh", "./afterword-hook.sh"])
async def test_their_hook_with_a_name_like_ours_stays(setup, user_home, command):
    theirs = {"version": 1, "hooks": {"stop": [{"command": command}]}}
    write(user_home, files := {".cursor/hooks.json": json.dumps(theirs)})
    await add(setup, "cursor")
    assert command in files_in(user_home)[".cursor/hooks.json"]
    await setup.remove("cursor", Origin.SCRIPT)
    assert files_in(user_home) == files
