"""Whether there is a desktop to show a window on. Qt aborts the process when it finds none, so ask first."""

import ctypes
import os
import sys
from pathlib import Path

ACTIVATION_TOKEN = "XDG_ACTIVATION_TOKEN"  # on Wayland, a launcher's leave to raise a window. Qt reads and unsets it


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return not (sys.platform == "darwin" and os.environ.get("SSH_CONNECTION"))
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    if chosen and not chosen.startswith(("xcb", "wayland")):
        return True
    return _has_wayland() or _has_x11()


def is_visible_platform() -> bool:
    """Qt can be told to draw nowhere, and then nobody could see or close a window."""
    return not os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal"))


def _has_wayland() -> bool:
    name = os.environ.get("WAYLAND_DISPLAY")
    return bool(name and Path(os.environ.get("XDG_RUNTIME_DIR", ""), name).exists())


def _has_x11() -> bool:
    """DISPLAY often outlives its server, as in a terminal multiplexer."""
    if not os.environ.get("DISPLAY"):
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # It stays open: a server whose only client leaves resets itself, and may then refuse Qt.
    return not xcb.xcb_connection_has_error(connection)


def pass_on_focus() -> None:
    """Windows lets the program that was just started come to the front. The running app needs its leave."""
    if sys.platform == "win32":
        ctypes.WinDLL("user32").AllowSetForegroundWindow(-1)  # ASFW_ANY
