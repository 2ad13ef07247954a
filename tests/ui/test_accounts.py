import asyncio

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit

from afterword.accounts import schedule
from afterword.store.accounts import AgentAccess, Choices, Share
from afterword.ui.parts.dialogs import Dialog
from tests.support.accounts import connect, fetch, final_address, keep, project_scope
from tests.support.context_use.server import StandIn
from tests.support.keyrings import KeyringControls
from tests.support.talk import eventually
from tests.support.window import click, find_button, open_dialog, open_page, settled, shown_text


@pytest.fixture(autouse=True)
def keyring(user_home, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(schedule, "QUIET_SECONDS", 0.05)
    return KeyringControls(tmp_path_factory.mktemp("keyring"), monkeypatch)


@pytest.fixture
def server():
    with StandIn() as running:
        yield running


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The addresses that the window has handed to the browser."""
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: urls.append(url.toEncoded().data().decode()) or True)
    return urls


async def waiting_dialog(page):
    def find():
        return next((d for d in page.findChildren(Dialog) if "Finish in your browser" in shown_text(d)), None)

    return await eventually(find)


async def start_signing_in(shell, server):
    page = await open_page(shell, "accounts", "connect")
    dialog = await open_dialog()
    dialog.findChild(QLineEdit).setText(server.url)
    click(dialog, "Sign in")
    return page, await waiting_dialog(page)


async def test_connecting_with_chosen_projects_then_syncing_by_itself(shell, server, opened, tmp_path):
    app = shell.app
    _, shop = [await project_scope(app, tmp_path / name) for name in ("blog", "shop & co")]
    await keep(app, "Uses pnpm.", scope=shop)
    await keep(app, "Lives in Porto.")
    page = await open_page(shell, "accounts")
    click(page, "Connect…")
    dialog = await open_dialog()
    assert "cannot erase it from that history" in shown_text(dialog)
    assert dialog.choices == Choices()

    dialog.findChild(QLineEdit).setText("http://example.org")
    click(dialog, "Sign in")
    await eventually(lambda: "Plain http" in shown_text(dialog))
    dialog.findChild(QLineEdit).setText(server.url)
    dialog.share.setCurrentText("Chosen projects")
    click(dialog, "Sign in")
    await eventually(lambda: "No project is ticked" in shown_text(dialog))
    dialog.projects.item(1).setCheckState(Qt.CheckState.Checked)
    click(dialog, "Sign in")
    await waiting_dialog(page)
    await asyncio.to_thread(fetch, opened[0])

    await eventually(lambda: "Up to date" in shown_text(page))
    assert "Sharing project shop & co" in shown_text(page)
    assert ("pnpm" in server.text, "Porto" in server.text) == (True, False)


async def test_the_final_address_can_be_pasted(shell, server, opened):
    page, dialog = await start_signing_in(shell, server)
    dialog.findChild(QLineEdit).setText("http://127.0.0.1/wrong")
    click(dialog, "Use this address")
    await eventually(lambda: "That is not the address" in shown_text(dialog))
    dialog.findChild(QLineEdit).setText(await asyncio.to_thread(final_address, opened[0]))
    click(dialog, "Use this address")
    await eventually(lambda: "Connected." in shown_text(page))


async def test_cancel_ends_the_sign_in(shell, server, opened):
    _, dialog = await start_signing_in(shell, server)
    click(dialog, "Cancel")
    await settled(shell)
    with pytest.raises(OSError, match="refused"):
        await asyncio.to_thread(fetch, opened[0])
    assert await shell.app.accounts.current() is None


async def test_a_denial_is_shown(shell, server, opened):
    server.authority.declining = True
    page, _ = await start_signing_in(shell, server)
    await asyncio.to_thread(fetch, opened[0])
    await eventually(lambda: "declined" in shown_text(page))


async def test_a_revoked_sign_in_notifies_once_and_reconnects(shell, server, notifier, opened):
    await connect(shell.app, server)
    page = await open_page(shell, "accounts")
    await eventually(lambda: "Up to date" in shown_text(page))
    server.authority.revoke_all()
    await keep(shell.app, "Lives in Porto.")
    await eventually(lambda: notifier.notices and find_button(page, "Reconnect") and not shell.app.accounts.activity)
    click(page, "Sync now")
    await settled(shell)
    (notice,) = notifier.notices

    dict(notice.buttons)["Reconnect"]()
    await waiting_dialog(page)
    await asyncio.to_thread(fetch, opened[0])
    await eventually(lambda: "Porto" in server.text and not find_button(page, "Reconnect"))


async def test_changing_choices_consenting_and_disconnecting(shell, server, keyring):
    await keep(shell.app, "Lives in Porto.")
    await connect(shell.app, server)
    page = await open_page(shell, "accounts")
    await eventually(lambda: "Up to date" in shown_text(page))
    server.pages["home"].published = True

    click(page, "Change…")
    dialog = await open_dialog()
    assert dialog.choices.share is Share.ALL
    dialog.share.setCurrentText("Nothing")
    dialog.agents.setCurrentIndex(1)
    click(dialog, "Save")
    await eventually(lambda: find_button(page, "Allow"))
    assert (await shell.app.accounts.current()).choices == Choices(agents=AgentAccess.MATCHING)
    assert "Porto" in server.text
    click(page, "Allow")
    await eventually(lambda: "Porto" not in server.text and "Up to date" in shown_text(page))

    click(page, "Disconnect…")
    click(await open_dialog(), "Disconnect")
    await eventually(lambda: "No account is connected" in shown_text(page) and "Disconnected." in shown_text(page))
    assert keyring.entries() == []


async def test_a_memory_from_the_account_says_so_and_who_gets_it(shell, server):
    server.owner_writes("# Home\n\nNotes kept by Afterword.\n\n- I keep bees. (said 2026-03-01)\n")
    await connect(shell.app, server)
    await eventually(lambda: "read_knowledge_page" in server.events and not shell.app.accounts.activity)
    page = await open_page(shell, "memories")
    await eventually(lambda: page.list.entries)
    page.list.choose(page.list.entries[0].key)
    await eventually(lambda: f"From {server.url.removeprefix('http://')}. No agent gets it" in shown_text(page))
