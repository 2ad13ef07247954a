"""Dialogs that are awaited. `exec()` inside a coroutine would stop every other task for good."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from afterword.domain.errors import UsageError
from afterword.system.chores import explained
from afterword.system.files import check_output
from afterword.system.paths import Home
from afterword.system.signals import Signal
from afterword.ui.parts.layout import GAP, MARGIN, PADDING, Part, add, column
from afterword.ui.parts.notes import ProgressLine
from afterword.ui.parts.tasks import Refresher, Tasks
from afterword.ui.parts.text import Advice, Label, literal

Result = TypeVar("Result")

FILES, FOLDER = QFileDialog.FileMode.ExistingFiles, QFileDialog.FileMode.Directory
_WIDTH = 480


async def answer_of(dialog: QDialog) -> bool:
    """Open any dialog and wait. Whether it was accepted; its widgets can be read until the next await."""
    answers: asyncio.Queue[int] = asyncio.Queue()
    dialog.finished.connect(lambda result: answers.put_nowait(result))
    dialog.open()
    try:
        return await answers.get() == QDialog.DialogCode.Accepted
    finally:
        dialog.hide()
        dialog.deleteLater()


class Dialog(QDialog):
    """A heading, an explanation, a form, further parts, and two buttons.

    A `wary` one erases or sends something, so Enter cancels it too.
    """

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        text: str = "",
        *parts: Part,
        verb: str,
        cancel: str = "Cancel",
        width: int = _WIDTH,
        wary: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Afterword")
        self.setAccessibleName(title)
        self.heading = Label(title, bold=True, scale=1.2)
        self.error, self.progress = Advice(danger=True, selectable=True, visible=False), ProgressLine()
        self.form = QFormLayout(horizontalSpacing=PADDING, verticalSpacing=GAP)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        explanation = [Advice(text, selectable=True)] if text else []
        self._body = column(self.heading, *explanation, self.form, spacing=12)
        self.buttons = QDialogButtonBox()
        self.go = self.buttons.addButton(literal(verb), QDialogButtonBox.ButtonRole.AcceptRole)
        self.cancel = self.buttons.addButton(literal(cancel), QDialogButtonBox.ButtonRole.RejectRole)
        self.pressed = self.go  # the button that went ahead
        self._answers: asyncio.Queue[QPushButton | None] = asyncio.Queue()
        self.go.clicked.connect(lambda: self._answers.put_nowait(self.go))
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(lambda accepted: self._answers.put_nowait(self.go if accepted else None))
        margins = (MARGIN, MARGIN - 4, MARGIN, MARGIN - 4)
        whole = (self._body, self.progress, self.error, self.buttons)
        self.setLayout(column(*whole, spacing=PADDING, grow=self._body, margins=margins))
        self.setMinimumWidth(width)
        self.add(*parts)
        self.cancel.setVisible(bool(cancel))
        self.go.setAutoDefault(not wary)
        (self.cancel if wary else self.go).setDefault(True)
        if wary:
            self.cancel.setFocus()

    def add(self, *parts: Part) -> None:
        add(self._body, *parts)

    def add_fields(self, fields: Mapping[str, QWidget | QLayout], *, focus: QWidget | None = None) -> None:
        """By their labels."""
        for label, field in fields.items():
            self.form.addRow(label, field)
        if focus:
            focus.setFocus()

    def add_button(self, text: str) -> QPushButton:
        """Another way to go ahead. `pressed` tells which was taken."""
        made = self.buttons.addButton(literal(text), QDialogButtonBox.ButtonRole.ActionRole)
        made.clicked.connect(lambda: self._answers.put_nowait(made))
        return made

    def reveal(self, label: Label, text: str) -> None:
        """Show this text in one of its labels, and make room for it."""
        label.show_text(text)
        self._fit()

    async def ask(self, submit: Callable[[], Awaitable[object]] | None = None) -> bool:
        """Whether the person went ahead. If `submit` fails, the dialog says why and keeps what was typed."""
        self._fit()
        self.open()
        try:
            while pressed := await self._answers.get():
                self.pressed = pressed
                if submit is None or await self._succeeds(submit):
                    return True
            return False
        finally:
            self.hide()
            self.deleteLater()

    @asynccontextmanager
    async def following(self, changed: Signal, refresh: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
        """Goes round `ask`, for a dialog that shows stored text: that may be forgotten while it is open."""
        tasks = Tasks()
        refresher = Refresher(tasks, refresh, lambda error: self.reveal(self.error, str(error)))
        disconnect = changed.connect(refresher.soon)
        try:
            yield
        finally:
            disconnect()
            await tasks.close()

    async def result_of(self, submit: Callable[[], Awaitable[Result]]) -> Result | None:
        """Like `ask`, but what `submit` returned. None if the person did not go ahead."""
        results: list[Result] = []

        async def keep_result() -> None:
            results.append(await submit())

        return results[0] if await self.ask(keep_result) else None

    async def _succeeds(self, submit: Callable[[], Awaitable[object]]) -> bool:
        self.go.setEnabled(False)
        try:
            await submit()
        except Exception as error:
            if not self.isVisible():
                raise
            self.reveal(self.error, str(explained("That", error)))
            return False
        finally:
            self.go.setEnabled(True)
        return True

    def _fit(self) -> None:
        """Qt sizes a window with wrapped text for a width that it may not get."""
        self.ensurePolished()
        width = self.width() if self.isVisible() else self.minimumWidth()
        if layout := self.layout():
            layout.activate()
        self.resize(width, self.heightForWidth(width) if self.hasHeightForWidth() else self.sizeHint().height())


async def tell(
    parent: QWidget | None, title: str, text: str, *parts: Part, verb: str = "Close", width: int = _WIDTH
) -> None:
    """There is nothing to decide."""
    await Dialog(parent, title, text, *parts, verb=verb, cancel="", width=width).ask()


async def confirm(parent: QWidget | None, title: str, text: str, verb: str, *parts: Part) -> bool:
    """For what cannot be undone."""
    return await Dialog(parent, title, text, *parts, verb=verb, wary=True).ask()


def text_box(text: str, name: str, **qt: Any) -> QPlainTextEdit:
    """Long plain text to read and copy."""
    box = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True, **qt)
    box.setTextInteractionFlags(box.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
    box.setAccessibleName(name)
    box.setProperty("given", text)
    box.document().setDocumentMargin(GAP)
    return box


def update_text(box: QPlainTextEdit, text: str) -> None:
    """The same text keeps its place and selection."""
    if text != box.property("given"):
        box.setProperty("given", text)
        box.setPlainText(text)


async def choose_paths(parent: QWidget, title: str, mode: QFileDialog.FileMode) -> list[Path]:
    """Empty if the person cancels."""
    dialog = QFileDialog(parent, title, str(Path.home()), fileMode=mode)
    return [Path(chosen) for chosen in dialog.selectedFiles()] if await answer_of(dialog) else []


async def choose_output(parent: QWidget, title: str, name: str, home: Home) -> Path | None:
    """A file to write, for which `name` is suggested. None if the person cancels."""
    dialog = QFileDialog(parent, title, str(Path.home()), acceptMode=QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    return check_output(home, Path(dialog.selectedFiles()[0])) if await answer_of(dialog) else None


async def choose_backup(parent: QWidget) -> Path:
    """For a dialog's `submit`, which shows the error if none is chosen."""
    for path in await choose_paths(parent, "A backup to restore", QFileDialog.FileMode.ExistingFile):
        return path
    raise UsageError("No file was chosen.")
