import subprocess
import sys

import pytest
from PySide6.QtCore import QDate, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDateEdit, QPlainTextEdit

from afterword.conversations.typeahead import find_memories
from afterword.domain.memories import EvidenceKind
from afterword.domain.review import Origin
from afterword.domain.scope import Reach
from afterword.privacy.causes import Cause
from afterword.privacy.erasing.targets import Target
from afterword.ui.reader.cards import REASONS
from afterword.ui.reader.transcript import Transcript
from tests.support.agents import briefing, grant, repository
from tests.support.talk import eventually, learn, say, teach, turn
from tests.support.window import (
    chosen,
    click,
    close_dialog,
    find_button,
    open_dialog,
    open_page,
    press,
    settled,
    shown_text,
    titles,
)

FINDING = "The workers share Redis database 0, so give each its own."
REPLY = f"## Root cause\n\nI ran it **ten** times. {FINDING}\n\n```python\nif a:\n    b()\n```\n\nShall I commit?"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
async def page(app, shell, curator, shop):
    webhooks = {"conversation": "webhooks", "cwd": shop}
    await teach(
        app,
        turn("Why is the webhook test flaky?", "2026-03-01T12:00:00Z", **webhooks),
        turn(REPLY, "2026-03-01T12:01:00Z", role="assistant", **webhooks),
        turn("ok go", "2026-03-01T12:02:00Z", **webhooks),
        turn("Personal: Keeps bees. Plan the garden.", "2026-02-01T12:00:00Z", conversation="garden"),
    )
    await grant(app)
    return await open_page(shell, "conversations")


async def drawn(shell, transcript):
    await settled(shell)
    await eventually(lambda: transcript.cards and shell.tasks.idle and not transcript.is_busy)
    return [card.body.toPlainText() for card in transcript.cards]


def current_card(page):
    return next(card for card in page.reader.transcript.cards if card.is_current)


def select(page, words):
    body = current_card(page).body
    body.moveCursor(QTextCursor.MoveOperation.Start)
    assert body.find(words)


async def look_up(shell, page, words):
    press("Ctrl+F")
    QTest.keyClicks(page.search, words)
    await drawn(shell, page.reader.transcript)
    press("Down", "Return")


async def test_from_a_search_to_the_reader_to_an_agents_briefing(app, shell, page, shop):
    await look_up(shell, page, "redis workers")
    [entry] = page.list.entries
    assert entry.marked == ("workers", "Redis")
    assert [REPLY[a:b] for a, b in current_card(page).marked] == ["workers", "Redis"]
    assert "redis" not in (await briefing(app, shop, "before")).partition("# Lessons")[2].lower()

    select(page, FINDING)
    press("R")
    dialog = await open_dialog()
    assert dialog.findChild(QPlainTextEdit).toPlainText() == FINDING
    await close_dialog(shell, dialog, "Save")

    await eventually(lambda: f"Remembered: {FINDING}" in shown_text(page.reader))
    assert f"an agent's finding: {FINDING}" in await briefing(app, shop, "after")
    [evidence] = (await find_memories(app.database, "redis"))[0].evidence
    assert (evidence.kind, evidence.quote, evidence.conversation) == (EvidenceKind.FOUND, FINDING, "webhooks")


async def test_the_list_is_newest_first_and_can_be_narrowed(shell, page):
    assert titles(page.list) == ["Why is the webhook test flaky?", "Personal: Keeps bees. Plan the garden."]
    assert "if a:\n    b()" in (await drawn(shell, page.reader.transcript))[1]
    page.filters.project.setFocus()
    press("Down")
    await settled(shell)
    assert titles(page.list) == ["Why is the webhook test flaky?"]
    page.filters.period.setFocus()
    press("Down")
    await settled(shell)
    assert titles(page.list) == []
    click(page, "Clear the filters")
    await settled(shell)
    assert len(titles(page.list)) == 2


