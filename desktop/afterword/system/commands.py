"""Command lines: our own as other programs must write them, and other programs' as we run them."""

import asyncio
import shlex
import signal
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


def own_command(script: str, module: str) -> list[str]:
    """How to start one of our entry points from any folder, with no PATH."""
    name = f"{script}.exe" if sys.platform == "win32" else script
    for folder in (Path(sys.executable).parent, Path(sysconfig.get_path("scripts")), Path(sys.argv[0]).parent):
        if folder.is_absolute() and (folder / name).is_file():
            return [str(folder / name)]
    return [sys.executable, "-P", "-m", module]


def shell_line(command: Sequence[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(command)
    # Forward slashes and double quotes mean the same to cmd and to Git Bash.
    words = [word.replace("\\", "/") for word in command]
    return " ".join(f'"{word}"' if set(word) & set(" &()^;'") else word for word in words)


async def run_in_foreground(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run it on our terminal, and return its exit code as a shell would."""
    process = await asyncio.create_subprocess_exec(*command, env=environment)
    loop = asyncio.get_running_loop()

    def pass_on(number: int) -> None:
        with suppress(ProcessLookupError):
            process.send_signal(number)

    # The terminal sends Ctrl-C to the command as well, and it decides whether that ends it.
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    passed = [] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]
    for number in passed:
        loop.add_signal_handler(number, pass_on, number)
    try:
        code = await process.wait()
    finally:
        signal.signal(signal.SIGINT, before)
        for number in passed:
            loop.remove_signal_handler(number)
    return 128 - code if code < 0 else code
