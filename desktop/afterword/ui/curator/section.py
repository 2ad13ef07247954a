"""The curator's part of Settings: which model, where, with which key, and at what cost."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from afterword.domain.errors import AfterwordError, SettingsError
from afterword.domain.review import Origin
from afterword.learning.models.addresses import usual_url
from afterword.learning.models.own_agents import OWN_AGENT_KIND
from afterword.learning.models.service import SERVER_KINDS
from afterword.maintenance import own_agent
from afterword.maintenance.setting_changes import change_curator, change_setting
from afterword.store import spending
from afterword.system.options import CONTEXT_TOKENS, CURATOR_KIND, CURATOR_MODEL, CURATOR_URL, DAILY_TOKENS, Option
from afterword.text.display import counted
from afterword.ui.curator.own_agent import ask_about_own_agent
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.editors import editor_for
from afterword.ui.parts.fields import Choice, line_edit
from afterword.ui.parts.layout import Card, Divider, column, holding
from afterword.ui.parts.notes import announce, setting_row
from afterword.ui.parts.text import Advice, Label

_EDITED: tuple[Option[Any], ...] = (CURATOR_URL, CONTEXT_TOKENS, DAILY_TOKENS)
_KINDS = {
    "builtin": "Built-in, with no model",
    OWN_AGENT_KIND: "My own agent (recommended)",
    "openai": "Ollama or OpenAI-compatible",
    "anthropic": "Anthropic’s API",
    "claude-code": "Claude Code, for everything",
    "codex": "Codex, for everything",
}


class CuratorSection(Card):
    def __init__(self, page: Page) -> None:
        self._page, self._app = page, page.app
        self._listed_for: object = None
        self._ollama_url = ""
        self._saving_key: asyncio.Task[object] | None = None
        self._build_fields()
        self._where, self._found, self._listing = Advice(muted=True), Advice(muted=True), Advice(muted=True)
        self._key_state, self._used, self.verdict = Label(muted=True), Label(muted=True), Advice(selectable=True)
        self._test = button("Test", page.doing(self._run_test))
        self._remove_key = button("Remove", page.doing(self._save_key, ""))
        self._ollama_row = _line("Ollama is running", self._found, button("Use Ollama", page.doing(self._use_ollama)))
        self._agents = Advice(muted=True, selectable=True)
        self._agents_row = _line("Who learns", self._agents)
        self._server_rows = [
            _line("Server", "Leave it empty for the usual one.", self.url),
            _line("API key", self._key_state, self._remove_key, self.key),
        ]
        context_note = "In tokens. Requests are cut to fit it. 0 is a safe guess."
        self._model_rows = [
            _line("Model", self._listing, self.model),
            _line("Context size", context_note, self._editors[CONTEXT_TOKENS]),
            _line("Daily cap, in tokens", self._used, self._editors[DAILY_TOKENS]),
            _line("Check that it answers", self.verdict, self._test),
        ]
        first = setting_row("What proposes memories", self._where, self.kind)
        super().__init__(first, self._ollama_row, self._agents_row, *self._server_rows, *self._model_rows)
        self._forget_verdict()

    def _build_fields(self) -> None:
        self._editors = {option: editor_for(option, partial(self._set, option)) for option in _EDITED}
        self.url = self._editors[CURATOR_URL]
        self.kind = Choice("What proposes memories", _KINDS.items())
        self.kind.activated.connect(lambda: self._page.do(self._save_kind(self.kind.value)))
        self.key = line_edit("API key", "Paste a key", echoMode=QLineEdit.EchoMode.Password)
        self.key.editingFinished.connect(self._on_key)
        self.model = Choice[str]("Model", insertPolicy=QComboBox.InsertPolicy.NoInsert, activated=self._on_model)
        self._model_line = line_edit("Model", editingFinished=self._on_model)
        self.model.setLineEdit(self._model_line)
        self.model.setCompleter(None)  # type: ignore[arg-type]  # it would turn "llama3" into "llama3.1"
        for field in (self.kind, self.model, self.key):
            field.setFocusPolicy(self.url.focusPolicy())
            field.setFixedWidth(self.url.width())

    async def refresh(self) -> None:
        get = self._app.settings.get
        try:
            kind = get(CURATOR_KIND)
            self.kind.choose(kind)
            for rows, shown in ((self._server_rows, kind in SERVER_KINDS), (self._model_rows, kind != "builtin")):
                for one in rows:
                    one.setVisible(shown)
            for option, editor in self._editors.items():
                editor.show_value(get(option))
            if not self._model_line.isModified() and self.model.currentText() != get(CURATOR_MODEL):
                self.model.setEditText(get(CURATOR_MODEL))
            self._used.setText(await spending.today_in_words(self._app.database, get(DAILY_TOKENS)))
            await self._show_destination(kind)
        except SettingsError as error:
            self._where.setText(error.title)

    def _expire_model_list(self) -> None:
        """The next refresh asks the server for its models again."""
        self._listed_for = None

    def showEvent(self, event: QShowEvent) -> None:
        self._expire_model_list()

    async def _show_destination(self, kind: str) -> None:
        models = self._app.models
        model, address = models.chosen(), models.address() if kind in SERVER_KINDS else None
        self._agents_row.setVisible(kind == OWN_AGENT_KIND)
        if kind == OWN_AGENT_KIND:
            self._where.setText("Each conversation goes back to the agent that held it, and uses some of your plan.")
            self._agents.setText("\n".join(await self._app.routing.lines()))
        elif model is None:
            self._where.setText("It finds what you state outright. A model also finds what a conversation implies.")
        elif model.leaves_computer:
            self._where.setText(f"Text goes to {model.destination}, once you allow it in the inbox or by a rule.")
        else:
            self._where.setText("The model runs on this computer, so nothing leaves it.")
        stored = address is not None and await models.keys.has(address.origin)
        self._key_state.setText(
            "In the keyring, for this server alone." if stored else "None. Local servers need none."
        )
        self._remove_key.setVisible(stored)
        if isinstance(self.url, QLineEdit):
            self.url.setPlaceholderText(usual_url(kind))
        if self._listed_for != (wanted := (kind, address, stored)):
            self._listed_for = wanted
            self._page.shell.tasks.spawn(self._list_models(kind), self._page.show_error)

    async def _list_models(self, kind: str) -> None:
        """Apart from the refresh, which must not wait for a server."""
        asked_for = self._listed_for
        self._ollama_row.hide()
        names: list[str] = []
        note = f"Leave it empty for the agent’s {'small model' if kind == OWN_AGENT_KIND else 'own choice'}."
        if kind == "builtin":
            found = await self._app.models.find_ollama()
            if found and asked_for == self._listed_for:
                self._ollama_url, names = found
                advice = "Text would stay on this computer." if names else "Get one with `ollama pull NAME`."
                self._found.setText(f"It has {counted(len(names), 'model')}. {advice}")
                self._ollama_row.show()
        elif kind in SERVER_KINDS:
            self._listing.setText("Asking the server…")
            try:
                names = await self._app.models.names()
                note = f"The server has {counted(len(names), 'model')}."
            except AfterwordError as error:
                note = error.title
        if asked_for == self._listed_for:
            self._listing.setText(note)
            self._offer(names)

    def _offer(self, names: list[str]) -> None:
        typed, modified = self.model.currentText(), self._model_line.isModified()
        self.model.clear()
        self.model.addItems(names)
        self.model.setCurrentIndex(self.model.findText(typed))
        self.model.setEditText(typed)
        self._model_line.setModified(modified)

    def _on_model(self) -> None:
        self._model_line.setModified(False)
        name = self.model.currentText().strip()
        with suppress(SettingsError):
            if name == self._app.settings.get(CURATOR_MODEL):
                return
        self._set(CURATOR_MODEL, name)

    def _set(self, option: Option[Any], value: object) -> None:
        self._forget_verdict()
        self._page.do(change_setting(self._app, option, value, Origin.WINDOW))

    def _on_key(self) -> None:
        if key := self.key.text().strip():
            self.key.setText("")  # which also empties its undo history
            self._saving_key = self._page.do(self._save_key(key))

    async def _save_key(self, key: str) -> None:
        self._forget_verdict()
        await self._app.models.set_key(key)
        await self._app.queue.retry()
        self._expire_model_list()

    async def _save_kind(self, kind: str, url: str = "", model: str = "") -> None:
        with suppress(SettingsError):
            if kind == self._app.settings.get(CURATOR_KIND):
                return
        self._forget_verdict()
        if kind == OWN_AGENT_KIND:
            await ask_about_own_agent(self._page, own_agent.installed_agents(self._app), may_decline=False)
            await self.refresh()  # without a yes, the list goes back
            return
        await change_curator(self._app, kind, Origin.WINDOW, url, model)

    async def _use_ollama(self) -> None:
        only = self.model.itemText(0) if self.model.count() == 1 else ""
        await self._save_kind("openai", self._ollama_url, only)

    async def _run_test(self) -> None:
        self._test.setEnabled(False)
        self.verdict.setText("Asking. A model that has to load may take a minute.")
        try:
            if self._saving_key:  # a click here is what ends the typing of a key
                await asyncio.wait([self._saving_key])
            tested = await self._app.routing.test()
            self.verdict.setText(" ".join(f"{model.name or 'The model'} answers as it should." for model in tested))
        except AfterwordError as error:
            self.verdict.setText(str(error))
        finally:
            self._test.setEnabled(True)
        announce(self, self.verdict.text())
        self._expire_model_list()

    def _forget_verdict(self) -> None:
        self.verdict.setText("It is asked a fixed question, which holds nothing of yours.")


def _line(title: str, note: Label | str, *fields: QWidget) -> QWidget:
    """Hidden until the chosen curator needs it."""
    return holding(column(Divider(), setting_row(title, note, *fields), spacing=12), visible=False)
