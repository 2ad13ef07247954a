"""Showing what forgetting would take, and asking."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from afterword.app import App
from afterword.domain.attachments import Attachment
from afterword.domain.errors import NotFoundError
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin
from afterword.privacy.erasing.preview import Preview
from afterword.privacy.erasing.targets import Target
from afterword.store.decisions import latest_forgetting
from afterword.text.display import counted, counts
from afterword.ui.parts.attachments import load_thumbnails
from afterword.ui.parts.dialogs import Dialog, text_box, update_text
from afterword.ui.parts.entries import THUMBNAIL, ListEntry
from afterword.ui.parts.layout import Card, column
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import ProgressLine
from afterword.ui.parts.text import Label, day

_MOST_LISTED = 200
_FILE_ROW = THUMBNAIL.height() + 22


async def ask_to_forget(app: App, parent: QWidget, target: Target, what: str, *notes: str) -> int | None:
    """None if the person declines. The files that they tick go at once, and it returns how many."""
    forgotten = await latest_forgetting(app.database)
    preview = await app.purge.preview(target)
    going = bulleted(preview.lines() or ["Nothing is stored."])
    if preview.hidden:
        notes += (f"{counted(len(preview.hidden), 'other sentence')} may repeat it, and will be hidden from agents.",)
    text = "\n\n".join(
        ["This erases the following for good, from Afterword’s backups too:", going, *notes, *preview.on_servers]
    )
    boxes = details(_sections(preview))
    dialog = Dialog(parent, f"Forget {what}?", text, *boxes, verb="Forget", wary=True)
    files = await _add_files(app, dialog, preview.showing) if preview.showing else None

    async def forget_ticked() -> int:
        if ticked := tuple(entry.value for entry in files.ticked) if files else ():
            with dialog.progress.showing("Forgetting") as progress:
                await app.purge.forget(Target(attachments=ticked), Origin.WINDOW, progress)
        return len(ticked)

    async def refresh() -> None:
        """A preview reads every message, so it is made again only once something else has been forgotten."""
        if not dialog.go.isEnabled() or await latest_forgetting(app.database) == forgotten:
            return
        try:
            left = await app.purge.preview(target)
        except NotFoundError:
            dialog.reject()
            return
        for box in boxes:
            update_text(box, titled_lists(_sections(left)))
        if files:
            files.show_entries(_file_entry(one) for one in left.showing)

    async with dialog.following(app.database.changed, refresh):
        return await dialog.result_of(forget_ticked)


def _sections(preview: Preview) -> dict[str, list[str]]:
    return {
        "Memories that go": [memory.text for memory in preview.memories],
        "Sentences that go": [f"“{sentence}”" for sentence in preview.sentences],
        "Attachments that go": list(preview.attachments),
        "Sentences that stay, hidden from agents": [f"“{sentence}”" for sentence in preview.hidden],
        "Similar memories that stay": [memory.text for memory in preview.staying],
    }


async def _add_files(app: App, dialog: Dialog, attachments: Sequence[Attachment]) -> EntryList:
    files = EntryList("Files to forget too")
    files.setFixedHeight(int(_FILE_ROW * min(len(attachments), 2.5)))
    files.show_entries(map(_file_entry, attachments))
    await load_thumbnails(app, files)
    advice = "A file cannot be cut, so it stays as it is. Tick it to forget the whole file too."
    heading = f"{counted(len(attachments), 'file')} would still show it"
    dialog.add(column(Label(heading, bold=True), Label(advice), spacing=2), Card(files, padding=1))
    return files


def _file_entry(one: Attachment) -> ListEntry:
    return ListEntry(one.ref, one.name, day(one.said_at), tickable=True, picture=one.sha256, lines=2, value=one.id)


def details(sections: Mapping[str, Sequence[str]]) -> list[QPlainTextEdit]:
    """A box for a dialog, unless all the lists are empty."""
    return [text_box(titled_lists(sections), "Details")] if any(sections.values()) else []


def titled_lists(sections: Mapping[str, Sequence[str]]) -> str:
    return "\n\n".join(f"{heading}:\n{bulleted(lines)}" for heading, lines in sections.items() if lines)


def bulleted(lines: Sequence[str]) -> str:
    more = [f"and {counted(len(lines) - _MOST_LISTED, 'other')}"] if len(lines) > _MOST_LISTED else []
    return "\n".join(f"•  {line}" for line in [*lines[:_MOST_LISTED], *more])


async def ask_and_forget(
    app: App, parent: QWidget, line: ProgressLine | None, target: Target, what: str, *notes: str
) -> str:
    """Returns what went, or nothing if the person declined."""
    if (files := await ask_to_forget(app, parent, target, what, *notes)) is None:
        return ""
    with line.showing("Forgetting") if line else nullcontext(no_progress) as progress:
        gone = await app.purge.forget(target, Origin.WINDOW, progress)
    hidden = f" Hid {counted(len(gone.hidden), 'sentence')} that may repeat it." if gone.hidden else ""
    shown = f" It still shows in {counted(len(gone.showing), 'file')}." if gone.showing else ""
    return f"Forgot {', '.join([*gone.lines(), *counts((files, 'file'))]) or 'it'}.{hidden}{shown}"
