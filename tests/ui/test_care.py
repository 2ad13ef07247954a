import asyncio
import sys

import pytest
from PySide6.QtWidgets import QRadioButton

from afterword.app import open_app
from afterword.backups.restoring import last_good_backup
from afterword.store import backup_folder
from afterword.store.backup_folder import Kind
from afterword.system import autostart
from afterword.ui.recovery import offer_recovery
from tests.support.agents import keep
from tests.support.damage import DAMAGES, scribble_on
from tests.support.forgetting import texts
from tests.support.talk import eventually
from tests.support.window import choose_file, click, close_dialog, open_dialog, open_page, settled, shown_text, titles


async def test_backing_up_and_restoring_from_the_window(app, shell):
    await keep(app, "Keeps bees")
    page = await open_page(shell, "settings")
    click(page, "Back up now")
    await eventually(lambda: "Made by you" in shown_text(page))
    await keep(app, "Sails")
    click(page, "Restore…")
    await close_dialog(shell, await open_dialog(), "Restore")
    assert "Restored 1 memory." in shown_text(page)
    assert titles((await open_page(shell, "memories")).list) == ["Keeps bees"]
    assert b"Sails" in backup_folder.listed(app.home, Kind.BEFORE_RESTORE)[0].path.read_bytes()


async def test_a_backup_is_saved_but_never_in_the_data_folder(app, shell, user_home):
    page = await open_page(shell, "settings")
    for folder, is_refused in ((app.home.root, True), (user_home, False)):
        click(page, "Save a backup…")
        await choose_file(shell, folder / "mine.backup")
        assert ("is inside" in shown_text(page), (folder / "mine.backup").exists()) == (is_refused, not is_refused)


async def test_the_check_shows_problems_first(app, shell):
    await keep(app, "Keeps bees")
    async with app.database.transaction() as tx:
        await tx.run("INSERT INTO memory_words (memory_words) VALUES ('delete-all')")
    click(await open_page(shell, "settings"), "Check")
    dialog = await open_dialog()
    assert dialog.heading.text() == "1 problem"
    click(dialog, "Repair")
    await eventually(lambda: "Made the indexes again." in shown_text(shell.window))


async def test_the_switch_for_starting_at_login(app, shell):
    page = await open_page(shell, "settings")
    for wanted in (True, False):
        click(page, "Start at login")
        await settled(shell)
        assert autostart.state(app.home).enabled is page.login.box.isChecked() is wanted


async def test_damage_that_a_check_finds_is_a_problem_that_leads_to_the_offer(app, shell):
    await keep(app, "Keeps bees")
    scribble_on(app.home.database, "model_keys")
    click(page := await open_page(shell, "settings"), "Check")
    await close_dialog(shell, await open_dialog(), "Close")
    await eventually(lambda: "is damaged" in shown_text(page))
    click(page, "Restore…")
    await eventually(lambda: shell.wants_recovery)


@pytest.mark.skipif(sys.platform == "win32", reason="there an open file cannot be deleted")
async def test_a_database_that_is_deleted_under_the_app_is_rescued(app, shell):
    await keep(app, "Keeps bees")
    app.home.database.unlink()
    shell.background.wake()
    await eventually(lambda: shell.wants_recovery)
    assert b"Keeps bees" in (await last_good_backup(app.home)).path.read_bytes()


@pytest.mark.parametrize(("way", "memories"), [("Restore the last", ["Keeps bees"]), ("Begin with an empty", [])])
async def test_the_offer_sets_the_damaged_file_aside(home, qtbot, way, memories):
    async with open_app(home) as app:
        await keep(app, "Keeps bees")
        await app.backups.make(Kind.AUTOMATIC)
    DAMAGES["overwritten"](home.database)
    offer = asyncio.create_task(offer_recovery(home))
    dialog = await open_dialog()
    next(choice for choice in dialog.findChildren(QRadioButton) if choice.text().startswith(way)).click()
    click(dialog, "Continue")

    async def told():
        return "is kept in" in shown_text(found := await open_dialog()) and found

    click(await eventually(told), "Start")
    assert await offer
    assert next(home.backups.glob("*.damaged")).read_bytes().startswith(b"not a database")
    async with open_app(home) as app:
        assert await texts(app, "memories") == memories
