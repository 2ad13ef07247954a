import pytest
from PySide6.QtCore import QBuffer, QEvent, Qt
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from afterword.domain.memories import Statement, lesson_statement
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import PRIVATE
from afterword.domain.time import now, to_iso
from afterword.learning.agent_proposals import AgentProposals, Proposer
from afterword.store.decisions import past_decisions
from afterword.system.options import QUIET_SECONDS, SCAN_SECONDS
from afterword.ui.page import Page
from afterword.ui.pages.inbox_editor import ChangeEditor
from afterword.ui.parts.statements import in_lines
from tests.support.talk import eventually, learn, teach, turn
from tests.support.transcripts import PNG, ClaudeCodeSession
from tests.support.window import (
    chosen,
    click,
    click_row,
    close_dialog,
    find_button,
    open_dialog,
    open_page,
    press,
    settled,
    shown_text,
    titles,
)

THREE = "Personal: Likes tea. Personal: Owns a kayak. Personal: Speaks Welsh."


async def kept(app):
    return sorted(memory.text for memory in await app.memories.page())


@pytest.fixture
async def page(app, curator, shell):
    await learn(app, turn(THREE))
    return await open_page(shell, "inbox")


async def inbox_with_picture(app, shell, user_home, picture=PNG):
    session = ClaudeCodeSession(user_home).user("Personal: Likes tea.", image=picture)
    await app.capture.import_paths([session.path])
    await learn(app)
    return await open_page(shell, "inbox")


async def test_from_a_growing_transcript_to_an_approved_memory(app, shell, user_home):
    app.settings.set(QUIET_SECONDS, 0)
    app.settings.set(SCAN_SECONDS, 1)
    session = ClaudeCodeSession(user_home).user("Run the tests again.").assistant("They pass.")
    inbox = await open_page(shell, "inbox")
    click(inbox, "Choose agents")
    await settled(shell)
    assert await app.database.value("SELECT count(*) FROM messages") == 0
    click(shell.window.page, "Learn from Claude Code")
    await open_page(shell, "inbox")
    await eventually(lambda: "all caught up" in shown_text(inbox))

    session.user("Pick a cake for the party. Remember that I'm allergic to hazelnuts.")
    await eventually(lambda: titles(inbox.list) == ["I'm allergic to hazelnuts"])
    assert (inbox.list.entries[1].quote, inbox.list.entries[1].quote_detail) == ("", "You said")
    await eventually(lambda: shell.status.state == "waiting")
    assert shell.actions.review.iconText() == "Review (1)"
    click_row(inbox.list, "I'm allergic to hazelnuts")
    press("A")
    await eventually(lambda: shell.status.state == "idle")

    press("Ctrl+2")
    memories = shell.window.page
    QTest.keyClicks(memories.search, "allerg")
    await settled(shell)
    assert titles(memories.list) == ["I'm allergic to hazelnuts"]
    assert "I'm allergic to hazelnuts." in shown_text(memories.details)
    assert (await past_decisions(app.database, 1))[0].origin is Origin.WINDOW


async def test_quick_keys_decide_one_row_each_and_undo_takes_them_back(app, shell, page):
    press("A", "R", "A")
    await settled(shell)
    assert await kept(app) == ["Likes tea", "Speaks Welsh"]
    assert titles(page.list) == []
    press("Ctrl+Z", "U")
    await settled(shell)
    assert await kept(app) == ["Likes tea"]
    assert titles(page.list) == ["Owns a kayak", "Speaks Welsh"]
    assert chosen(page.list) == ["Owns a kayak"]