async def test_the_list_is_narrowed_to_chosen_days_which_a_cancel_keeps(shell, page):
    for year, answer, shown, left in ((2001, "Show", 2001, 0), (2002, "Cancel", 2001, 0), (2900, "Show", 2900, 2)):
        page.filters.period.setFocus()
        press("End")
        dialog = await open_dialog()
        for field, day in zip(dialog.findChildren(QDateEdit), (QDate(2001, 1, 2), QDate(year, 3, 4)), strict=True):
            field.setDate(day)
        await close_dialog(shell, dialog, answer)
        assert (page.filters.period.currentText(), len(titles(page.list))) == (f"2 Jan to 4 Mar {shown}", left)


async def test_a_sentence_is_hidden_and_shown_again(app, shell, page, shop):
    await look_up(shell, page, "redis")
    select(page, "share Redis")
    press("H")
    await eventually(lambda: "Hidden from agents: you hid it" in shown_text(page.reader))
    reach = Reach.working_in(await app.projects.find(shop))
    assert "Redis" not in (await app.recall.answer("redis workers", reach, 1000)).text
    click(page, "Unhide")
    await eventually(lambda: "Hidden from agents" not in shown_text(page.reader))
    assert "Redis" in (await app.recall.answer("redis workers", reach, 1000)).text


async def test_a_sentence_taken_for_a_repeat_is_unhidden(app, shell, page, shop):
    await teach(app, turn("The launch went live in Oslo at noon. Rename the module.", conversation="launch", cwd=shop))
    await teach(app, turn("Personal: Lives in Oslo.", conversation="home"))
    [memory] = await find_memories(app.database, "Oslo", limit=1)
    await app.purge.forget(Target((memory.id,)), Origin.WINDOW)
    await look_up(shell, page, "went live")
    assert "may repeat something that you forgot" in shown_text(page.reader)
    assert not find_button(page, "Unhide")
    select(page, "went live")
    click(page, "Unhide")
    await eventually(lambda: "may repeat" not in shown_text(page.reader))
    assert page.feedback.text() == "It no longer counts as a repeat."


async def test_a_selection_is_copied_and_forgotten(app, shell, page):
    await look_up(shell, page, "redis")
    press("C")
    assert QGuiApplication.clipboard().text() == REPLY
    select(page, "ran it ten")
    press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == "ran it ten"
    press("Del")
    await close_dialog(shell, await open_dialog(), "Forget")
    await eventually(lambda: "ten times" not in current_card(page).body.toPlainText())
    assert FINDING in current_card(page).body.toPlainText()


async def test_a_forgotten_conversation_leaves_the_reader(shell, page):
    await drawn(shell, page.reader.transcript)
    page.reader.menu.actions()[-1].trigger()
    await close_dialog(shell, await open_dialog(), "Forget")
    await eventually(lambda: "no longer kept" in shown_text(page))
    assert (len(titles(page.list)), page.reader.transcript.cards) == (1, [])


async def test_evidence_opens_the_reader_at_its_quote(app, shell, page):
    memories = await open_page(shell, "memories")
    click(memories, "Read in “Personal: Keeps bees. Plan the garden.”")
    await drawn(shell, page.reader.transcript)
    card = current_card(page)
    assert [card.turn.message.text[a:b] for a, b in card.marked] == ["Personal: Keeps bees."]
    assert chosen(page.list) == ["Personal: Keeps bees. Plan the garden."]
    assert all(part in shown_text(page.reader) for part in ("Remembered: Keeps bees", "belongs to no project"))


