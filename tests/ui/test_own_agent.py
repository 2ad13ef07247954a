import pytest

from afterword.domain.errors import DiskFullError
from afterword.domain.review import Origin
from afterword.domain.time import DAY
from afterword.maintenance import own_agent
from afterword.system.options import CURATOR_KIND, QUIET_SECONDS
from afterword.ui.curator.section import CuratorSection
from tests.support.own_agents import install_agents
from tests.support.talk import eventually
from tests.support.window import click, close_dialog, find_button, open_dialog, open_page, settled, shown_text

OWN, BUILTIN = "My own agent (recommended)", "The built-in curator"
OFFER = "Claude Code can propose better memories"


@pytest.fixture
def claude(app, user_home, monkeypatch):
    app.settings.set(QUIET_SECONDS, 0)
    agent, _ = install_agents(user_home, monkeypatch)
    agent.held("I keep bees in the garden.", ago=DAY)
    return agent


async def wizard_at_the_question(shell):
    shell.show_wizard()
    wizard = await open_dialog()
    for text in ("Next", "Claude Code", "Next"):
        click(wizard, text)
    return wizard


async def finish(shell, wizard, choice):
    for text in (choice, "Next", "Next", "Next", "Finish"):
        click(wizard, text)
    await settled(shell)


async def test_the_wizard_needs_an_answer_and_earlier_conversations_wait_for_a_second(app, claude, shell):
    wizard = await wizard_at_the_question(shell)
    assert not find_button(wizard, "Next").isEnabled()
    assert all(words in shown_text(wizard) for words in ("Claude Code uses Anthropic", "your plan", "Step 3 of 6"))
    await finish(shell, wizard, OWN)
    inbox = shell.window.page
    await eventually(lambda: "Learn from earlier conversations too?" in shown_text(inbox))
    assert ("tokens" in shown_text(inbox), claude.calls) == (True, [])

    claude.held("I keep hens behind the shed.")
    shell.background.wake()
    await eventually(lambda: claude.calls)
    click(inbox, "Read and decide…")
    await close_dialog(shell, await open_dialog(), "Send")
    await eventually(lambda: ["bees" in call for call in claude.calls] == [False, True])


async def test_a_no_in_the_wizard_is_not_asked_again(app, claude, shell, notifier):
    await finish(shell, await wizard_at_the_question(shell), BUILTIN)
    assert OFFER not in shown_text(await open_page(shell, "inbox"))
    assert (app.settings.get(CURATOR_KIND), await app.rules.all()) == ("builtin", ())


@pytest.mark.parametrize(
    ("answer", "kind"), [("Use Claude Code", "own-agent"), ("Keep the built-in curator", "builtin")]
)
async def test_a_home_from_before_is_asked_once(app, claude, shell, notifier, answer, kind):
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    await eventually(lambda: OFFER in [notice.title for notice in notifier.notices])
    inbox = await open_page(shell, "inbox")
    for button in ("Not now", answer):
        assert OFFER in shown_text(inbox)
        click(inbox, "Read and decide…")
        await close_dialog(shell, await open_dialog(), button)
    await eventually(lambda: OFFER not in shown_text(inbox))
    assert (app.settings.get(CURATOR_KIND), [notice.title for notice in notifier.notices].count(OFFER)) == (kind, 1)


async def test_a_no_that_could_not_be_saved_does_not_turn_a_yes_into_a_no(app, claude, shell, monkeypatch):
    async def disk_is_full(*_):
        raise DiskFullError("The disk is full.")

    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    click(await open_page(shell, "inbox"), "Read and decide…")
    dialog = await open_dialog()
    with monkeypatch.context() as patch:
        patch.setattr(own_agent, "note_answered", disk_is_full)
        click(dialog, "Keep the built-in curator")
        await eventually(lambda: "The disk is full." in shown_text(dialog))
    await close_dialog(shell, dialog, "Use Claude Code")
    assert app.settings.get(CURATOR_KIND) == "own-agent"


async def test_settings_asks_first_and_then_shows_who_learns(app, claude, shell):
    page = await open_page(shell, "settings")
    choice = page.findChild(CuratorSection).kind
    for button, kind in (("Not now", "builtin"), ("Use Claude Code and Codex", "own-agent")):
        choice.setCurrentIndex(1)
        choice.activated.emit(1)
        await close_dialog(shell, await open_dialog(), button)
        assert (app.settings.get(CURATOR_KIND), choice.currentIndex()) == (kind, int(kind == "own-agent"))
    assert "Claude Code: haiku at Anthropic." in shown_text(page)
