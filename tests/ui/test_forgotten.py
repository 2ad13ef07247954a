"""What is forgotten leaves the open window, wherever it was forgotten."""

import asyncio

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from afterword.domain.review import Origin
from afterword.privacy.erasing.targets import Target
from afterword.ui.pages.inbox_editor import ChangeEditor
from afterword.ui.parts.lists import EntryList
from tests.support.talk import eventually, learn, teach, turn
from tests.support.window import chosen, click_row, close_dialog, open_dialog, open_page, press, settled, titles


def on_show(shell):
    texts = []
    for widget in filter(QWidget.isVisible, shell.window.findChildren(QWidget)):
        if isinstance(widget, QLabel | QLineEdit | QAbstractButton):
            texts.append(widget.text())
        elif isinstance(widget, QTextEdit | QPlainTextEdit):
            texts.append(widget.toPlainText())
        elif isinstance(widget, EntryList):
            texts += [entry.spoken for entry in widget.entries]
    return "\n".join(texts)


async def forget_message(app, shell, words):
    fingerprint = await app.database.value("SELECT fingerprint FROM messages WHERE instr(text, ?)", (words,))
    await app.purge.forget(Target(excerpts=((fingerprint.hex(), ""),)), Origin.SCRIPT)
    await eventually(lambda: words not in on_show(shell))
    await settled(shell)


async def test_a_memory_that_another_page_led_to(app, curator, shell):
    await teach(app, turn("Personal: Keeps bees.", "2025-01-01T12:00:00Z"), turn("Personal: Likes tea."))
    page = await open_page(shell, "memories")
    page.list.wanted = page.list._page_size = 1  # so that it stands beyond the rows that are loaded
    shell.show("memories", (await app.memories.page())[-1])
    await settled(shell)
    assert chosen(page.list) == ["Keeps bees"]
    page.list.setFocus()
    press("Del")
    await close_dialog(shell, await open_dialog(), "Forget")
    assert "bees" not in on_show(shell)


async def test_the_title_beside_a_proposal(app, curator, shell):
    await learn(app, turn("Plan the ferry trip.", "2026-01-01T12:00:00Z"), turn("Personal: Likes tea."))
    page = await open_page(shell, "inbox")
    assert "ferry" in page.context.title.text()
    await forget_message(app, shell, "ferry")
    assert chosen(page.list) == ["Likes tea"]


async def test_the_rows_round_one_that_is_being_edited(app, curator, shell):
    await learn(app, turn("Personal: Likes tea.", "2026-01-01T12:00:00Z"))
    await learn(app, turn("Personal: Keeps bees.", "2026-02-01T12:00:00Z", conversation="garden"))
    page = await open_page(shell, "inbox")
    click_row(page.list, "Likes tea")
    press("E")
    editor = await eventually(lambda: page.findChild(ChangeEditor))
    QTest.keyClicks(editor.words, " with milk")
    await forget_message(app, shell, "bees")
    press("Return")
    await settled(shell)
    assert titles(page.list) == ["Likes tea with milk"]


async def test_the_hits_of_a_search_that_is_slow_to_be_repeated(app, curator, shell, monkeypatch):
    await teach(app, turn("Personal: Keeps bees."))
    page = await open_page(shell, "conversations")
    page.search.setText("keeps")
    await settled(shell)
    assert "bees" in page.reader.title.text()
    await open_page(shell, "settings")
    await app.purge.forget(Target(((await app.memories.page())[0].id,)), Origin.SCRIPT)
    monkeypatch.setattr(app.search, "find", lambda *_, **__: asyncio.Event().wait())
    shell.show("conversations")
    assert "bees" not in on_show(shell)


async def test_a_search_keeps_its_place_while_another_page_shows(app, curator, shell):
    await teach(app, turn("Personal: Keeps bees."), turn("Personal: Keeps goats.", conversation="farm"))
    page = await open_page(shell, "conversations")
    page.search.setText("keeps")
    await settled(shell)
    page.list.choose(page.list.entries[-1].key)
    await settled(shell)
    before = page.list.chosen, on_show(shell)
    await open_page(shell, "settings")
    await open_page(shell, "conversations")
    await eventually(lambda: (page.list.chosen, on_show(shell)) == before)


async def test_undo_does_not_claim_to_bring_it_back(app, curator, shell):
    await learn(app, turn("Personal: Keeps bees."))
    page = await open_page(shell, "inbox")
    press("A")
    await settled(shell)
    await app.purge.forget(Target(((await app.memories.page())[0].id,)), Origin.SCRIPT)
    page.setFocus()
    press("U")
    await settled(shell)
    assert (titles(page.list), page.feedback.text()) == ([], "That can no longer be undone.")
