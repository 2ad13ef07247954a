"""Every setting, each saved as soon as it is changed."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLayout

from afterword import __version__
from afterword.domain.errors import AfterwordError, SettingsError, UsageError
from afterword.domain.progress import no_progress
from afterword.domain.review import Origin
from afterword.maintenance.setting_changes import change_setting
from afterword.store.problems import DAMAGE, INDEX_DAMAGE, Problem
from afterword.system.options import KEEP_CONVERSATIONS, MIRROR_FOLDER, OPTIONS, Option
from afterword.ui.curator.offers import model_offers
from afterword.ui.curator.section import CuratorSection
from afterword.ui.page import Page
from afterword.ui.pages.settings_maintenance import backup_buttons, check_row, last_backup, run_repair
from afterword.ui.pages.settings_words import ADVANCED, DESKTOP, WORDS, Words
from afterword.ui.parts.commands import Offer, button
from afterword.ui.parts.dialogs import FOLDER, choose_paths, confirm
from afterword.ui.parts.editors import Editor, editor_for, keep_typed
from afterword.ui.parts.layout import GAP, PADDING, STRETCH, Card, Divider, Part, column, row, scrolling
from afterword.ui.parts.notes import setting_row
from afterword.ui.parts.text import Advice, Label
from afterword.ui.start_at_login import StartAtLogin


class SettingsPage(Page):
    summary = "Changes take effect at once."

    def build(self) -> None:
        self.editors: dict[str, Editor] = {}
        self._search_state = Advice(muted=True)
        self.login = StartAtLogin(self.app.home, self.do)
        self._last_backup = Label(muted=True)
        sections: dict[str, list[Part]] = {DESKTOP: [] if self.shell.demo else [self.login]}
        self._curator = CuratorSection(self)
        for option, words in WORDS.items():
            sections.setdefault(words.section, []).append(self._option_row(option, words))
        sections[ADVANCED].append(setting_row("Search", self._search_state))
        sections["Backups"].append(column(setting_row("Last backup", self._last_backup), backup_buttons(self)))
        folder, version = (Label(text, muted=True, selectable=True) for text in (str(self.app.home.root), __version__))
        data_row = setting_row("Data folder", folder, button("Open folder", self._open_folder))
        sections["About"] = [check_row(self), data_row, setting_row("Version", version)]
        titled = [(title, _card(rows)) for title, rows in sections.items()]
        titled.insert(list(sections).index("Learning") + 1, ("Curator", self._curator))
        cards = (column(Label(title, bold=True), card) for title, card in titled)
        self.body.addWidget(scrolling(column(*cards, STRETCH, spacing=PADDING + GAP)), 1)

    async def refresh(self) -> None:
        for key, editor in self.editors.items():
            try:
                editor.show_value(self.app.settings.get(OPTIONS[key]))
            except SettingsError:  # shown as a problem, and fixed by choosing a value here
                editor.show_value(OPTIONS[key].default)
        try:
            self._search_state.setText((await self.app.indexer.state()).summary)
        except SettingsError as error:
            self._search_state.setText(error.title)
        self.login.refresh()
        self._last_backup.setText(last_backup(self.app.home))
        await self._curator.refresh()

    def offers(self, problem: Problem) -> Sequence[Offer]:
        if problem.cause == DAMAGE:
            return [("Restore…", self.shell.recover)]
        if problem.cause.startswith((INDEX_DAMAGE, "moved:")):
            return [("Repair", self.doing(run_repair, self))]
        return model_offers(self, problem) if problem.cause.startswith("model:") else ()

    def _option_row(self, option: Option[Any], said: Words) -> QLayout:
        editor = self.editors[option.key] = editor_for(
            option, lambda value: self.do(self._save(option, value)), said.unit, said.nothing, said.choices
        )
        editor.setAccessibleName(said.title)
        editor.setAccessibleDescription(said.note)
        editor.setToolTip(f"In a terminal: {option.key}")
        choosers = [button("Choose…", self.doing(self._choose_mirror))] if option is MIRROR_FOLDER else []
        return setting_row(said.title, said.note, row(*choosers, editor))

    async def _choose_mirror(self) -> None:
        for folder in await choose_paths(self, "A folder for the Markdown pages", FOLDER):
            await self._save(MIRROR_FOLDER, str(folder))

    async def _save(self, option: Option[Any], value: Any) -> None:
        async def agrees(what_goes: str) -> bool:
            return await confirm(self, "Switch off the archive?", what_goes, "Erase and switch off")

        erases = option is KEEP_CONVERSATIONS and not value
        try:
            with self.progress.showing("Erasing the archive") if erases else nullcontext(no_progress) as progress:
                await change_setting(self.app, option, value, Origin.WINDOW, agrees, progress)
        except UsageError:
            keep_typed(self.editors[option.key])
            raise

    def _open_folder(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(self.app.home.root)):
            self.show_error(AfterwordError("No program could open the folder.", f"It is {self.app.home.root}."))


def _card(rows: list[Part]) -> Card:
    parts = [part for one in rows for part in (Divider(), one)]
    return Card(*parts[1:])
