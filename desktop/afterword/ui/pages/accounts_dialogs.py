"""Connecting an account, and choosing what it gets."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QLineEdit, QWidget

from afterword.accounts.service import SigningIn
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.store.accounts import AGENTS_GET, HISTORY_WARNING, WITHHELD_WARNING, Account, Choices, Share
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.fields import Choice, line_edit
from afterword.ui.parts.layout import STRETCH, Divider, row
from afterword.ui.parts.lists import TickList
from afterword.ui.parts.scopes import named_projects
from afterword.ui.parts.tasks import until_one_ends
from afterword.ui.parts.text import Label, tooltip

# What each choice shares, and whether projects are then ticked.
_SHARING = {
    (Share.NONE, False): "Nothing",
    (Share.PERSONAL, False): "Personal memories",
    (Share.NONE, True): "Chosen projects",
    (Share.PERSONAL, True): "Personal memories and chosen projects",
    (Share.ALL, False): "Personal memories and every project",
}
_VISIBLE_PROJECTS = 5


class ChoicesDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, verb: str, projects: Sequence[Project], start: Choices):
        super().__init__(parent, title, text, verb=verb)
        self._projects = projects
        self.share = Choice("Share", [(way, text) for way, text in _SHARING.items() if projects or not way[1]])
        self.agents = Choice("Agents get", [(access, text.capitalize()) for access, text in AGENTS_GET.items()])
        shared = {project.id for project in start.projects}
        self.projects = TickList(
            [(name, one.id in shared) for one, name in named_projects(projects)], _VISIBLE_PROJECTS
        )
        for index, project in enumerate(projects):
            self.projects.item(index).setToolTip(tooltip(project.folder))
        self.add_fields({"&Share:": self.share, "&Projects:": self.projects, "Agents &get:": self.agents})
        self.add(Label(WITHHELD_WARNING, muted=True), Label(HISTORY_WARNING, muted=True), STRETCH)
        self.share.choose((start.share, bool(start.projects)))
        self.agents.choose(start.agents)
        self.share.currentIndexChanged.connect(self._follow_share)
        self._follow_share()

    @property
    def choices(self) -> Choices:
        share, by_project = self.share.value
        ticked = self.projects.ticked(self._projects) if by_project else ()
        if by_project and not ticked:
            raise UsageError("No project is ticked.", "Tick those that you want to share.")
        return Choices(share, ticked, self.agents.value)

    def _follow_share(self) -> None:
        self.form.setRowVisible(self.projects, self.share.value[1])
        if self.isVisible():
            self._fit()


async def connect(page: Page) -> bool:
    """Whether the person went through with it."""
    text = "Give the address of your Context Use server. You sign in there, in your browser."
    dialog = ChoicesDialog(page, "Connect an account", text, "Sign in", await page.app.projects.all(), Choices())
    address = QLineEdit(placeholderText="https://notes.example.org")
    dialog.form.insertRow(0, "&Address:", address)
    dialog.setTabOrder(dialog.cancel, address)
    address.setFocus()
    async with AsyncExitStack() as stack:

        async def start() -> SigningIn:
            signing_in = page.app.accounts.signing_in(address.text(), dialog.choices, Origin.WINDOW)
            with dialog.progress.showing("Asking the server"):
                return await stack.enter_async_context(signing_in)

        if task := asyncio.current_task():
            dialog.rejected.connect(task.cancel)  # or a slow server would open the browser after Cancel
        sign_in = await dialog.result_of(start)
        return sign_in is not None and await _wait_for(sign_in, page)


async def reconnect(page: Page, account: Account) -> bool:
    async with page.app.accounts.signing_in(account.server, account.choices, Origin.WINDOW) as sign_in:
        return await _wait_for(sign_in, page)


async def change_choices(page: Page, account: Account) -> bool:
    text = "What you stop sharing is taken off the server’s pages at the next sync."
    projects = await page.app.projects.all()
    dialog = ChoicesDialog(page, f"Sharing with {account.host}", text, "Save", projects, account.choices)
    return await dialog.ask(lambda: page.app.accounts.choose(dialog.choices, Origin.WINDOW))


async def _wait_for(sign_in: SigningIn, parent: QWidget) -> bool:
    text = "Sign in, and approve Afterword under a name that you have not used there before. This waits ten minutes."
    advice = "If the browser is on another computer, its last page will fail to load. Paste that page’s address:"
    dialog = Dialog(parent, "Finish in your browser", text, verb="Use this address")
    note = Label(muted=True, visible=False)
    pasted = line_edit("The address at which the browser ended", "http://127.0.0.1…")
    finishing = asyncio.create_task(sign_in.finish())

    def open_browser() -> None:
        if not QDesktopServices.openUrl(QUrl(sign_in.url)):
            dialog.reveal(note, "No browser could be opened. Copy the link, and open it yourself.")

    def copy() -> None:
        QGuiApplication.clipboard().setText(sign_in.url)
        dialog.reveal(note, "Copied.")

    async def paste() -> None:
        await sign_in.paste(pasted.text())
        await asyncio.wait([finishing])

    opening = row(button("Open the browser again", open_browser), button("Copy the link", copy), STRETCH)
    dialog.add(opening, note, Divider(), Label(advice, muted=True), pasted)
    dialog.go.setEnabled(False)
    pasted.textChanged.connect(lambda typed: dialog.go.setEnabled(bool(typed.strip())))
    open_browser()
    await until_one_ends(finishing, asyncio.create_task(dialog.ask(paste)))
    if not finishing.cancelled():
        finishing.result()
    return not finishing.cancelled()
