"""Leads through the sheets, and carries out the choices at Finish."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox, QDialog, QPushButton, QRadioButton, QStackedWidget, QWidget

from afterword.domain.errors import AfterwordError
from afterword.learning.models.headless import HeadlessModel
from afterword.maintenance import first_run, own_agent
from afterword.maintenance.first_run import SetupChoices, SetupState
from afterword.system.options import EMBEDDING_MODEL
from afterword.ui.first_run import sheets
from afterword.ui.pages.agents_dialogs import changes_box
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import answer_of, tell
from afterword.ui.parts.found_memory import TERMS, FoundMemoryCard
from afterword.ui.parts.layout import MARGIN, PADDING, Divider, column, row
from afterword.ui.parts.notes import announce
from afterword.ui.parts.text import Advice, Label
from afterword.ui.shell import Shell

_SIZE = QSize(640, 480)
_NO_SOURCE = "No source is ticked, so nothing is learned yet."
_DOWNLOAD = "To search by meaning, Afterword downloads one small model from Hugging Face. Nothing of yours is sent."


class Wizard(QDialog):
    def __init__(self, shell: Shell, parent: QWidget, found: SetupState, *, first: bool) -> None:
        super().__init__(parent)
        self._shell = shell
        self._found = found
        self.setWindowTitle("Set up Afterword")
        self.sources = sheets.Sources(found)
        self.found_memory = FoundMemoryCard(found.memory)
        self.memory = sheets.Sheet("Bring the memory that you already have?", TERMS, self.found_memory)
        self.curator = sheets.Curator(found)
        self.agents = sheets.Agents(found, lambda: shell.do(self._show_changes()))
        self.extras = sheets.Extras(found, login=found.login or first)
        self.summary = sheets.Summary()
        questions = (self.sources, self.memory, self.curator, self.agents, self.extras)
        self._sheets = [sheets.Welcome(), *questions, self.summary]
        self._number = 0
        self._stack = QStackedWidget()
        for sheet in self._sheets:
            self._stack.addWidget(sheet)
        self._count = Label(muted=True, wrap=False)
        self._back = button("&Back", lambda: self._turn(-1))
        self._next = QPushButton(default=True)
        self._next.clicked.connect(lambda: self._turn(1))
        bar = row(self._count, button("Cancel", self.reject), self._back, self._next, grow=self._count)
        margins = (MARGIN, MARGIN, MARGIN, PADDING)
        self.setLayout(column(self._stack, Divider(), bar, spacing=PADDING, grow=self._stack, margins=margins))
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.9))
        for control in (self.curator.own, self.curator.builtin, *self.sources.boxes.values()):
            control.toggled.connect(self._follow)
        self._turn(0)

    @property
    def choices(self) -> SetupChoices:
        return SetupChoices(
            sources=sheets.ticked(self.sources.boxes),
            since=self.sources.span.since,
            memory=self.found_memory.paths,
            archive=self.sources.archive.isChecked(),
            agents=sheets.ticked(self.agents.boxes),
            grant_archive=self.agents.archive.isChecked(),
            login=self.extras.login.isChecked(),
            own_agent=self.curator.answer if self._curators else None,
        )

    @property
    def _curators(self) -> list[HeadlessModel]:
        return [model for model in self._found.curators if model.agent in sheets.ticked(self.sources.boxes)]

    @property
    def _shown(self) -> list[sheets.Sheet]:
        needed = {self.memory: bool(self._found.memory), self.curator: bool(self._curators)}
        return [sheet for sheet in self._sheets if needed.get(sheet, True)]

    @property
    def wants_account(self) -> bool:
        return self.extras.account.isChecked() and not self._found.account

    def _turn(self, by: int) -> None:
        shown = self._shown
        if (number := self._number + by) == len(shown):
            self.accept()
            return
        sheet = shown[number]
        if sheet is self.summary:
            self._summarise()
        elif sheet is self.curator:
            self.curator.show_terms(own_agent.terms(self._shell.app, self._curators))
        self._number = number
        self._stack.setCurrentWidget(sheet)
        self._back.setEnabled(number > 0)
        self._next.setText("&Finish" if sheet is self.summary else "&Next")
        self._follow()
        radios = sorted(sheet.findChildren(QRadioButton), key=lambda radio: not radio.isChecked())
        [*sheet.findChildren(QCheckBox), *radios, self._next][0].setFocus()
        announce(self, f"{sheet.accessibleName()} {sheet.accessibleDescription()}")

    def _follow(self) -> None:
        self._count.setText(f"Step {self._number + 1} of {len(self._shown)}")
        self._next.setEnabled(self._stack.currentWidget() is not self.curator or self.curator.answer is not None)

    def _summarise(self) -> None:
        app, chosen = self._shell.app, self.choices
        lines = [step.text for step in first_run.steps(app, self._found, chosen)]
        lines += ["Open the sign-in for your account."] * self.wants_account
        downloads = app.settings.get(EMBEDDING_MODEL) != "off" and app.embedder.files() is None
        self.summary.show_steps(lines, _DOWNLOAD * downloads if chosen.sources or chosen.memory else _NO_SOURCE)

    async def _show_changes(self) -> None:
        try:
            shown: QWidget = changes_box(await first_run.edits_for(self._shell.app, self.agents.added))
        except AfterwordError as error:
            shown = Advice(str(error), danger=True, selectable=True)
        await tell(self, "What changes in the agents’ files", "", shown, width=self.width())


async def run_wizard(shell: Shell, parent: QWidget) -> None:
    found = await first_run.survey(shell.app)
    wizard = Wizard(shell, parent, found, first=await shell.is_first_run())
    if not await answer_of(wizard):
        return
    chosen, wants_account = wizard.choices, wizard.wants_account
    faults = await first_run.carry_out(shell.app, found, chosen)
    shell.background.wake()
    if wants_account:
        shell.show("accounts", "connect")
    else:
        shell.show("inbox" if chosen.sources or chosen.memory else "agents")
    if faults:
        title = " ".join(fault.title for fault in faults)
        raise AfterwordError(f"Set-up is not complete. {title}", " ".join(dict.fromkeys(f.action for f in faults)))
