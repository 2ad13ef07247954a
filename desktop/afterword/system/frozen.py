"""The frozen build has no Python to start, and sets variables that would mislead any other program."""

import os
import sys
from collections.abc import Callable
from importlib import import_module

FROZEN: bool = getattr(sys, "frozen", False)
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0  # CREATE_NO_WINDOW

_HELPER_FLAG = "--internal-helper"


def helper_command(serve: Callable[[], None]) -> list[str]:
    """How to start a process that runs this function of ours."""
    if FROZEN:
        return [sys.executable, _HELPER_FLAG, serve.__module__, serve.__name__]
    # -P: the working folder may be anyone's project, and must not supply modules.
    return [sys.executable, "-P", "-c", f"from {serve.__module__} import {serve.__name__} as serve; serve()"]


def start(main: Callable[[], None]) -> None:
    """The frozen program's first call."""
    _undo_the_loader()
    match sys.argv[1:]:
        case [flag, module, name] if flag == _HELPER_FLAG and module.startswith(f"{__package__}."):
            getattr(import_module(module), name)()
        case _:
            main()


def _undo_the_loader() -> None:
    """A browser or an agent that inherited our library path would load our libraries in place of its own.

    The system read that path when this process began, so we still find ours. A helper sets it up afresh.
    """
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(vars(sys)["_MEIPASS"])
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    elif sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if (before := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            os.environ["LD_LIBRARY_PATH"] = before
