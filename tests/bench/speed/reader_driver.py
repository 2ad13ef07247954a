"""Browses, opens, scrolls and searches in the window. Prints each activity's longest gap between timer ticks.

Each is in ms, by the clock and then by the CPU time of the window's thread, which other programs do not disturb.
"""

import asyncio
import itertools
import json
import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from afterword.app import open_app
from afterword.ui.loop import Loop
from afterword.ui.reader.rows import PAGE_SIZE
from afterword.ui.tray_app import TrayApp
from tests.bench.speed.corpus import LONG_CONVERSATION, NEEDLE, Corpus
from tests.support.talk import eventually
from tests.support.window import RecordingNotifier, open_page, press

QUERIES = (*Corpus(1).questions(3), "test", "file error code")


async def drawn(page):
    await eventually(lambda: page.shell.tasks.idle and not page.reader.transcript.is_busy, 120)
    assert page.failure is None, page.failure


async def browse(page):
    bar = page.list.verticalScrollBar()
    for _ in range(10):
        bar.setValue(bar.maximum())
        await drawn(page)
    assert len(page.list.entries) > PAGE_SIZE
    page.list.setFocus()
    for _ in range(20):
        press("Down")
        await asyncio.sleep(0.05)
    page.filters.project.setFocus()
    for key in ("Down", "Down", "Home"):
        press(key)
        await drawn(page)


async def open_the_long_one(page):
    page.shell.show("conversations", await page.app.conversations.get(LONG_CONVERSATION))
    await drawn(page)
    assert page.reader.transcript.conversation.messages >= 5000


async def scroll(page):
    bar = page.reader.transcript.verticalScrollBar()
    for key in ("End", *["PgUp"] * 30, "Home", *["Down"] * 30):
        press(key)
        await asyncio.sleep(0.03)
    for step in range(40):
        bar.setValue(bar.maximum() * step // 40)
        await asyncio.sleep(0.03)
    for width in (1300, 1060):
        page.window().resize(width, 720)
        await drawn(page)


async def search(page):
    for query in QUERIES:
        for end in (*range(4, len(query), 8), len(query)):
            page.search.setText(query[:end])
            await asyncio.sleep(0.2)
        await drawn(page)
    page.filters.period.setFocus()
    for key in ("Down", "Home"):
        press(key)
        await drawn(page)
    page.search.setText(NEEDLE)
    await drawn(page)
    assert any(card.marked for card in page.reader.transcript.cards)


async def longest_stalls():
    stalls, ticks = {}, []
    async with open_app() as app:
        shell = TrayApp(app, RecordingNotifier())
        async with shell.running():
            page = await open_page(shell, "conversations")
            timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
            timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
            timer.start()
            for activity in (browse, open_the_long_one, scroll, search):
                del ticks[:-1]
                await activity(page)
                gaps = [(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(ticks)]
                stalls[activity.__name__] = [1000 * max(each) for each in zip(*gaps, strict=True)]
            timer.stop()
    return stalls


qt = QApplication([])
qt.setQuitOnLastWindowClosed(False)
with asyncio.Runner(loop_factory=lambda: Loop(qt)) as runner:
    print(json.dumps(runner.run(longest_stalls())))
