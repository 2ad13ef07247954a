"""A hook's line on Windows, in each shell that an agent may give it to, and who is found to have run it."""

import ctypes
import json
import os
import struct
import subprocess
import sys

import pytest

from afterword.system import processes
from afterword.system.commands import shell_line, shell_words, windows_line
from tests.support.systems import QUIET_POWERSHELL, installed_shell, python_program

SHELLS = {"cmd": None, "bash": ["-c"], "pwsh": ["-NoProfile", "-Command"], "powershell": ["-NoProfile", "-Command"]}
NAMES = ["plain", "José Díaz", "O'Neil & Søn (1), a;b=c@{d}#!^", "Jo’s [x] 花"]
NOT_FOR_CMD = ["$HOME's `a` “b” ’c"]


@pytest.mark.parametrize(
    ("shell", "name"), [(shell, name) for shell in SHELLS for name in NAMES + (NOT_FOR_CMD if shell != "cmd" else [])]
)
def test_each_shell_reads_the_line_for_windows_alike(shell, name, tmp_path):
    source = "import json, sys; print(json.dumps([sys.stdin.read(), *sys.argv[1:]]))"
    program = python_program(tmp_path / name / "afterword-hook", source)
    arguments = ["codex", "--home", (tmp_path / name / "data").as_posix()]
    line, found = windows_line([str(program), *arguments]), installed_shell(shell)

    command = [found, *SHELLS[shell], line] if SHELLS[shell] else line
    printed = subprocess.check_output(command, shell=shell == "cmd", input=b"{}", env=os.environ | QUIET_POWERSHELL)

    assert json.loads(printed) == ["{}", *arguments]
    assert (program.samefile(shell_words(line)[0]), shell_words(line)[1:]) == (True, arguments)


def test_a_hook_through_a_shell_and_a_server_without_one_have_the_same_starter(tmp_path):
    source = "from afterword.system.processes import starter; print(starter())"
    command = [sys.executable, "-c", source]
    assert int(subprocess.check_output(command)) == os.getpid()
    assert int(subprocess.check_output(f"{shell_line(command)} && exit", shell=True)) == os.getpid()


def test_on_macos_the_starter_is_found_past_its_shells(monkeypatch):
    table = {30: (20, b"bash"), 20: (10, b"zsh"), 10: (5, b"claude")}

    class Libproc:
        def proc_pidinfo(self, pid, flavour, _, buffer, size):
            """As in Apple's proc_info.h and libproc.c, which leaves the buffer alone when it fails."""
            if pid not in table or flavour != 13 or size < 64:
                return 0
            struct.pack_into("=4I16s8I", buffer, 0, pid, table[pid][0], 7, 2, table[pid][1], *[501] * 8)
            return 64

    with monkeypatch.context() as macos:
        macos.setattr(sys, "platform", "darwin")
        macos.setattr(ctypes, "CDLL", lambda _: Libproc())
        found = []
        for parent in (30, 10, 99):
            macos.setattr(os, "getppid", lambda parent=parent: parent)
            found.append(processes.starter())
    assert found == [10, 10, 99]
