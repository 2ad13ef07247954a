import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from tests.support.agents import keep
from tests.support.talk import eventually, teach, turn
from tests.support.window import chosen, press, settled, titles


@pytest.fixture
async def search(app, shell):
    await keep(app, "Keeps bees")
    await keep(app, "Likes <b>honey</b> from own bees")
    await teach(app, turn("Why do wasps raid a hive?"))
    shell.actions.search.trigger()
    await eventually(shell.quick_search.isActiveWindow)
    await settled(shell)
    yield shell.quick_search
    shell.quick_search.close()


async def test_enter_copies_the_result_of_what_was_typed_however_fast(shell, search):
    assert shell.window is None
    QTest.keyClicks(search.box, "hon")
    press("Return")
    await eventually(search.isHidden)
    assert QGuiApplication.clipboard().text() == "Likes <b>honey</b> from own bees"
    assert (search.box.text(), titles(search.list)) == ("", [])


async def test_the_arrows_choose_and_the_window_shows_the_choice(shell, search):
    QTest.keyClicks(search.box, "bees")
    await settled(shell)
    press("Down")
    second = titles(search.list)[1:2]
    press("Ctrl+Return")
    await settled(shell)
    assert chosen(shell.window.page.list) == second


async def test_it_finds_conversations_and_says_when_nothing_matches(shell, search):
    QTest.keyClicks(search.box, "wasps")
    await settled(shell)
    assert titles(search.list) == ["Why do wasps raid a hive?"]
    search.box.setText('zeppelin" OR (')
    await settled(shell)
    assert search.panel.empty.title.text() == "Nothing matches"
    press("Esc")
    assert search.isHidden()
