"""What is forgotten leaves the open window, wherever it was forgotten."""

import asyncio
from pathlib import Path

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from afterword.domain.progress import no_progress
from afterword.domain.review import Origin, Selection
from afterword.privacy.erasing.targets import Target
from afterword.system.options import QUIET_SECONDS
from afterword.ui.pages.inbox_editor import ChangeEditor
from afterword.ui.parts.attachment_preview import preview
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.lists import EntryList
from tests.support.agents import briefing, grant, keep
from tests.support.forgetting import id_of
from tests.support.model_server import REMOTE_MODEL, model_server
from tests.support.talk import eventually, learn, say, teach, turn, write_history
from tests.support.transcripts import PNG, ClaudeCodeSession
from tests.support.window import (
    chosen,
    click,
    click_row,
    close_dialog,
    open_dialog,
    open_page,
    pick,
    press,
    settled,
    titles,
)


def on_show(shell):
    texts = []
    for widget in filter(QWidget.isVisible, shell.window.findChildren(QWidget)):
        if isinstance(widget, QLabel | QLineEdit | QAbstractButton):
            texts.append(widget.text())
        elif isinstance(widget, QTextEdit | QPlainTextEdit):
            texts.append(widget.toPlainText())
        elif isinstance(widget, QComboBox):
            texts += map(widget.itemText, range(widget.count()))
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


async def test_what_an_agent_received(app, shell, tmp_path):
    await grant(app)
    await keep(app, "I keep bees.")
    await briefing(app, tmp_path)
    pick(await open_page(shell, "agents"), "More for Claude Code", "What it received…")
    dialog = await open_dialog()
    assert "bees" in on_show(shell)
    await app.purge.forget(Target(((await app.memories.page())[0].id,)), Origin.SCRIPT)
    await eventually(lambda: "bees" not in on_show(shell))
    await close_dialog(shell, dialog, "Close")


async def test_an_attachments_preview_and_the_copy_that_was_opened(app, shell, user_home, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(Path(url.toLocalFile())) or True)
    await app.capture.import_paths([ClaudeCodeSession(user_home).user("Look at the ferry.", image=PNG).path])
    await learn(app)
    await app.review.approve(Selection(attachments=await app.inbox.all_attachments()), Origin.SCRIPT)
    page, (attachment,) = await open_page(shell, "settings"), await app.attachments.kept()
    page.do(preview(app, page, attachment))
    await close_dialog(shell, await open_dialog(), "Open")
    page.do(preview(app, page, attachment))
    await open_dialog()
    assert "ferry" in on_show(shell)
    assert opened[0].exists()
    await forget_message(app, shell, "ferry")
    await eventually(lambda: not opened[0].exists())


async def test_the_proposals_of_an_import(app, curator, shell, tmp_path):
    said = [turn("Personal: Keeps bees."), turn("Personal: Likes tea.", conversation="b")]
    async with app.imports.importing([write_history(tmp_path / "old.jsonl", said)], Origin.SCRIPT, no_progress):
        pass
    await learn(app)
    click(await open_page(shell, "imports"), "Review…")
    dialog = await open_dialog()
    assert "bees" in on_show(shell)
    await app.purge.forget(Target(conversation=said[0]["conversation"]), Origin.SCRIPT)
    await eventually(lambda: "bees" not in on_show(shell))
    await close_dialog(shell, dialog, "Approve 1")
    assert [memory.text for memory in await app.memories.page()] == ["Likes tea"]


async def test_the_text_that_waits_for_consent(app, shell):
    app.settings.set(QUIET_SECONDS, 0)
    with model_server() as server:
        server.choose(app, model=REMOTE_MODEL)
        await say(app, turn("I keep bees.", "2026-05-01T12:00Z", conversation="a"), turn("I keep hens."))
        await app.worker.work_now()
        click(await open_page(shell, "inbox"), "Read and decide…")
        dialog = await open_dialog()
        await eventually(lambda: "bees" in dialog.text.toPlainText())
        await app.purge.forget(Target(conversation="a"), Origin.SCRIPT)
        await eventually(lambda: "bees" not in on_show(shell) and "hens" in dialog.text.toPlainText())
        await app.purge.forget(Target(conversation="talk"), Origin.SCRIPT)
        await settled(shell)
        assert "hens" not in on_show(shell)


@pytest.mark.parametrize("key", ["E", "Del"])
async def test_a_memory_that_is_being_edited_or_forgotten(app, curator, shell, key):
    await teach(app, turn("Personal: Keeps bees."), turn("Personal: Likes tea.", conversation="b"))
    page = await open_page(shell, "memories")
    click_row(page.list, "Keeps bees")
    page.list.setFocus()
    press(key)
    dialog = await open_dialog()
    await app.purge.forget(Target(conversation="b"), Origin.SCRIPT)
    await eventually(lambda: "tea" not in on_show(shell))
    assert dialog.isVisible()
    await app.purge.forget(Target(conversation="talk"), Origin.SCRIPT)
    await eventually(lambda: "bees" not in on_show(shell))


async def test_a_part_of_what_is_about_to_be_forgotten(app, curator, shell):
    await teach(app, turn("Personal: Keeps bees."), turn("Personal: Likes tea."))
    page = await open_page(shell, "settings")
    page.do(ask_and_forget(app, page, None, Target(conversation="talk"), "this conversation"))
    dialog = await open_dialog()
    assert "bees" in on_show(shell)
    await app.purge.forget(Target((await id_of(app, "Keeps bees"),)), Origin.SCRIPT)
    await eventually(lambda: "bees" not in on_show(shell))
    await close_dialog(shell, dialog, "Forget")
    assert await app.memories.page() == []


async def test_a_preview_stays_open_when_its_conversation_gets_a_title(app, shell, user_home):
    await app.capture.import_paths([ClaudeCodeSession(user_home).user("Look at the ferry.", image=PNG).path])
    await learn(app)
    await app.review.approve(Selection(attachments=await app.inbox.all_attachments()), Origin.SCRIPT)
    page, (attachment,) = await open_page(shell, "settings"), await app.attachments.kept()
    page.do(preview(app, page, attachment))
    dialog = await open_dialog()
    closed = []
    dialog.rejected.connect(lambda: closed.append(True))
    async with app.database.transaction() as tx:
        await tx.run("UPDATE conversations SET title = 'Timetable'")
    await eventually(lambda: closed or "Timetable" in dialog.heading.text())
    assert not closed
    await close_dialog(shell, dialog, "Close")