async def test_a_key_that_is_held_down_decides_once(app, shell, page):
    press("A")
    for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyPress):
        QApplication.sendEvent(page.list, QKeyEvent(kind, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a", True))
    await settled(shell)
    assert await kept(app) == ["Likes tea"]


async def test_home_selects_the_first_row_of_those_that_came_while_the_inbox_was_open(app, curator, shell):
    page = await open_page(shell, "inbox")
    await learn(app, turn("Personal: Likes tea."))
    await eventually(lambda: titles(page.list))
    press("Ctrl+1", "Home", "A")
    await settled(shell)
    assert await kept(app) == ["Likes tea"]


async def test_a_heading_stands_for_its_conversation_alone(app, shell, page):
    await learn(app, turn("Personal: Keeps bees.", "2026-02-01T12:00:00Z", conversation="older"))
    await eventually(lambda: "Keeps bees" in titles(page.list))
    press("Home", "A")
    await settled(shell)
    assert titles(page.list) == chosen(page.list) == ["Keeps bees"]


async def test_new_rows_do_not_move_the_selection(app, shell, page):
    press("Down")
    await learn(app, turn("Personal: Keeps bees.", "2026-04-01T12:00:00Z", conversation="newer"))
    await eventually(lambda: titles(page.list)[0] == "Keeps bees")
    press("A")
    await settled(shell)
    assert await kept(app) == ["Owns a kayak"]


@pytest.mark.parametrize("elsewhere", ["decided", "reworded", "moved", "joined"])
async def test_a_key_never_approves_what_changed_under_the_selection(app, shell, page, elsewhere):
    first = page.list.chosen[0].value.id
    if elsewhere == "decided":
        await app.review.reject(Selection(changes=(first,)), Origin.SCRIPT)
    elif elsewhere == "joined":
        press("Home")
        await learn(app, turn("Personal: Keeps bees.", "2026-03-01T13:00:00Z"))
    else:
        await app.review.amend(first, **{"text": "Likes gin"} if elsewhere == "reworded" else {"scope": PRIVATE})
    await settled(shell)
    press("A")
    await settled(shell)
    assert await kept(app) == []


async def test_what_arrives_in_an_empty_inbox_is_not_selected(app, curator, shell):
    page = await open_page(shell, "inbox")
    await learn(app, turn(THREE))
    await eventually(lambda: titles(page.list))
    press("A")
    await settled(shell)
    assert await kept(app) == []


async def test_approve_all_takes_only_what_was_listed(app, shell, page):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "note_change", lambda: None)  # the page has not caught up yet
        await learn(app, turn("Personal: Keeps bees.", conversation="late"))
        click(page, "Approve all 3 changes")
    await settled(shell)
    assert await kept(app) == ["Likes tea", "Owns a kayak", "Speaks Welsh"]
    assert titles(page.list) == ["Keeps bees"]


async def test_an_edit_in_place_shows_the_quote_and_survives_a_refresh_and_a_refusal(app, shell, page):
    press("E")
    editor = await eventually(lambda: page.findChild(ChangeEditor))
    assert "“Personal: Likes tea.”" in shown_text(editor)
    editor.words.clear()
    press("Return")
    await eventually(lambda: "cannot be a memory" in shown_text(editor))
    QTest.keyClicks(editor.words, "Likes green tea")
    await learn(app, turn("Personal: Keeps bees.", conversation="other"))
    await settled(shell)
    press("Tab", "Down", "A", "R")  # in the scope's box, where they decide nothing
    click(editor, "Save")
    await eventually(lambda: "Keeps bees" in titles(page.list))
    press("A")
    await settled(shell)
    (memory,) = await app.memories.page()
    assert (memory.text, memory.scope) == ("Likes green tea", PRIVATE)


@pytest.mark.parametrize("ending", ["Escape", "decided elsewhere"])
async def test_an_edit_that_is_given_up_changes_nothing(app, shell, page, ending):
    press("E")
    editor = await eventually(lambda: page.findChild(ChangeEditor))
    QTest.keyClicks(editor.words, " and gin")
    if ending == "Escape":
        press("Escape")
    else:
        await app.review.reject(Selection(changes=(editor.change.id,)), Origin.SCRIPT)
    await settled(shell)
    press("A")
    await settled(shell)
    assert await kept(app) == (["Likes tea"] if ending == "Escape" else [])


async def test_what_was_said_most_comes_first_with_the_turns_round_each_time(app, curator, shell):
    def talk(name, month, words):
        said = (("user", f"Tidy the {name} folder"), ("assistant", "Done:\n\n```\nrm a\nrm b\n```"), ("user", words))
        return [turn(text, f"2026-{month:02}-01T12:00:00Z", role=role, conversation=name) for role, text in said]

    await learn(app, *(one for n in (1, 2) for one in talk(f"twice{n}", n + 3, "Personal: Likes tea.")))
    await learn(app, *(one for n in (1, 2, 3) for one in talk(f"thrice{n}", n, "Personal: Keeps bees.")))
    await learn(app, *(one for n in range(11) for one in talk(f"once{n}", 9, f"Personal: Owns {n} hats.")))
    page = await open_page(shell, "inbox")
    first, second = (entry for entry in page.list.entries[1:3])
    assert [first.title, first.quote_detail, second.title] == ["Keeps bees", "You said 3 times", "Likes tea"]
    assert page.list.entries[3].title.startswith("Tidy the once")

    seen = set()
    for _ in range(3):
        await eventually(lambda: len(page.context.turns.cards) == 3)
        assert page.context.turns.cards[1].body.toPlainText().split("\n")[-3:-1] == ["rm a", "rm b"]
        seen.add(page.context.title.text())
        press("Right")
        await settled(shell)
    assert seen == {f"Tidy the thrice{n} folder" for n in (1, 2, 3)}
    press("O")
    await eventually(lambda: shell.window.page.name == "conversations")
    await settled(shell)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Problem: it hangs. Cause: a lock (shared). Fix: call `free()`", ["Problem", "Cause", "Fix"]),
        ("Decision: SQLite; Reason: one file", ["Decision", "Reason"]),
        ("The build hangs. Fix: free the lock", ["", "Fix"]),
        ("Commits start with Fix: or Feat:", []),
    ],
)
def test_a_lesson_is_split_at_its_labels_and_loses_no_word(text, labels):
    assert [label for label, _ in lesson_statement(text).parts] == labels
    assert in_lines(lesson_statement(text)).split() == text.split()
    assert Statement(text).parts == ()


