import json

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit

from afterword.agents.setup.service import Setup
from afterword.domain.review import Origin
from afterword.store.grants import Grant, Granted
from afterword.ui.parts.links import Link
from tests.support.agents import AGENT, briefing, grant, keep
from tests.support.captured import scan
from tests.support.stores import OpenCodeSession
from tests.support.talk import eventually
from tests.support.window import click, close_dialog, find_button, open_dialog, open_page, pick, settled, shown_text


@pytest.fixture
def grants(shell):
    return shell.app.grants


def box_text(dialog):
    return dialog.findChild(QPlainTextEdit).toPlainText()


def fill(dialog, name, text):
    next(field for field in dialog.findChildren(QLineEdit) if field.accessibleName() == name).setText(text)


async def test_connecting_shows_the_change_first_and_removing_undoes_it(shell, grants, user_home):
    config = user_home / ".codex" / "config.toml"
    config.parent.mkdir()
    config.write_text("# mine\n")
    page = await open_page(shell, "agents")

    click(page, "Give Codex memory")
    dialog = await open_dialog()
    assert "+[mcp_servers.afterword]" in box_text(dialog)
    assert config.read_text() == "# mine\n"
    click(dialog, "Propose to remember and to forget")
    click(dialog, "Connect")
    await settled(shell)

    assert await grants.all() == [Grant("codex", propose=False)]
    assert "afterword" in config.read_text()
    assert "only once you trust it" in shown_text(page)

    click(page, "Give Codex memory")
    click(await open_dialog(), "Stop")
    await settled(shell)
    assert (await grants.all(), config.read_text()) == ([], "# mine\n")


async def test_a_file_that_cannot_be_parsed_is_explained(shell, grants, user_home):
    (user_home / ".claude.json").write_text("{broken")
    page = await open_page(shell, "agents")

    click(page, "Give Claude Code memory")
    await settled(shell)

    assert "cannot be parsed" in page.failure.title
    assert await grants.all() == []


async def test_access_is_changed_and_needs_a_scope(app, shell, grants):
    await grant(app, "editor", scopes=frozenset({Granted.PERSONAL}))
    pick(await open_page(shell, "agents"), "More for editor", "What it may do…")
    dialog = await open_dialog()

    click(dialog, "Personal memories")
    click(dialog, "Save")
    await eventually(lambda: "at least one scope" in shown_text(dialog))
    click(dialog, "Every project")
    click(dialog, "Save")
    await settled(shell)

    assert (await grants.find("editor")).scopes == {Granted.ALL_PROJECTS}


async def test_it_shows_when_an_agent_used_memory_and_exactly_what_it_received(app, shell, tmp_path):
    await grant(app)
    await keep(app, "I write <b>bold</b> & plain.")
    first = await briefing(app, tmp_path)
    await keep(app, "I keep bees.")
    second = await briefing(app, tmp_path, "two")
    page = await open_page(shell, "agents")
    assert "Last used: Today" in shown_text(page)

    pick(page, "More for Claude Code", "What it received…")
    dialog = await open_dialog()

    assert box_text(dialog) == second
    dialog.findChild(QComboBox).setCurrentIndex(1)
    assert box_text(dialog) == first
    click(dialog, "Close")
    await settled(shell)


async def test_the_tray_offers_a_grant_to_an_agent_that_asked(app, shell, grants, notifier, tmp_path):
    with pytest.raises(Exception, match="has no grant"):
        await briefing(app, tmp_path, agent="editor")
    (notice,) = await eventually(lambda: notifier.notices)

    ((_, press),) = notice.buttons
    press()
    click(await open_dialog(), "Connect")
    await settled(shell)

    assert await grants.all() == [Grant("editor")]
    assert await app.problems.current() == []


async def test_an_agent_that_asked_can_be_declined(app, shell, grants):
    await grants.offer(AGENT)
    page = await open_page(shell, "agents")

    click(page, "Decline Claude Code")
    await settled(shell)

    assert await app.problems.current() == []
    assert not find_button(page, "Decline Claude Code")


