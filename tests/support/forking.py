"""Forks commands from a process that has imported Afterword already, since importing is most of a command's time.

Each still has its own process, environment, folder, pipes and exit code. This needs Linux, where it is safe to fork.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import afterword
from afterword.cli.main import main

_ROOT = str(Path(__file__).parents[2])
_PACKAGES = ("cli", "agents", "attachments", "backups", "capture", "learning", "memory", "privacy", "recall")
_LONGEST_REQUEST = 2**17


class Forker:
    def __init__(self, environment):
        self._environment = environment
        self._free = threading.Lock()
        self._process = self._socket = None

    def run(self, arguments, environment):
        """Returns the exit code, stdout and stderr, or None if this command needs an interpreter of its own."""
        request = json.dumps([arguments, environment, str(Path.cwd())]).encode()
        fits = sys.platform == "linux" and environment.get("PYTHONPATH", _ROOT) == _ROOT
        if not (fits and len(request) <= _LONGEST_REQUEST and self._free.acquire(blocking=False)):
            return None
        try:
            return self._ask(request)
        except BaseException:
            self.close()  # or the next command would get this one's exit code
            raise
        finally:
            self._free.release()

    def close(self):
        if self._process:
            self._socket.close()
            self._process.kill()
            self._process.wait()
            self._process = None

    def _start(self):
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            # Python sets up its streams by what they are at its start, so none may be a terminal or a file.
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=_ROOT,
                env=self._environment,
                stdin=theirs,
                stdout=theirs,
                stderr=theirs,
            )

    def _ask(self, request):
        if not self._process:
            self._start()
        (stdin, typing), (stdout, printing), (stderr, warning) = os.pipe(), os.pipe(), os.pipe()
        socket.send_fds(self._socket, [request], [stdin, printing, warning])
        for end in (stdin, typing, printing, warning):
            os.close(end)
        with ThreadPoolExecutor() as pool:
            printed = list(pool.map(_read, (stdout, stderr)))
        return int(self._socket.recv(_LONGEST_REQUEST)), *printed


def _read(descriptor):
    with os.fdopen(descriptor, encoding="utf-8") as pipe:
        return pipe.read()


# The rest runs in the process that forks.


def _import_afterword():
    for package in _PACKAGES:
        for module in pkgutil.walk_packages([str(Path(*afterword.__path__, package))], f"afterword.{package}."):
            importlib.import_module(module.name)
    gc.freeze()  # or each fork would copy all their pages in collecting


def _fork_for_each_request():
    """Returns only in a fork, which is then set up for its command."""
    with socket.socket(fileno=os.dup(0)) as tests:
        while True:
            request, streams, *_ = socket.recv_fds(tests, _LONGEST_REQUEST, 3)
            if not request:
                sys.exit()
            if not (pid := os.fork()):
                break
            for stream in streams:
                os.close(stream)
            tests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    for standard, stream in enumerate(streams):
        os.dup2(stream, standard)
        os.close(stream)
    arguments, environment, folder = json.loads(request)
    sys.argv[:] = [str(Path(*afterword.__path__, "__main__.py")), *arguments]
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    time.tzset()


def _end(codes):
    """After threads and exit handlers, but before Python takes each module apart, which is slower than a command."""
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    for code in codes:
        os._exit(code)


if __name__ == "__main__":
    atexit.register(_end, exit_codes := [])
    _import_afterword()
    _fork_for_each_request()
    try:
        main()
    except SystemExit as ending:
        exit_codes += [ending.code] if isinstance(ending.code, int) else []
        raise
