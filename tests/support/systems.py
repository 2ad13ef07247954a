"""What Windows, or Wine, lacks or does otherwise."""

import ctypes
import io
import os
import shutil
import signal
import stat
import sys
import zipfile

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
KILL = signal.SIGTERM if WINDOWS else signal.SIGKILL  # on Windows, `os.kill` gives no chance to clean up
QUIET_POWERSHELL = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}

needs_signals = pytest.mark.skipif(WINDOWS, reason="Windows cannot send a signal to another process")
needs_modes = pytest.mark.skipif(WINDOWS, reason="files have no modes on Windows")


def bare_environment():
    """The least that a program starts with."""
    needed = ("SYSTEMROOT", "USERPROFILE", "WINE") if WINDOWS else ()
    return {name: value for name, value in os.environ.items() if name.startswith(needed)}


def has_mode(path, mode):
    """On Windows a file only takes over the permissions of its folder."""
    return path.exists() if WINDOWS else stat.S_IMODE(path.stat().st_mode) == mode


def link(path, target):
    """Skips the test where there are no symbolic links."""
    try:
        path.symlink_to(target, target_is_directory=(path.parent / target).is_dir())
    except OSError:
        if not WINDOWS:
            raise
    if WINDOWS and not path.is_symlink():
        pytest.skip("Wine has no symbolic links, and Windows only for administrators and in developer mode")


def installed_shell(shell):
    """Skips the test without it. Wine's powershell.exe is empty, and the bash.exe of Windows itself starts Linux."""
    found = shutil.which(shell)
    is_other = "system32" in str(found).lower() and (shell == "bash" or (shell == "powershell" and WINE))
    return found if found and not is_other else pytest.skip(f"{shell} is not installed")


def python_program(path, source):
    """Makes a program that runs this source, and returns its path, which on Windows ends in `.exe`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not WINDOWS:
        path.write_text(f"#!/bin/sh\n'''exec' '{sys.executable}' -IS \"$0\" \"$@\"\n' '''\n{source}")
        path.chmod(0o700)
        return path
    from distlib.scripts import WRAPPERS  # the launchers that pip uses

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", source)
    path = path.with_name(f"{path.name}.exe")
    path.write_bytes(WRAPPERS["t64.exe"] + f'#!"{sys.executable}" -IS -Xutf8\n'.encode() + packed.getvalue())
    return path
