"""The entry of the system that the tests run on."""

import sys

import pytest

from afterword.system import menu_entry
from afterword.system.commands import app_command
from afterword.system.paths import Home


@pytest.fixture
def entry(user_home):
    return menu_entry.system_entry()


def test_it_is_repaired_after_a_move_and_removed_whole(entry, home, user_home):
    entry.write([str(user_home / "old place" / "afterword.exe"), "--home", str(home.root)])
    menu_entry.ensure(home)
    assert entry.read() == [*app_command(), "--home", str(home.root)]
    assert menu_entry.remove(home) == entry.place
    assert [path for path in user_home.rglob("*") if path.is_file() and path.parent != home.root] == []
    assert menu_entry.remove(home) is None


def test_a_trial_with_another_data_folder_neither_takes_nor_removes_it(entry, home, user_home):
    menu_entry.ensure(home)
    menu_entry.ensure(trial := Home(user_home / "José's trial"))
    assert (menu_entry.remove(trial), entry.read()[-1]) == (None, str(home.root))
    home.root.rename(trial.root)
    menu_entry.ensure(trial)
    assert entry.read()[-1] == str(trial.root)


@pytest.mark.skipif(sys.platform != "linux", reason="it is about desktop files")
def test_a_repair_keeps_what_a_menu_editor_changed(entry, home):
    entry.write(["/gone/afterword"])
    entry.place.write_text(entry.place.read_text() + "NoDisplay=true\n")
    menu_entry.ensure(home)
    assert "NoDisplay=true" in entry.place.read_text()
    assert "/gone" not in entry.place.read_text()


def test_an_entry_that_cannot_be_written_does_not_stop_the_app(entry, home, caplog):
    entry.place.parent.parent.mkdir(parents=True, exist_ok=True)
    entry.place.parent.write_text("a file where the folder should be")
    menu_entry.ensure(home)
    assert "could not add itself" in caplog.text
