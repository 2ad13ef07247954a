"""One attachment in a dialog, from which it can be opened, saved or forgotten."""

import asyncio
import re
import shutil
import tempfile
from functools import partial
from itertools import compress
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog, QWidget

from afterword.app import App
from afterword.capture.streams import encoding_of
from afterword.domain.attachments import Attachment
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin, Selection
from afterword.privacy.erasing.targets import Target
from afterword.text.display import printable, shorten
from afterword.ui.parts.attachments import describe, kind_of, load_picture
from afterword.ui.parts.dialogs import Dialog, choose_paths, text_box
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.text import Label, day, dotted

_TEXT_LENGTH = 50_000
_OPEN, _ALLOW, _FORGET = "Open", "Allow upload", "Forget…"
_LARGE = QSize(680, 420)


async def preview(app: App, parent: QWidget, attachment: Attachment) -> None:
    path = app.attachment_files.path(attachment.sha256)
    if not path.exists():
        raise AfterwordError(f"The file of {attachment.name} is gone.", "Restore a backup to bring it back.")
    dialog = Dialog(
        parent,
        attachment.name,
        dotted(describe(attachment), day(attachment.said_at)),
        verb="Save a copy…",
        cancel="Close",
    )
    message = attachment.message and f"“{shorten(attachment.message, 240)}”"
    for line in filter(None, (attachment.warning, attachment.reading.note, message)):
        dialog.body.addWidget(Label(line, danger=line == attachment.warning, muted=True))
    dialog.body.addWidget(await _content(path, await app.attachments.text(attachment.id), parent), 1)
    dialog.setMinimumWidth(max(dialog.minimumWidth(), dialog.body.minimumSize().width() + 48))
    dialog.cancel.setDefault(True)
    dialog.cancel.setFocus()
    kind, pressed = kind_of(path), [""]
    dialog.go.pressed.connect(partial(pressed.append, ""))
    for verb in compress((_OPEN, _ALLOW, _FORGET), (kind, attachment.held_back, attachment.is_kept)):
        button = dialog.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        button.pressed.connect(partial(pressed.append, verb))
    if not await dialog.ask():
        return
    if pressed[-1] == _ALLOW:
        await app.review.approve(Selection(attachments=(attachment.id,)), Origin.WINDOW)
    elif pressed[-1] == _FORGET:
        await ask_and_forget(app, parent, None, Target(attachments=(attachment.id,)), "this attachment")
    elif pressed[-1] == _OPEN:
        await _open(app, path, f"{Path(_safe_name(attachment)).stem}.{kind}")
    else:
        await _save_copy(parent, path, _safe_name(attachment))


async def _content(path: Path, text: str, parent: QWidget) -> QWidget:
    shown = Label("There is no preview of this file.", muted=True)
    shown.setAlignment(Qt.AlignmentFlag.AlignCenter)
    shown.setMinimumHeight(96)
    if picture := await load_picture(path, _LARGE, parent):
        shown.setWordWrap(False)
        shown.setPixmap(picture)
        shown.setAccessibleName("Preview")
    elif kind_of(path) is None:
        with path.open("rb") as file:
            start = file.read(_TEXT_LENGTH)
        if "\0" not in (plain := start.decode(encoding_of(start), "replace")):
            return text_box(printable(plain), "Preview")
    elif body := text.partition("\n")[2]:
        return text_box(body[:_TEXT_LENGTH], "Preview")
    return shown


async def _open(app: App, path: Path, name: str) -> None:
    """The other program gets a copy, which lasts until Afterword quits."""
    folder = Path(
        app.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="afterword-", ignore_cleanup_errors=True))
    )
    await asyncio.to_thread(shutil.copyfile, path, folder / name)
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder / name)):
        raise AfterwordError(f"No program could open {name}.", "Save a copy, and open that.")


async def _save_copy(parent: QWidget, path: Path, name: str) -> None:
    dialog = QFileDialog(parent, "Save a copy", str(Path.home()))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    for target in await choose_paths(dialog):
        await asyncio.to_thread(shutil.copyfile, path, target)


def _safe_name(attachment: Attachment) -> str:
    return re.sub(r"[^\w. -]", "_", attachment.name)[-60:].strip(". ") or "attachment"
