"""Kills the tray app again and again while it works, and checks that nothing is lost, doubled or left behind."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.soak import checks, faults
from tests.bench.soak.disk import enter_own_mounts
from tests.bench.soak.lives import Lives
from tests.bench.soak.world import made_world

_MOST_SHOWN = 3


def soak(world, arguments):
    lives, started = Lives(world, arguments.seed, planted=arguments.plant), time.monotonic()
    world.set_up()
    while (number := lives.kills.total()) < arguments.kills and len(lives.exits) < arguments.kills:
        lives.live_and_die(number)
        print(f"{lives.kills.total()} kills in {time.monotonic() - started:.0f} s", file=sys.stderr)
    lives.live_long(arguments.last_life)
    world.processes.close()
    return lives


def print_figures(world, lives):
    record = world.talk.record
    work = {
        "messages": record.messages.total(),
        "half-written lines": world.talk.torn_lines,
        "facts": len(record.facts),
        "attachments": len(record.attachments),
        **world.counts,
        "requests to the model": len(world.model.requests),
        "writes to the account": len(world.account.writes),
        "notifications": len(world.told()),
    }
    for title, counts in (("Kills", lives.kills), ("Spells", lives.spells), ("Work", work)):
        print(f"{title}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    for measure, (before, after) in checks.quarters(lives.samples).items():
        print(f"Last life, {measure}: {before:.1f} in its second quarter, {after:.1f} in its last")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--last-life", type=int, default=600, metavar="SECONDS")
    parser.add_argument("--seed", type=int, default=1, help="fixes what is said and the plan of kills, not the timing")
    parser.add_argument("--plant", action="store_true", help="plant faults, and expect the checks to find them")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the data and logs")
    arguments = parser.parse_args()
    enter_own_mounts()
    with tempfile.TemporaryDirectory(prefix="soak-") as folder, made_world(Path(folder), arguments.seed) as world:
        try:
            lives = soak(world, arguments)
            if arguments.plant:
                faults.damage(world)
            found = checks.findings(world, lives)
        finally:
            if arguments.keep:
                shutil.copytree(folder, arguments.keep, ignore=shutil.ignore_patterns("*.socket"))
        print_figures(world, lives)
    for check, wrong in found.items():
        shown = "; ".join(fault[:200] for fault in wrong[:_MOST_SHOWN])
        print(f"FAILED  {check}: {len(wrong)}, such as {shown}" if wrong else f"ok      {check}")
    return not all(found[check] for check in faults.MUST_FAIL) if arguments.plant else any(found.values())


sys.exit(main())
