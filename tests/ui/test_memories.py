import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit

from afterword.domain.review import Origin, Selection
from tests.support.talk import learn, teach, turn
from tests.support.transcripts import PNG, ClaudeCodeSession
from tests.support.window import (
    choose_file,
    chosen,
    click,
    click_row,
    close_dialog,
    menu_entries,
    open_dialog,
    open_page,
    press,
    settled,
    shown_text,
    titles,
)


@pytest.fixture
async def page(app, curator, shell):
    await teach(
        app,
        turn("Personal (home): Lives in Leeds.", "2025-01-01T12:00:00Z"),
        turn("Private: Keeps bees. The ferry leaves at noon.", "2025-06-01T12:00:00Z", conversation="bees"),
        turn("Personal (home): Lives in Lisbon.", "2026-01-01T12:00:00Z", conversation="moved"),
    )
    return await open_page(shell, "memories")


async def test_search_scope_and_history_narrow_the_list(shell, page):
    assert titles(page.list) == ["Lives in Lisbon", "Keeps bees"]
    QTest.keyClicks(page.search, "liv")
    await settled(shell)
    assert titles(page.list) == ["Lives in Lisbon"]
    click(page, "Include replaced")
    await settled(shell)
    assert sorted(titles(page.list)) == ["Lives in Leeds", "Lives in Lisbon"]
    page.scopes.setCurrentText("Private")
    await settled(shell)
    assert "No memory matches" in shown_text(page)
    press("Escape")
    await settled(shell)
    assert titles(page.list) == ["Keeps bees"]


async def test_details_show_the_evidence_and_earlier_versions(page):
    text = shown_text(page.details)
    assert all(part in text for part in ("“Personal (home): Lives in Lisbon.”", "Lives in Leeds"))


async def test_add_edit_and_pin_by_keyboard(app, shell, page):
    press("Ctrl+N")
    dialog = await open_dialog()
    QTest.keyClicks(dialog.findChild(QPlainTextEdit), "Plays the oboe")
    await close_dialog(shell, dialog, "Save")
    assert chosen(page.list) == ["Plays the oboe"]
    press("Down", "End", "E")
    dialog = await open_dialog()
    QTest.keyClicks(dialog.findChild(QPlainTextEdit), " and hens")
    await close_dialog(shell, dialog, "Save")
    press("P")
    await settled(shell)
    first = (await app.memories.page())[0]
    assert (first.text, first.pinned) == ("Keeps bees and hens", True)
    assert titles(page.list)[0] == chosen(page.list)[0] == first.text


async def test_forgetting_shows_what_goes_and_enter_does_not_confirm(app, shell, page):
    click_row(page.list, "Lives in Lisbon")
    press("Del")
    dialog = await open_dialog()
    assert "1 earlier version" in shown_text(dialog)
    assert "Lives in Leeds" in dialog.findChild(QPlainTextEdit).toPlainText()
    assert dialog.cancel.isDefault()
    assert await app.memories.count(history=True) == 3
    await close_dialog(shell, dialog, "Forget")
    assert [memory.text for memory in await app.memories.page(history=True)] == titles(page.list) == ["Keeps bees"]


async def test_a_whole_conversation_can_be_forgotten(app, shell, page):
    click_row(page.list, "Keeps bees")
    menu_entries(page, "Forget")[1].trigger()
    await close_dialog(shell, await open_dialog(), "Forget")
    assert titles(page.list) == ["Lives in Lisbon"]
    assert not await app.database.value("SELECT 1 FROM messages WHERE text LIKE '%ferry%'")


async def test_the_archive_is_searched(shell, page):
    QTest.keyClicks(page.search, "ferry")
    await settled(shell)
    click(page, "Search conversations")
    await settled(shell)
    assert titles(shell.window.page.list) == ["The ferry leaves at noon."]


async def test_a_kept_attachment_is_found_and_a_copy_opened(app, shell, page, user_home, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True)
    await app.capture.import_paths([ClaudeCodeSession(user_home).user("Look.", image=PNG).path])
    await learn(app)
    await app.review.approve(Selection(attachments=await app.inbox.all_attachments()), Origin.SCRIPT)
    async with app.database.transaction() as tx:
        await tx.run("UPDATE attachments SET name = '../../Garden plan.desktop'")
    page.tabs.setCurrentIndex(1)
    QTest.keyClicks(page.search, "garden")
    await settled(shell)
    click(page, "Preview…")
    await close_dialog(shell, await open_dialog(), "Open")
    (copy,) = map(type(user_home), opened)
    assert (copy.suffix, copy.read_bytes()) == (".png", PNG)
    assert copy.parent.name.startswith("afterword-")


async def test_a_copy_is_saved_but_never_in_the_data_folder(app, shell, page, user_home):
    await app.capture.import_paths([ClaudeCodeSession(user_home).user("Look.", image=PNG).path])
    await learn(app)
    await app.review.approve(Selection(attachments=await app.inbox.all_attachments()), Origin.SCRIPT)
    page.tabs.setCurrentIndex(1)
    await settled(shell)
    for folder, is_refused in ((app.home.root, True), (user_home, False)):
        click(page, "Preview…")
        click(await open_dialog(), "Save a copy…")
        await choose_file(shell, folder / "copy.png")
        assert ("is inside" in shown_text(page), (folder / "copy.png").exists()) == (is_refused, not is_refused)
    assert (user_home / "copy.png").read_bytes() == PNG


async def test_a_kept_attachment_is_forgotten(app, shell, page, user_home):
    await app.capture.import_paths([ClaudeCodeSession(user_home).user("Look.", image=PNG).path])
    await learn(app)
    await app.review.approve(Selection(attachments=await app.inbox.all_attachments()), Origin.SCRIPT)
    page.tabs.setCurrentIndex(1)
    await settled(shell)
    click(page, "Forget…")
    await close_dialog(shell, await open_dialog(), "Forget")
    assert titles(page.list) == list(app.home.attachments.iterdir()) == []