async def test_text_stays_text_and_links_open_only_on_a_click(app, shell, page, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    picture = tmp_path / "secret.png"
    page.grab().save(str(picture))
    target = f"<{picture.as_posix()}>"
    text = f'[docs](https://example.org/a) <img src="{picture}"> <b>&amp;</b> ![one]({target}) [run](file:///bin/sh)'
    await say(app, turn(text, "2026-04-01T12:00:00Z", role="assistant", conversation="odd"))
    shell.show("conversations", await app.conversations.get("odd"))
    assert await drawn(shell, page.reader.transcript) == [f'docs <img src="{picture}"> <b>&amp;</b> [Picture] one run']
    body = current_card(page).body
    assert "<img" not in body.toHtml()
    assert opened == []
    for word in ("run", "one", "docs"):
        cursor = body.document().find(word, len(body.toPlainText()) * (word != "docs") // 4 * 3)
        cursor.setPosition(cursor.selectionStart() + 1)
        QTest.mouseClick(body.viewport(), Qt.MouseButton.LeftButton, pos=body.cursorRect(cursor).center())
    assert opened == [QUrl("https://example.org/a")]
    find_button(page, "Hide").setFocus()  # a click on a link selects nothing, and the keys work from a button
    press("C")
    assert QGuiApplication.clipboard().text() == text


async def test_a_long_conversation_is_drawn_only_where_it_is_read(app, shell, page):
    code = "\n".join(f"# line {number} of the listing" for number in range(2000))
    texts = [
        *(f"Step number {n} is done." for n in range(300)),
        f"```\n{code}\n# the zeppelin\n{code}\n```",
        "The end.",
    ]
    await say(app, *(turn(text, role="assistant", conversation="long") for text in texts))
    transcript = page.reader.transcript
    await look_up(shell, page, "zeppelin")
    card = current_card(page)
    assert "# the zeppelin" in card.body.toPlainText()  # still code, and no heading
    assert 0 <= card.y() + card.top_of(card.marked[0][0]) < transcript.height()
    assert len(transcript.cards) < 4
    press("End")
    assert (await drawn(shell, transcript))[-1] == "The end."
    assert all(card.body.height() >= card.body.document().size().height() for card in transcript.cards)
    assert transcript.cards[-1].geometry().bottom() == transcript.viewport().height() - 1
    press("Home", "Down")
    assert (await drawn(shell, transcript))[0] == texts[0]
    assert (transcript.current.message.text, len(transcript.cards) < 30) == (texts[1], True)


async def test_a_few_turns_are_shown_round_a_quote(app, shell, curator, qtbot):
    texts = [*(f"Before {n}." for n in range(4)), "Personal: Keeps bees.", *(f"After {n}." for n in range(4))]
    await learn(app, *map(turn, texts))
    [job] = await app.inbox.jobs()
    qtbot.addWidget(turns := Transcript(shell, notes=False))
    turns.resize(500, 600)
    turns.show()
    assert await turns.show_evidence(job.changes[0].evidence[0], around=1)
    assert await drawn(shell, turns) == texts[3:6]
    assert not await turns.show_evidence(None)
    assert turns.cards == []


async def test_quick_search_opens_in_the_middle_and_leads_to_the_message(shell, page):
    shell.show_quick_search()
    quick = shell.quick_search
    await eventually(quick.isActiveWindow)
    assert (quick.geometry().center() - quick.screen().availableGeometry().center()).manhattanLength() < 10
    QTest.keyClicks(quick.box, "redis")
    press("Ctrl+Return")
    await eventually(quick.isHidden)
    await drawn(shell, page.reader.transcript)
    assert page.reader.transcript.current.message.text == REPLY


def test_every_cause_of_hiding_is_explained():
    assert set(REASONS) == set(Cause)


def test_the_tray_imports_nothing_of_the_reader():
    script = "import sys, afterword.ui.launch, afterword.ui.tray_app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in loaded if name.startswith(("afterword.conversations", "afterword.ui.reader"))] == []


async def test_a_selection_under_a_repeated_heading_is_what_was_selected(app, shell, page):
    rows = [f"| /route/{n} | {'zeppelin' if n == 120 else 'checked by hand'} |" for n in range(150)]
    table = "\n".join(["| Why 🙂 | Quality |", "|---|---|", *rows])
    await say(app, turn(table, role="assistant", conversation="table"))
    await look_up(shell, page, "zeppelin")
    card = next(card for card in page.reader.transcript.cards if card.marked)
    assert card.span[0] > 0
    assert card.body.toPlainText().split()[:3] == ["Why", "🙂", "Quality"]
    assert card.body.find("zeppelin")
    assert table[slice(*card.selection)] == "zeppelin"


async def test_with_no_conversation_the_page_leads_to_the_agents(shell):
    click(await open_page(shell, "conversations"), "Choose what to read")
    assert shell.window.page.name == "agents"
    await settled(shell)
