import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from afterword.ui.parts.lists import TickList
from tests.support.talk import eventually, teach, turn
from tests.support.window import click, click_row, close_dialog, open_dialog, open_page, settled, shown_text, titles


@pytest.fixture
async def page(app, curator, shell):
    await teach(
        app,
        turn("Project: Uses pnpm.", cwd="/nowhere/atlas"),
        turn("Project: Tabs in Makefiles.", cwd="/nowhere/borea", conversation="other"),
    )
    opened = await open_page(shell, "projects")
    click_row(opened.list, "atlas")
    return opened


async def test_a_project_is_renamed_and_ignored(app, shell, page):
    click(page, "Rename…")
    dialog = await open_dialog()
    dialog.findChild(QLineEdit).setText(" ")
    click(dialog, "Save")
    await eventually(lambda: "1 to 100 characters" in shown_text(dialog))
    dialog.findChild(QLineEdit).setText("<b>Maps</b>")
    await close_dialog(shell, dialog, "Save")
    assert titles(page.list) == ["<b>Maps</b>", "borea"]
    for verb, rules in (("Ignore", 1), ("Stop ignoring", 0)):
        click(page, verb)
        await settled(shell)
        assert len(await app.rules.all()) == rules


async def test_a_row_has_a_context_menu_and_opens_on_a_double_click(shell, page):
    rows, at = page.list.viewport(), page.list.visualRect(page.list.currentIndex()).center()
    QApplication.sendEvent(rows, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, rows.mapToGlobal(at)))
    menu = QApplication.activePopupWidget()
    assert [action.text() for action in menu.actions()] == ["Open", "Rename…", "Merge…", "Split…", "Ignore", "Forget…"]
    menu.close()
    QTest.mouseDClick(rows, Qt.MouseButton.LeftButton, pos=at)
    await settled(shell)
    assert shell.window.page.title.text() == "atlas"


async def test_a_merge_says_what_follows_first(app, shell, page):
    click(page, "Merge…")
    click(await open_dialog(), "Next")
    await eventually(lambda: "Merge atlas into borea?" in shown_text(page))
    dialog = await open_dialog()
    assert "gets the memories and conversations of both" in shown_text(dialog)
    await close_dialog(shell, dialog, "Merge")
    assert [(state.project.name, state.memories) for state in await app.projects.states()] == [("borea", 2)]


async def test_a_project_is_forgotten_after_a_preview(app, shell, page):
    click(page, "Forget…")
    dialog = await open_dialog()
    assert "1 memory" in shown_text(dialog)
    await close_dialog(shell, dialog, "Forget")
    assert [memory.text for memory in await app.memories.page()] == ["Tabs in Makefiles"]


async def test_ticked_conversations_are_split_off(app, shell, page):
    click(page, "Split…")
    dialog = await open_dialog()
    click(dialog, "Split")
    await eventually(lambda: "Nothing is chosen" in shown_text(dialog))
    dialog.findChildren(TickList)[1].item(0).setCheckState(Qt.CheckState.Checked)
    await close_dialog(shell, dialog, "Split")
    held = {state.project.name: state.memories for state in await app.projects.states()}
    assert held == {"atlas": 0, "borea": 1, "Part of atlas": 1}


async def test_forgetting_a_project_names_those_in_its_folder(app, shell, page):
    await teach(app, turn("Project: Uses cargo.", cwd="/nowhere/atlas/tiles", conversation="third"))
    click(page, "Forget…")
    dialog = await open_dialog()
    assert "and go too:\n•  tiles" in shown_text(dialog)
    await close_dialog(shell, dialog, "Forget")
    assert [memory.text for memory in await app.memories.page()] == ["Tabs in Makefiles"]
