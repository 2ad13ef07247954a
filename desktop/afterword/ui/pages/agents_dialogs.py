"""Giving an agent memory, changing what it may do, and showing what it received."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from afterword.agents.setup.files import BACKUP_SUFFIX, Edit
from afterword.agents.setup.service import AgentState, Setup
from afterword.capture.agents.protocol import Launch
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.store import deliveries
from afterword.store.deliveries import GONE, KEPT_PER_AGENT, Delivery
from afterword.store.grants import ARCHIVE_TERMS, Grant, Granted, agent_name
from afterword.system.paths import expanded
from afterword.text.display import counted
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import Dialog, tell, text_box, update_text
from afterword.ui.parts.fields import Choice, line_edit
from afterword.ui.parts.layout import STRETCH, TIGHT, Part, column, row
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


def _ask_access(dialog: Dialog, grant: Grant) -> Callable[[], Grant]:
    """Adds a grant's choices to the form. What it returns reads them."""
    scopes = {scope: check_box(text, scope in grant.scopes) for scope, (text, _) in _SCOPES.items()}
    archive = check_box("Read earlier conversations in those scopes", bool(grant.archive))
    propose = check_box("Propose to remember and to forget", grant.propose)
    dialog.form.addRow("It gets", column(*scopes.values(), spacing=TIGHT))
    dialog.form.addRow("It may also", column(propose, noted(archive, ARCHIVE_TERMS), spacing=TIGHT))
    unticked = None if grant.archive is None else False  # leaving the box alone answers no question
    return lambda: replace(
        grant,
        scopes=frozenset(scope for scope, box in scopes.items() if box.isChecked()),
        archive=archive.isChecked() or unticked,
        propose=propose.isChecked(),
    )


async def connect(page: Page, state: AgentState) -> None:
    setup, grant = Setup(page.app), state.grant or Grant(state.name)
    edits = await setup.plan(grant)
    missing = f"{state.title} was not found on this computer. It will have memory once you install it."
    dialog = Dialog(page, f"Connect {state.title}", missing if state.installed is False else "", verb="Connect")
    chosen = _ask_access(dialog, grant)
    if edits:
        backups = any(edit.backup is not None for edit in edits)
        backed_up = f" A copy of each is kept beside it, ending in {BACKUP_SUFFIX}." if backups else ""
        dialog.add(Label(f"These files will change.{backed_up}", muted=True), changes_box(edits))
        dialog.setMinimumWidth(_WIDE)
    if await dialog.ask(lambda: setup.add(chosen(), Origin.WINDOW)):
        page.say(f"{state.title} is connected.")


async def disconnect(page: Page, state: AgentState) -> None:
    unwiring = ", and Afterword is taken out of its settings" if state.known else ""
    text = f"It gets nothing from its next request on{unwiring}. Your memories stay as they are."
    if await Dialog(page, f"Stop giving {state.title} memory?", text, verb="Stop").ask():
        await Setup(page.app).remove(state.name, Origin.WINDOW)
        page.say(f"{state.title} gets no more memory.")


async def change_access(page: Page, state: AgentState) -> None:
    setup = Setup(page.app)
    grant = await setup.grant_of(state.name)
    dialog = Dialog(page, f"What {state.title} may do", verb="Save")
    chosen = _ask_access(dialog, grant)
    if not state.known and not grant.mailbox:
        dialog.add(Label("This goes in its MCP settings.", muted=True), *_snippet(setup.launch(state.name)))
        dialog.setMinimumWidth(_WIDE)
    if await dialog.ask(lambda: setup.change(chosen(), Origin.WINDOW)):
        page.say(f"Saved. It holds from {state.title}'s next request on.")


async def add_other(page: Page) -> None:
    text = "Any MCP client can have memory. An agent in a sandbox can use a mailbox: a folder that you mount there."
    setup, dialog = Setup(page.app), Dialog(page, "Add another agent", text, verb="Add")
    name = line_edit("Name", "Such as cursor")
    mailbox = line_edit("Mailbox", "A folder's full path; empty for an MCP client")
    project = line_edit("Project", "A folder's full path; empty for wherever it works")
    dialog.add_fields({"Name": name, "Mailbox": mailbox, "Project": project}, focus=name)
    chosen = _ask_access(dialog, Grant(""))

    async def add() -> Grant:
        agent, folder = agent_name(name.text()), _folder(project)
        if folder and not folder.is_dir():
            raise UsageError(f"There is no folder {folder}.", "Give the folder of a project.")
        grant = replace(chosen(), agent=agent, mailbox=_folder(mailbox), folder=folder)
        await setup.add_other(grant, Origin.WINDOW)
        return grant

    if added := await dialog.result_of(add):
        done = partial(tell, page, f"{added.agent} has a grant", verb="Done")
        if added.mailbox:
            await done(f"Mount {added.mailbox} in its sandbox. It is served while Afterword runs.")
        else:
            await done("Paste this into its MCP settings.", *_snippet(setup.launch(added.agent)), width=_WIDE)


async def show_received(page: Page, state: AgentState) -> None:
    database = page.app.database
    found = await deliveries.recent(database, state.name)
    text = f"The last {KEPT_PER_AGENT} replies, word for word. What you have forgotten since is gone from here too."
    choice = Choice("Reply", [(one.id, _occasion(one)) for one in found])
    box = text_box("", "Text that was sent", minimumHeight=_BOX_HEIGHT * 3 // 2)

    def show_chosen() -> None:
        update_text(box, next((one.text for one in found if choice.choices and one.id == choice.value), GONE))

    async def refresh() -> None:
        found[:] = await deliveries.recent(database, state.name)
        show_chosen()

    show_chosen()
    choice.currentIndexChanged.connect(show_chosen)
    dialog = Dialog(page, f"What {state.title} received", text, choice, box, verb="Close", cancel="", width=_WIDE)
    async with dialog.following(database.changed, refresh):
        await dialog.ask()


def _occasion(sent: Delivery) -> str:
    occasion = _OCCASIONS.get(sent.occasion, f"Its call of {sent.occasion}")
    return dotted(day_and_time(sent.at), occasion, counted(sent.tokens, "token"))


def changes_box(edits: Sequence[Edit]) -> QPlainTextEdit:
    return _code_box("\n\n".join(map(_shown, edits)), "Changes to the agent’s files")


def _snippet(launch: Launch) -> tuple[Part, Part]:
    copy = button("Copy", lambda: QGuiApplication.clipboard().setText(launch.snippet))
    return _code_box(launch.snippet, "MCP settings"), row(copy, STRETCH)


def _shown(edit: Edit) -> str:
    return f"{edit.verb.capitalize()} {edit.path}" + (" (Afterword's plug-in)" if edit.is_plugin else f"\n{edit.diff}")


def _code_box(text: str, name: str) -> QPlainTextEdit:
    fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    return text_box(text, name, font=fixed, minimumHeight=_BOX_HEIGHT)


def _folder(field: QLineEdit) -> Path | None:
    if not (typed := field.text().strip()):
        return None
    if not (folder := expanded(typed)).is_absolute():
        raise UsageError(f"{typed} is not a full path.", "Give the folder's whole path.")
    return folder.resolve()
