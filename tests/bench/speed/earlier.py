"""CPU time beside that of an earlier checkout's `afterword`, child processes included."""

import gzip
import json
import os
import random
import shutil
import statistics
from collections import defaultdict

from afterword.system.paths import Home
from tests.bench.speed.bench import OURS, output
from tests.bench.speed.corpus import write_lines
from tests.bench.speed.figures import Figure

HISTORY = 3600


async def learning(bench):
    """The first messages of `--sessions`, as one project. Importing them is not counted."""
    project = bench.project("history")
    messages = [
        {key: message.get(key) for key in ("role", "content", "timestamp")}
        | {"conversation": talk["id"], "cwd": project}
        for talk in map(json.loads, bench.needs("sessions").read_bytes().splitlines())
        for message in talk["messages"]
        if message.get("typed", True)
    ][:HISTORY]
    history = write_lines(bench.folder / "sessions.jsonl", messages)
    for command in (["learn"], ["learn", "--approve"]):
        seconds = in_turns(bench, [["import", history]], [command])
        yield beside_earlier(f"CPU time of `{' '.join(command)}` on {len(messages):,} real messages", *seconds)


async def learning_work(bench):
    """The person of `--work` whose history is nearest in size. Its replies are whole, unlike those of `--sessions`."""
    messages = min((case["messages"] for case in work_cases(bench)), key=lambda said: abs(len(said) - HISTORY))
    history = write_lines(bench.folder / "work.jsonl", (said | {"cwd": bench.project("work")} for said in messages))
    seconds = in_turns(bench, [["import", history]], [["learn"]])
    yield beside_earlier(f"CPU time of `learn` on one person's {len(messages):,} messages", *seconds)


async def work(bench):
    """Each person of `--work` in an empty home. `learn` ends when all is indexed."""
    project, totals, count = bench.project("work"), [0, 0], 0
    for case in work_cases(bench):
        history = write_lines(bench.folder / "work.jsonl", (message | {"cwd": project} for message in case["messages"]))
        seconds = in_turns(bench, [], [["import", history], ["learn", "--approve"]])
        totals = [total + more for total, more in zip(totals, seconds, strict=True)]
        count += len(case["messages"])
    yield beside_earlier(f"CPU time to import, learn and index {count:,} messages of coding work", *totals)


async def forgetting(bench):
    """The same memory, from a large history that each side has learned itself, with one backup to clean."""
    homes = {OURS: bench.learned_home(bench.large), bench.needs("earlier"): earlier_home(bench)}
    ids = [ids_by_quote(program, home) for program, home in homes.items()]
    quotes, seconds = random.Random(0).sample(sorted(ids[0].keys() & ids[1].keys()), bench.rounds), []
    for (program, kept), known in zip(homes.items(), ids, strict=True):
        home = bench.copy(kept)
        output(home, "backup", program=program)
        seconds.append(statistics.median(cpu_seconds(program, home, "forget", "--yes", known[each]) for each in quotes))
        shutil.rmtree(home.root)
    yield beside_earlier(f"CPU time to forget a memory at {bench.large:,} messages", *seconds)


def work_cases(bench):
    return map(json.loads, gzip.decompress(bench.needs("work").read_bytes()).splitlines())


def ids_by_quote(program, home):
    memories = json.loads(output(home, "memories", "--json", program=program))["memories"]
    return {evidence["quote"]: memory["id"] for memory in memories for evidence in memory["evidence"]}


def earlier_home(bench):
    home = Home(bench.folder / f"earlier-{bench.large}")
    if not home.root.exists():
        fresh = bench.new_home("learning")
        output(fresh, "import", bench.history(bench.large), program=bench.earlier)
        output(fresh, "learn", "--approve", program=bench.earlier)
        fresh.root.rename(home.root)
    return home


def in_turns(bench, preparation, commands):
    """The median CPU seconds of the commands in a new home: ours, then the earlier checkout's."""
    seconds = defaultdict(list)
    for _ in range(bench.rounds):
        for side, program in enumerate((OURS, bench.needs("earlier"))):
            home = bench.new_home("cpu", model=True)
            for command in preparation:
                cpu_seconds(program, home, *command)
            seconds[side].append(sum(cpu_seconds(program, home, *command) for command in commands))
            shutil.rmtree(home.root)
    return [statistics.median(taken) for taken in seconds.values()]


def cpu_seconds(program, home, *arguments):
    before = os.times()
    output(home, *arguments, program=program)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def beside_earlier(work, ours, earlier):
    return Figure(work, ours, "the earlier checkout", earlier, "s", 1)
