"""An attachment as a row and as a picture. Its name, type and bytes all come from outside, so none is trusted."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QWidget

from afterword.app import App
from afterword.domain.attachments import Attachment
from afterword.text.display import file_size
from afterword.ui.parts.entries import THUMBNAIL, ListEntry
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.scopes import scope_name
from afterword.ui.parts.tasks import OnError, Refresher, Tasks
from afterword.ui.parts.text import day, dotted
from afterword.ui.parts.threads import in_thread_with_qt

# By first bytes. Nothing else is decoded here or handed to another program: an SVG or a script could run.
_KINDS = {rb"\x89PNG\r\n": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8": "gif", rb"RIFF....WEBP": "webp", rb"%PDF-": "pdf"}
_MOST_PIXELS = 40_000_000


def describe(attachment: Attachment) -> str:
    return dotted(file_size(attachment.size), scope_name(attachment.scope))


def attachment_entry(attachment: Attachment, *, tickable: bool = False) -> ListEntry:
    return ListEntry(
        attachment.ref,
        attachment.name,
        dotted("Attachment", describe(attachment), "" if tickable else day(attachment.said_at)),
        warning=attachment.warning,
        note=attachment.reading.note,
        quote=attachment.message and f"“{attachment.message}”",
        tickable=tickable,
        picture=attachment.sha256,
        value=attachment,
    )


def kind_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return None
    return next((kind for signature, kind in _KINDS.items() if re.match(signature, start, re.DOTALL)), None)


def _read_picture(path: Path, room: QSize) -> QImage:
    """Blocking. The image is null unless the file is a sound picture of a sane size."""
    if (kind := kind_of(path)) in (None, "pdf"):
        return QImage()
    reader = QImageReader(str(path), str(kind).encode())
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size = reader.size()
    if size.isEmpty() or size.width() * size.height() > _MOST_PIXELS:
        return QImage()
    reader.setScaledSize(size.scaled(room.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1)))
    return reader.read()


async def load_thumbnails(app: App, entries: EntryList) -> None:
    """Decode those that are not there yet, off the window's thread, and let go of those that are no longer listed."""
    listed = dict.fromkeys(entry.picture for entry in entries.entries if entry.picture)
    for gone in entries.pictures.keys() - listed.keys():
        del entries.pictures[gone]
    for sha256 in [sha256 for sha256 in listed if sha256 not in entries.pictures]:
        entries.pictures[sha256] = await load_picture(app.attachment_files.path(sha256), THUMBNAIL, entries)
        entries.viewport().update()


def show_thumbnails(app: App, entries: EntryList, tasks: Tasks, on_error: OnError) -> None:
    """From now on, whenever its rows change."""
    loading = Refresher(tasks, partial(load_thumbnails, app, entries), on_error)
    entries.model().modelReset.connect(lambda: loading.now())


async def load_picture(path: Path, room: QSize, on: QWidget) -> QPixmap:
    picture = QPixmap.fromImage(await in_thread_with_qt(_read_picture, path, room * on.devicePixelRatio()))
    picture.setDevicePixelRatio(on.devicePixelRatio())
    return picture
