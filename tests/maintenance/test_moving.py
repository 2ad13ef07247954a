import pytest

from afterword.agents.setup.service import Setup
from afterword.capture.agents import KNOWN, protocol
from afterword.domain.review import Origin
from afterword.maintenance import move_repair
from afterword.maintenance.doctor import repair
from afterword.store.grants import Grant
from afterword.system import autostart


@pytest.fixture
async def moved(app, monkeypatch, tmp_path):
    """Every agent and the login start a program that is no longer there."""
    with monkeypatch.context() as earlier:
        earlier.setattr(protocol, "own_command", lambda script, _: [str(tmp_path / "old place" / script)])
        earlier.setattr(autostart, "app_command", lambda: [str(tmp_path / "old place" / "afterword")])
        for name in KNOWN:
            await Setup(app).add(Grant(name), Origin.SCRIPT)
        autostart.enable(app.home)


def naming_the_old_place(user_home):
    files = (path for path in user_home.glob(".*/**/*") if path.is_file())
    return [path for path in (*files, user_home / ".claude.json") if b"old place" in path.read_bytes()]


async def test_a_lasting_installation_repairs_the_entries_and_says_so(app, moved, user_home, monkeypatch):
    monkeypatch.setattr(move_repair, "is_installed_for_good", lambda: True)
    chore, told = move_repair.MoveRepair(app), []

    async def notify(_title, body):
        told.append(body)

    chore.notify = notify
    assert len(naming_the_old_place(user_home)) > len(KNOWN)
    await chore.step()
    await chore.step()
    assert naming_the_old_place(user_home) == []
    assert [state.summary for state in await Setup(app).states()] == ["Connected"] * len(KNOWN)
    assert len(told) == 1
    assert "trust its hooks again" in told[0]
    assert await app.problems.current() == []


async def test_a_checkout_reports_them_until_they_are_repaired(app, moved, user_home, monkeypatch):
    monkeypatch.setattr(move_repair, "is_installed_for_good", lambda: False)
    before = naming_the_old_place(user_home)
    await move_repair.MoveRepair(app).step()
    assert len(await app.problems.current()) == len(KNOWN) + 1
    assert naming_the_old_place(user_home) == before
    await repair(app)
    assert (await app.problems.current(), naming_the_old_place(user_home)) == ([], [])


async def test_repair_keeps_what_was_edited_by_hand(app, moved, user_home):
    edits = {
        ".cursor/mcp.json": ("${workspaceFolder}", "/shop"),
        ".codex/config.toml": ('"codex"]', '"narrow"]'),
        ".claude/settings.json": (" claude-code ", " narrow "),
        ".config/opencode/opencode.json": ('"opencode"', '"narrow"'),
    }
    for name, (old, new) in edits.items():
        (user_home / name).write_text((user_home / name).read_text().replace(old, new))
        assert new in (user_home / name).read_text()
    await repair(app)
    assert naming_the_old_place(user_home) == []
    assert [name for name, (old, _) in edits.items() if old in (user_home / name).read_text()] == []
