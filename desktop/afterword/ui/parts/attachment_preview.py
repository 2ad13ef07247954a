"""One attachment in a dialog, from which it can be opened, saved or forgotten."""

import asyncio
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from afterword.app import App
from afterword.capture.streams import encoding_of
from afterword.domain.attachments import Attachment
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin, Selection
from afterword.privacy.erasing.targets import Target
from afterword.text.display import printable, shorten
from afterword.ui.parts.attachments import describe, kind_of, load_picture
from afterword.ui.parts.dialogs import Dialog, choose_output, text_box
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.layout import MARGIN
from afterword.ui.parts.text import Label, day, dotted

_TEXT_LENGTH = 50_000
_LARGE = QSize(680, 420)


async def preview(app: App, parent: QWidget, attachment: Attachment) -> None:
    path = app.attachment_files.path(attachment.sha256)
    if not path.exists():
        raise AfterwordError(f"The file of {attachment.name} is gone.", "Restore a backup to bring it back.")
    about = dotted(describe(attachment), day(attachment.said_at))
    dialog = Dialog(parent, attachment.name, about, verb="Save a copy…", cancel="Close")
    for line in filter(None, (attachment.warning, attachment.reading.note)):
        dialog.add(Label(line, danger=line == attachment.warning, muted=True))
    dialog.add(message := Label(muted=True, visible=False))
    message.show_text(_quoted_message(attachment))
    text = await app.attachments.text(attachment.id)
    dialog.add(content := await _content(path, text, parent))
    dialog.setMinimumWidth(max(dialog.minimumWidth(), content.minimumSizeHint().width() + 2 * MARGIN))
    dialog.cancel.setDefault(True)
    dialog.cancel.setFocus()
    kind = kind_of(path)
    to_open = kind and dialog.add_button("Open")
    to_allow = attachment.held_back and dialog.add_button("Allow upload")
    to_forget = attachment.is_kept and dialog.add_button("Forget…")

    async def refresh() -> None:
        """It closes if the file or some of its text is forgotten. Its name follows the conversation's title."""
        nonlocal attachment
        found = await app.attachments.get_many([attachment.id])
        if not found or text not in await app.attachments.text(attachment.id):
            dialog.reject()
            return
        attachment = found[0]
        dialog.heading.setText(attachment.name)
        dialog.setAccessibleName(attachment.name)
        message.show_text(_quoted_message(attachment))

    async with dialog.following(app.database.changed, refresh):
        if not await dialog.ask():
            return
    if dialog.pressed is to_allow:
        await app.review.approve(Selection(attachments=(attachment.id,)), Origin.WINDOW)
    elif dialog.pressed is to_forget:
        await ask_and_forget(app, parent, None, Target(attachments=(attachment.id,)), "this attachment")
    elif dialog.pressed is to_open:
        await _open(app, path, f"{Path(_safe_name(attachment)).stem}.{kind}")
    elif target := await choose_output(parent, "Save a copy", _safe_name(attachment), app.home):
        await asyncio.to_thread(shutil.copyfile, path, target)


def _quoted_message(attachment: Attachment) -> str:
    return f"“{shorten(attachment.message, 240)}”" if attachment.message else ""


async def _content(path: Path, text: str, parent: QWidget) -> QWidget:
    centred = partial(Label, alignment=Qt.AlignmentFlag.AlignCenter, minimumHeight=96)
    if picture := await load_picture(path, _LARGE, parent):
        return centred(wrap=False, pixmap=picture, accessibleName="Preview")
    if kind_of(path) is None:
        with path.open("rb") as file:
            start = file.read(_TEXT_LENGTH)
        if "\0" not in (plain := start.decode(encoding_of(start), "replace")):
            return text_box(printable(plain), "Preview")
    elif body := text.partition("\n")[2]:
        return text_box(body[:_TEXT_LENGTH], "Preview")
    return centred("There is no preview of this file.", muted=True)


async def _open(app: App, path: Path, name: str) -> None:
    """The other program gets a copy, which lasts until Afterword quits or the attachment is forgotten."""
    folder = Path(
        app.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="afterword-", ignore_cleanup_errors=True))
    )
    await asyncio.to_thread(shutil.copyfile, path, folder / name)

    def remove_if_forgotten() -> None:
        if not path.exists():
            shutil.rmtree(folder, ignore_errors=True)

    app.cleanup.callback(app.database.changed.connect(remove_if_forgotten))
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder / name)):
        raise AfterwordError(f"No program could open {name}.", "Save a copy, and open that.")


def _safe_name(attachment: Attachment) -> str:
    return re.sub(r"[^\w. -]", "_", attachment.name)[-60:].strip(". ") or "attachment"
