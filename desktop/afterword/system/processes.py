"""Other programs' processes. Hooks import this, so it stays within the quick part of the standard library."""

import os
import sys
from pathlib import Path

_SHELLS = ("sh", "dash", "bash", "zsh", "fish", "cmd", "powershell", "pwsh")
_LAUNCHERS = ("afterword", "afterword-hook") if sys.platform == "win32" else ()  # each starts Python, and waits
_MOST_STEPS = 8
_PROC_PIDT_SHORTBSDINFO = 13
_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000


def starter() -> int:
    """The process that started this one, looking past the shells and launchers that only passed the command on."""
    pid = os.getppid()
    # On Windows the python.exe of a virtual environment is a launcher too.
    is_launcher = sys.platform == "win32" and sys.prefix != sys.base_prefix
    for _ in range(_MOST_STEPS):
        name, parent = _name_and_parent(pid)
        if not parent or not (is_launcher or name in _SHELLS or name in _LAUNCHERS):
            break
        pid, is_launcher = parent, False
    return pid


def _name_and_parent(pid: int) -> tuple[str, int]:
    """The parent is 0 if the process has gone, or may not be looked at."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.OpenProcess.restype = ctypes.c_void_p
        process = ctypes.c_void_p(kernel.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid))
        path = ctypes.create_unicode_buffer(2**15)
        basics = (ctypes.c_size_t * 6)()  # PROCESS_BASIC_INFORMATION, which ends with the parent
        if process:
            kernel.QueryFullProcessImageNameW(process, 0, path, ctypes.byref(ctypes.c_ulong(len(path))))
            ctypes.WinDLL("ntdll").NtQueryInformationProcess(process, 0, basics, ctypes.sizeof(basics), None)
            kernel.CloseHandle(process)
        return Path(path.value).stem.lower(), basics[5]
    if sys.platform == "darwin":
        import ctypes

        # proc_bsdshortinfo: four 32-bit numbers, of which the second is the parent, then 16 bytes of the name.
        info = ctypes.create_string_buffer(64)
        libproc = ctypes.CDLL("/usr/lib/libproc.dylib")
        libproc.proc_pidinfo(pid, _PROC_PIDT_SHORTBSDINFO, ctypes.c_uint64(0), info, len(info))
        return os.fsdecode(info.raw[16:32].partition(b"\0")[0]), int.from_bytes(info.raw[4:8], sys.byteorder)
    try:
        name, _, fields = Path(f"/proc/{pid}/stat").read_bytes().partition(b"(")[2].rpartition(b")")
    except OSError:
        return "", 0
    return os.fsdecode(name), int(fields.split()[1])