async def test_the_scope_is_changed_by_keyboard(app, shell, page):
    press("S")
    await eventually(QApplication.activePopupWidget)
    press("Down", "Return")
    await settled(shell)
    assert page.list.chosen[0].value.scope == PRIVATE
    assert await kept(app) == []


async def test_neither_approve_all_nor_a_heading_keeps_an_attachment(app, curator, shell, user_home):
    page = await inbox_with_picture(app, shell, user_home)
    attachment = page.list.entries[-1]
    assert f"{len(PNG)} bytes" in attachment.detail
    assert not page.list.pictures[attachment.picture].isNull()
    click(page, "Approve all")
    await settled(shell)
    press("Home", "A")
    await settled(shell)
    assert await app.attachments.kept() == []
    assert "select it by itself" in shown_text(page)

    press("Down", "Space")
    await learn(app, turn("Personal: Keeps bees.", conversation="other"))
    await eventually(lambda: "Keeps bees" in titles(page.list))
    click(page, "Keep 1 attachment")
    await settled(shell)
    assert len(await app.attachments.kept()) == 1
    assert titles(page.list) == ["Keeps bees"]


async def test_a_selected_attachment_shows_its_message_and_is_approved_by_a(app, curator, shell, user_home):
    page = await inbox_with_picture(app, shell, user_home)
    press("End")
    await settled(shell)
    await eventually(lambda: [card.turn.attachments for card in page.context.turns.cards])
    press("A")
    await settled(shell)
    assert (await kept(app), len(await app.attachments.kept())) == ([], 1)


async def test_a_click_on_the_box_ticks_and_a_heading_then_covers_it(app, curator, shell, user_home):
    page = await inbox_with_picture(app, shell, user_home)
    click_row(page.list, page.list.entries[-1].title, x=24)
    press("Home", "A")
    await settled(shell)
    assert (await kept(app), len(await app.attachments.kept())) == (["Likes tea"], 1)


