import asyncio
from functools import partial

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.store.pauses import Pause
from afterword.system import taskbar
from afterword.system.logs import log_file
from afterword.ui.parts import colours
from afterword.ui.parts.commands import button
from afterword.ui.parts.notes import Banners, Note
from afterword.ui.parts.text import Label, tooltip
from afterword.ui.sections import SECTIONS
from afterword.ui.status import State
from afterword.ui.tray import tray_icon
from afterword.ui.uncaught_errors import showing_uncaught_errors
from afterword.ui.window import Window
from tests.support.screenshots import dark_palette
from tests.support.systems import WINE
from tests.support.talk import eventually, learn, teach, turn
from tests.support.window import click, close_dialog, find_button, open_dialog, open_page, press, settled, shown_text

MARKUP = "<b>R&D</b> <img src=x>"
CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit, QTabBar)


@pytest.fixture
async def filled(app, curator, tmp_path):
    folder = tmp_path / "R&D"
    folder.mkdir()
    await teach(app, turn(f"Project: Writes {MARKUP} {'long' * 200}.", cwd=folder, conversation=MARKUP))
    await learn(app, turn(f"Personal: Reads {MARKUP}.", cwd=folder, conversation="other"))


def controls(window):
    found = [widget for widget in window.findChildren(QWidget) if isinstance(widget, CONTROLS)]
    return [w for w in found if w.isVisible() and w.isEnabled() and not isinstance(w.parent(), CONTROLS)]


async def test_every_page_is_named_reachable_plain_and_fits_the_smallest_window(shell, filled):
    await open_page(shell, "inbox")
    window = shell.window
    for name in (name for pages in SECTIONS.values() for name in pages):
        press(f"Ctrl+{list(SECTIONS).index(name) + 1}" if name in SECTIONS else "Ctrl+PgDown")
        await settled(shell)
        assert (window.page.name, window.page.failure) == (name, None)
        assert [
            w for w in controls(window) if not (w.accessibleName() or (isinstance(w, QAbstractButton) and w.text()))
        ] == []
        reached = set()
        for _ in range(3 * len(controls(window))):
            press("Tab")
            reached.add(QApplication.focusWidget())
        assert [w.accessibleName() or w.text() for w in controls(window) if w not in reached] == [], name
        assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
        assert window.layout().minimumSize().width() <= window.minimumWidth(), name


async def test_a_sections_tabs_are_turned_by_arrow_keys(shell):
    (await open_page(shell, "settings")).section_tabs.setFocus()
    press("Right", "Right")
    assert shell.window.page.name == "schedules"
    press("Left", "Left")
    assert shell.window.page.name == "settings"
    await settled(shell)


async def test_markup_in_menus_and_tooltips_stays_text(shell, filled):
    await open_page(shell, "inbox")
    press("S")
    menu = await eventually(QApplication.activePopupWidget)
    assert "Project R&D" in [action.iconText() for action in menu.actions()]
    menu.close()
    shown = QTextDocument()
    shown.setHtml(tooltip(MARKUP))
    assert shown.toPlainText() == MARKUP


async def test_the_window_follows_the_theme_while_it_runs(shell):
    page = await open_page(shell, "inbox")
    light = QApplication.palette()
    try:
        QApplication.setPalette(dark_palette())
        await asyncio.sleep(0)
        await eventually(lambda: page.subtitle.palette().placeholderText().color() == colours.muted(dark_palette()))
        picture = shell.window.grab().toImage()
        assert (
            max(picture.pixelColor(x, picture.height() - 120).lightness() for x in range(0, picture.width(), 9)) < 100
        )
    finally:
        QApplication.setPalette(light)
    await eventually(lambda: page.subtitle.palette().placeholderText().color() == colours.muted(light))


async def test_the_window_is_built_on_demand_and_has_all_the_trays_actions(shell):
    assert shell.window is None
    in_tray = {action for action in shell.tray.menu.actions() if not action.isSeparator()}
    in_tray -= {shell.tray.status_line, shell.tray.open}
    shell.actions.settings.trigger()
    assert shell.window.page.name == "settings"
    assert len(in_tray) >= 6
    assert {action.text() for action in in_tray} <= {action.text() for action in shell.window.sidebar.menu.actions()}


async def test_pause_and_resume(app, shell):
    await open_page(shell, "inbox")
    press("Ctrl+Shift+P")
    await settled(shell)
    assert await app.pauses.current() is Pause.PRIVATE
    assert shell.tray.status_line.text() == shell.window.sidebar.status.text() == "Paused privately"
    click(shell.window.sidebar, "Resume")
    await settled(shell)
    assert await app.pauses.current() is None


@pytest.mark.parametrize("shade", ["auto", "light", "dark"])
def test_the_trays_states_differ_by_shape_alone(qapp, shade):
    shapes = []
    for state in State:
        image = tray_icon(f"tray-{state}", shade).pixmap(32).toImage()
        inked = ((x, y, image.pixelColor(x, y)) for x in range(32) for y in range(32))
        shapes.append({(x, y) for x, y, c in inked if c.alpha() > 128 and (c.lightness() > 128) == (shade != "dark")})
    assert min(len(one ^ other) for n, one in enumerate(shapes) for other in shapes[:n]) > 40


