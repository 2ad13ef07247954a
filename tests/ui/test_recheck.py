"""The inbox's offer to clear what an earlier version learned."""

import pytest

from afterword.domain.review import Origin, Selection
from afterword.ui.parts.lists import EntryList
from tests.support.forgetting import forget, id_of, texts
from tests.support.talk import eventually, turn
from tests.support.upgrading import change_of, learn_as_before, upgrade
from tests.support.window import (
    click,
    click_row,
    close_dialog,
    find_button,
    open_dialog,
    open_page,
    settled,
    shown_text,
    titles,
)

JUNK = ["origin/main", "why does it fail?", "<b>git status</b>"]


@pytest.fixture
async def inbox(app, shell):
    await learn_as_before(app, dict(zip(JUNK, JUNK, strict=True)), *map(turn, JUNK))
    await app.review.approve(Selection(changes=(await change_of(app, JUNK[2]),)), Origin.WINDOW)
    await upgrade(app)
    return await open_page(shell, "inbox")


async def test_it_clears_what_is_ticked_and_asks_only_once(app, shell, inbox):
    assert "2 proposals and 1 memory" in shown_text(inbox)
    click(inbox, "Review…")
    dialog = await open_dialog()
    assert titles(dialog.findChild(EntryList)) == JUNK
    assert dialog.go.text() == "Clear 2 proposals"
    click_row(dialog.findChild(EntryList), JUNK[1], x=24)
    click_row(dialog.findChild(EntryList), JUNK[2], x=24)
    await close_dialog(shell, dialog, "Clear 1 proposal and 1 memory")
    assert (titles(inbox.list), await texts(app, "memories")) == ([JUNK[1]], [])
    assert not find_button(inbox, "Review…")


async def test_it_can_be_put_off(app, shell, inbox):
    click(inbox, "Review…")
    await close_dialog(shell, await open_dialog(), "Not now")
    click(inbox, "Later")
    inbox.reload()
    await settled(shell)
    assert not find_button(inbox, "Review…")
    assert len(await app.recheck.items()) == 3


async def test_it_can_be_declined(app, shell, inbox):
    click(inbox, "Review…")
    dialog = await open_dialog()
    click(dialog, "Tick none")
    await close_dialog(shell, dialog, "Keep all")
    assert (len(titles(inbox.list)), await texts(app, "memories")) == (2, JUNK[2:])
    assert await app.recheck.items() == []


async def test_what_is_forgotten_leaves_the_open_dialog(app, shell, inbox):
    click(inbox, "Review…")
    dialog = await open_dialog()
    await forget(app, memories=(await id_of(app, JUNK[2]),))
    await eventually(lambda: titles(dialog.findChild(EntryList)) == JUNK[:2])
    await close_dialog(shell, dialog, "Clear 2 proposals")
