"""Where conversations come from: the agents on this computer, and files."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QColor, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMenu, QPushButton

from afterword.capture.since import since_label
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.domain.sources import TIDY_SOURCE
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.pages.sources_imports import ImportList
from afterword.ui.parts import colours
from afterword.ui.parts.dialogs import Dialog, choose_paths, text_box
from afterword.ui.parts.icons import Glyph
from afterword.ui.parts.layout import (
    GAP,
    PADDING,
    STRETCH,
    Card,
    Divider,
    button,
    column,
    holding,
    indent_of,
    row,
    scrolling,
)
from afterword.ui.parts.notes import ProgressLine, announce
from afterword.ui.parts.spans import SpanBox
from afterword.ui.parts.statements import agrees_to_forget, source_title
from afterword.ui.parts.text import Label, day, dotted, literal, short_path, styled

if TYPE_CHECKING:
    from afterword.capture.report import CaptureReport
    from afterword.capture.service import SourceState

_MOST_SKIPPED = 200
_LAYOUT_MS = 50


class SourcesPage(Page):
    summary = "A source is read only once you turn it on. Secrets are masked before anything is stored."

    def build(self) -> None:
        self.rows: dict[str, _SourceRow] = {}
        self._listed = column(spacing=12)
        self._reading, self._forgetting = ProgressLine(), ProgressLine()
        self.importer = _ImportCard(self._choose_files, self._choose_folder, self._stop_import)
        self._import: asyncio.Task[object] | None = None
        agents = column(
            Label("Agents on this computer", bold=True), Card(self._listed), self._reading, self._forgetting
        )
        self.imports = ImportList(self)
        self.forget_menu, self._forget_other = QMenu(self), QPushButton("Forget another source")
        self._forget_other.setMenu(self.forget_menu)
        self._others: list[str] = []
        self._forget_other.hide()
        files = column(Label("Files", bold=True), self.importer)
        parts = (agents, files, self.imports, row(STRETCH, self._forget_other))
        self._area = scrolling(column(*parts, STRETCH, spacing=PADDING + GAP))
        self.body.addWidget(self._area)
        self.command("Import files", ["Ctrl+O"], self._choose_files)
        self.setAcceptDrops(True)

    async def refresh(self) -> None:
        self._follow_reading()
        for source in await self.app.capture.sources():
            if source.name not in self.rows:
                self._add_row(source)
            self.rows[source.name].show_source(source)
        await self.imports.refresh()
        self._list_others([name for name in await self.app.source_names() if name not in (*self.rows, TIDY_SOURCE)])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _paths_in(event.mimeData()) and not self._importing:
            self.importer.highlight(True)
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.importer.highlight(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.importer.highlight(False)
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the sender delete the file
        event.accept()
        self.start_import(_paths_in(event.mimeData()))

    @property
    def _importing(self) -> bool:
        return self._import is not None and not self._import.done()

    def _add_row(self, source: SourceState) -> None:
        made = _SourceRow(source.title, lambda: self.do(self._forget(source.name, source.title)))
        made.span.clicked.connect(lambda: self.do(self._choose_span(source.name)))
        made.switch.clicked.connect(lambda on: self.do(self._switch(source.name, on)))
        if self.rows:
            self._listed.addWidget(Divider())
        previous = self.rows[next(reversed(self.rows))].forget if self.rows else self.importer.parentWidget()
        self._listed.addLayout(made.layout)
        if previous:
            self.setTabOrder(previous, made.switch)
        self.setTabOrder(made.switch, made.span)
        self.setTabOrder(made.span, made.forget)
        self.rows[source.name] = made

    def _list_others(self, names: list[str]) -> None:
        """Imported formats and agents that have proposed, which have no row."""
        if names != self._others:
            self._others = names
            self.forget_menu.clear()
            for name in names:
                action = self.forget_menu.addAction(literal(f"{source_title(name)}…"))
                action.triggered.connect(lambda *_, name=name: self.do(self._forget(name, source_title(name))))
            self._forget_other.setVisible(bool(names))

    def _follow_reading(self) -> None:
        running = self.app.capture.running
        if running and self.shell.is_reading and not self._importing:
            self._reading.report(running.label, running.done, running.total)
        else:
            self._reading.hide()

    async def _switch(self, name: str, on: bool) -> None:
        await self.app.capture.switch(name, on, Origin.WINDOW)
        self.shell.background.wake()

    async def _choose_span(self, name: str) -> None:
        source = next(source for source in await self.app.capture.sources() if source.name == name)
        text = "Going further back reads the older conversations. A shorter span erases nothing."
        dialog, span = Dialog(self, f"How far back to read {source.title}", text, verb="Save"), SpanBox()
        span.start_at(source.since)
        dialog.body.addWidget(span)
        span.setFocus()
        if await dialog.ask(lambda: self.app.capture.limit(name, span.since, Origin.WINDOW)):
            self.shell.background.wake()

    async def _forget(self, name: str, title: str) -> None:
        from afterword.privacy.erasing.targets import Target

        target = Target(source=name)
        if await agrees_to_forget(self.app, self, target, f"everything from {title}"):
            with self._forgetting.showing("Forgetting") as progress:
                await self.app.purge.forget(target, Origin.WINDOW, progress)
            self.say(f"Forgot everything from {title}.")

    def _choose_files(self) -> None:
        self.do(self._choose("Import conversations", QFileDialog.FileMode.ExistingFiles))

    def _choose_folder(self) -> None:
        self.do(self._choose("Import a folder of conversations", QFileDialog.FileMode.Directory))

    async def _choose(self, title: str, mode: QFileDialog.FileMode) -> None:
        dialog = QFileDialog(self, title, str(Path.home()))
        dialog.setFileMode(mode)
        self.start_import(await choose_paths(dialog))

    def start_import(self, paths: Sequence[Path]) -> None:
        if paths and not self._importing:
            self._import = self.do(self._import_paths(paths))

    def _stop_import(self) -> None:
        if self._import and self._import.cancel():
            self.importer.show_outcome("Stopped. Import it again to continue, or take back what was read, below.")

    async def _import_paths(self, paths: Sequence[Path]) -> None:
        self.importer.show_outcome("")
        self.importer.choosers.setEnabled(False)
        self._show_importer()
        try:
            with self.importer.progress.showing("Importing") as progress:
                async with self.app.imports.importing(paths, Origin.WINDOW, progress) as result:
                    self.importer.progress.hide()
                    self.importer.show_report(result.report)
                    estimate = await self.app.import_estimate(result.batch)
                    if estimate and not await self.imports.is_wanted(estimate):
                        self.importer.show_outcome("")
        except AfterwordError as error:
            self.importer.show_outcome(str(error), failed=True)
        finally:
            self.importer.choosers.setEnabled(True)
        await self.imports.refresh()
        self._show_importer()

    def _show_importer(self) -> None:
        """With the newest import under it, once the layout has made room for that."""
        QTimer.singleShot(
            _LAYOUT_MS, self, lambda: self._area.verticalScrollBar().setValue(self.importer.y() - 2 * PADDING)
        )


class _SourceRow:
    def __init__(self, title: str, forget: Callable[[], object]) -> None:
        self.switch = QCheckBox(literal(title))
        self.switch.setFont(styled(self.switch.font(), bold=True))
        self.switch.setAccessibleName(f"Learn from {title}")
        self.state = Label(muted=True)
        self.state.setIndent(indent_of(self.switch))
        self.span = QPushButton("How far back…")
        self.span.setAccessibleName(f"How far back to read {title}")
        self.forget = button("Forget…", forget)
        self.forget.setAccessibleName(f"Forget everything from {title}")
        words = column(self.switch, self.state, spacing=2)
        self.layout = row(words, self.span, self.forget, grow=words)

    def show_source(self, source: SourceState) -> None:
        folder = short_path(source.folder)
        where = f"Reading {folder}" if source.enabled else f"Found in {folder}"
        if not source.found:
            where = f"Waiting for {folder} to appear" if source.enabled else "Not found on this computer"
        held = counted(source.conversations, "conversation") if source.conversations else ""
        self.switch.setChecked(source.enabled)
        since = f"Since {since_label(source.since)}" if source.since else ""
        used = f"Last used: {day(source.last_said_at)}" if source.last_said_at else ""
        self.state.setText(dotted(where, since, held, used))
        self.span.setVisible(source.found or source.enabled)
        self.switch.setAccessibleDescription(self.state.text())
        self.forget.setVisible(bool(source.conversations))


class _ImportCard(Card):
    def __init__(self, choose_files: Callable[[], None], choose_folder: Callable[[], None], stop: Callable[[], None]):
        self._highlighted = False
        self.choosers = holding(row(button("Choose files…", choose_files), button("Choose a folder…", choose_folder)))
        self.progress = ProgressLine(button("Stop", stop))
        self._outcome, self._failure = Label(selectable=True), Label(danger=True, selectable=True)
        self.skipped = text_box("", "What was skipped")
        self.skipped.setFixedHeight(self.skipped.fontMetrics().lineSpacing() * 6)
        words = column(
            Label("Drop files or folders here"),
            Label("Agents’ transcripts, chat exports, or the plain history format.", muted=True),
            spacing=2,
        )
        top = row(Glyph("import", 28), words, self.choosers, spacing=12, grow=words)
        super().__init__(column(top, self.progress, self._outcome, self._failure, self.skipped, spacing=12))
        self.show_outcome("")

    def highlight(self, highlighted: bool) -> None:
        self._highlighted = highlighted
        self.update()

    def fill_and_edge(self) -> tuple[QColor, QColor]:
        fill, edge = super().fill_and_edge()
        accent = colours.accent(self.palette())
        return (colours.mix(fill, accent, 0.12), accent) if self._highlighted else (fill, edge)

    def show_report(self, report: CaptureReport) -> None:
        self.show_outcome(
            "Nothing could be read." if report.read_nothing else report.summary, failed=report.read_nothing
        )
        lines = [str(skipped) for skipped in report.skipped[:_MOST_SKIPPED]]
        self.skipped.setPlainText("\n".join(lines))
        self.skipped.setVisible(bool(lines))

    def show_outcome(self, text: str, *, failed: bool = False) -> None:
        for label in (self._outcome, self._failure):
            label.setText(text)
            label.setVisible(bool(text) and failed == (label is self._failure))
        self.skipped.hide()
        announce(self, text)


def _paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
