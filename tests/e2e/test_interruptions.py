"""Any step may be killed, or run out of disk, and be repeated."""

import random
import sqlite3
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from afterword.system.paths import Home
from tests.support.commands import CommandLine
from tests.support.talk import turn, write_history

CITIES = ["Lisbon", "Porto", "Oslo", "Lyon", "Graz", "Cork"]
FOODS = ["hazelnuts", "shellfish", "peanuts", "kiwi", "sesame"]
CONVERSATIONS, TURNS = 150, 40

pytestmark = pytest.mark.xdist_group("interruptions")  # so that one worker has the unbroken outcome


@pytest.fixture
def histories(tmp_path):
    chance = random.Random(0)
    folder = tmp_path / "histories"
    folder.mkdir()
    for number in range(CONVERSATIONS):
        when = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)
        fact = chance.choice([f"I live in {chance.choice(CITIES)}.", f"I'm allergic to {chance.choice(FOODS)}."])
        texts = [fact, *(f"Step {step} of task {number} is done." for step in range(TURNS - 1))]
        turns = [
            turn(
                text, (when + timedelta(seconds=i)).isoformat(), role="assistant" if i else "user", conversation=number
            )
            for i, text in enumerate(texts)
        ]
        write_history(folder / f"{number}.jsonl", turns)
    return folder


def ask(home, sql):
    try:
        with closing(sqlite3.connect(f"{home.database.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(sql).fetchone()[0]
    except sqlite3.OperationalError:
        return 0  # not made yet


def outcome(cli):
    memories = cli.json("memories", "--all")["memories"]
    assert ask(cli.home, "PRAGMA integrity_check") == "ok"
    return (
        sorted((m["text"], m["status"], m["said_at"], [e["conversation"] for e in m["evidence"]]) for m in memories),
        [
            ask(cli.home, f"SELECT count(*) FROM {table}")
            for table in ("messages", "passages", "jobs WHERE state != 'done'")
        ],
    )


@pytest.fixture(scope="module")
def outcomes():
    return []


@pytest.fixture
def unbroken(outcomes, home, tmp_path, histories):
    """The same for each test, so only the first works it out."""
    if outcomes:
        return outcomes[0]
    cli = CommandLine(Home(tmp_path / "unbroken"))
    cli.home.root.mkdir()
    cli.home.settings.write_text(home.settings.read_text())
    cli.run("import", histories)
    cli.run("learn", "--approve")
    found = outcome(cli)
    assert len(found[0]) == len(CITIES) + len(FOODS)
    assert found[1] == [CONVERSATIONS * TURNS, CONVERSATIONS * TURNS, 0]
    outcomes.append(found)
    return found


def kill_repeatedly(cli, arguments, progress_sql, total, chance):
    """Kill the command a random instant after it passes each of some random marks. Returns the progress left."""
    left = []
    for mark in [0, *sorted(chance.sample(range(1, total), 4)), total]:
        with cli.start(*arguments) as process:
            while process.poll() is None and not (cli.home.database.exists() and ask(cli.home, progress_sql) >= mark):
                time.sleep(0.02 if mark else 0.001)  # each look opens the database
            time.sleep(chance.random() / 200)
            process.kill()
        left.append(ask(cli.home, progress_sql))
    return left


def test_killed_imports_and_learning_end_in_the_same_memories(cli, histories, unbroken):
    chance = random.Random(1)
    imported = kill_repeatedly(
        cli, ["import", histories], "SELECT count(*) FROM messages", CONVERSATIONS * TURNS, chance
    )
    cli.run("import", histories)
    learned = kill_repeatedly(
        cli,
        ["learn", "--approve"],
        "SELECT count(*) FROM jobs WHERE state IN ('review', 'done')",
        CONVERSATIONS,
        chance,
    )
    cli.run("learn", "--approve")
    assert outcome(cli) == unbroken
    assert any(0 < count < CONVERSATIONS * TURNS for count in imported), "no kill fell inside the import"
    assert any(0 < count < CONVERSATIONS for count in learned), "no kill fell inside the learning"


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files with setrlimit")
def test_a_full_disk_is_reported_and_loses_nothing(cli, histories, unbroken):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    cli.run("status")
    for command in (["import", histories], ["learn", "--approve"]):
        assert "Free some space" in cli.run(*command, code=1, preexec_fn=little_room).stderr
        cli.run(*command)
    assert outcome(cli) == unbroken
