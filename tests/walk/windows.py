"""Wine's desktop with its taskbar, through Windows's own calls. It changes the login, so it is not for a real one."""

import ctypes
import os
import shutil
import subprocess
import sys
import time
import winreg
from ctypes import wintypes

from PIL import ImageGrab

from tests.support.desktop import wait_for
from tests.support.systems import WINE
from tests.walk.driver import OTHER_PROGRAM, Driver

_RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"
_KEYS = {"Return": 0x0D, "space": 0x20, "End": 0x23, "ctrl": 0x11}
_EXTENDED_KEY, _KEY_UP = 1, 2
_LEFT_BUTTON, _MIDDLE_BUTTON = (0x02, 0x04), (0x20, 0x40)  # down, up
_UNICODE_TEXT = 13

user = ctypes.WinDLL("user32")
user.GetClipboardData.restype = ctypes.c_void_p
kernel = ctypes.WinDLL("kernel32")
kernel.GlobalLock.restype = ctypes.c_wchar_p


class Desktop(Driver):
    def __init__(self, stack, user_home):
        assert WINE, "this would change the login and the keyring of a real Windows"
        super().__init__(stack, user_home)
        self.afterword = (shutil.which("afterword"),)

    def windows(self):
        return [title for title in map(_title, _shown()) if "Afterword" in title]

    def focused(self):
        return _title(user.GetForegroundWindow())

    def cover(self):
        if not user.FindWindowW(None, "Another program"):
            self.start(sys.executable, "-c", OTHER_PROGRAM)
        other = wait_for(lambda: user.FindWindowW(None, "Another program"))
        wait_for(lambda: other in _shown())
        time.sleep(2)  # it takes the focus once more when it has been drawn
        wait_for(lambda: (user.SetForegroundWindow(other), self.focused() == "Another program")[-1])

    def press(self, *keys):
        for key in keys:
            codes = [_KEYS.get(name) or ord(name.upper()) for name in key.split("+")]
            for code, way in [*((code, 0) for code in codes), *((code, _KEY_UP) for code in codes[::-1])]:
                user.keybd_event(code, user.MapVirtualKeyW(code, 0), way | (_EXTENDED_KEY if key == "End" else 0), None)
            time.sleep(0.5)

    def type(self, text):
        self.press(*(letter.strip() or "space" for letter in text))

    def clipboard(self):
        if not user.OpenClipboard(None):
            return ""
        held = user.GetClipboardData(_UNICODE_TEXT)
        text = kernel.GlobalLock(ctypes.c_void_p(held)) if held else ""
        user.CloseClipboard()
        return text or ""

    def has_tray_icon(self):
        return bool(_tray_icon())

    def click_tray(self, *, middle=False):
        user.GetWindowRect(_tray_icon(), ctypes.byref(place := wintypes.RECT()))
        user.SetCursorPos((place.left + place.right) // 2, (place.top + place.bottom) // 2)
        for move in _MIDDLE_BUTTON if middle else _LEFT_BUTTON:
            user.mouse_event(move, 0, 0, 0, None)
            time.sleep(0.5)

    def was_told(self, title):
        return None  # Wine has no toasts

    def menu_entry(self):
        return self.user_home / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Afterword.lnk"

    def open_from_menu(self):
        self._launch(f'start "" "{self.menu_entry()}"', shell=True)

    def log_in(self):
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
            self._launch(winreg.QueryValueEx(key, "Afterword")[0])

    def _launch(self, line, **options):
        """With none of the shell's variables."""
        env = {name: value for name, value in self.env.items() if not name.startswith("AFTERWORD_")}
        process = self.stack.enter_context(subprocess.Popen(line, env=env, **options))
        self.stack.callback(process.kill)

    def has_secrets(self):
        """Wine keeps each in a key of its own. `CredEnumerate` would need its mount manager, which is off."""
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Wine\Credential Manager") as key:
            return winreg.QueryInfoKey(key)[0] > 0

    def screenshot(self, path):
        ImageGrab.grab().save(os.fspath(path))


def _title(window):
    user.GetWindowTextW(window, text := ctypes.create_unicode_buffer(200), len(text))
    return text.value


def _shown():
    window = None
    while window := user.FindWindowExW(None, window, None, None):
        if user.IsWindowVisible(window):
            yield window


def _tray_icon():
    return user.FindWindowExW(user.FindWindowW("Shell_TrayWnd", None), None, "__wine_tray_icon", None)
