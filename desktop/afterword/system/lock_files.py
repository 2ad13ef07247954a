"""The system's lock on a file, which ends with its holder. Hooks import this, so it needs no library."""

import sys
from pathlib import Path


def set_lock(descriptor: int, *, locked: bool, shared: bool = False) -> bool:
    """Lock or unlock without waiting. False if another holds it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)
    except (BlockingIOError, PermissionError):
        return False
    return True


def is_locked(path: Path) -> bool:
    """Whether a living process holds this file of `locks.hold`."""
    try:
        with path.open("rb") as file:
            return not (set_lock(file.fileno(), locked=True, shared=True) and set_lock(file.fileno(), locked=False))
    except FileNotFoundError:
        return False
    except PermissionError:
        return True
