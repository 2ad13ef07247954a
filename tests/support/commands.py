"""Runs the real `afterword` command in a process of its own."""

import json
import os
import subprocess
import sys


class CommandLine:
    def __init__(self, home):
        self.home = home

    def start(self, *arguments, env=None, **options):
        environment = os.environ | {"AFTERWORD_HOME": str(self.home.root)} | (env or {})
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [sys.executable, "-m", "afterword", *map(str, arguments)]
        return subprocess.Popen(argv, env=environment, encoding="utf-8", **streams | options)

    def run(self, *arguments, stdin="", code=0, **options):
        """Checks the exit code, and that there was no traceback."""
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(stdin)
        assert "Traceback" not in stderr, stderr
        assert "with an unexpected" not in stderr, stderr
        assert process.returncode == code, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)
