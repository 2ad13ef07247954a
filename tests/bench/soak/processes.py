"""The processes that the benchmark starts, and any that those leave behind."""

import ctypes
import subprocess
import time
from contextlib import suppress

import psutil

_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 20  # a child that is still starting has yet to notice that its parent has gone


class Processes:
    def __init__(self):
        # Orphans become our children, so none can hide, and none is anyone else's.
        if ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise SystemExit("Orphaned processes cannot be watched here.")
        self.left_behind = []
        self._started = []
        self._orphaned_at = {}

    def start(self, *command, **options):
        self._started.append(process := subprocess.Popen(list(map(str, command)), **options))
        return process

    def reap(self):
        """Returns whether any orphan is still there."""
        self._started = [process for process in self._started if process.poll() is None]
        started = {process.pid for process in self._started}
        orphans = [child for child in psutil.Process().children() if child.pid not in started]
        for orphan in orphans:
            if time.monotonic() - self._orphaned_at.setdefault(orphan, time.monotonic()) > _GRACE_SECONDS:
                if orphan.status() != psutil.STATUS_ZOMBIE:
                    self.left_behind.append(" ".join(orphan.cmdline()))
                orphan.kill()
                orphan.wait()
            with suppress(psutil.TimeoutExpired):
                orphan.wait(0)
        return bool(orphans)

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
        while self.reap():
            time.sleep(0.2)


def usage(pid):
    """Of the app and of its largest child, which holds the embedding model."""
    app = psutil.Process(pid)
    sizes = [0]
    for child in app.children(recursive=True):
        with suppress(psutil.Error):
            sizes.append(child.memory_info().rss)
    return {
        "memory": app.memory_info().rss / 1e6,
        "child's memory": max(sizes) / 1e6,
        "open files": app.num_fds(),
        "threads": app.num_threads(),
    }