@pytest.mark.skipif(not WINE, reason="it changes the theme of Windows")
def test_the_taskbars_theme_is_read_apart_from_the_programs():
    import winreg

    themes = r"Software\Microsoft\Windows\CurrentVersion\Themes\Personalize"
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, themes) as key:
        for is_light in (True, False):
            winreg.SetValueEx(key, "AppsUseLightTheme", 0, winreg.REG_DWORD, not is_light)
            winreg.SetValueEx(key, "SystemUsesLightTheme", 0, winreg.REG_DWORD, is_light)
            assert taskbar.is_light() is is_light


@pytest.mark.qt_no_exception_capture
async def test_an_error_in_a_slot_is_shown_and_logged_without_its_text(app, shell):
    def fail():
        raise ValueError("hazel" + "nuts")

    page = await open_page(shell, "inbox")
    with showing_uncaught_errors(shell):
        button("Fail", fail).click()
        await eventually(lambda: "unexpected ValueError" in shown_text(page))
    logged = log_file(app.home).read_text()
    assert "ValueError" in logged
    assert "hazelnuts" not in logged
    click(page, "Dismiss")
    assert "ValueError" not in shown_text(page)


@pytest.mark.qt_no_exception_capture
async def test_an_error_that_comes_again_is_logged_and_notified_once(app, shell, notifier):
    with showing_uncaught_errors(shell):
        for _ in range(3):
            button("Fail", lambda: 1 / 0).click()
        await eventually(lambda: notifier.notices)
        await settled(shell)
    assert (len(notifier.notices), log_file(app.home).read_text().count("ZeroDivisionError")) == (1, 1)


def test_a_banner_that_is_reworded_keeps_its_button_and_acts_on_the_new_words(qtbot):
    qtbot.addWidget(banners := Banners())
    taken, buttons = [], set()
    for detail in ("One job", "Two jobs"):
        banners.show_notes(None, Note("Waiting", detail, [("Decide", partial(taken.append, detail))]))
        buttons.add(find_button(banners, "Decide"))
    click(banners, "Decide")
    assert (shown_text(banners), taken, len(buttons)) == ("Waiting\nTwo jobs", ["Two jobs"], 1)
    banners.show_notes(None, None)
    assert banners.isHidden()


async def test_an_error_with_no_window_becomes_a_notification(shell, notifier):
    async def fail():
        raise AfterwordError("The disk is full.", "Free some space.")

    shell.do(fail())
    await eventually(lambda: [notice.title for notice in notifier.notices] == ["The disk is full."])


@pytest.mark.parametrize("first_to_end", ["Backing up", "Checking"])
async def test_of_two_operations_on_a_page_the_one_that_goes_on_keeps_the_progress_line(shell, first_to_end):
    page = await open_page(shell, "activity")  # each refresh of it also reports that nothing is being learned
    ends = {"Backing up": asyncio.Event(), "Checking": asyncio.Event()}

    async def operation(label):
        with page.progress.showing(label) as progress:
            await ends[label].wait()
        progress(label, 1, 2)  # too late

    tasks = {label: page.do(operation(label)) for label in ends}
    ends[first_to_end].set()
    await tasks[first_to_end]
    await page.refresh()
    (going_on,) = ends.keys() - {first_to_end}
    assert shown_text(page.progress) == going_on
    ends[going_on].set()
    await settled(shell)
    assert not page.progress.isVisible()


async def test_only_the_visible_page_is_refreshed(app, shell, monkeypatch):
    hidden = await open_page(shell, "rules")
    await open_page(shell, "inbox")
    refreshed = []
    monkeypatch.setattr(hidden._refresher, "_refresh", lambda: asyncio.sleep(0, refreshed.append(True)))
    await app.pauses.pause(Origin.SCRIPT)
    await settled(shell)
    assert "Paused" in shown_text(shell.window.page)
    assert refreshed == []


async def test_with_no_tray_closing_asks_whether_to_keep_running(shell):
    await open_page(shell, "inbox")
    shell.window.close()
    await close_dialog(shell, await open_dialog(), "Cancel")
    assert shell.window.isVisible()
    shell.window.close()
    click(await open_dialog(), "Keep running")
    await settled(shell)
    assert not shell.window.isVisible()
    assert not shell.stopping.is_set()
    await open_page(shell, "inbox")
    shell.window.close()
    click(await open_dialog(), "Quit")
    assert shell.stopping.is_set()


def test_a_label_never_guesses_at_html(qapp):
    assert Label(MARKUP, wrap=False).sizeHint().width() >= Label().fontMetrics().horizontalAdvance(MARKUP)


async def test_the_window_opens_at_its_last_size_or_the_usual_one(app, shell):
    await open_page(shell, "inbox")
    shell.window.resize(shell.window.width(), 555)
    shell.window.hide()
    again = Window(shell, shell.actions, shell.tray)
    app.home.window_geometry.write_bytes(b"nonsense")
    usual = Window(shell, shell.actions, shell.tray)
    assert again.height() == 555 != usual.height()
    for window in (again, usual):
        window.deleteLater()


async def test_qt_does_not_poke_at_the_modules_that_are_imported(shell, tmp_path, monkeypatch):
    await open_page(shell, "settings")
    source = "pokes = []\ndef __getattr__(name):\n    pokes.append(name)\n    raise AttributeError"
    (tmp_path / "ticklish.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    import ticklish

    assert "__wrapped__" not in ticklish.pokes
