"""The dialogs of the Agents page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from afterword.agents.setup.files import BACKUP_SUFFIX, Edit
from afterword.agents.setup.service import AgentState
from afterword.capture.agents.protocol import Launch
from afterword.domain.errors import UsageError
from afterword.store.deliveries import KEPT_PER_AGENT, Delivery
from afterword.store.grants import ARCHIVE_TERMS, Grant, Granted, agent_name
from afterword.system.paths import expanded
from afterword.text.display import counted
from afterword.ui.parts.dialogs import Dialog, text_box
from afterword.ui.parts.layout import STRETCH, TIGHT, button, column, row
from afterword.ui.parts.notes import check_box, noted
from afterword.ui.parts.text import Label, day_and_time, dotted

_WIDE = 640
_BOX_HEIGHT = 170
_SCOPES = {
    Granted.PERSONAL: ("Personal memories", "personal"),
    Granted.PROJECT: ("The project that it works in", "its project"),
    Granted.ALL_PROJECTS: ("Every project", "every project"),
    Granted.PRIVATE: ("Private memories, which are otherwise for you alone", "private"),
}
_OCCASIONS = {"briefing": "Briefing", "prompt": "With a prompt"}


def described(grant: Grant) -> str:
    return dotted(
        ", ".join(_SCOPES[scope][1] for scope in grant.ordered_scopes).capitalize(),
        "With conversations" if grant.archive else "Memories only",
        "May propose" if grant.propose else "Read-only",
        f"Project {grant.folder}" if grant.folder else "",
        f"Mailbox {grant.mailbox}" if grant.mailbox else "",
    )


class AccessFields:
    """A grant's choices, as rows of a dialog's form."""

    def __init__(self, dialog: Dialog, grant: Grant) -> None:
        self._grant = grant
        self._scopes = {scope: check_box(text, scope in grant.scopes) for scope, (text, _) in _SCOPES.items()}
        self._archive = check_box("Read earlier conversations in those scopes", bool(grant.archive))
        self._propose = check_box("Propose to remember and to forget", grant.propose)
        dialog.form.addRow("It gets", column(*self._scopes.values(), spacing=TIGHT))
        dialog.form.addRow("It may also", column(self._propose, noted(self._archive, ARCHIVE_TERMS), spacing=TIGHT))

    def grant(self) -> Grant:
        unticked = None if self._grant.archive is None else False  # leaving the box alone answers no question
        return replace(
            self._grant,
            scopes=frozenset(scope for scope, box in self._scopes.items() if box.isChecked()),
            archive=self._archive.isChecked() or unticked,
            propose=self._propose.isChecked(),
        )


class ConnectDialog(Dialog):
    def __init__(self, parent: QWidget, state: AgentState, grant: Grant, edits: Sequence[Edit]) -> None:
        missing = f"{state.title} was not found on this computer. It will have memory once you install it."
        super().__init__(parent, f"Connect {state.title}", missing if state.installed is False else "", verb="Connect")
        self.access = AccessFields(self, grant)
        if edits:
            backups = any(edit.backup is not None for edit in edits)
            backed_up = f" A copy of each is kept beside it, ending in {BACKUP_SUFFIX}." if backups else ""
            self.body.addWidget(Label(f"These files will change.{backed_up}", muted=True))
            self.body.addWidget(changes_box(edits), 1)
            self.setMinimumWidth(_WIDE)


class AccessDialog(Dialog):
    def __init__(self, parent: QWidget, state: AgentState, grant: Grant, launch: Launch) -> None:
        super().__init__(parent, f"What {state.title} may do", verb="Save")
        self.access = AccessFields(self, grant)
        if not state.known and not grant.mailbox:
            self.body.addWidget(Label("This goes in its MCP settings.", muted=True))
            _add_snippet(self, launch)


class OtherAgentDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        text = "Any MCP client can have memory. An agent in a sandbox can use a mailbox: a folder that you mount there."
        super().__init__(parent, "Add another agent", text, verb="Add")
        self._name = QLineEdit(placeholderText="Such as cursor")
        self._mailbox = QLineEdit(placeholderText="A folder's full path; empty for an MCP client")
        self._project = QLineEdit(placeholderText="A folder's full path; empty for wherever it works")
        for label, field in (("Name", self._name), ("Mailbox", self._mailbox), ("Project", self._project)):
            field.setAccessibleName(label)
            self.form.addRow(label, field)
        self._access = AccessFields(self, Grant(""))
        self._name.setFocus()

    def grant(self) -> Grant:
        name, project = agent_name(self._name.text()), _folder(self._project)
        if project and not project.is_dir():
            raise UsageError(f"There is no folder {project}.", "Give the folder of a project.")
        return replace(self._access.grant(), agent=name, mailbox=_folder(self._mailbox), folder=project)


def instructions(parent: QWidget, grant: Grant, launch: Launch) -> Dialog:
    mounting = f"Mount {grant.mailbox} in its sandbox. It is served while Afterword runs."
    text = mounting if grant.mailbox else "Paste this into its MCP settings."
    dialog = Dialog(parent, f"{grant.agent} has a grant", text, verb="Done", cancel="")
    if not grant.mailbox:
        _add_snippet(dialog, launch)
    return dialog


def received(parent: QWidget, title: str, found: Sequence[Delivery]) -> Dialog:
    text = f"The last {KEPT_PER_AGENT} replies, word for word. What you have forgotten since is gone from here too."
    dialog = Dialog(parent, f"What {title} received", text, verb="Close", cancel="", width=_WIDE)
    choice, box = QComboBox(), text_box(found[0].text if found else "", "Text that was sent")
    choice.setAccessibleName("Reply")
    for each in found:
        occasion = _OCCASIONS.get(each.occasion, f"Its call of {each.occasion}")
        choice.addItem(dotted(day_and_time(each.at), occasion, counted(each.tokens, "token")))
    choice.currentIndexChanged.connect(lambda index: box.setPlainText(found[index].text))
    box.setMinimumHeight(_BOX_HEIGHT * 3 // 2)
    dialog.add(choice, box, grow=box)
    return dialog


def changes_box(edits: Sequence[Edit]) -> QPlainTextEdit:
    return _code_box("\n\n".join(map(_shown, edits)), "Changes to the agent’s files")


def _add_snippet(dialog: Dialog, launch: Launch) -> None:
    dialog.body.addWidget(_code_box(launch.snippet, "MCP settings"), 1)
    dialog.body.addLayout(row(button("Copy", lambda: QGuiApplication.clipboard().setText(launch.snippet)), STRETCH))
    dialog.setMinimumWidth(_WIDE)


def _shown(edit: Edit) -> str:
    return f"{edit.verb.capitalize()} {edit.path}" + (" (Afterword's plug-in)" if edit.is_plugin else f"\n{edit.diff}")


def _code_box(text: str, name: str) -> QPlainTextEdit:
    box = text_box(text, name)
    box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    box.setMinimumHeight(_BOX_HEIGHT)
    return box


def _folder(field: QLineEdit) -> Path | None:
    if not (typed := field.text().strip()):
        return None
    if not (folder := expanded(typed)).is_absolute():
        raise UsageError(f"{typed} is not a full path.", "Give the folder's whole path.")
    return folder.resolve()
