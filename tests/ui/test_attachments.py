import subprocess
import sys

import pytest
from PySide6.QtTest import QTest
from shiboken6 import isValid

from afterword.store.backup_folder import Kind
from afterword.ui.parts.entries import THUMBNAIL
from afterword.ui.parts.lists import EntryList
from tests.support.attachments import keep, read, screenshot, with_file
from tests.support.forgetting import files_with
from tests.support.talk import eventually, learn, teach, turn
from tests.support.transcripts import PNG, ClaudeCodeSession
from tests.support.window import (
    click,
    click_row,
    close_dialog,
    open_dialog,
    open_page,
    press,
    settled,
    shown_text,
    titles,
)

KEY = "Zk8Qw3vB7nXp2LmR9tYc4HdF"


def attachments_in(entries):
    return [entry for entry in entries.entries if entry.picture]


async def test_from_a_pasted_screenshot_to_finding_it_by_its_text_to_forgetting_it(app, curator, shell, user_home):
    picture = screenshot("Zeppelin exporter ran out of ballast", f"API_KEY={KEY}")
    session = ClaudeCodeSession(user_home).user("Why does the nightly job stop?", image=picture)
    await app.capture.import_paths([session.assistant("It needs more room.").path])
    await learn(app)
    inbox = await open_page(shell, "inbox")
    (entry,) = await eventually(lambda: [entry for entry in attachments_in(inbox.list) if entry.warning], 120)
    assert (entry.title, entry.warning[:14]) == ("Why does the nightly job stop.png", "Shows a secret")
    press("End", "A")
    await settled(shell)
    await app.backups.make(Kind.MANUAL)
    assert len(files_with(app.home, "zeppelin")) > 1
    assert files_with(app.home, KEY[4:14].lower()) == []

    page = await open_page(shell, "conversations")
    QTest.keyClicks(page.search, "zeppelin ballast")
    (hit,) = await eventually(lambda: attachments_in(page.list))
    assert "ran out of ballast" in hit.title
    await settled(shell)
    press("Down", "Return")
    dialog = await open_dialog()
    assert "Why does the nightly job stop?" in shown_text(dialog)
    click(dialog, "Forget…")
    await eventually(lambda: not dialog.isVisible() if isValid(dialog) else True)
    await close_dialog(shell, await open_dialog(), "Forget")

    await eventually(lambda: not attachments_in(page.list))
    assert files_with(app.home, "zeppelin", "ballast") == []
    assert not [path for path in app.home.root.rglob("*") if path.is_file() and picture in path.read_bytes()]


async def test_the_inbox_says_why_a_file_has_no_text(app, curator, shell):
    await read(app, with_file("Read it.", b"%PDF-1.7\nnothing more", "application/pdf"))
    (entry,) = attachments_in((await open_page(shell, "inbox")).list)
    assert entry.note == "Its text was not read: the file is damaged."


async def test_a_kept_picture_has_one_name_everywhere_and_leads_to_its_message(app, curator, shell, user_home):
    session = ClaudeCodeSession(user_home).user("Why does the nightly job stop?", image=PNG)
    await app.capture.import_paths([session.path])
    await keep(app)
    assert titles((await open_page(shell, "decisions")).list)[0] == "Why does the nightly job stop.png"
    page = await open_page(shell, "memories")
    press("Ctrl+PgDown")
    await settled(shell)
    assert titles(page.list) == ["Why does the nightly job stop.png"]
    assert page.list.visualRect(page.list.currentIndex()).height() > THUMBNAIL.height() + 16
    press("Down", "O")
    await settled(shell)
    assert shell.window.page.reader.transcript.current.message.text == "Why does the nightly job stop?"


@pytest.mark.parametrize("ticked", [False, True])
async def test_a_file_that_shows_a_forgotten_fact_is_named_and_goes_too_if_ticked(app, curator, shell, ticked):
    await teach(app, turn("Personal: Keeps a marmoset called Pip.", conversation="other"))
    await keep(app, with_file("Look.", b"The rota.\nKeeps a marmoset called Pip.", name="rota.txt"))
    page = await open_page(shell, "memories")
    press("Down", "Del")
    dialog = await open_dialog()
    assert "1 file would still show it" in shown_text(dialog)
    click_row(dialog.findChild(EntryList), "rota.txt", x=24 if ticked else 200)
    await close_dialog(shell, dialog, "Forget")
    assert shown_text(page).count(", 1 file." if ticked else "It still shows in 1 file.") == 1
    assert len(files_with(app.home, "marmoset")) == len(await app.attachments.kept()) == (not ticked)


_DECODING_AT_ONCE = """
import asyncio, sys
from pathlib import Path
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication, QWidget
from afterword.ui.parts.attachments import load_picture

async def decode(on):
    pictures = await asyncio.gather(*(load_picture(Path(sys.argv[1]), QSize(9, 9), on) for _ in range(6)))
    assert not any(picture.isNull() for picture in pictures)
    assert "QWizard" in vars(sys.modules["PySide6.QtWidgets"]), "a page that a thread imports would make it"

qt = QApplication([])
sys.setswitchinterval(1e-6)
asyncio.run(decode(QWidget()))
"""


def test_the_first_pictures_of_a_process_can_be_decoded_at_once(tmp_path):
    (path := tmp_path / "picture").write_bytes(PNG)
    subprocess.run([sys.executable, "-c", _DECODING_AT_ONCE, path], check=True)
