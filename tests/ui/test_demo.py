import sys

import pytest

from afterword.app import open_app
from afterword.cli.demo_home import fill_demo_home, throwaway_home
from afterword.system.options import CURATOR_KIND
from tests.support.keyrings import KeyringControls
from tests.support.transcripts import ClaudeCodeSession


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_tour_uses_only_its_own_conversations_and_leaves_nothing(cli, user_home, tmp_path):
    ClaudeCodeSession(user_home).user("I'm allergic to shellfish.")
    before = files_under(user_home)
    tour = cli.json("demo", env={"TMPDIR": str(tmp_path), "CLAUDE_CONFIG_DIR": str(user_home / ".claude")})
    assert "I'm allergic to hazelnuts" in [memory["text"] for memory in tour["memories"]]
    assert "hazelnuts" in tour["recalls"][0]["text"]
    assert "an agent's finding: Problem: test_invoice_number" in tour["recalls"][1]["text"]
    assert any("integer cents, never" in memory["text"] for memory in tour["memories"])
    assert "shellfish" not in str(tour)
    assert files_under(user_home) == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="the other systems always have a display")
def test_with_no_display_the_tour_is_in_the_terminal(cli):
    tour = cli.run("demo", env={"QT_QPA_PLATFORM": ""}).stdout
    assert "“I'm allergic to hazelnuts.”" in tour
    assert "Replaces: I live in Leeds" in tour


async def test_the_window_has_the_lesson_though_its_worker_was_built_first():
    with throwaway_home() as home:
        async with open_app(home) as app:
            await app.worker.work_now()
            await fill_demo_home(app)
            assert any(change.statement.is_lesson for job in await app.inbox.jobs() for change in job.changes)


async def test_an_api_key_that_was_tried_in_it_leaves_the_keyring(tmp_path, monkeypatch):
    with throwaway_home() as home:
        async with open_app(home) as app:
            await fill_demo_home(app)
            keyring = KeyringControls(tmp_path, monkeypatch)
            app.settings.set(CURATOR_KIND, "anthropic")
            await app.models.set_key("a-key")
            assert keyring.entries()
    assert keyring.entries() == []
