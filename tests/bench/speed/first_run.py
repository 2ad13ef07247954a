"""From the wizard's Finish to the first proposal, with a usual history to read and no model downloaded yet."""

import itertools
import os
import sqlite3
import sys
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

from tests.bench.speed.bench import environment
from tests.bench.speed.corpus import Corpus
from tests.bench.speed.figures import Figure
from tests.support.desktop import desktop, wait_for
from tests.support.transcripts import ClaudeCodeSession

PROMISED_SECONDS = 120


async def first_memories(bench):
    home = bench.new_home("first-run", model=True)
    user_home = Path(f"{home.root}-user")
    messages = Corpus().messages(bench.usual, user_home)
    for _, turns in itertools.groupby(messages, lambda message: message["conversation"]):
        session = ClaudeCodeSession(user_home)
        for turn in turns:
            getattr(session, turn["role"])(turn["content"], turn["timestamp"])
        os.utime(session.path, (datetime.fromisoformat(turn["timestamp"]).timestamp(),) * 2)
    with desktop(user_home) as screen:
        screen.env = environment(home) | screen.env | {"HF_HOME": str(user_home / "models")}
        screen.start(sys.executable, "-m", "afterword")
        wait_for(lambda: screen.windows("Set up Afterword"))
        time.sleep(1)
        screen.press("Return", "space", "Tab", "e", "Return", "Return", "Return")  # Claude Code, and everything
        screen.press("Return")
        start = time.perf_counter()
        with closing(sqlite3.connect(home.database)) as database:
            wait_for(lambda: database.execute("SELECT 1 FROM changes").fetchone(), 10 * PROMISED_SECONDS)
        work = f"From Finish to the first proposal, with {bench.usual:,} messages to read"
        yield Figure(work, time.perf_counter() - start, "promised", PROMISED_SECONDS, "s", 1)
