"""Windows's taskbar has a theme of its own. By default it is dark on Windows 10, while programs are light."""

import sys
from contextlib import suppress

_THEMES = r"Software\Microsoft\Windows\CurrentVersion\Themes\Personalize"


def is_light() -> bool | None:
    """None if it does not say."""
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _THEMES) as key:
            return bool(winreg.QueryValueEx(key, "SystemUsesLightTheme")[0])
    return None
