"""The whole promise at once: no byte of it anywhere in the home, whatever is tried afterwards."""

import pytest

from afterword.backups.create import back_up
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL
from afterword.system.options import MIRROR_FOLDER, MIRROR_PRIVATE
from tests.support.forgetting import bring_back, files_with, forget, texts
from tests.support.talk import teach, turn
from tests.support.transcripts import ClaudeCodeSession

FOLDER = "/nowhere/orchard"


@pytest.mark.parametrize(
    "target",
    [{"text": "Allergic to hazelnuts"}, {"conversation": "s1"}, {"project": FOLDER}, {"source": "claude-code"}],
    ids=lambda target: next(iter(target)),
)
async def test_no_fragment_is_left_or_comes_back(app, user_home, tmp_path, target):
    home = app.home

    async def work():
        await teach(app)
        await app.summarising.catch_up()
        await app.mirror.update()

    async def rescan():
        async with app.database.transaction() as tx:
            await tx.run("DELETE FROM cursors")
        assert (await app.capture.scan()).messages == 2

    async def import_again():
        async with app.imports.importing([session.path], Origin.SCRIPT, no_progress) as result:
            assert result.report.messages == 2

    async def restore():
        await bring_back(home, tmp_path / "older")

    app.settings.set(MIRROR_FOLDER, str(home.root / "pages"))
    app.settings.set(MIRROR_PRIVATE, True)
    session = ClaudeCodeSession(user_home, cwd=FOLDER, session_id="s1")
    session.user("Personal: Allergic to hazelnuts. Suggest a dessert for Sunday.")
    session.assistant("Noted, no hazelnuts. A lemon tart would suit.")
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    await app.capture.scan()
    await teach(app, turn("Personal: Likes tea."))
    await back_up(home, app.purge, tmp_path / "older")
    await restore()  # which leaves a backup of our own
    await work()
    assert "hazelnuts" in " ".join(await texts(app, "summary_lines"))
    assert {name.split("/")[0] for name in files_with(home, "hazel")} >= {"pages", "backups"}

    await forget(app, **target)
    assert files_with(home, "hazel", "allerg") == []
    for attempt in (rescan, import_again, restore):
        await attempt()
        await work()
        assert files_with(home, "hazel", "allerg") == [], attempt.__name__
        assert "Likes tea" in (home.root / "pages/MEMORY.md").read_text()

    await app.manual_edits.remember("Allergic to hazelnuts", PERSONAL, Origin.SCRIPT)
    await work()
    assert "pages/MEMORY.md" in files_with(home, "hazel")
