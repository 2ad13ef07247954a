"""Other programs' processes. Hooks import this, so it stays within the quick part of the standard library."""

import os
import sys
from pathlib import Path

_SHELLS = (b"sh", b"dash", b"bash", b"zsh")


def starter() -> int:
    """The process that started this one, looking past a shell that only passed the command on."""
    parent = os.getppid()
    try:
        name, _, fields = Path(f"/proc/{parent}/stat").read_bytes().partition(b"(")[2].rpartition(b")")
    except OSError:
        return parent
    return int(fields.split()[1]) if name in _SHELLS else parent


def is_locked(path: Path) -> bool:
    """Whether a living process holds this file of `locks.hold`."""
    try:
        with path.open("rb") as file:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except (BlockingIOError, PermissionError):
        return True
    return False
