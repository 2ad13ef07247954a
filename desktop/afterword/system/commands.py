"""Command lines: our own as other programs must write them, and other programs' as we run them."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import sys
import sysconfig
import tempfile
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

from afterword.system.frozen import FROZEN
from afterword.system.paths import Home, default_root
from afterword.system.stopping import on_stop_signals

_WINDOWLESS = "afterwordw"  # on Windows, the app without a console
# The interpreter of an installed script. Installers go through `sh` when its path has a space or is long.
_INTERPRETER = re.compile(rb"""#!/bin/sh\n'''exec' ["']?(/.+?)["']? "\$0"|#!(/\S+)""")
_PLAIN_NAME = re.compile(r"[\w.:~-]*")
_EXPANDED_IN_QUOTES = re.compile("[$`“”„]")  # PowerShell takes curly quotes for straight ones
_APOSTROPHES = "'‘’‚‛"
_RUNS = re.compile(f"[{_APOSTROPHES}]|[^{_APOSTROPHES}]+")
# Where `uvx`, `pipx run` and macOS put a program for one run.
_PASSING_FOLDERS = {".cache", "Caches", "cache", "Cache", "AppTranslocation"}


def own_command(script: str, module: str) -> list[str]:
    """How to start one of our entry points from any folder, with no PATH."""
    return [str(found)] if (found := _own_script(script)) else [sys.executable, "-P", "-m", module]


def app_command() -> list[str]:
    """How to start the tray app with no console window."""
    if sys.platform == "win32":
        if found := _own_script(_WINDOWLESS):
            return [str(found)]
        if (python := Path(sys.executable).with_name("pythonw.exe")).is_file():
            return [str(python), "-P", "-m", "afterword"]
    return own_command("afterword", "afterword")


def can_run(program: str | Path) -> bool:
    """A script outlives its interpreter when an environment is moved, or Python is upgraded."""
    if not (found := shutil.which(program)):
        return False
    with suppress(OSError), Path(found).open("rb") as file:
        if named := _INTERPRETER.match(file.read(4096)):
            return Path(os.fsdecode(named[1] or named[2])).exists()
    return True


def is_installed_for_good() -> bool:
    """Not so for a checkout, or a copy in a temporary folder, a cache or a disk image."""
    code = Path(sys.executable if FROZEN else __file__).resolve()
    if code.is_relative_to(Path(tempfile.gettempdir()).resolve()) or _PASSING_FOLDERS & set(code.parts):
        return False
    if sys.platform == "darwin" and code.is_relative_to("/Volumes"):
        return False
    return FROZEN or bool({"site-packages", "dist-packages"} & set(code.parts))


def _own_script(script: str) -> Path | None:
    name = f"{script}.exe" if sys.platform == "win32" else script
    if FROZEN:
        return Path(sys.executable).with_name(name)
    folders = (Path(sys.executable).parent, Path(sysconfig.get_path("scripts")), Path(sys.argv[0]).parent)
    return next((folder / name for folder in folders if folder.is_absolute() and can_run(folder / name)), None)


def shell_line(command: Sequence[str]) -> str:
    return windows_line(command) if sys.platform == "win32" else shlex.join(command)


def windows_line(command: Sequence[str]) -> str:
    """One line for PowerShell, cmd and Git Bash, since an agent chooses among them as it runs.

    PowerShell takes a word that begins with a quote for a string, so only the names within a path are quoted. Cmd,
    which agents use last, cannot take a `$` or a backtick so, nor a space in a program's path that has no short name.
    """

    def quoted(name: str) -> str:
        if _EXPANDED_IN_QUOTES.search(name):
            return "".join(f'"{part}"' if part in _APOSTROPHES else f"'{part}'" for part in _RUNS.findall(name))
        return name if _PLAIN_NAME.fullmatch(name) else f'"{name}"'

    words = (_without_spaces(command[0]), *command[1:])
    return " ".join("/".join(map(quoted, word.replace("\\", "/").split("/"))) for word in words)


def _without_spaces(program: str) -> str:
    """With the 8.3 name of each folder that has a space. Python's launchers take one for the end of their own path."""
    if sys.platform == "win32" and " " in program:
        import ctypes

        short = ctypes.create_unicode_buffer(2**15)
        if ctypes.WinDLL("kernel32").GetShortPathNameW(str(Path(program)), short, len(short)):
            names = zip(Path(program).parts, Path(short.value).parts, strict=True)
            return str(Path(*(brief if " " in name else name for name, brief in names)))
    return program


def shell_words(line: str) -> list[str]:
    """Undoes `shell_line`. A line that cannot be split has no words."""
    try:
        return shlex.split(line)
    except ValueError:
        return []


@dataclass(frozen=True, slots=True)
class Target:
    """What an entry of ours in another program's settings starts."""

    program: str
    home: Path

    @classmethod
    def of(cls, command: Sequence[str], home: str | None = None) -> "Target":
        named = next((value for flag, value in pairwise(command) if flag == "--home"), home)
        return cls(command[0], Path(named) if named else default_root())

    @property
    def is_gone(self) -> bool:
        return not can_run(self.program)

    def serves(self, home: Home) -> bool:
        return os.path.realpath(self.home) == os.path.realpath(home.root)


@dataclass(frozen=True, slots=True, kw_only=True)
class Drift:
    """How such entries differ from those that this program would write for this home."""

    moved: str = ""  # the program that they start, when that is gone
    other_program: str = ""  # another installation, which they start and which works
    other_home: Path | None = None  # the data folder that they name, when that is not this one

    def noting(self, target: Target, home: Home, own: Container[Path]) -> Self:
        if not target.serves(home):
            return replace(self, other_home=target.home)
        if (program := Path(target.program)) in own or not program.is_absolute():  # the second is the person's own
            return self
        return replace(self, moved=target.program) if target.is_gone else replace(self, other_program=target.program)


async def run_in_foreground(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run it on our terminal, and return its exit code as a shell would."""
    process = await asyncio.create_subprocess_exec(*command, env=environment)

    def pass_on(number: int) -> None:
        if number != signal.SIGINT:  # the terminal sends Ctrl-C to the command as well, and it decides what that does
            with suppress(ProcessLookupError):
                process.send_signal(number)

    with on_stop_signals(pass_on):
        code = await process.wait()
    return 128 - code if code < 0 else code