async def test_another_agent_gets_something_to_paste(shell, grants):
    click(await open_page(shell, "agents"), "Add another agent…")
    dialog = await open_dialog()
    fill(dialog, "Name", "Codex")
    click(dialog, "Add")
    await eventually(lambda: "already an agent" in shown_text(dialog))
    fill(dialog, "Name", "My Editor")
    click(dialog, "Add")
    await eventually(grants.all)

    async def next_dialog():
        return (shown := await open_dialog()) is not dialog and shown

    click(instructions := await eventually(next_dialog), "Copy")
    click(instructions, "Done")
    await settled(shell)

    pasted = json.loads(QGuiApplication.clipboard().text())
    assert pasted["mcpServers"]["afterword"]["args"][-2:] == ["--agent", "my-editor"]


async def test_a_message_in_a_mailbox_becomes_a_notification(shell, notifier, tmp_path):
    await Setup(shell.app).add(Grant("claw", mailbox=tmp_path / "box"), Origin.SCRIPT)
    (tmp_path / "box" / "messages" / "m.json").write_text('{"type": "message", "text": "The build is done."}')

    (notice,) = await eventually(lambda: notifier.notices)

    assert (notice.title, notice.body) == ("Message from claw", "The build is done.")


async def test_an_agent_has_one_row_and_those_that_are_not_here_are_folded_away(shell, app, user_home):
    (user_home / ".codex" / "sessions").mkdir(parents=True)
    await grant(app, "editor")
    page = await open_page(shell, "agents")
    assert list(page.rows.by_key) == ["codex", "editor"]
    assert not find_button(page, "Learn from editor").isEnabled()

    click(page, "Learn from Codex")
    click(page, "Give Codex memory")
    await close_dialog(shell, await open_dialog(), "Cancel")
    assert (page.rows.by_key["codex"].learn.isChecked(), page.rows.by_key["codex"].give.isChecked()) == (True, False)
    assert await app.capture.enabled() == ["codex"]

    next(link for link in page.findChildren(Link) if "not found" in link.text()).click()
    await eventually(lambda: find_button(page, "Learn from Claude Code"))


@pytest.mark.parametrize(("button", "allowed"), [("Allow", True), ("Memories only", False)])
async def test_grants_from_before_are_asked_about_once(app, shell, notifier, button, allowed):
    await grant(app, "editor", archive=None)
    await grant(app, "viewer", archive=False)
    await eventually(lambda: notifier.notices)
    page = await open_page(shell, "agents")
    assert "May editor still read" in shown_text(page)
    assert "provider sees" in shown_text(page)
    pick(page, "More for editor", "What it may do…")
    click(await open_dialog(), "Save")
    await settled(shell)
    await shell.notices.step()

    click(page, button)
    await eventually(lambda: "still read" not in shown_text(page) and not shell.problems)

    assert [one.archive for one in await app.grants.all()] == [allowed, False]
    assert [notice.title for notice in notifier.notices] == ["May editor still read your earlier conversations?"]


async def test_conversations_are_ticked_by_the_person_and_a_repair_keeps_that(app, shell, user_home):
    page = await open_page(shell, "agents")
    click(page, "Give Codex memory")
    dialog = await open_dialog()
    assert "provider sees" in shown_text(dialog)
    click(dialog, "Read earlier conversations in those scopes")
    click(dialog, "Connect")
    await settled(shell)
    (user_home / ".codex" / "hooks.json").unlink()
    await page.refresh()

    await eventually(lambda: find_button(page, "Repair Codex"))
    click(page, "Repair Codex")
    click(await open_dialog(), "Connect")
    await settled(shell)

    assert await app.grants.all() == [Grant("codex", archive=True)]


async def test_an_agent_that_never_asks_for_memory_says_so_on_its_row(app, shell, user_home):
    await Setup(app).add(Grant("opencode"), Origin.SCRIPT)
    OpenCodeSession(user_home, 2).user("Hello.").assistant("Hello.")
    await scan(app, "opencode")
    row = (await open_page(shell, "agents")).rows.by_key["opencode"]
    assert "without asking for memory" in shown_text(row)
    assert "“opencode service restart”" in shown_text(row)


async def test_a_profile_gets_a_row_of_its_own(shell, user_home):
    for folder in (".codex", ".codex-work"):
        (user_home / folder / "sessions").mkdir(parents=True)
    page = await open_page(shell, "agents")
    pick(page, "More for Codex", "Add a profile…")
    await close_dialog(shell, await open_dialog(), "Add")
    await eventually(lambda: find_button(page, "Learn from Codex (work)"))
    pick(page, "More for Codex (work)", "Remove this profile…")
    await close_dialog(shell, await open_dialog(), "Remove")
    await eventually(lambda: "codex.work" not in page.rows.by_key)
