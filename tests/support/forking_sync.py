"""For each line on stdin, runs `afterword sync` in a process of its own, and prints its pid and then its exit code.

Importing the MCP SDK takes longer than a sync. On Linux, where it is safe to fork, that happens once.
"""

import importlib
import multiprocessing
import sys

from afterword.cli.main import main

if __name__ == "__main__":
    for name in ("accounts.online", "accounts.service", "cli.account"):
        importlib.import_module(f"afterword.{name}")
    sys.argv[1:] = ["sync"]
    for _ in sys.stdin:
        sync = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn").Process(target=main)
        sync.start()
        print(sync.pid, flush=True)
        sync.join()
        print(sync.exitcode, flush=True)
