"""Importing files, and what was imported."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QColor, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog

from afterword.capture.report import CaptureReport
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.domain.sources import TIDY_SOURCE
from afterword.learning.imports import FOUND_MEMORY
from afterword.ui.page import Page
from afterword.ui.pages.agents_sources import forget_source
from afterword.ui.pages.imports_list import ImportList, is_wanted
from afterword.ui.parts import colours, found_memory
from afterword.ui.parts.commands import Offer, button, menu_button, menu_of
from afterword.ui.parts.dialogs import FILES, FOLDER, Dialog, choose_paths, text_box
from afterword.ui.parts.icons import Glyph
from afterword.ui.parts.layout import GAP, PADDING, STRETCH, Card, add, column, holding, row, scrolling
from afterword.ui.parts.notes import ProgressLine, announce
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import Advice, Label, without_backticks

_MOST_SKIPPED = 200
_FOUND_HEIGHT = 280


class ImportsPage(Page):
    summary = "Secrets are masked before anything is stored."

    def build(self) -> None:
        choose_files = self.doing(self._choose, "Import conversations", FILES)
        choose_folder = self.doing(self._choose, "Import a folder of conversations", FOLDER)
        self.importer = _ImportCard(choose_files, choose_folder, self._stop_import)
        self._import: asyncio.Task[object] | None = None
        self.imports = ImportList(self)
        self._others: list[str] = []  # imported formats and agents that have proposed, which have no row as agents
        self._forget_other = menu_button("Forget a source", menu_of(self, self._sources_to_forget))
        self._forget_other.hide()
        add(self.corner, self._forget_other, button("Find agents’ memory…", self.doing(self._find_memory)))
        self.body.addWidget(scrolling(column(self.importer, self.imports, STRETCH, spacing=PADDING + GAP)), 1)
        self.command("Import files", ["Ctrl+O"], choose_files)
        self.setAcceptDrops(True)

    async def refresh(self) -> None:
        await self.imports.refresh()
        live = [source.name for source in await self.app.capture.sources()]
        self._others = [name for name in await self.app.source_names() if name not in (*live, TIDY_SOURCE)]
        self._forget_other.setVisible(bool(self._others))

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

    def _sources_to_forget(self) -> Iterator[Offer]:
        for name in self._others:
            yield f"{source_title(name)}…", self.doing(forget_source, self, name, source_title(name))

    async def _choose(self, title: str, mode: QFileDialog.FileMode) -> None:
        self.start_import(await choose_paths(self, title, mode))

    async def _find_memory(self) -> None:
        if not (found := await self.app.capture.existing_memory()):
            self.importer.show_outcome("No agent’s memory or instructions were found. You can drop such a file here.")
            return
        text = f"{found_memory.TERMS} Of a file that you have imported before, only what is new is taken."
        card = found_memory.FoundMemoryCard(found)
        listed = scrolling(column(card, STRETCH), minimumHeight=_FOUND_HEIGHT)
        dialog = Dialog(self, "Import the memory that you already have", text, listed, verb="Import")
        dialog.go.setEnabled(False)
        for box in card.boxes.values():
            box.toggled.connect(lambda: dialog.go.setEnabled(bool(card.paths)))
        if await dialog.ask():
            self.start_import(card.paths, FOUND_MEMORY)

    def start_import(self, paths: Sequence[Path], name: str = "") -> None:
        if paths and not self._importing:
            self._import = self.do(self._import_paths(paths, name))

    def _stop_import(self) -> None:
        if self._import and self._import.cancel():
            self.importer.show_outcome("Stopped. Import it again to continue, or take back what was read, below.")

    async def _import_paths(self, paths: Sequence[Path], name: str) -> None:
        self.importer.show_outcome("")
        self.importer.choosers.setEnabled(False)
        try:
            async with AsyncExitStack() as stack:
                with self.importer.progress.showing("Importing") as progress:
                    importing = self.app.imports.importing(paths, Origin.WINDOW, progress, name)
                    result = await stack.enter_async_context(importing)
                self.importer.show_report(result.report, result.batch.private_notice if result.batch else "")
                estimate = await self.app.import_estimate(result.batch)
                if estimate and not await is_wanted(self, estimate):
                    self.importer.show_outcome("")
            await self.app.queue.batch(0)  # a file is complete, so nothing waits for quiet
        except AfterwordError as error:
            self.importer.show_outcome(str(error), failed=True)
        finally:
            self.importer.choosers.setEnabled(True)
        await self.imports.refresh()


class _ImportCard(Card):
    def __init__(self, files: Callable[[], object], folder: Callable[[], object], stop: Callable[[], object]) -> None:
        self._highlighted = False
        self.choosers = holding(row(button("Choose files…", files), button("Choose a folder…", folder)))
        self.progress = ProgressLine(button("Stop", stop))
        self._outcome, self._failure = Advice(selectable=True), Advice(danger=True, selectable=True)
        self.skipped = text_box("", "What was skipped")
        self.skipped.setFixedHeight(self.skipped.fontMetrics().lineSpacing() * 6)
        words = column(
            Label("Drop files or folders here"),
            Label("Transcripts, chat exports, or memory such as CLAUDE.md.", muted=True),
            spacing=2,
        )
        top = row(Glyph("import", 28), words, self.choosers, spacing=12, grow=words)
        super().__init__(top, self.progress, self._outcome, self._failure, self.skipped)
        self.show_outcome("")

    def highlight(self, highlighted: bool) -> None:
        self._highlighted = highlighted
        self.update()

    def fill_and_edge(self) -> tuple[QColor, QColor]:
        fill, edge = super().fill_and_edge()
        accent = colours.accent(self.palette())
        return (colours.mix(fill, accent, 0.12), accent) if self._highlighted else (fill, edge)

    def show_report(self, report: CaptureReport, notice: str) -> None:
        self.show_outcome(
            "Nothing could be read." if report.read_nothing else f"{report.summary} {notice}".strip(),
            failed=report.read_nothing,
        )
        lines = [str(skipped) for skipped in report.skipped[:_MOST_SKIPPED]]
        self.skipped.setPlainText(without_backticks("\n".join(lines)))
        self.skipped.setVisible(bool(lines))

    def show_outcome(self, text: str, *, failed: bool = False) -> None:
        self._outcome.show_text("" if failed else text)
        self._failure.show_text(text if failed else "")
        self.skipped.hide()
        announce(self, text)


def _paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
