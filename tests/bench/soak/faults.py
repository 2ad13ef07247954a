"""For `--plant`: a fault for each kind of check, which shows that the checks can fail."""

import asyncio
import os
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

from afterword.system.files import PARTIAL_SUFFIX

MUST_FAIL = (
    "No message lost",
    "No message doubled",
    "No attachment's file lost",
    "No memory lost",
    "No line in the Markdown folder doubled",
    "The word indexes match",
    "The vectors match",
    "Flat: memory",
    "Flat: open files",
    "Flat: threads",
    "No process is left",
    "No temporary file is left",
)


async def misbehave(_shell):
    """Inside the app: leave a process behind, and leak."""
    leaked = [subprocess.Popen(["sleep", "600"])]
    while True:
        await asyncio.sleep(1)
        leaked += [os.urandom(2**20), Path(os.devnull).open()]  # noqa: SIM115
        threading.Thread(target=threading.Event().wait, daemon=True).start()


def damage(world):
    """Afterwards, to what the app has stored."""
    with closing(sqlite3.connect(world.home.database, isolation_level=None)) as database:
        database.executescript(
            """UPDATE messages SET text = text || '?' WHERE id = (SELECT min(id) FROM messages);
               UPDATE memories SET text = 'Likes tea' WHERE number = (SELECT min(number) FROM memories);
               INSERT INTO assistant_words (assistant_words) VALUES ('delete-all');"""
        )
    next(world.home.attachments.iterdir()).rename(world.home.attachments / f".left{PARTIAL_SUFFIX}")
    (world.mirror / "copy.md").write_text((world.mirror / "MEMORY.md").read_text())
