import asyncio

import pytest
from PySide6.QtCore import QPoint

from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.tasks import Refresher, Tasks
from tests.support.talk import eventually


def rows(numbers):
    return [ListEntry(str(number), "word 🐝 " * (1 + number % 30)) for number in numbers]


@pytest.fixture
def entries(qtbot):
    made = EntryList("Rows", page_size=50)
    qtbot.addWidget(made)
    made.resize(400, 300)
    made.show()
    return made


def at_the_top(entries):
    index = entries.indexAt(QPoint(1, 1))
    return entries.entries[index.row()].key, entries.visualRect(index).top()


def test_the_place_and_the_selection_outlast_changes_around_them(entries):
    entries.show_entries(rows(range(100, 200)))
    entries.choose("150")
    place = at_the_top(entries)
    entries.show_entries(rows([*range(60, 110), *range(120, 200)]))
    assert at_the_top(entries) == place
    assert [entry.key for entry in entries.chosen] == ["150"]
    entries.show_entries(rows(range(151, 200)))
    assert entries.chosen == []


async def test_only_what_has_been_scrolled_to_is_loaded(entries):
    async def fetch(limit, offset):
        return range(1_000_000)[offset : offset + limit]

    asked = []
    entries.wants_more.connect(lambda: asked.append(True))
    entries.show_entries(rows(await entries.load(fetch)))
    assert (len(entries.entries), asked) == (50, [])
    entries.scrollToBottom()
    entries.show_entries(rows(await entries.load(fetch)))
    assert (len(entries.entries), asked) == (100, [True])


async def test_a_burst_of_changes_is_two_refreshes_and_then_nothing_runs():
    tasks, runs = Tasks(), []

    async def refresh():
        runs.append(True)
        if len(runs) == 1:
            for _ in range(1000):
                refresher.soon()
        await asyncio.sleep(0)

    refresher = Refresher(tasks, refresh, pytest.fail)
    refresher.soon()
    await eventually(lambda: tasks.idle)
    assert len(runs) == 2


async def test_a_task_survives_qt_handling_events_inside_another(qapp):
    other = asyncio.create_task(asyncio.sleep(0, "done"))
    qapp.processEvents()
    assert await asyncio.wait_for(other, 30) == "done"
