"""The person's web browser, for commands. The window uses Qt's way."""

import os
import sys
import threading
import webbrowser


def open_in_browser(url: str) -> bool:
    """Return whether there was one to try. With no display, a text browser would take over the terminal."""
    if sys.platform not in ("win32", "darwin") and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        return False
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # some block until they are closed
    return True