async def test_a_rejected_attachment_can_be_put_back_until_the_app_quits(app, curator, shell, user_home):
    page = await inbox_with_picture(app, shell, user_home)
    attachment = page.list.entries[-1]
    press("End", "R", "U")
    await settled(shell)
    assert chosen(page.list) == [attachment.title]
    assert app.attachment_files.path(attachment.picture).exists()


def huge_picture():
    image, buffer = QImage(9000, 9000, QImage.Format.Format_Mono), QBuffer()
    image.fill(0)
    image.save(buffer, "png")
    return bytes(buffer.data())


@pytest.mark.qt_log_ignore("libpng", "^This plugin does not support")
@pytest.mark.parametrize("content", [lambda: PNG[:40], lambda: b'<svg onload="x()"/>', huge_picture])
async def test_an_unsound_picture_is_not_decoded(app, curator, shell, user_home, content):
    page = await inbox_with_picture(app, shell, user_home, content())
    assert [picture.isNull() for picture in page.list.pictures.values()] == [True]
    press("End", "Return")
    dialog = await open_dialog()
    assert "no preview" in shown_text(dialog) or dialog.findChild(QPlainTextEdit).toPlainText().startswith("<svg")
    await close_dialog(shell, dialog, "Close")


async def test_a_request_to_forget_is_previewed_and_left_out_of_approve_all(app, curator, shell):
    await teach(app, turn("Personal: Likes tea."))
    (memory,) = await app.memories.page()
    await AgentProposals(app.database, app.review, app.pauses, app.tombstones).forget(
        Proposer("codex", "c", None), memory.id
    )
    page = await open_page(shell, "inbox")
    assert find_button(page, "Approve all") is None
    press("A")
    dialog = await open_dialog()
    assert "1 memory" in shown_text(dialog)
    await close_dialog(shell, dialog, "Cancel")
    assert await kept(app) == ["Likes tea"]
    press("A")
    await close_dialog(shell, await open_dialog(), "Forget")
    assert await kept(app) == []
    assert not find_button(page, "Undo").isEnabled()


async def test_a_request_in_a_conversation_shows_what_it_covers_and_is_approved_only_by_itself(app, curator, shell):
    await learn(app, turn("Personal: Likes tea."), turn("I owe Robin money."), turn("Forget what I just said."))
    page = await open_page(shell, "inbox")
    (request,) = [entry for entry in page.list.entries if entry.warning]
    assert request.note == "Erases “I owe Robin money.”"
    page.list.selectAll()
    press("A")
    await settled(shell)
    assert await kept(app) == ["Likes tea"]
    page.list.choose(request.key)
    press("A")
    dialog = await open_dialog()
    await close_dialog(shell, dialog, "Forget")
    assert await app.database.column("SELECT text FROM messages WHERE text != ''") == ["Personal: Likes tea."]


async def test_the_tray_shows_an_open_stretch_off_the_record(app, curator, shell):
    await learn(app, turn("Let's go off the record.", to_iso(now())))
    await settled(shell)
    assert shell.tray.status_line.text() == "Off the record in 1 conversation"
    await learn(app, turn("Back on the record.", to_iso(now())))
    await settled(shell)
    assert "record" not in shell.tray.status_line.text()


async def test_the_first_opening_shows_the_window_and_then_an_inbox_that_takes_keys(app, curator, shell):
    await learn(app, turn("Personal: Keeps bees."))
    shell.show()
    assert shell.window.isVisible()
    assert not shell.window.findChildren(Page)
    QApplication.processEvents()
    assert shell.window.focusWidget() is not shell.window.sidebar.pages  # where an early A would turn to Agents
    await eventually(shell.window.isActiveWindow)
    await settled(shell)
    press("A")
    await settled(shell)
    assert [memory.text for memory in await app.memories.page()] == ["Keeps bees"]
