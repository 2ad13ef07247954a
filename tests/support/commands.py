"""Runs the real `afterword` command in a process of its own."""

import json
import os
import subprocess
import sys


class CommandLine:
    """With a `Forker`, a command that is given only arguments is forked. Every other starts a new interpreter."""

    def __init__(self, home, forker=None):
        self.home = home
        self._forker = forker

    def start(self, *arguments, env=None, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [sys.executable, "-m", "afterword", *map(str, arguments)]
        return subprocess.Popen(argv, env=self._environment() | (env or {}), encoding="utf-8", **streams | options)

    def run(self, *arguments, code=0, **options):
        """Checks the exit code, and that there was no traceback."""
        arguments = list(map(str, arguments))
        forked = self._forker and not options and self._forker.run(arguments, self._environment())
        done = subprocess.CompletedProcess(arguments, *forked or self._run_anew(arguments, **options))
        assert "Traceback" not in done.stderr, done.stderr
        assert "with an unexpected" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def _run_anew(self, arguments, stdin="", **options):
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(stdin)
        return process.returncode, stdout, stderr

    def _environment(self):
        return os.environ | {"AFTERWORD_HOME": str(self.home.root)}
