"""Shorter waits before a retry, for the app and for its children, one of which syncs."""

import sys

from afterword.accounts import outcomes, schedule
from afterword.learning import queue
from afterword.system import child, child_server, chores


def shorten_waits():
    chores.Backoff.after = lambda backoff, failures: min(backoff.first / 15 * 2 ** min(failures, 10), 4)
    queue.BACKOFF = (1000, 4000, 16_000, 64_000)
    outcomes.REPORT_AFTER = 2000
    schedule.QUIET_SECONDS, schedule.LONGEST_BURST_SECONDS = 0.3, 3
    child.helper_command = lambda _: [sys.executable, "-m", "tests.bench.soak.waits"]


if __name__ == "__main__":
    shorten_waits()
    child_server.serve()
